package validators

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// forgery changes a block that holds one transaction.
type forgery func(block *ledger.Block, tx **ledger.Transaction, receipt *ledger.Receipt)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// forged returns the honest blocks, of which one is changed.
func forged(honest []*ledger.Block, num int64, change forgery) []*ledger.Block {
	block := *honest[num-1]
	tx, receipt := must(ledger.ParseTransaction(block.Entries[0].Body)),
		must(ledger.DecodeReceipt(slices.Clone(block.Entries[0].Receipt)))
	change(&block, &tx, receipt)
	receipt.ID, receipt.SizeBytes = tx.ID, receipt.SizeBytes+len(tx.Body)-len(block.Entries[0].Body)
	block.Entries = []ledger.Entry{{Body: tx.Body, Receipt: receipt.Append(nil)}}
	blocks := slices.Clone(honest)
	blocks[num-1] = &block
	return blocks
}

func enrich(_ *ledger.Block, _ **ledger.Transaction, receipt *ledger.Receipt) {
	receipt.Writes[0].Value = jsonx.Raw(`"999999999"`)
}

// keepVotes keeps the signatures of some validators.
func keepVotes(count int) forgery {
	return func(block *ledger.Block, _ **ledger.Transaction, _ *ledger.Receipt) {
		kept := block.Votes[0]
		kept.Signatures = map[string][]byte{}
		for _, name := range slices.Sorted(maps.Keys(block.Votes[0].Signatures))[:count] {
			kept.Signatures[name] = block.Votes[0].Signatures[name]
		}
		block.Votes = []ledger.Vote{kept}
	}
}

func testForgeries(t *testing.T, s *set) {
	admin, liar := adminOf(t, s.Stack), newLiar(t, s.Stack)
	keyID := admin.Get("/v1/whoami").Field("key_id")
	paid := number(pay(admin, "token").Field("block_num"))
	granted := must(s.AdminSigner().Execute(t.Context(), ledger.AccountsContract, "grant_role",
		system.Role{Account: "alice", Role: ledger.RoleDeveloper})).BlockNum
	open := number(pay(admin, "open").Field("block_num"))
	honest := make([]*ledger.Block, number(pay(admin, "open").Field("block_num")))
	for i := range honest {
		admin.Get(fmt.Sprint("/v1/blocks/", i+1)).Want(200).Decode(&honest[i])
	}

	// The victim has v1's key, and a database and checkpoint of its own. One that it has stopped on stays as it was.
	liar.show(honest[:paid-1])
	victim := s.ServeValidator("v1", "--executor-url", liar.URL, "--socket-dir", shortFolder(t),
		"--checkpoint-dir", t.TempDir())
	awaitCosigned := func(num int64) {
		t.Helper()
		stacktest.Eventually(t, "the honest block is cosigned", func() bool { return liar.newestCosigned() == num })
	}
	awaitCosigned(paid - 1)
	testForgedBallots(t, liar, honest[paid-1], honest[granted-1], keyID)

	for _, test := range []struct {
		name   string
		block  int64
		change forgery
		says   string
	}{
		{"a guarded result", paid, enrich, `key token/balance:EUR:admin is "999999999" in the block but`},
		{"a quorum of two", paid, keepVotes(2), "it has no quorum"},
		{"a role change without votes", granted, keepVotes(0), "it has no quorum"},
		{"a role change that the executor vouches for", granted,
			func(_ *ledger.Block, tx **ledger.Transaction, receipt *ledger.Receipt) {
				*tx, receipt.Auth, receipt.KeyID = ledger.Vouch((*tx).Claims), ledger.AuthAPIKey, keyID
			}, "signature_required"},
		{"a role change that the executor has signed", granted,
			func(_ *ledger.Block, tx **ledger.Transaction, _ *ledger.Receipt) {
				*tx = ledger.Sign((*tx).Claims, liar.key)
			}, "it is not signed with key"},
		{"a role among an any call's writes", open,
			func(_ *ledger.Block, _ **ledger.Transaction, receipt *ledger.Receipt) {
				receipt.Writes = append(receipt.Writes, ledger.Write{
					Key: ledger.AccountKey("alice"), Value: jsonx.Raw(`{"v":1,"keys":[],"roles":[{"role":"admin"}]}`),
				})
			}, "sys.accounts/account:alice"},
	} {
		t.Log(test.name)
		liar.show(forged(honest, test.block, test.change)[:test.block])
		holds(t, stops(t, victim), test.says)
		if liar.newestCosigned() >= test.block {
			t.Fatalf("%s was cosigned", test.name)
		}
	}

	liar.show(honest[:open])
	victim.Restart()
	awaitCosigned(open)
	liar.show(honest[:open-1])
	victim.AwaitLog("the executor has fewer blocks")
	victim.Kill()
	// It would have taken this block in the other's place, but not after it.
	liar.show(forged(honest, open, enrich))
	holds(t, stops(t, victim), "history was rewritten")

	member := must(admin.Ledger().Info(t.Context())).Validators[0]
	for _, sent := range liar.cosignatures() {
		if !honest[sent.BlockNum-1].Header.Checkpoint().IsCosigned(member, sent.Line) {
			t.Errorf("it signed another block %d", sent.BlockNum)
		}
	}
}

// stops runs a validator until it ends by itself, and returns what it said last.
func stops(t *testing.T, victim *stacktest.Process) string {
	t.Helper()
	seen := len(victim.Log())
	if !victim.Running() {
		victim.Start(t)
	}
	equal(t, "its exit status", victim.Wait(), 1)
	return victim.Log()[seen:]
}

// testForgedBallots asks for votes on the calls of two later blocks, with results that they do not have.
func testForgedBallots(t *testing.T, liar *liar, payment, grant *ledger.Block, keyID string) {
	for _, block := range []*ledger.Block{payment, grant} {
		tx, claimed := ledger.Vouch(must(ledger.ParseTransaction(block.Entries[0].Body)).Claims),
			must(ledger.DecodeReceipt(block.Entries[0].Receipt))
		claimed.ID, claimed.Auth, claimed.KeyID, claimed.Time = tx.ID, ledger.AuthAPIKey, keyID,
			time.Now().UTC().Truncate(time.Microsecond)
		claimed.Reads = ledger.Hash{} // so that the validator sends its own receipt
		own := must(ledger.DecodeReceipt(liar.poll(t, payment.Num-1, tx, claimed).Differs))
		equal(t, "digests signed for its own result", len(liar.poll(t, payment.Num-1, tx, own).Results),
			len(ledger.Hash{}))
		if block == grant {
			equal(t, "its own result for the grant", own.Error.Code, "signature_required")
			own.Status, own.Error, own.Writes = ledger.StatusExecuted, nil, claimed.Writes
		} else {
			own.Time = own.Time.Add(2 * time.Minute)
			reply := liar.poll(t, payment.Num-1, tx, own)
			equal(t, "its answer for a time that has not come", len(reply.Results)+len(reply.Differs), 0)
			own.Time = claimed.Time
			enrich(nil, nil, own)
		}
		equal(t, "digests signed for a forged result", len(liar.poll(t, payment.Num-1, tx, own).Results), 0)
	}
}

// shortFolder keeps the victim's sockets from those of the real v1, which has the same name.
func shortFolder(t *testing.T) string {
	folder := must(os.MkdirTemp("", "victim-"))
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}
