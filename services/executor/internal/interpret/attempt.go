package interpret

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Attempt is one execution of a request. One goroutine uses it at a time.
type Attempt struct {
	Reads contract.Reads
	// Requirement is what the contracts that ran ask of the validators.
	Requirement ledger.Requirement
	// Receipt is complete once Finish has returned nil, or Abort has.
	Receipt ledger.Receipt
	// Rules are those that it runs under. It is stale under any others.
	Rules ledger.Rules
	// Blocks are those that a contract may be shown. The caller sets them before the attempt begins.
	Blocks contract.Blocks

	in      *Interpreter
	request *Request
	view    contract.Reader
	shared  *shared // nil when the attempt is alone
	index   int     // in its batch

	// prefetched is set once a call was sent values, and bare when none may be.
	prefetched, bare bool
	// vague is set once a call has ended without saying which of them it used.
	vague bool
	// misguessed is set once a call was sent ahead that the attempt did not come to.
	misguessed bool
	// answered is set if a contract itself refused, and not the ledger.
	answered bool
	// playedBack holds the contracts whose recorded writes a replay has applied.
	playedBack []string
	// replay is set while the attempt is one.
	replay *replay
	// recorded are the actions in the receipt that is being replayed.
	recorded []ledger.Trace
	// collectors are the callees that have collections.
	collectors []*loaded
	// endorsees are the callees whose writes an endorsement policy may decide on.
	endorsees []endorsee
	// routes are the ways by which chaincode has reached other chaincode that may write.
	routes []route
	// entries are a step's changes to ledger.IndexContract, and migrating the contract whose migration it runs.
	entries   map[ledger.Key]jsonx.Raw
	migrating string

	// limitedKey is the request's key, if that has an expiry or a scope, or is a login.
	limitedKey *ledger.Credential
	// approvedWith holds, by the account of a proposal that has run, its approvers' keys that have a scope.
	approvedWith map[string][]*ledger.Credential
	// unsignedRun is set once a proposal runs on approvals for which the executor vouches.
	unsignedRun bool
	// watchesRights is set while a dry run has the whole state.
	watchesRights bool
	// sealed is set once the receipt must have parts, and sealers become its SealedBy.
	sealed  bool
	sealers []string
	// doubtful is a contract whose call may have used a sealed value that it was sent.
	doubtful string
	// inHistory holds the deletions that a sealed receipt keeps even if their keys were absent.
	inHistory map[ledger.Key]bool
	// scheduledFor holds the audiences that calls have given to scheduled actions.
	scheduledFor map[ledger.Key]ledger.Audience

	begun        bool
	steps        []step // a stack
	current      *invocation
	lastExplicit *invocation
	traced       int // the place among the receipt's actions of the call that is at work
	explicit     int // explicit actions started
	writes       map[ledger.Key]jsonx.Raw
	schedules    map[ledger.Key]*ledger.Scheduled // nil cancels
	usedUp       *ledger.Scheduled                // the record of a scheduled transaction, deleted however it ends
	budget       budget
	ended        error // a *ledger.Error or a *Stopped
}

// Stopped is an attempt's end without a receipt, caused by one contract.
type Stopped struct {
	Contract string
	// Cause is a *contract.Failure, or an error of the runner.
	Cause error
	// Reported is set when the contract itself answered with the failure, which may then rest on
	// stale reads.
	Reported bool
}

func (s *Stopped) Error() string { return s.Contract + ": " + s.Cause.Error() }
func (s *Stopped) Unwrap() error { return s.Cause }

// step is an action that is yet to run.
type step struct {
	*ledger.Action
	sender      string
	depth       int
	receiver    string   // set in a notification
	audience    []string // set where the step stands for notifying those of them who listen
	constructor bool
	// informed is a contract that is not notified of the step, since its own call caused it.
	informed string
	// mandate is set for one of a proposal's actions.
	mandate *contract.Mandate
	// confined is set where a private call has sent the step, which must then be private too.
	confined bool
	// notified is the audience of the private call of which the step notifies.
	notified ledger.Audience
	// nested is set where one chaincode calls another.
	nested *nesting
}

// invocation is a step that is ready for its contract.
type invocation struct {
	admitted
	callee   *loaded
	call     contract.Call
	informed string   // as in its step
	nested   *nesting // as in its step
	// called are the chaincodes that this one has called, and those that they have, in the order in which they ended.
	called []*invocation
	// outcome is how a nested call ended.
	outcome *contract.Outcome
}

// Attempt prepares to run request on view, under that view's rules and at a time.
func (in *Interpreter) Attempt(view contract.Reader, rules ledger.Rules, request *Request, now time.Time) *Attempt {
	return &Attempt{
		in: in, request: request, view: view, Rules: rules,
		Reads:  contract.Reads{Values: map[ledger.Key]jsonx.Raw{}},
		writes: map[ledger.Key]jsonx.Raw{},
		Receipt: ledger.Receipt{
			Rules: rules, Type: ledger.TypeReceipt, ID: request.ID, TransactionType: request.Type(),
			Sender: request.Sender, Auth: request.Auth, KeyID: request.KeyID,
			Time: now, Seed: request.Seed, SizeBytes: len(request.Body),
		},
	}
}

// Finish runs what is left of the attempt, with containers for the contracts that are not built in.
// It returns nil when there is a receipt. Otherwise it returns a *Stopped, a *Held, a *Waits,
// ErrNotScheduled, or an error of the view.
func (a *Attempt) Finish(ctx context.Context, containers contract.Runner) error {
	for {
		if err := a.advance(ctx); err != nil {
			return err
		}
		if a.current == nil {
			return a.conclude(ctx)
		}
		if err := a.invoke(ctx, containers); err != nil {
			return err
		}
	}
}

// advance makes the next call current, unless there is none or the attempt has ended.
func (a *Attempt) advance(ctx context.Context) error {
	if a.metReadLimitWithPrefetch() || a.mayHaveUsedSealed() {
		a.restart()
		a.bare = true
	}
	if !a.begun {
		if err := a.absorb(a.begin(ctx)); err != nil {
			return err
		}
		a.begun = true
	}
	for a.ended == nil && a.current == nil {
		if len(a.steps) == 0 {
			if a.explicit == len(a.request.Actions) {
				return nil
			}
			a.steps = append(a.steps, step{Action: &a.request.Actions[a.explicit], sender: a.request.Sender})
			a.explicit++
		}
		next := a.steps[len(a.steps)-1]
		a.steps = a.steps[:len(a.steps)-1]
		if err := a.absorb(a.prepare(ctx, next)); err != nil {
			a.ended = err
		}
	}
	return nil
}

// metReadLimitWithPrefetch reports whether the receipt might depend on what was prefetched. A key
// counts toward the limits when it is read, but a prefetched one only when its call ends.
func (a *Attempt) metReadLimitWithPrefetch() bool {
	return a.prefetched && a.Rules.Has(ledger.ReadsWithoutPrefetch) && a.pastReadLimits()
}

// restart forgets all that the attempt has done, but not the time that it took.
func (a *Attempt) restart() {
	a.shared.retract(a.index)
	again := a.in.Attempt(a.view, a.Rules, a.request, a.Receipt.Time)
	again.shared, again.index, again.misguessed = a.shared, a.index, a.misguessed
	again.Blocks, again.Receipt.CPUMicros, again.watchesRights = a.Blocks, a.Receipt.CPUMicros, a.watchesRights
	again.replay = a.replay
	*a = *again
}

// absorb makes a refusal the attempt's end, and hands any other error back.
func (a *Attempt) absorb(err error) error {
	refusal, refused := errors.AsType[*ledger.Error](err)
	if !refused {
		return err
	}
	if a.ended == nil {
		a.ended = refusal
	}
	return nil
}

func (a *Attempt) prepare(ctx context.Context, next step) error {
	if next.audience != nil {
		return a.notify(ctx, next)
	}
	receiver := next.receiver
	if receiver == "" {
		receiver = next.Contract
	}
	if next.depth > ledger.MaxActionDepth {
		return ledger.Refuse("limit_exceeded/depth", ledger.MaxActionDepth)
	}
	if len(a.Receipt.Actions) == ledger.MaxActions {
		return ledger.Refuse("limit_exceeded/actions", ledger.MaxActions)
	}
	a.Receipt.Actions = append(a.Receipt.Actions, ledger.Trace{
		Receiver: receiver, Code: next.Contract, Action: next.Action.Action, Sender: next.sender, Depth: next.depth,
		Args: next.Args,
	})
	a.traced = len(a.Receipt.Actions) - 1
	a.presumePrivate(next)
	if a.watchesRights && a.mayOverreach() {
		return errOverreach
	}
	callee, err := a.in.load(ctx, receiver, a.request, a.Rules, a.get, a.peek)
	if err != nil {
		return err
	}
	callee = callee.running(next.Action.Action)
	a.trace().Version = callee.Version
	a.Requirement.Add(callee.Contract)
	if err := a.decidePrivacy(ctx, callee, next); err != nil {
		return err
	}
	passed, err := a.check(callee, next, a.explicit-1)
	if err != nil {
		return err
	}
	if err := a.awaitMigration(callee); err != nil {
		return err
	}
	a.noteCollections(callee)
	current := a.invocationOf(callee, passed, next, a.traced)
	current.call.Private = a.trace().Private
	if passed.input != nil {
		if err := a.prepareChaincode(ctx, current); err != nil {
			return err
		}
		a.noteEndorsee(current)
		a.noteRoute(current)
	}
	a.current = current
	if next.depth == 0 {
		a.lastExplicit = a.current
	}
	if a.current.call.Blocks != nil {
		a.Receipt.Height = a.Blocks.Height
	}
	return nil
}

// invocationOf makes the call for a step, given its place among the receipt's actions.
func (a *Attempt) invocationOf(callee *loaded, passed admitted, next step, place int) *invocation {
	var blocks *contract.Blocks
	if system.SeesBlocks(callee.Protocol) {
		blocks = &a.Blocks
	}
	call := contract.Call{
		TransactionID: a.request.ID, Receiver: callee.Name, Code: next.Contract, Action: next.Action.Action,
		Args:   next.Args,
		Sender: next.sender, Auth: a.request.Auth, KeyID: a.request.KeyID, Depth: next.depth, Time: a.Receipt.Time,
		Place: place, Seed: callSeed(a.request.Seed, place), Rules: a.Rules, Blocks: blocks, Mandate: next.mandate,
	}
	return &invocation{admitted: passed, callee: callee, informed: next.informed, nested: next.nested, call: call}
}

// check admits a step that is, or comes of, the request's action at index explicit.
func (a *Attempt) check(callee *loaded, next step, explicit int) (admitted, error) {
	if err := a.request.checkSigned(callee); err != nil && !next.constructor {
		return admitted{}, err
	}
	if err := a.checkAuthority(callee, next); err != nil {
		return admitted{}, err
	}
	if next.receiver != "" && system.TakesPayments(callee.Protocol) {
		return admitted{}, ledger.Refuse("not_payable/attach", callee.Name)
	}
	if next.receiver != "" {
		return admitted{}, callee.checkEnabled()
	}
	declared, err := callee.action(next.Action, a.Rules, next.constructor)
	if err != nil {
		return admitted{}, err
	}
	if known := a.request.admitted; next.depth == 0 && explicit < len(known) && known[explicit].declared == declared {
		return known[explicit], nil
	}
	return admit(declared, next.sender, next.Action)
}

// notify stacks a notification for each of the audience whose ABI asks for it.
func (a *Attempt) notify(ctx context.Context, next step) error {
	var listeners []string
	if _, err := a.decode(ctx, ledger.ListenersKey(next.Contract, next.Action.Action), &listeners); err != nil {
		return err
	}
	for i, name := range slices.Backward(next.audience) {
		if name != next.Contract && slices.Contains(listeners, name) && slices.Index(next.audience, name) == i {
			a.steps = append(a.steps, step{
				Action: next.Action, sender: next.sender, depth: next.depth, receiver: name, notified: next.notified,
			})
		}
	}
	return nil
}

func (a *Attempt) trace() *ledger.Trace { return &a.Receipt.Actions[a.traced] }

// callSeed differs between the calls of a transaction, so that repeating an action repeats no draw.
func callSeed(seed ledger.Hash, index int) ledger.Hash {
	b := append(append(make([]byte, 0, 64), "indenture/call-seed/v1\n"...), seed[:]...)
	return sha256.Sum256(binary.BigEndian.AppendUint32(b, uint32(index)))
}
