package erase

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const openAtOnce = 100

// Eraser works for one term of the executor.
type Eraser struct {
	Chain *chain.Chain
	// Send commits an action as the ledger itself.
	Send func(context.Context, ledger.Action) (*ledger.Receipt, error)
	Log  *slog.Logger
}

// Run serves requests until ctx ends. One that was cut off begins again, and passes over what is erased.
func (e Eraser) Run(ctx context.Context) {
	for failures := 0; ctx.Err() == nil; {
		seen := e.Chain.Tip().Erasures
		if err := e.ServeOpen(ctx); err != nil && ctx.Err() == nil {
			failures++
			e.Log.Warn("an erasure will be tried again", "error", err)
			sleep.For(ctx, sleep.Backoff{First: time.Second, Longest: 5 * time.Minute}.After(failures))
			continue
		}
		failures = 0
		e.Chain.Await(ctx, func(tip chain.Tip) bool { return tip.Erasures > seen })
	}
}

// ServeOpen serves the requests that are committed. One that fails does not hold up the others.
func (e Eraser) ServeOpen(ctx context.Context) (failed error) {
	for keys := system.OpenErasures; ; {
		open, err := e.Chain.Store.Range(ctx, keys, openAtOnce)
		if err != nil || len(open) == 0 {
			return errors.Join(failed, err)
		}
		for _, item := range open {
			var id ledger.Hash
			if err = jsonx.Unmarshal(item.Value, &id); err == nil {
				err = e.serve(ctx, id)
			}
			if err != nil && failed == nil {
				failed = fmt.Errorf("erasure %s: %w", id, err)
			}
			keys = keys.After(item.Key)
		}
	}
}

func (e Eraser) serve(ctx context.Context, id ledger.Hash) error {
	stored, err := e.Chain.Store.Versions(ctx, []ledger.Key{system.ErasureKey(id)})
	if err != nil {
		return err
	}
	var erasure system.Erasure
	if err := jsonx.Unmarshal(stored[0].Value, &erasure); err != nil {
		return err
	}
	p, request, err := e.begin(ctx, &erasure)
	if err != nil {
		return err
	}
	purge := func(args ledger.PurgeArgs) error {
		receipt, err := e.Send(ctx, system.Erasures(ledger.PurgeAction, args))
		if err == nil && receipt.Error != nil {
			return receipt.Error
		}
		return err
	}
	p.send = func(purges []ledger.Purge) error { return purge(ledger.PurgeArgs{Erasure: id, Transactions: purges}) }
	if request.Key != "" {
		err = p.key(ctx, request.Key)
	} else {
		err = p.transaction(ctx, request.Transaction)
	}
	if err == nil {
		err = p.flush()
	}
	if err != nil {
		return err
	}
	last := ledger.PurgeArgs{Erasure: id, Done: true}
	if request.Key != "" {
		if last.Transactions, err = p.request(ctx, &erasure); err != nil {
			return err
		}
	}
	return purge(last)
}

// begin finds what was asked for in the sealed args of the request.
func (e Eraser) begin(
	ctx context.Context, erasure *system.Erasure,
) (p *plan, request system.ErasureRequest, err error) {
	p = &plan{
		store: e.Chain.Store, contract: erasure.Contract, marked: map[int64]*marked{}, entries: map[ledger.Key]bool{},
	}
	tx, err := p.open(ctx, erasure.Transaction)
	if err != nil {
		return nil, request, err
	}
	p.size = tx.Position + 1
	for _, part := range tx.Parts {
		if part.Kind == ledger.PartArgs && part.Action == erasure.Place {
			err = jsonx.Unmarshal(part.Value, &request)
			return p, request, err
		}
	}
	return nil, request, errors.New("this database lacks the sealed args of the request")
}
