package executor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/builtin"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/erase"
	"github.com/indenture/indenture/services/executor/internal/fabricgateway"
	"github.com/indenture/indenture/services/executor/internal/host/standard"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/node"
	"github.com/indenture/indenture/services/executor/internal/queries"
	"github.com/indenture/indenture/services/executor/internal/quota"
	"github.com/indenture/indenture/services/executor/internal/reports"
	"github.com/indenture/indenture/services/executor/internal/rest"
	"github.com/indenture/indenture/services/executor/internal/twophase/lockview"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

const forgetKeysInterval = 10 * time.Minute

// serveTerm is the work of the active executor.
func (s *Service) serveTerm(ctx context.Context, env service.Env, t *node.Term) error {
	ledgerChain, err := chain.Open(ctx, s.store, s.keys.ledgerID, s.config.Node.StateCacheMB<<20)
	if err != nil {
		return err
	}
	t.SetEpoch(ledgerChain.Epoch())
	if err := s.takeUpHistory(ctx, ledgerChain.Tip()); err != nil {
		return err
	}
	defer func() { s.witness.Advance(ledgerChain.Tip().Head) }()
	key, err := s.keys.newest(ledgerChain.Tip().ExecutorKeys)
	if err != nil {
		return err
	}
	interpreter, err := builtin.Interpreter(ledgerChain.ID)
	if err != nil {
		return err
	}
	// All of a ledger's executors use one label, so that each clears away what its forerunner left.
	containers, err := standard.NewHost(s.config.Host, env, standard.Owner{
		Ledger: ledgerChain.ID, Executor: "executor", TokenKey: s.keys.token,
	})
	if err != nil {
		return err
	}
	votes := quorum.NewVoteCollector(ledgerChain, machine.Real{})

	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return containers.Supervise(ctx) })
	tasks.Go(func() error {
		s.witness.Follow(ctx, ledgerChain)
		return nil
	})
	tasks.Go(func() error {
		shares := share.New(s.store.Pool.ReadConnections(), env.Metrics)
		quotas, err := quota.Open(ctx, s.config.Quotas, ledgerChain, s.store.Pool, shares.Usage, env)
		if err != nil {
			return err
		}
		tasks.Go(func() error {
			quotas.Run(ctx)
			return nil
		})
		projection, err := reports.Open(ctx, s.config.DatabaseURL, s.config.Node.Reports, ledgerChain, s.store,
			shares.Usage, env)
		if err != nil {
			return err
		}
		tasks.Go(func() error {
			projection.Run(ctx)
			return nil
		})
		var entropy [32]byte
		_, _ = rand.Read(entropy[:]) // documented never to fail
		sequencer, err := engine.New(ctx, s.config.Engine, engine.Parts{
			Chain: ledgerChain, Interpreter: interpreter, Containers: containers, Votes: votes, Quotas: quotas,
			Entropy: entropy,
			Machine: machine.Real{}, Key: key, NextKey: s.keys.newest, ExecutionTimeout: s.config.Host.ExecutionTimeout,
		}, env)
		if err != nil {
			return err
		}
		shares.Usage.Watch(func(add share.AddFunc) { reportUsage(sequencer.Usage(), add) })
		tasks.Go(func() error { return sequencer.Run(ctx) })
		if err := s.ensureGenesis(ctx, ledgerChain, sequencer); err != nil {
			return err
		}
		server := &rest.Server{
			Chain: ledgerChain, Store: s.store, Shares: shares, Quotas: quotas,
			Reports: projection, Interpreter: interpreter,
			Queries: queries.New(shares, containers.ForQueries(), s.config.Host.ContractContainers),
			Keys:    admit.NewKeys(ledgerChain, s.config.ServiceToken, s.config.Node.KeyRate, env.Now),
			Admitter: &admit.Admitter{
				Chain: ledgerChain, Interpreter: interpreter, Engine: sequencer,
				NewNonce: ledger.NewNonce, Quota: quotas.Admit,
				Screen: func(actions []ledger.Action) error {
					return cmp.Or(s.screenValidators(actions), s.screenNewKey(ledgerChain, actions))
				},
			},
			Votes: votes, Host: containers, Coordinator: s.coordinator, Now: env.Now, Term: ctx,
		}
		server.Keys.Providers = s.providers
		upgrade := upgrader{chain: ledgerChain, votes: votes, send: s.keys.asLedger(server.Admitter), log: env.Log}
		if len(ledgerChain.Tip().Validators) == 0 {
			upgrade.run(ctx) // before the first caller, who then meets no old rule
		}
		tasks.Go(func() error {
			upgrade.run(ctx)
			return nil
		})
		record := func() error { return s.recordResumptions(ctx, ledgerChain, s.keys.asLedger(server.Admitter)) }
		if !canRecordResumptions(ledgerChain.Tip()) {
			tasks.Go(record)
		} else if err := record(); err != nil {
			return err
		}
		s.startActiveTasks(ctx, tasks, env, server.Admitter)
		tasks.Go(s.fabric.Open(ctx, fabricgateway.Parts{
			Admitter: server.Admitter, Shares: shares, Queries: server.Queries, Containers: containers.ForQueries(),
		}))
		t.Open(ctx, server.Handler())
		env.Log.Info("active", "ledger", ledgerChain.ID, "head", ledgerChain.Tip().Head.Num, "epoch",
			ledgerChain.Epoch())
		return nil
	})
	return tasks.Wait()
}

func reportUsage(usage engine.Usage, add share.AddFunc) {
	report := func(user share.User, use engine.Use) {
		add(user, share.Queued, float64(use.Jobs))
		add(user, share.QueuedBytes, float64(use.Bytes))
		add(user, share.ContainerSeconds, use.CallTime.Seconds())
	}
	for _, use := range usage.Senders {
		report(share.Account(use.Name), use)
	}
	for _, use := range usage.Contracts {
		report(share.Contract(use.Name), use)
	}
}

// startActiveTasks starts the work that only the active executor may do.
func (s *Service) startActiveTasks(
	ctx context.Context, tasks *errgroup.Group, env service.Env, admitter *admit.Admitter,
) {
	// Replicas do not report on locks, so that a stuck lock raises one alert.
	env.Metrics.MustRegister(lockview.Metrics{Store: s.store, Now: env.Now})
	tasks.Go(func() error {
		erase.Eraser{Chain: admitter.Chain, Send: s.keys.asLedger(admitter), Log: env.Log}.Run(ctx)
		return nil
	})
	tasks.Go(func() error {
		s.coordinator.Run(ctx, s.keys.asLedger(admitter))
		return nil
	})
	tasks.Go(func() error {
		for {
			if err := s.store.ForgetIdempotencyKeys(ctx); err != nil && ctx.Err() == nil {
				env.Log.Warn("old idempotency keys stay for now", "error", err)
			}
			if !sleep.For(ctx, forgetKeysInterval) {
				return nil
			}
		}
	})
}

func (s *Service) ensureGenesis(ctx context.Context, ledgerChain *chain.Chain, sequencer *engine.Engine) error {
	if ledgerChain.Tip().Head.Num > 0 {
		return nil
	}
	tx, err := s.keys.genesis()
	if err != nil {
		return err
	}
	job := &engine.Job{Request: interpret.Request{Transaction: tx, Auth: ledger.AuthGenesis}}
	if refusals := sequencer.Submit(job); refusals != nil {
		return refusals[0]
	}
	sequencer.Await(ctx, job)
	if outcome := job.Outcome(); outcome == nil {
		return errors.New("the first block was not committed")
	} else if outcome.Receipt.Error != nil {
		return fmt.Errorf("the first transaction failed: %w", outcome.Receipt.Error)
	}
	return nil
}
