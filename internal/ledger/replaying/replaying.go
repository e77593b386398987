// Package replaying holds what POST /v1/replays takes and answers.
package replaying

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Request names one transaction, or a contract's transactions in a range of blocks.
type Request struct {
	Transaction string `json:"transaction,omitzero"`
	Contract    string `json:"contract,omitzero"`
	FromBlock   int64  `json:"from_block,omitzero"`
	ToBlock     int64  `json:"to_block,omitzero"`
	// Cumulative lets each transaction see what the replay of those before it wrote.
	Cumulative bool       `json:"cumulative,omitzero"`
	Candidate  *Candidate `json:"candidate,omitzero"`
}

// Candidate is code that runs in the contract's place. Without an ABI, that of the time holds.
type Candidate struct {
	Image     string    `json:"image"`
	ImageHash string    `json:"image_hash"`
	ABI       jsonx.Raw `json:"abi,omitzero"`
}

// Line is one line of the answer, and has one member. The last is a Summary or an Error.
type Line struct {
	Transaction *Transaction     `json:"transaction,omitzero"`
	Progress    *Tally           `json:"progress,omitzero"`
	Summary     *Tally           `json:"summary,omitzero"`
	Error       *problem.Problem `json:"error,omitzero"`
}

// Tally says how far a replay has come.
type Tally struct {
	BlockNum  int64 `json:"block_num"`
	ToBlock   int64 `json:"to_block"`
	Replayed  int64 `json:"replayed"`
	Differing int64 `json:"differing"`
	// Skipped counts aborted transactions, whose cause a re-run need not repeat, and sealed ones that the
	// caller may not see whole or that erasure has touched.
	Skipped int64 `json:"skipped"`
}

// Transaction is one that came out differently, or was asked for by its id.
type Transaction struct {
	ID       ledger.Hash `json:"id"`
	BlockNum int64       `json:"block_num"`
	// Actions are the explicit ones, as contract.action.
	Actions     []string     `json:"actions"`
	Differences []Difference `json:"differences"`
	// Receipt is the replay's, for a transaction that was asked for by its id.
	Receipt *ledger.Receipt `json:"receipt,omitzero"`
}

// The kinds of difference.
const (
	KindOutcome = "outcome" // of Outcome
	KindWrite   = "write"   // of ledger.Write
	KindEvent   = "event"   // of Event
	KindAction  = "action"  // of Action
	KindResult  = "result"  // of any value
)

// Difference holds two things of one kind. One is null where its side has none.
type Difference struct {
	Kind     string    `json:"kind"`
	Recorded jsonx.Raw `json:"recorded"`
	Replayed jsonx.Raw `json:"replayed"`
}

// Outcome is how a transaction ended.
type Outcome struct {
	Status  ledger.Status `json:"status"`
	Code    string        `json:"code,omitzero"`
	Message string        `json:"message,omitzero"`
}

// Event is one with the contract that emitted it.
type Event struct {
	Contract string `json:"contract"`
	ledger.Event
}

// Action is an inline action or a notification.
type Action struct {
	Receiver string    `json:"receiver"`
	Code     string    `json:"code"`
	Action   string    `json:"action"`
	Sender   string    `json:"sender"`
	Args     jsonx.Raw `json:"args"`
}
