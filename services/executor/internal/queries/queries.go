// Package queries shares out the work that stores nothing: queries and dry runs. They have containers
// of their own, so that a slow or crashing one costs no transaction anything.
package queries

import (
	"context"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	maxRunning = 256
	maxWaiting = 1024
	// minContractSlots leaves a slot for a second account, whatever the settings are.
	minContractSlots = 4
	// cpuPart is the part of the machine's cores that one account's queries may keep busy while
	// others send transactions.
	cpuPart = 1.0 / 4

	// Every transaction of a Fabric application begins as an endorsement, so as many may wait as may be queued.
	maxWaitingEndorsements = 10_000
	// contractEndorsements is enough for a chaincode's messages to share their system calls.
	contractEndorsements = 64
)

// Runner is safe for concurrent use.
type Runner struct {
	shares     *share.Shares
	containers contract.Runner
	all        *share.Gate
	slots      int

	mu         sync.Mutex
	byContract map[string]*share.Gate
}

// New returns a runner that gives one contract up to perContract queries at once. With as many
// containers, each finds room at once, even in a contract that takes one call at a time.
func New(shares *share.Shares, containers contract.Runner, perContract int) *Runner {
	return &Runner{
		shares: shares, containers: containers, slots: max(perContract, minContractSlots),
		all:        share.NewGate(shares.Usage, "queries", maxRunning, maxWaiting, shares.Pace(cpuPart)),
		byContract: map[string]*share.Gate{},
	}
}

// NewForEndorsements returns a runner for the dry runs that precede transactions. Only the holders for which
// areQueries holds give way to others' transactions.
func NewForEndorsements(shares *share.Shares, containers contract.Runner, areQueries func(holder string) bool) *Runner {
	pace := shares.Pace(cpuPart)
	pace.Applies = func(holder string) bool { return areQueries(holder) && shares.Activity.MustGiveWay(holder) }
	return &Runner{
		shares: shares, containers: containers, slots: contractEndorsements,
		all:        share.NewGate(shares.Usage, "endorsements", maxRunning, maxWaitingEndorsements, pace),
		byContract: map[string]*share.Gate{},
	}
}

// Begin waits for a holder's turn. The query runs under the context that it returns, and calls end once.
func (r *Runner) Begin(ctx context.Context, holder string) (reading context.Context, end func(), err error) {
	end, err = r.all.Enter(ctx, holder)
	if err != nil {
		return nil, nil, err
	}
	r.shares.Usage.Add(share.Account(holder), share.Queries, 1)
	return r.shares.Reading(ctx, holder), end, nil
}

// Run implements contract.Runner, for a context from Begin.
func (r *Runner) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	if run.Nested { // its caller has had its turn, and two that held one could wait for each other
		return r.containers.Run(ctx, target, run)
	}
	holder, usage := share.HolderOf(ctx), r.shares.Usage
	leave, err := r.gate(target.Name).Enter(ctx, holder)
	if err != nil {
		return err
	}
	usage.Add(share.Contract(target.Name), share.Queries, 1)
	leave = usage.Timed(share.Contract(target.Name), share.QuerySeconds, leave)
	defer usage.Timed(share.Account(holder), share.QuerySeconds, leave)()
	return r.containers.Run(ctx, target, run)
}

func (r *Runner) gate(name string) *share.Gate {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byContract[name] == nil {
		r.byContract[name] = share.NewGate(r.shares.Usage, "queries", r.slots, maxRunning, fair.Pace[string]{})
	}
	return r.byContract[name]
}
