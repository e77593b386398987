package replay

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strings"
	"sync"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/internal/auth"
	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/internal/replaying"
	"github.com/indenture/indenture/services/executor/internal/host"
)

// maxReplays is how many may be under way. Each runs one transaction at a time.
const maxReplays = 4

// Routes adds POST /v1/replays to a router that is behind auth.Require.
func Routes(router chi.Router, config Config) {
	slots := make(chan struct{}, maxReplays)
	router.Post("/v1/replays", func(w http.ResponseWriter, r *http.Request) {
		var request replaying.Request
		if _, err := httpx.Decode(w, r, &request); err != nil {
			httpx.Error(w, r, err)
			return
		}
		planned, err := plan(r.Context(), config, request)
		if err != nil {
			httpx.Error(w, r, err)
			return
		}
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			planned.serve(w, r)
		default:
			httpx.Error(w, r, problem.New(http.StatusTooManyRequests, "too_many_replays", "at most %d replays run at a time", maxReplays))
		}
	})
}

func (r *replay) serve(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no")
	r.report = &report{w: w, tally: replaying.Tally{BlockNum: r.from, ToBlock: r.to}}
	ctx, stop := context.WithCancel(request.Context())
	var telling sync.WaitGroup
	telling.Go(func() { r.report.keepTelling(ctx) })
	err := r.run(ctx)
	stop()
	telling.Wait()
	last := replaying.Line{Summary: &r.report.tally}
	if err != nil {
		last = replaying.Line{Error: httpx.AsProblem(request, err)}
	}
	_ = r.report.write(last) // a caller that has gone cannot be told
}

func plan(ctx context.Context, config Config, request replaying.Request) (r *replay, err error) {
	config.Interpreter = config.Interpreter.Apart()
	r = &replay{Config: config, contract: request.Contract}
	switch {
	case request.Transaction != "" && (request.FromBlock != 0 || request.ToBlock != 0 || request.Cumulative):
		err = problem.Invalid("from_block, to_block and cumulative are for a contract's history, not for one transaction")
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
	if err := r.authorize(ctx, request.Candidate != nil); err != nil {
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

func (r *replay) chooseTransaction(ctx context.Context, text string) error {
	id, err := ledger.ParseHash(strings.ToLower(text))
	if err != nil {
		return problem.Invalid("transaction: %v", err)
	}
	if r.only, err = r.Store.Transaction(ctx, id); err != nil {
		return err
	}
	if r.only == nil {
		return problem.New(http.StatusNotFound, "unknown_transaction", "no block holds transaction %s", id)
	}
	r.from, r.to = r.only.BlockNum, r.only.BlockNum
	recorded, err := ledger.DecodeReceipt(r.only.Leaf)
	if err != nil {
		return err
	}
	for _, trace := range recorded.Actions {
		if !ledger.IsSystemName(trace.Receiver) {
			r.contract = cmp.Or(r.contract, trace.Receiver)
		}
	}
	return nil
}

func (r *replay) chooseBlocks(ctx context.Context, from, to int64) error {
	head, err := r.Store.Head(ctx)
	if err != nil {
		return err
	}
	if r.from, r.to = cmp.Or(from, 1), min(cmp.Or(to, head.Num), head.Num); r.from < 1 || r.from > r.to {
		return problem.Invalid("from_block and to_block must take in some of the blocks, which are 1 to %d", head.Num)
	}
	return nil
}

// authorize lets only those through who could have the executor run the code anyway.
func (r *replay) authorize(ctx context.Context, newCode bool) error {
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
		return problem.New(http.StatusNotFound, "unknown_contract", "no contract that runs in a container is named %q", r.contract)
	}
	var record ledger.Contract
	if err := jsonx.Unmarshal(stored[0], &record); err != nil {
		return err
	}
	caller := auth.From(ctx)
	if err := host.RequireOwner(caller, &record); err != nil || !newCode {
		return err
	}
	return caller.RequireWriter()
}
