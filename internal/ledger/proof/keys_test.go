package proof_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

func TestTheLedgersIDVouchesForEveryLaterKey(t *testing.T) {
	leaves, checkpoints, hashes := logOf(5)
	id := checkpoints[0].Ledger
	keys := ledger.ExecutorKeys{{PublicKey: executor.Executor},
		ledger.HandOver(id, 1, key(0), keyfile.Public(key(1))), ledger.HandOver(id, 2, key(1), keyfile.Public(key(2)))}
	dated := slices.Clone(keys)
	dated[1].FromBlock, dated[2].FromBlock = 3, 5
	forked := ledger.ExecutorKeys{keys[0], ledger.HandOver(id, 1, key(0), keyfile.Public(key(9)))}
	for name, test := range map[string]struct {
		signer           byte
		carried, trusted ledger.ExecutorKeys
		holds            bool
	}{
		"the newest key":                   {2, keys, nil, true},
		"a key that the reader has not":    {2, keys, keys[:1], true},
		"a stranger's key":                 {9, keys, nil, false},
		"a key that nobody handed over to": {2, ledger.ExecutorKeys{keys[0], keys[2]}, nil, false},
		"another ledger's first key":       {1, keys[1:], nil, false},
		"a key after it was replaced":      {1, keys[:2], dated, false},
		"a second handover of an old key":  {9, forked, dated, false},
		"no key at all":                    {0, nil, nil, false},
	} {
		path, _ := proof.InclusionPath(0, 5, hashes)
		included := proof.Inclusion{
			Leaf: leaves[0], Path: path, Checkpoint: checkpoints[4].Sign(key(test.signer)), ExecutorKeys: test.carried,
		}
		if _, _, err := included.Verify(proof.Keys{Ledger: id, Succession: test.trusted}); (err == nil) != test.holds {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := (proof.Keys{Ledger: id, Succession: dated}).Open(checkpoints[1].Sign(key(0))); err != nil {
		t.Errorf("an old checkpoint: %v", err)
	}
}

func TestAProofRevealsTheChosenPartsAndNoOthers(t *testing.T) {
	receipt := &ledger.Receipt{Rules: ledger.NewestRules, Sender: "ann", Seed: ledger.Hash{7}, SealedBy: []string{"c"},
		Status: ledger.StatusExecuted,
		Actions: []ledger.Trace{{Receiver: "c", Private: true, Audience: "ann", Args: jsonx.Raw(`{"memo":"hush"}`),
			Events: []ledger.Event{{Event: "paid", Audience: "ann", Args: jsonx.Raw(`{"sum":1.50}`)}}}},
		Writes: []ledger.Write{{Key: ledger.Key{Contract: "c", Key: "a/b"}, Value: jsonx.Raw("3"), Audience: "ann"}}}
	receipt.Seal(&ledger.Transaction{Body: "a.b."}, true)
	var log ledger.Log
	included := proof.Inclusion{Leaf: receipt.Append(nil)}
	log.Append(nil, included.Leaf)
	checkpoint := ledger.Checkpoint{Ledger: ledger.ID(executor.Executor), Size: 1, Root: log.Root()}
	included.Checkpoint = checkpoint.Sign(key(0))

	for choices, want := range map[string]string{
		"event:paid": "event", "key:c/a/b events": "event write", "all": "transaction args event write",
	} {
		var saved proof.Inclusion
		if err := included.Reveal(receipt.Parts, strings.Fields(choices)); err != nil {
			t.Fatal(err)
		}
		_ = jsonx.Unmarshal(jsonx.MustMarshal(included), &saved)
		opened, _, err := saved.Verify(executor)
		if err != nil {
			t.Fatal(err)
		}
		var kinds []string
		for _, part := range opened.Parts {
			if part.Kind != "" {
				kinds = append(kinds, string(part.Kind))
			}
		}
		if strings.Join(kinds, " ") != want || string(opened.Actions[0].Events[0].Args) != `{"sum":1.50}` {
			t.Errorf("%s reveals %v", choices, kinds)
		}
		saved.Parts[3].Value = []byte(`{"sum":150}`)
		if _, _, err := saved.Verify(executor); err == nil {
			t.Errorf("%s: a changed event passes", choices)
		}
	}
	for _, choice := range []string{"event:other", "results", "seed", "key:c"} {
		if included.Reveal(receipt.Parts, []string{choice}) == nil {
			t.Errorf("%s picked something", choice)
		}
	}
}
