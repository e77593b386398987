package notifier

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/platform/webhook"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/sink"
	"github.com/indenture/indenture/services/events/internal/subscription"
)

const (
	// saveInterval bounds both the commits that a delivery costs and what a crash makes it repeat.
	saveInterval    = 250 * time.Millisecond
	saveTimeout     = 30 * time.Second
	lastSaveTimeout = 2 * time.Second
	verifyInterval  = 2 * time.Second
)

var backoff = sleep.Backoff{First: 250 * time.Millisecond, Longest: time.Minute}

// worker delivers one revision of one subscription.
type worker struct {
	*Notifier
	revision int64
	cancel   context.CancelFunc
	done     chan struct{}

	// current is ahead of its row while unsaved is set.
	current *subscription.Subscription
	unsaved bool
	savedAt time.Time
}

func (n *Notifier) start(name string, revision int64) *worker {
	ctx, cancel := context.WithCancel(context.Background())
	w := &worker{Notifier: n, revision: revision, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(w.done)
		w.run(ctx, name)
		ctx, cancel := context.WithTimeout(context.Background(), lastSaveTimeout)
		defer cancel()
		_ = w.save(ctx) // the next deliverer then repeats a little
	}()
	return w
}

func (w *worker) stopped() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

func (w *worker) run(ctx context.Context, name string) {
	for {
		err := w.attempt(ctx, name)
		if ctx.Err() != nil || errors.Is(err, subscription.ErrNotHeld) {
			return
		}
		if errors.Is(err, access.ErrNoKeys) {
			w.suspend(ctx)
			return
		}
		failures := 1
		if s := w.current; s != nil {
			if err.Error() != s.LastError {
				w.log.Warn("cannot deliver", "subscription", name, "error", err)
			}
			s.Failures, s.LastError, w.unsaved = s.Failures+1, err.Error(), true
			failures = s.Failures
			w.metrics.failures.WithLabelValues(s.Target.Type).Inc()
			_ = w.save(ctx) // the next attempt begins by saving too
		}
		if !sleep.For(ctx, max(backoff.After(failures), askedPause(err))) {
			return
		}
	}
}

// askedPause is how long the receiver behind a failure asked to be left alone.
func askedPause(err error) time.Duration {
	if refusal, ok := errors.AsType[*webhook.Refusal](err); ok {
		return refusal.RetryAfter
	}
	return 0
}

// attempt delivers until something fails. It begins from the row, so that a replica which has lost
// its lease opens no sink.
func (w *worker) attempt(ctx context.Context, name string) error {
	if err := w.save(ctx); err != nil {
		return err
	}
	loaded, err := w.lease.Load(ctx, name)
	if err != nil {
		return err
	}
	w.current = loaded
	filter, err := loaded.Filter.Compile()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx, err = w.watchOwner(ctx)
	if err != nil {
		return err
	}
	err = w.open(ctx, filter)
	return cmp.Or(context.Cause(ctx), err)
}

// watchOwner returns a context that ends once the subscription's owner has no key. It waits for an
// executor that is away, which is no failure of the sink's.
func (w *worker) watchOwner(ctx context.Context) (context.Context, error) {
	if w.current.Owner == ledger.SystemAccount {
		return ctx, nil
	}
	for {
		watched, err := w.owners.Watch(ctx, w.current.Owner)
		if !problem.IsTemporary(err) || !sleep.For(ctx, backoff.First) {
			return watched, err
		}
	}
}

// suspend pauses the subscription, so that a new key for its owner does not start a thief's webhook again.
func (w *worker) suspend(ctx context.Context) {
	s := w.current
	s.Failures, s.LastError, w.unsaved = 0, access.ErrNoKeys.Detail, true
	if err := errors.Join(w.save(ctx), w.lease.Pause(ctx, s)); err != nil {
		w.log.Warn("cannot pause a subscription whose owner has no keys", "subscription", s.Name, "error", err)
		return // the next round starts a worker that tries again
	}
	w.log.Info("paused a subscription whose owner has no keys", "subscription", s.Name, "owner", s.Owner)
}

func (w *worker) open(ctx context.Context, filter *message.Filter) error {
	delivery := w.current.Delivery
	out, err := w.sinks.Open(ctx, &delivery)
	if err != nil {
		return err
	}
	defer out.Close()
	w.advance(delivery.Progress)
	return w.deliver(ctx, filter, out)
}

func (w *worker) deliver(ctx context.Context, filter *message.Filter, out sink.Sink) error {
	verify := time.NewTicker(verifyInterval)
	defer verify.Stop()
	s, delivered := w.current, w.metrics.delivered.WithLabelValues(w.current.Target.Type)
	for batch := new(feed.Batch); ctx.Err() == nil; {
		if err := w.feed.Read(ctx, s.Owner, s.Cursor, filter, out.Limit(), batch); err != nil {
			return err
		}
		if ctx.Err() != nil {
			break // the batch may hold the block that revoked the owner's keys
		}
		progress := sink.Progress{Cursor: batch.Next, Mark: s.Mark}
		if len(batch.Items) > 0 {
			var err error
			progress.Mark, err = out.Send(ctx, batch.Items)
			if err != nil {
				return err
			}
			delivered.Add(float64(len(batch.Items)))
		}
		w.advance(progress)
		if s.Failures > 0 {
			s.Failures, s.LastError, w.unsaved = 0, "", true
		}
		var saveDue <-chan time.Time
		if left := saveInterval - time.Since(w.savedAt); w.unsaved && left > 0 && batch.Wait != nil {
			saveDue = time.After(left)
		} else if left <= 0 {
			if err := w.save(ctx); err != nil {
				return err
			}
		}
		if batch.Wait == nil {
			continue
		}
		select {
		case <-batch.Wait:
		case <-saveDue:
		case <-ctx.Done():
		case <-verify.C:
			if _, err := out.Send(ctx, nil); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (w *worker) advance(to sink.Progress) {
	if w.current.Progress != to {
		w.current.Progress, w.unsaved = to, true
	}
}

func (w *worker) save(ctx context.Context) error {
	if !w.unsaved {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	err := w.lease.Save(ctx, w.current)
	w.unsaved, w.savedAt = err != nil, time.Now()
	return err
}
