package sim

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

// replica checks blocks with the real checker, and keeps them. No fault strikes its store or containers.
type replica struct {
	world   *world
	name    string
	chain   *chain.Chain
	checker *check.Checker
	// voted holds what a validator learned by voting.
	voted map[ledger.Hash]*check.VotedCall
}

// newAuditor returns a replica that runs every call again, alone. It sees each block as it is stored.
func newAuditor(w *world) *replica { return openReplica(w, "the auditor", memstore.New(), true) }

func openReplica(w *world, name string, disk *memstore.Store, runAll bool) *replica {
	r := &replica{world: w, name: name, voted: map[ledger.Hash]*check.VotedCall{}}
	r.chain = must(chain.Open(w.ctx, disk, ledgerID, w.cacheBytes))
	r.checker = check.Following(r.chain, check.Config{
		Executor: keyfile.Public(executorKey), Interpreter: w.interpreter, Validator: name,
		Containers: newContainers(w, nil), RunAll: runAll,
		Voted: func(id ledger.Hash) *check.VotedCall { return r.voted[id] },
	})
	return r
}

func (r *replica) head() int64 { return r.chain.Tip().Head.Num }

func (r *replica) extend(block *ledger.Block) {
	checked, err := r.checker.Check(r.world.ctx, block)
	if err == nil {
		err = check.Commit(r.world.ctx, r.chain, checked)
	}
	if err != nil {
		r.world.fail(BlockCheck, "%s refused a block: %v", r.name, err)
	}
}

func (r *replica) keep(results []*check.VotedCall) {
	for _, result := range results {
		r.voted[result.Transaction.ID] = result
	}
}
