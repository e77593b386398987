package contract

import (
	"context"

	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Find asks for a page of a collection's records, in the order of an index.
type Find struct {
	// Contract is empty for the caller's own collection.
	Contract   string   `json:"contract"`
	Collection string   `json:"collection"`
	Index      []string `json:"index"`
	// IndexID stands for Collection and Index where chaincode asks.
	IndexID string `json:"-"`
	abi.Selection
	Limit int `json:"limit"`
	// Writes are those that the call has yet to send. The answer shows them.
	Writes map[string]jsonx.Raw `json:"writes"`
}

// Finder is what the Reader of a call can do besides.
type Finder interface {
	// Find returns a page, and the cursor of the next if there may be one.
	Find(ctx context.Context, find *Find) (items []Item, next string, err error)
}

// Stepper is what the Reader of sys.contracts can do besides. Cursors and index entries stay with the interpreter.
type Stepper interface {
	// Step takes a task one step on, adds that to its counts, and reports whether it is done. For a migration it
	// only arranges that the contract is called next, and then the action end_step.
	Step(ctx context.Context, contract string, task *system.Task) (done bool, err error)
	// EndStep is the rest of Step for a migration.
	EndStep(ctx context.Context, contract string, task *system.Task) (done bool, err error)
}
