package replaying

import (
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/problem"
)

// RehearsalLine is one line of the answer to POST /v1/rehearsals, and has one member. The last is a Summary or
// an Error.
type RehearsalLine struct {
	Progress *Rehearsed       `json:"progress,omitzero"`
	Summary  *Rehearsed       `json:"summary,omitzero"`
	Error    *problem.Problem `json:"error,omitzero"`
}

// Rehearsed says how far a rehearsal has come. In a summary, tasks are left only if it met its limits.
type Rehearsed struct {
	BlockNum int64 `json:"block_num"`
	// Partial says that sealed values which the caller may not see were absent.
	Partial bool `json:"partial,omitzero"`
	system.Progress
}
