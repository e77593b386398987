package sim

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/machine"
)

// sdk says what a contract does with prefetched values and with the writes of its run. The protocol
// allows all of these, and no receipt may depend on which it is.
type sdk int

const (
	plainSDK    sdk = iota // asks for every key
	exactSDK               // uses what it holds, and says which
	generousSDK            // says that it used all that it holds
	vagueSDK               // does not say
)

// containers runs the contracts of one process. It implements contract.Runner.
type containers struct {
	world *world
	// process is nil for containers that answer at once and never fail, as a checker needs them.
	process *process
	shared  map[string]*container
}

type container struct {
	runs int
	lost chan struct{}
	// cause is why it was lost.
	cause contract.Failure
}

func newContainers(w *world, p *process) *containers {
	return &containers{world: w, process: p, shared: map[string]*container{}}
}

func (cs *containers) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	program := newProgram(ctx, run, cs.world.sdks[target.Name])
	if cs.process == nil {
		for i := range run.Calls {
			outcome, err := program.answer(&run.Calls[i], scriptOf(run.Calls[i].Args))
			if err != nil {
				return err
			}
			run.Session.Finish(outcome)
		}
		return nil
	}

	c, err := cs.enter(ctx, target.Name, run)
	if err != nil {
		return err
	}
	defer func() { c.runs-- }()
	for i := range run.Calls {
		call, s := &run.Calls[i], scriptOf(run.Calls[i].Args)
		if err := cs.work(ctx, c, &s); err != nil {
			return c.explain(err, len(run.Calls)-i)
		}
		outcome, err := program.answer(call, s)
		if err != nil {
			return err
		}
		cs.spoil(target, outcome)
		if outcome.Failure == nil && outcome.Refusal == nil {
			program.hold(outcome.Writes)
		}
		run.Session.Finish(outcome)
	}
	return nil
}

// enter waits for room in a container.
func (cs *containers) enter(ctx context.Context, name string, run contract.Run) (*container, error) {
	w := cs.world
	switch cs.process.Wait(w.between(0, time.Millisecond), ctx.Done(), run.Recall) {
	case 0:
		return nil, ctx.Err()
	case 1:
		return nil, contract.ErrRecalled
	}
	c := cs.shared[name]
	if run.Alone || c == nil || c.cause.Code != "" {
		if w.strikes(failedStart) {
			return nil, &contract.Failure{Code: "start_failed", Unstarted: true, Incident: w.Uint64()}
		}
		c = &container{lost: make(chan struct{})}
	}
	if !run.Alone {
		cs.shared[name] = c
	}
	c.runs++
	return c, nil
}

var errLost = errors.New("the container was lost")

// work lets the time of one call pass.
func (cs *containers) work(ctx context.Context, c *container, s *script) error {
	w := cs.world
	took, fatality := w.between(0, 200*time.Microsecond)+time.Duration(s.Millis)*time.Millisecond, ""
	switch {
	case s.Op == opPoison:
		w.count(crashedCall)
		fatality = "crashed"
	case w.strikes(crashedCall):
		fatality = "crashed"
	case w.strikes(hungCall):
		took, fatality = w.executionTimeout, "timeout"
	case w.strikes(slowCall):
		took = w.between(0, pick(w.loop, 5*time.Millisecond, 50*time.Millisecond, w.executionTimeout))
	}
	switch woken := cs.process.Wait(took, ctx.Done(), c.lost); {
	case woken == 0:
		return ctx.Err()
	case c.cause.Code != "":
		return errLost
	case woken == machine.TimedOut && fatality != "":
		c.cause = contract.Failure{Code: fatality, Incident: w.Uint64(), Shared: c.runs > 1}
		close(c.lost)
		return errLost
	}
	return nil
}

// explain says of a lost container whether the first of the calls that are left is surely to blame.
func (c *container) explain(err error, callsLeft int) error {
	if !errors.Is(err, errLost) {
		return err
	}
	failure := c.cause
	failure.Shared = failure.Shared || callsLeft > 1
	return &failure
}

// spoil sometimes replaces a call's honest outcome.
func (cs *containers) spoil(target *ledger.Contract, outcome *contract.Outcome) {
	w := cs.world
	if w.strikes(reportedFailure) {
		outcome.Failure = &contract.Failure{Code: "reported", Fatal: w.chance(0.2)}
	} else if target.Policy != ledger.PolicyAny && outcome.Refusal == nil && w.strikes(wrongResult) {
		// No two processes go wrong alike, so the vote must keep this out of the ledger.
		outcome.Result = encodeNumber(-1 - w.Int64N(1<<50))
	}
}

// program is a contract's side of one run. It implements view.
type program struct {
	ctx     context.Context
	session contract.Session
	sdk     sdk
	// held are the prefetched values, under the writes of the run's earlier calls.
	held map[string]jsonx.Raw

	// These belong to the current call.
	receiver string
	used     []string
	err      error
}

func newProgram(ctx context.Context, run contract.Run, kind sdk) *program {
	p := &program{ctx: ctx, session: run.Session, sdk: kind, held: map[string]jsonx.Raw{}}
	if kind != plainSDK {
		for _, item := range run.Values {
			p.held[item.Key] = item.Value
		}
	}
	return p
}

func (p *program) hold(writes map[string]jsonx.Raw) {
	if p.sdk != plainSDK {
		maps.Copy(p.held, writes)
	}
}

func (p *program) answer(call *contract.Call, s script) (*contract.Outcome, error) {
	if call.Action == ledger.ConstructorAction {
		return &contract.Outcome{}, nil
	}
	if call.Receiver != call.Code {
		s = s.notification()
	}
	p.receiver, p.used = call.Receiver, nil
	answered := s.perform(call.Receiver, p)
	if p.err != nil {
		return nil, p.err
	}
	outcome := &contract.Outcome{Used: p.used}
	switch p.sdk {
	case generousSDK:
		outcome.Used = slices.Sorted(maps.Keys(p.held))
	case vagueSDK:
		outcome.Used, outcome.UsedAny = nil, true
	}
	if answered.refused {
		outcome.Refusal = &ledger.Error{Code: refusalCode, Message: "the key holds too little"}
	} else {
		outcome.Effects = effectsOf(&s, answered, call.Time)
		outcome.Disclose = call.Action == privateAction // its inline and scheduled actions may be public
	}
	return outcome, nil
}

func effectsOf(s *script, answered answer, now time.Time) contract.Effects {
	effects := contract.Effects{Writes: map[string]jsonx.Raw{}, Result: encodeNumber(answered.result), Notify: s.Notify}
	for key, value := range answered.writes {
		effects.Writes[key] = nil
		if value != 0 {
			effects.Writes[key] = encodeNumber(value)
		}
	}
	for _, inline := range s.Inline {
		effects.Inline = append(effects.Inline, inline.action())
	}
	if s.Cancel != "" {
		effects.Cancel = []string{s.Cancel}
	}
	if s.Later != nil {
		effects.Schedule = []contract.Scheduled{
			{Name: s.Later.Name, At: s.Later.due(now), Action: s.Later.Call.action()},
		}
	}
	return effects
}

func (p *program) get(key ledger.Key) int64 {
	if value, held := p.held[key.Key]; held && key.Contract == p.receiver {
		p.used = append(p.used, key.Key)
		return decodeNumber(value)
	}
	values, err := p.session.Reader().Get(p.ctx, key)
	if err != nil {
		p.err = err
		return 0
	}
	return decodeNumber(values[0])
}

func (p *program) page(name string, limit int) (values []int64) {
	items, err := p.session.Reader().Range(p.ctx, ledger.PrefixRange(name, "k"), limit)
	p.err = err
	for _, item := range items {
		values = append(values, decodeNumber(item.Value))
	}
	return values
}

func (p *program) has(id ledger.Hash) bool {
	receipt, err := p.session.Reader().Transaction(p.ctx, id)
	p.err = err
	return receipt != nil
}

func (p *program) history(key ledger.Key, limit int) (all []revision) {
	page, err := p.session.Reader().History(p.ctx, key, contract.Newest, limit)
	p.err = err
	for _, past := range page {
		all = append(all, revision{past.Position, decodeNumber(past.Value)})
	}
	return all
}

func encodeNumber(value int64) jsonx.Raw { return strconv.AppendInt(nil, value, 10) }

func decodeNumber(value jsonx.Raw) int64 {
	if jsonx.IsNull(value) {
		return 0
	}
	return must(strconv.ParseInt(string(value), 10, 64))
}
