package executor

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/node"
)

const watchInterval = time.Second

// Run implements service.Service. Active or standing by, an executor ends when it must not go on.
func (s *Service) Run(ctx context.Context) error {
	defer s.witness.Sync()
	tasks, ctx := errgroup.WithContext(ctx)
	// The term outlasts the Fabric Gateway, so that the submissions under way get their answers.
	serving, endTerm := context.WithCancel(context.WithoutCancel(ctx))
	defer endTerm()
	tasks.Go(func() error { return s.Node.Run(serving) })
	tasks.Go(func() error {
		defer endTerm()
		defer context.AfterFunc(ctx, func() {
			if node.IsFatal(context.Cause(ctx)) {
				endTerm()
			}
		})()
		s.fabric.Run(ctx)
		return nil
	})
	tasks.Go(func() error { return s.watch(ctx) })
	// A standby follows them too, so that it has their keys if it takes over during their outage.
	tasks.Go(func() error { return s.providers.Run(ctx) })
	tasks.Go(func() error {
		for sleep.For(ctx, node.LeaseInterval/2) {
			if err := s.witnessActive(ctx); err != nil {
				s.env.Log.Debug("cannot follow the active executor's checkpoints", "error", err)
			}
		}
		return nil
	})
	return tasks.Wait()
}

// watch repeats the checks of the start, since Postgres may fail over while no block is committed.
func (s *Service) watch(ctx context.Context) error {
	for sleep.For(ctx, watchInterval) {
		if err := s.checkFit(ctx); node.IsFatal(err) { // the lease reports an outage
			return err
		}
	}
	return nil
}

// checkFit says why this executor must not serve its database.
func (s *Service) checkFit(ctx context.Context) error {
	if _, err := s.checkHistory(ctx); err != nil {
		return err
	}
	if err := s.checkSigningKey(ctx); err != nil {
		return err
	}
	return s.checkOwnerKeys(ctx)
}

// witnessActive keeps a standby's checkpoint up with the active executor's. One failure may take both
// that executor and its Postgres, and then only the standby knows what the promoted Postgres lacks.
func (s *Service) witnessActive(ctx context.Context) error {
	holding, holder := s.Holder()
	if holder == nil {
		return nil
	}
	if lost, err := s.checkHistory(ctx); err != nil || lost != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(holding, cancel)()
	active := client.New(holder.String(), s.config.ServiceToken)
	defer active.Close()
	info, err := active.Info(ctx)
	if err != nil {
		return err
	}
	// A block of a later key ends the stream, and the next round knows that key.
	keys := proof.Keys{Ledger: s.keys.ledgerID, Executor: info.ExecutorKey, Succession: info.ExecutorKeys}
	headersOnly := client.Stream{From: info.Head.Num, Prefix: "-"} // no contract's name begins so
	return active.Follow(ctx, headersOnly, func(update ledger.Update) error {
		if update.Block == nil {
			return nil
		}
		_, err := keys.Open(update.Block.Checkpoint)
		if err == nil {
			s.witness.Advance(update.Block)
		}
		return err
	})
}
