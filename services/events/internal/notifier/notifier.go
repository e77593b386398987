// Package notifier delivers durable subscriptions. Replicas share them out by lease, so that each
// has one deliverer at a time.
package notifier

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/sink"
	"github.com/indenture/indenture/services/events/internal/subscription"
)

// roundsPerLease is how often a lease is renewed within its duration. Each round also picks up
// the edits made through other replicas.
const roundsPerLease = 10

// Notifier is one replica's deliveries.
type Notifier struct {
	pool    *pgxpool.Pool
	lease   *subscription.Lease
	feed    *feed.Feed
	sinks   *sink.Sinks
	owners  *access.Owners
	log     *slog.Logger
	now     func() time.Time
	metrics *metrics

	edited  chan struct{}
	workers map[string]*worker
}

// New returns a notifier whose subscriptions another replica takes over once leaseTime has passed
// without a sign of life.
func New(
	pool *pgxpool.Pool, messages *feed.Feed, sinks *sink.Sinks, owners *access.Owners, leaseTime time.Duration,
	env service.Env,
) *Notifier {
	return &Notifier{
		pool: pool, lease: subscription.NewLease(pool, leaseTime), feed: messages, sinks: sinks, log: env.Log,
		now:    env.Now,
		owners: owners, metrics: newMetrics(env.Metrics), edited: make(chan struct{}, 1), workers: map[string]*worker{},
	}
}

// Edited makes the notifier look at the subscriptions without waiting its turn.
func (n *Notifier) Edited() {
	select {
	case n.edited <- struct{}{}:
	default:
	}
}

// AwaitEdit returns once no replica delivers a subscription as it was before its last edit. Until
// then the old filter could pass over a message that the new one wants. A replica that stays silent
// is waited for as long as its lease runs.
func (n *Notifier) AwaitEdit(ctx context.Context, name string) {
	const interval = 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, n.lease.Duration)
	defer cancel()
	for {
		if stale, err := n.lease.Stale(ctx, name); err == nil && !stale {
			return
		}
		if !sleep.For(ctx, interval) {
			return
		}
	}
}

// Run delivers until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	ticker := time.NewTicker(n.lease.Duration / roundsPerLease)
	defer ticker.Stop()
	for renewed, reported := time.Now(), ""; ctx.Err() == nil; {
		began := time.Now()
		// Deliveries stop well before another replica may take them over.
		bounded, cancel := context.WithTimeout(ctx, n.lease.Duration*4/roundsPerLease)
		err := n.round(bounded)
		cancel()
		if err == nil {
			renewed, reported = began, ""
		} else if time.Since(renewed) > n.lease.Duration*4/roundsPerLease {
			n.stop(func(string, *worker) bool { return true })
		}
		if err != nil && ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			n.log.Warn("cannot share out the subscriptions", "error", err)
		}
		select {
		case <-ticker.C:
		case <-n.edited:
		case <-ctx.Done():
		}
	}
	n.stop(func(string, *worker) bool { return true })
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveTimeout)
	defer cancel()
	_ = n.lease.End(ctx) // otherwise it expires
}

func (n *Notifier) round(ctx context.Context) error {
	all, err := n.lease.Survey(ctx)
	if err != nil {
		return err
	}
	n.metrics.measure(all, n.feed.View())
	// A file that cannot be set up must not keep the others from being delivered.
	if err := n.addFiles(ctx, all); err != nil {
		n.log.Error("cannot set up a file sink", "error", err)
	}
	if len(all) == 0 && len(n.workers) == 0 {
		return nil
	}
	replicas, err := n.lease.Renew(ctx)
	if err != nil {
		return err
	}
	revisions := make(map[string]int64, len(all))
	for i := range all {
		revisions[all[i].Name] = all[i].Revision
	}
	plan := share(all, n.lease.Holder, replicas, n.sinks.Files)
	n.stop(func(name string, w *worker) bool {
		return !slices.Contains(plan.keep, name) || w.revision != revisions[name] || w.stopped()
	})
	if err := n.lease.Release(ctx, plan.release); err != nil {
		return err
	}
	claimed, err := n.lease.Claim(ctx, plan.claim)
	if err != nil {
		return err
	}
	for _, name := range append(plan.keep, claimed...) {
		if n.workers[name] == nil {
			n.workers[name] = n.start(name, revisions[name])
		}
	}
	return nil
}

// stop ends the chosen deliveries together, and waits until they have saved their progress.
func (n *Notifier) stop(chosen func(name string, w *worker) bool) {
	var ending []*worker
	for name, w := range n.workers {
		if chosen(name, w) {
			w.cancel()
			ending = append(ending, w)
			delete(n.workers, name)
		}
	}
	for _, w := range ending {
		<-w.done
	}
}

// addFiles gives each of the operator's files a subscription, from the oldest block that is kept.
func (n *Notifier) addFiles(ctx context.Context, all []subscription.Listed) error {
	view := n.feed.View()
	for name := range n.sinks.Files {
		at := slices.IndexFunc(all, func(s subscription.Listed) bool { return s.Name == name })
		if at >= 0 && all[at].Target.Type != sink.TypeFile {
			return fmt.Errorf("the name %q belongs to a %s subscription", name, all[at].Target.Type)
		}
		if at >= 0 || view.Ledger == "" {
			continue
		}
		added := &subscription.Subscription{Owner: ledger.SystemAccount, CreatedAt: n.now()}
		added.Name, added.Target.Type = name, sink.TypeFile
		added.Rewind(message.Before(view.Ledger, view.Oldest))
		err := pgx.BeginFunc(ctx, n.pool, func(tx pgx.Tx) error { return subscription.Insert(ctx, tx, added) })
		if err != nil && problem.StatusOf(err) != http.StatusConflict {
			return err
		}
		n.Edited()
	}
	return nil
}
