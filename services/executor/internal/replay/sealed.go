package replay

import (
	"net/http"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

var errErased = problem.New(http.StatusGone, "erased",
	"the transaction cannot be run again, since a part of it, or a value that it read, has been erased")

// open gives only an auditor the parts, since even a party's replay would read the other parties' values.
func (r *Replay) open(leaf []byte, parts ledger.Parts) (*ledger.Receipt, error) {
	if !r.Viewer.All {
		parts = nil
	}
	return ledger.OpenReceipt(leaf, parts)
}

func canRun(recorded *ledger.Receipt) bool { return !recorded.IsSealed() || recorded.Parts.Whole() }

// past returns the state before a position. A candidate is the caller's own code, and could return all that it reads.
func (r *Replay) past(position int64) contract.Reader {
	return contract.SeenBy(r.Store.At(position), r.Viewer)
}
