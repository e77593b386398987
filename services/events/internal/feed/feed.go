// Package feed follows the ledger and serves its messages from any cursor. The newest blocks are
// read from memory, so live subscribers cost Postgres nothing; older ones come from the store.
package feed

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/store"
)

// Options configure a feed.
type Options struct {
	Scope     message.Scope
	Retention store.Retention
	// Inspect sees each block before any reader does.
	Inspect func(*ledger.Block)
}

// View is the feed at one moment. It never changes, so readers need no lock.
type View struct {
	Ledger string // empty while the store is, until the ledger answers
	// The feed serves the blocks from Oldest to Head.
	Oldest, Head int64
	Irreversible int64
	// LedgerHead is the newest block that the ledger has told of.
	LedgerHead  int64
	StoredBytes int64
	// Generation counts the rebuilds.
	Generation int64
	// Changed is closed when there is a newer view.
	Changed <-chan struct{}

	headID  []byte
	details *details
	viewers *viewers
	// tail holds the blocks up to Head. Those after stored are nowhere else yet.
	tail          []*message.Block
	tailBytes     int
	stored        int64
	unstoredBytes int
}

// HasSince reports whether the blocks in memory that are later than a time hold count transactions.
func (v *View) HasSince(since time.Time, count int) bool {
	for i := len(v.tail) - 1; i >= 0 && count > 0 && v.tail[i].Time.After(since); i-- {
		count -= len(v.tail[i].Receipts)
	}
	return count <= 0
}

// Feed is one replica's feed.
type Feed struct {
	options Options
	ledger  *client.Client
	store   *store.Store
	history *history
	log     *slog.Logger
	now     func() time.Time
	metrics metrics
	// turns shares out the cores among the accounts that read. Streams, pages and subscriptions have
	// limits of their own, so any number may wait.
	turns *fair.Gate[string]

	view atomic.Pointer[View]
	// writing orders the changes of view.
	writing sync.Mutex
	changed chan struct{}

	// fault says why the feed is not following the ledger.
	fault atomic.Pointer[error]
	// due wakes the writer before its time.
	due chan struct{}
}

// Open returns a feed that goes on from what the store holds.
func Open(
	ctx context.Context, source *client.Client, blocks *store.Store, options Options, env service.Env,
) (*Feed, error) {
	extent, err := blocks.Extent(ctx)
	if err != nil {
		return nil, err
	}
	f := &Feed{
		options: options, ledger: source, store: blocks, history: newHistory(blocks), log: env.Log, now: env.Now,
		changed: make(chan struct{}), due: make(chan struct{}, 1),
		turns: fair.NewGate[string](max(2, runtime.GOMAXPROCS(0)), math.MaxInt),
	}
	f.view.Store(&View{Changed: f.changed, details: newDetails(source), viewers: newViewers(source, env.Now)})
	f.adopt(extent)
	f.fault.Store(new(errors.New("the ledger has not answered yet")))
	f.metrics = newMetrics(env.Metrics, f)
	return f, nil
}

// Run follows the ledger and stores its blocks until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	var group sync.WaitGroup
	group.Go(func() { f.follow(ctx) })
	group.Go(func() { f.write(ctx) })
	group.Wait()
}

// Ready says why the feed is not following the ledger.
func (f *Feed) Ready() error {
	if fault := f.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// View returns the feed as it stands.
func (f *Feed) View() *View { return f.view.Load() }

// Await returns the first view that satisfies want.
func (f *Feed) Await(ctx context.Context, want func(*View) bool) (*View, error) {
	for {
		view := f.View()
		if want(view) {
			return view, nil
		}
		select {
		case <-view.Changed:
		case <-ctx.Done():
			return view, ctx.Err()
		}
	}
}

// update publishes a changed copy of the view. Readers are woken only if change says so, since
// waking thousands of them is not free.
func (f *Feed) update(change func(*View) (wake bool)) {
	f.writing.Lock()
	defer f.writing.Unlock()
	view := *f.View()
	if change(&view) {
		defer close(f.changed)
		f.changed = make(chan struct{})
		view.Changed = f.changed
	}
	f.view.Store(&view)
}
