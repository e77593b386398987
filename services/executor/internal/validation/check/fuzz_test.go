package check_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// FuzzSignedReceipt has the executor sign any bytes as the receipt of a call to an unguarded
// contract. They are a fault, or else they touch nothing but that contract's own keys.
func FuzzSignedReceipt(f *testing.F) {
	chain := checktest.Governed(f)
	var parent ledger.Log
	for _, block := range chain.Blocks {
		for _, entry := range block.Entries {
			parent.Append(nil, entry.Receipt)
		}
	}
	honest := chain.Commit(chain.Signed("alice", checktest.Set("open", "a", "1")))
	leaf := []byte(honest.Entries[0].Receipt)
	f.Add(leaf)
	f.Add(bytes.Replace(leaf, []byte(`"contract":"open"`), []byte(`"contract":"guarded"`), 1))
	f.Add(bytes.Replace(leaf, []byte(`"depth":0`), []byte(`"depth":-1`), 1))
	f.Add(bytes.Replace(leaf, []byte(`"status":"executed"`), []byte(`"status":"aborted"`), 1))
	f.Fuzz(func(t *testing.T, leaf []byte) {
		block, log := *honest, parent
		block.Entries = []ledger.Entry{{Body: honest.Entries[0].Body, Receipt: leaf}}
		log.Append(nil, leaf)
		block.Root = log.Root()
		checktest.Sign(&block)
		checker, _ := follow(t, chain, len(chain.Blocks)-1, check.Config{Containers: &checktest.Puppets{}})
		checked, err := checker.Check(t.Context(), &block)
		if _, isFault := errors.AsType[*check.Fault](err); isFault {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(checked.Entries[0].Receipt.Writes, func(w ledger.Write) bool {
			return w.Contract != "open" && w.Contract != ledger.ScheduleContract
		}) {
			t.Errorf("accepted %s", leaf)
		}
	})
}
