package pgstore

import (
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

// settleLarge writes a small value to the key x, with a receipt of a megabyte that does not compress.
func settleLarge(l *storetest.Ledger, tx *ledger.Transaction) chain.Entry {
	random := make([]byte, 1<<19)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return l.SettleWith(tx, func(receipt *ledger.Receipt) {
		receipt.Writes = []ledger.Write{storetest.Set("x", "1")}
		receipt.Result = jsonx.AppendString(nil, hex.EncodeToString(random))
	})
}

func TestALargeTransactionIsNotReadToRefuseItsReplay(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	db := openLeased(t, url)
	l, signed := storetest.Open(t, db), storetest.Signed("1", "do")
	vouched := ledger.Vouch(ledger.Claims{
		Sender: "bob", Nonce: "1", Actions: []ledger.Action{{Contract: "a", Action: "b"}},
	})
	l.Add(l.Settle(), settleLarge(l, signed), settleLarge(l, vouched))
	check(t, db.Index.Flush(ctx))
	check(t, checkFrames(t, url))
	_, err := db.Pool.Exec(ctx, `CREATE TABLE good AS TABLE frames; UPDATE frames SET packed = '' WHERE first > 0`)
	check(t, err)
	key := signed.NonceKey()
	if found, err := db.FindByDedupKeys(ctx, []chain.DedupKey{key}, nil); err != nil || found[key].ID != signed.ID {
		t.Errorf("its nonce gives %v, %v", found, err)
	}
	for _, again := range []*ledger.Transaction{storetest.Signed("1", "again"), vouched} {
		entries := []chain.Entry{{Transaction: again}}
		err := db.nonces.Load().refuseReplays(ctx, db.Pool, entries, []int64{identityOf(again).shortHash()})
		if _, refused := errors.AsType[*chain.DuplicateError](err); !refused {
			t.Errorf("a replay by %s gives %v", again.Sender, err)
		}
	}

	for _, change := range []string{
		`identity = NULL WHERE first = 1`, `identity = substring(identity FOR 32) WHERE first = 1`,
		`identity = sha256('') WHERE first = 2`, `identity = '' WHERE first = 0`,
	} {
		_, err := db.Pool.Exec(ctx, `DELETE FROM frames; INSERT INTO frames TABLE good; UPDATE frames SET `+change)
		check(t, err)
		if err := checkFrames(t, url); err == nil || !strings.Contains(err.Error(), "identity is not") {
			t.Errorf("%s gives %v", change, err)
		}
	}
}

func checkFrames(t *testing.T, url string) (faults error) {
	in, err := Inspect(t.Context(), url)
	check(t, err)
	defer in.Close()
	for row, err := range in.FrameRows(t.Context()) {
		faults = errors.Join(faults, err, row.Err)
	}
	return faults
}

func TestLargeTransactionsAreReadAPageAtATime(t *testing.T) {
	const count, perPage = 11, maxPageBytes >> 20
	ctx := t.Context()
	db := openLeased(t, pgtest.URL(t))
	l := storetest.Open(t, db)
	var positions, visited []int64
	for position := range int64(count) {
		l.Add(settleLarge(l, storetest.Signed(ledger.NewNonce(), "do")))
		positions = append(positions, count-1-position)
	}
	sent, err := db.Pool.Exec(ctx, selectFramesAt, positions, false, maxPageBytes)
	if err != nil || sent.RowsAffected() >= count {
		t.Errorf("one query sends %d frames: %v", sent.RowsAffected(), err)
	}
	check(t, readAt(ctx, db.Pool, positions, withBlockTimes, func(c chain.Committed) error {
		if c.BlockNum == c.Position+1 && c.BlockTime.Second() == 5+int(c.Position) {
			visited = append(visited, c.Position)
		}
		return nil
	}))
	if !slices.Equal(visited, positions) {
		t.Errorf("the positions %v are read, and in their blocks", visited)
	}
	page, more, err := db.History(ctx, storetest.Key("x"), count, 100)
	if err != nil || len(page) != perPage || !more {
		t.Errorf("a page of history has %d revisions, and more is %v: %v", len(page), more, err)
	}
}
