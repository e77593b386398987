package interpret

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxRunCalls is the size past which a run takes no further attempt.
const maxRunCalls = 2048

// NotBegun ends an attempt whose call was in a run behind one that did not end.
type NotBegun struct {
	// Cause concerns that other call, so it is not unwrapped.
	Cause error
}

func (e *NotBegun) Error() string {
	return "an earlier call of the run did not end: " + e.Cause.Error()
}

// Batch gives attempts on one view the receipts that they would get one after another, in few round trips.
//
// It takes them forward side by side, and the calls that are due for one contract go to it as one run. That
// is a guess: an attempt may read a key before an earlier one has written it, or take a value from one that
// is then refused. So each attempt's reads are checked against the final writes of those before it, and it
// is made again if they do not hold. It still goes stale if one of those does not settle.
type Batch struct {
	// Containers runs the contracts that are not built in.
	Containers contract.Runner
	// Expected are keys that are worth sending along with the calls.
	Expected []ledger.Key
	// CallEnded, if set, is called as each call ends, possibly from another goroutine.
	CallEnded func()
	// Final, if set, is called before each wait for a container, with how many attempts have their outcome.
	Final func(count int)

	attempts []*Attempt
	// errs holds what Finish would return for each attempt that has ended.
	errs     []error
	progress []progress
	final    int
	shared   *shared // nil for a lone attempt
}

// progress is how far one attempt has come.
type progress struct {
	ended bool
	// certain attempts are not made again: they began after all before them were final, or a run failed.
	certain bool
}

// Run takes attempts that have not begun to their ends. For each it sets in errs what Finish would
// return, or a *NotBegun. An attempt without a receipt has no effect on those after it.
func (b *Batch) Run(ctx context.Context, attempts []*Attempt, errs []error) {
	b.attempts, b.errs, b.progress = attempts, errs, make([]progress, len(attempts))
	if len(attempts) > 1 {
		b.shared = &shared{
			written: make([][]ledger.Key, len(attempts)), records: make(map[ledger.Key]jsonx.Raw, len(attempts)+8),
		}
	}
	for i, attempt := range attempts {
		attempt.shared, attempt.index = b.shared, i
	}
	// A pass is sized by the success of the one before, so that wrong guesses cost at most a few times the work.
	for size := len(attempts); b.final < len(attempts); b.Expected = nil {
		pass := b.nextPass(size)
		for open := b.advance(ctx, pass); len(open) > 0; open = b.advance(ctx, open) {
			b.call(ctx, open)
		}
		size = 0
		for size < len(pass) && pass[size].index < b.final {
			size++
		}
		if size == len(pass) {
			size *= 2
		}
	}
	for _, attempt := range attempts[max(len(attempts)-2, 0):] {
		attempt.teach()
	}
}

// nextPass returns the first attempts that must be made, or made again. The very first is then certain.
func (b *Batch) nextPass(size int) []*Attempt {
	pass := make([]*Attempt, 0, min(size, len(b.attempts)-b.final))
	for i := b.final; i < len(b.attempts) && len(pass) < size; i++ {
		if b.progress[i].ended && !b.holds(i) {
			b.attempts[i].restart()
			b.progress[i].ended = false
		}
		if !b.progress[i].ended {
			pass = append(pass, b.attempts[i])
		}
	}
	b.progress[b.final].certain = true
	return pass
}

func (b *Batch) holds(index int) bool {
	return b.progress[index].certain || b.attempts[index].Reads.HoldIn(before{b.shared, index})
}

// advance ends the attempts that have nothing more to run, and returns the others, each with a current call.
func (b *Batch) advance(ctx context.Context, attempts []*Attempt) (open []*Attempt) {
	for i, attempt := range attempts {
		if b.progress[attempt.index].ended {
			continue
		}
		err := attempt.advance(ctx)
		switch {
		case err != nil:
			b.end(attempt, err)
		case attempt.current == nil:
			b.end(attempt, attempt.conclude(ctx))
		case open == nil:
			open = append(make([]*Attempt, 0, len(attempts)-i), attempt)
		default:
			open = append(open, attempt)
		}
	}
	for b.final < len(b.attempts) && b.progress[b.final].ended && b.holds(b.final) {
		b.final++
	}
	return open
}

func (b *Batch) end(attempt *Attempt, err error) {
	b.progress[attempt.index].ended, b.errs[attempt.index] = true, err
	if attempt.ended != nil || err != nil {
		b.shared.retract(attempt.index)
	}
	if err == nil && len(attempt.schedules) > 0 { // only those writes come from no call
		for _, write := range attempt.Receipt.Writes {
			b.shared.publish(attempt.index, write.Key, write.Stored())
		}
	}
}

// call makes one run, for the contract that the first of the open attempts waits for.
func (b *Batch) call(ctx context.Context, open []*Attempt) {
	if b.Final != nil && open[0].current.callee.builtin == nil {
		b.Final(b.final)
	}
	s := &session{ctx: ctx, waiting: b.turns(open), finished: b.CallEnded}
	err := s.run(b.Containers, b.Expected)
	if err == nil {
		return
	}
	for i, left := range s.waiting {
		if i == 0 || left.attempt != s.waiting[i-1].attempt {
			b.end(left.attempt, err)
			b.progress[left.attempt.index].certain = true
		}
		if i == 0 {
			err = &NotBegun{Cause: err}
		}
	}
}

// turns picks the calls of the next run. All are for one version of one contract, or whoever composed
// the batch could have a contract of theirs answer for another.
func (b *Batch) turns(open []*Attempt) []turn {
	leader := open[0]
	turns := make([]turn, 0, len(open))
	// Under the first rules a receipt may depend on what its run held, so only first calls share one.
	free := leader.Rules.Has(ledger.ReadsWithoutPrefetch)
	shares := func(a *Attempt) bool { return !a.bare && (free || len(a.Receipt.Actions) == 1) }
	for _, attempt := range open {
		joins := shares(leader) && shares(attempt) && attempt.current.callee.is(leader.current.callee)
		if attempt != leader && (!joins || len(turns) >= maxRunCalls) {
			continue
		}
		turns = append(turns, turn{attempt: attempt, call: &attempt.current.call})
		// A lone attempt guesses nothing, so that a crash is surely its own and a breaker's trial is one call.
		if free && joins && b.shared != nil {
			turns = attempt.appendAhead(turns)
		}
	}
	return turns
}

// appendAhead adds the explicit actions that follow the current call if that succeeds and starts no other
// action, as far as they are for the same contract. In one run with it, they come before the next attempt.
func (a *Attempt) appendAhead(turns []turn) []turn {
	if len(a.steps) > 0 || a.misguessed || a.current.input != nil { // chaincode's invocation rests on reads
		return turns
	}
	callee := a.current.callee
	for ahead := range len(a.request.Actions) - a.explicit {
		next := step{Action: &a.request.Actions[a.explicit+ahead], sender: a.request.Sender}
		if next.Contract != callee.Name {
			break
		}
		passed, err := a.check(callee, next, a.explicit+ahead)
		if err != nil {
			break
		}
		guess := a.invocationOf(callee, passed, next, len(a.Receipt.Actions)+ahead)
		guess.call.Private = a.guessPrivate(next.Action.Action)
		turns = append(turns, turn{attempt: a, call: &guess.call, guess: guess})
	}
	return turns
}

// reaches reports whether the attempt's next call is the one that was guessed, and makes it current.
func (a *Attempt) reaches(ctx context.Context, guess *invocation) bool {
	// The seed stands for the place among the receipt's actions.
	return a.advance(ctx) == nil && a.current != nil && a.current.call.Depth == 0 &&
		a.current.call.Seed == guess.call.Seed && a.current.callee.is(guess.callee) &&
		a.current.call.Private == guess.call.Private
}
