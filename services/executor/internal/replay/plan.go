package replay

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Plan checks a request and the caller's right to it, and returns a replay that is ready to run.
func Plan(ctx context.Context, config Config, caller auth.Identity, request replaying.Request) (r *Replay, err error) {
	config.Interpreter = config.Interpreter.Apart()
	r = &Replay{Config: config, contract: request.Contract}
	switch {
	case request.Transaction != "" && (request.FromBlock != 0 || request.ToBlock != 0 || request.Cumulative):
		err = problem.Invalid(
			"from_block, to_block and cumulative are for a contract's history, not for one transaction")
	case request.Transaction != "":
		err = r.chooseTransaction(ctx, request.Transaction)
	case request.Contract != "":
		err = r.chooseBlocks(ctx, request.FromBlock, request.ToBlock)
	default:
		err = problem.Invalid("name a transaction or a contract")
	}
	if err != nil || r.only != nil && request.Candidate == nil {
		return r, err
	}
	if err := r.authorize(ctx, caller, request.Candidate != nil); err != nil {
		return nil, err
	}
	if request.Cumulative {
		r.fork = &fork{values: map[ledger.Key]jsonx.Raw{}}
	}
	if request.Candidate != nil {
		r.candidate, err = newCandidate(r.contract, *request.Candidate, r.Containers)
	}
	return r, err
}

func (r *Replay) chooseTransaction(ctx context.Context, text string) error {
	id, err := ledger.ParseHash(strings.ToLower(text))
	if err != nil {
		return problem.Invalid("transaction: %v", err)
	}
	r.only, err = r.Store.Transaction(ctx, id)
	if err != nil {
		return err
	}
	if r.only == nil {
		return problem.New(http.StatusNotFound, "unknown_transaction", "no block holds transaction %s", id)
	}
	r.from, r.to = r.only.BlockNum, r.only.BlockNum
	recorded, err := r.open(r.only.Leaf, r.only.Parts)
	switch {
	case err != nil:
		return err
	case !canRun(recorded) && r.Viewer.All:
		return errErased
	case !canRun(recorded):
		return problem.New(http.StatusForbidden, "missing_role",
			"transaction %s is sealed, and running it again needs the role %s", id, ledger.RoleAuditor)
	}
	for _, trace := range recorded.Actions {
		if !ledger.IsSystemName(trace.Receiver) {
			r.contract = cmp.Or(r.contract, trace.Receiver)
		}
	}
	return nil
}

func (r *Replay) chooseBlocks(ctx context.Context, from, to int64) error {
	head, err := r.Store.Head(ctx)
	if err != nil {
		return err
	}
	r.from, r.to = cmp.Or(from, 1), min(cmp.Or(to, head.Num), head.Num)
	if r.from < 1 || r.from > r.to {
		return problem.Invalid("from_block and to_block must take in some of the blocks, which are 1 to %d", head.Num)
	}
	return nil
}

// authorize admits only callers who could have the executor run the code anyway.
func (r *Replay) authorize(ctx context.Context, caller auth.Identity, newCode bool) error {
	if r.contract == "" {
		return problem.Invalid("the transaction ran only built-in contracts, and no candidate can take their place")
	}
	if err := ledger.CheckName(r.contract); err != nil {
		return problem.Invalid("contract: %v", err)
	}
	stored, err := r.Store.At(math.MaxInt64).Get(ctx, ledger.ContractKey(r.contract))
	if err != nil {
		return err
	}
	if stored[0] == nil {
		return problem.New(http.StatusNotFound, "unknown_contract",
			"no contract that runs in a container is named %q", r.contract)
	}
	var record ledger.Contract
	if err := jsonx.Unmarshal(stored[0], &record); err != nil {
		return err
	}
	if err := caller.RequireOwner(&record); err != nil || !newCode {
		return err
	}
	return caller.RequireSender(ledger.Action{Contract: ledger.ContractsContract, Action: "update"})
}
