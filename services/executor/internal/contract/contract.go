// Package contract is the boundary between the executor and the code that it runs. Containers and
// built-in contracts sit behind the same Runner.
package contract

import (
	"context"
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Call is one action for one contract to run.
type Call struct {
	TransactionID ledger.Hash
	// Receiver runs the call. Code differs from it in a notification.
	Receiver, Code string
	Action         string
	Args           jsonx.Raw
	// Sender is the calling contract in an inline or a scheduled action.
	Sender string
	// Auth and KeyID are the transaction's. They speak of Sender only at Depth 0.
	Auth  ledger.Auth
	KeyID string
	Depth int
	// Mandate is set for one of a proposal's actions, whose Sender is the controlled account.
	Mandate *Mandate
	// Place is the call's index among the receipt's actions.
	Place int
	Time  time.Time
	Seed  ledger.Hash
	Rules ledger.Rules
	// Private is set if the args are sealed. The call's effects then are too, unless it says otherwise.
	Private bool
	// Blocks is set for a protocol that shows them.
	Blocks *Blocks
	// Fabric is set for chaincode.
	Fabric *fabric.Invocation
}

// Blocks are the committed blocks up to a height. They never change, so reading one needs no tracking.
type Blocks struct {
	Height int64
	Source Headers
}

// Headers returns a committed block, or nil. It may leave out the entries and votes.
type Headers interface {
	Header(ctx context.Context, num int64) (*ledger.Block, error)
}

// Header returns nil for a block past the height, even if it has been committed since.
func (b *Blocks) Header(ctx context.Context, num int64) (*ledger.Block, error) {
	if b == nil || num < 1 || num > b.Height {
		return nil, nil
	}
	block, err := b.Source.Header(ctx, num)
	if err == nil && block == nil {
		err = fmt.Errorf("block %d is missing", num)
	}
	return block, err
}

// Item is a key with its value.
type Item struct {
	Key   string    `json:"key"`
	Value jsonx.Raw `json:"value"`
}

// Reader is a call's view of the ledger. All that is read through it is tracked. A read that is
// malformed or past a limit fails with a *ledger.Error, which then ends the transaction whatever
// the contract answers.
type Reader interface {
	// Get returns a value for each key, nil where there is none.
	Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error)
	// Range returns the first limit keys of a range, in order. A full page may have a successor.
	Range(ctx context.Context, keys ledger.Range, limit int) ([]Item, error)
	// Transaction returns the receipt of an earlier transaction, or nil.
	Transaction(ctx context.Context, id ledger.Hash) (*ledger.Receipt, error)
	// History returns a key's first limit revisions below a position, newest first. It shows only earlier
	// transactions. A full page may have a successor.
	History(ctx context.Context, key ledger.Key, before int64, limit int) ([]Revision, error)
}

// Invoker is what the Reader of a chaincode's call can do besides.
type Invoker interface {
	// Invoke runs another chaincode for the same client. An empty channel is the caller's own. A fabric.Unreachable
	// is for the caller to be told. Any other error is like that of a read.
	Invoke(ctx context.Context, channel, chaincode string, args [][]byte) (*fabric.Ending, error)
}

// Outcome is how a call ended: with a Refusal, with a Failure, or else with its effects. The
// executor checks and tidies all of it.
type Outcome struct {
	Effects
	// Used lists the receiver's keys whose values the call took from Run.Values or from an earlier
	// call of its run.
	Used []string
	// UsedAny is set if the call did not say which it took, so that each of them counts.
	UsedAny bool
	Refusal *ledger.Error
	Failure *Failure
	// Fabric is how chaincode ended. The interpreter makes the result, the event or the refusal of it. The writes are
	// given even with an error, since a chaincode that another has called keeps them.
	Fabric *fabric.Ending
	// SentAt, if set, is when the call's wait for a container ended.
	SentAt time.Time
}

// Effects are what a successful call asks for, as the protocol spells them.
type Effects struct {
	// Writes go to the receiver's own keys. A null value deletes.
	Writes   map[string]jsonx.Raw `json:"writes"`
	Deletes  []string             `json:"deletes"`
	Events   []ledger.Event       `json:"events"`
	Notify   []string             `json:"notify"`
	Inline   []ledger.Action      `json:"inline"`
	Cancel   []string             `json:"cancel"`
	Schedule []Scheduled          `json:"schedule"`
	Result   jsonx.Raw            `json:"result"`

	// Audience is added to that of a private call. Audiences are for keys among Writes.
	Audience       ledger.Audience            `json:"audience,omitzero"`
	Audiences      map[string]ledger.Audience `json:"audiences,omitzero"`
	ResultAudience ledger.Audience            `json:"result_audience,omitzero"`
	// Disclose lets a private call send and schedule actions that are public.
	Disclose bool `json:"disclose,omitzero"`

	// Construct names a new contract whose constructor runs next, with the call's sender as its
	// own. Only a built-in contract can ask for it.
	Construct *ledger.Action `json:"-"`
	// Run holds a proposal's actions, which run next. Only a built-in contract can ask for it.
	Run *Mandate `json:"-"`
	// Concerns names a contract whose sealed data a built-in contract acts on without reading it. That
	// contract's own quorum then stands in for the whole set's.
	Concerns string `json:"-"`
	// Governed marks a change that needs the validators' quorum. Only a built-in contract can.
	Governed bool `json:"-"`
}

// Scheduled is an action for later. It replaces the contract's earlier one of the same name.
type Scheduled struct {
	Name string    `json:"name"`
	At   time.Time `json:"at"`
	ledger.Action
	Audience ledger.Audience `json:"audience,omitzero"`
}

// Failure is an end for which the contract's logic does not answer.
type Failure struct {
	Code    string
	Message string
	// Fatal ends the transaction at once. Any other failure is worth another attempt.
	Fatal bool
	// Shared means that other runs were in the same container when it was lost, so this call may
	// be innocent.
	Shared bool
	// Unstarted means that no container could be started, so the call is not to blame.
	Unstarted bool
	// Incident is equal, and not zero, in all failures that one crash or failed start caused, so
	// that the circuit breaker counts it once.
	Incident uint64
}

func (f *Failure) Error() string { return f.Code + ": " + f.Message }

// ErrReadTooLarge stops a read that is far past a transaction's limit before it fills memory.
var ErrReadTooLarge = &Failure{
	Code: "limit_exceeded", Message: fmt.Sprintf("the transaction read more than %d bytes", ledger.MaxReadBytes),
	Fatal: true,
}

// Run is calls to execute in order, each seeing the writes of the successful ones before it.
type Run struct {
	Calls []Call
	// Values are the receiver's keys that the calls are likely to read. A nil value is an absent key.
	Values []Item
	// Alone asks for a container with no other call in it, for a call suspected of bringing one down.
	Alone bool
	// Nested is set if a call of another contract waits for this run, within its own turn.
	Nested bool
	// Payer is the account whose share of the containers the run takes.
	Payer string
	// Recall, once closed, ends the wait for room in a container with ErrRecalled. Calls that have
	// reached one go on.
	Recall  <-chan struct{}
	Session Session
}

// ErrRecalled is a cancellation: nobody is to blame, and the calls that are left have not begun.
var ErrRecalled = fmt.Errorf("the call was taken back before it reached a container: %w", context.Canceled)

// Session is the executor's side of a run. A Runner uses it from one goroutine at a time, only for
// the first unfinished call, and not after Run has returned.
type Session interface {
	// Reader returns the view of the first unfinished call.
	Reader() Reader
	// Finish ends the first unfinished call. It does not wait for other contracts.
	Finish(outcome *Outcome)
}

// Runner runs contracts.
type Runner interface {
	// Run returns nil once every call has been finished. Otherwise it returns ctx's error, ErrRecalled,
	// an error of the Reader that is not a *ledger.Error, or a *Failure that concerns the first unfinished
	// call; the calls after that one count as not begun. A contract that does not take runs is sent
	// the calls one by one. The execution time-out applies to each call.
	Run(ctx context.Context, target *ledger.Contract, run Run) error
}
