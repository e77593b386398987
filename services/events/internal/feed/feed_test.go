package feed_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/events/internal/chaintest"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/store"
)

var first = message.Before(chaintest.LedgerID, 1)

// world is a chain and the store that its replicas share. Their clock stands at block 10.
type world struct {
	testing.TB
	chain *chaintest.Chain
	pool  *pgxpool.Pool
}

type replica struct {
	*feed.Feed
	world
	stop func()
}

func newWorld(t testing.TB) world {
	pool, err := postgres.Open(t.Context(), pgtest.URL(t), "events")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return world{t, chaintest.Serve(t, chaintest.LedgerID), pool}
}

func (w world) start(retention store.Retention) replica {
	scope, _ := message.NewScope(nil, nil)
	env := service.Env{
		Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: func() time.Time {
			return chaintest.Start.Add(10 * time.Minute)
		},
	}
	options := feed.Options{Scope: scope, Retention: retention, Inspect: func(*ledger.Block) {}}
	opened, err := feed.Open(w.Context(), w.chain.Client, store.New(w.pool), options, env)
	if err != nil {
		w.Fatal(err)
	}
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	running.Go(func() { opened.Run(ctx) })
	stop := func() { cancel(); running.Wait() }
	w.Cleanup(stop)
	return replica{opened, w, stop}
}

func (w world) rebuild(from int64) {
	if err := store.New(w.pool).Rebuild(w.Context(), from); err != nil {
		w.Fatal(err)
	}
}

func transfers(count int) []ledger.Receipt {
	return slices.Repeat([]ledger.Receipt{chaintest.Transfer("alice", "bob")}, count)
}

func (r replica) await(what string, holds func(*feed.View) bool) {
	r.Helper()
	stacktest.Eventually(r, what, func() bool { r.Sync(); return holds(r.View()) })
}

func (r replica) reach(head, irreversible int64) {
	r.Helper()
	r.await("the feed has caught up", func(v *feed.View) bool {
		return v.Head == head && v.Irreversible == irreversible
	})
}

func (r replica) awaitStored(head int64) {
	r.Helper()
	r.await("the blocks are stored", func(*feed.View) bool {
		extent, err := store.New(r.pool).Extent(r.Context())
		return err == nil && extent.Head == head
	})
}

// addChunks adds blocks of one transfer, each in a chunk of its own.
func (r replica) addChunks(count int) {
	for range count {
		r.awaitStored(r.chain.Add(transfers(1)...))
	}
}

// read returns the ids of up to limit messages, without waiting for new ones.
func (r replica) read(from message.Cursor, criteria message.Criteria, limit int) ([]string, message.Cursor, error) {
	filter, err := criteria.Compile()
	var ids []string
	batch := feed.Batch{Next: from}
	for err == nil && batch.Wait == nil && len(ids) < limit {
		err = r.Read(r.Context(), "", batch.Next, filter, feed.Limit{Messages: limit - len(ids), Bytes: 4096}, &batch)
		for _, item := range batch.Items {
			ids = append(ids, item.ID())
		}
	}
	return ids, batch.Next, err
}

func (r replica) want(from message.Cursor, criteria message.Criteria, want string) message.Cursor {
	r.Helper()
	ids, next, err := r.read(from, criteria, 1000)
	if got := strings.Join(ids, " "); got != want || err != nil {
		r.Fatalf("from %s: got %q, %v; want %q", from, got, err, want)
	}
	return next
}

func TestCommitBlockFollowsOnceTheBlockIsIrreversible(t *testing.T) {
	t.Parallel()
	r := newWorld(t).start(store.Retention{})
	all, final := message.Criteria{}, message.Criteria{Irreversible: true}
	r.chain.Add(transfers(1)...)
	r.chain.Add(transfers(1)...)
	r.reach(2, 0)
	at := r.want(first, all, "1-0 1-1 1-2 2-0 2-1 2-2")
	r.want(first, final, "")

	r.chain.Finalize(1)
	r.reach(2, 1)
	r.want(at, all, "1-commit")
	r.want(first, all, "1-0 1-1 1-2 1-commit 2-0 2-1 2-2")
	r.want(first, final, "1-0 1-1 1-2 1-commit")
	if quiet := r.want(first, message.Criteria{Contracts: []string{"other"}},
		""); !strings.HasSuffix(quiet.String(), "-3-0-1") {
		t.Errorf("a quiet filter's cursor is at %s", quiet)
	}
}

// A reader hops between two replicas, which restart and rebuild, while blocks and finality arrive.
func TestACursorResumesExactlyOnAnyReplica(t *testing.T) {
	t.Parallel()
	w, random := newWorld(t), rand.New(rand.NewPCG(4, 4))
	replicas := []replica{w.start(store.Retention{}), w.start(store.Retention{})}
	var (
		wantBlocks, wantCommits, got []string
		head, irreversible           int64
		at                           = first
	)
	for range 300 {
		switch which, step := random.IntN(2), random.IntN(40); {
		case step < 12:
			count := 1 + random.IntN(4)
			head = w.chain.Add(transfers(count)...)
			for i := range 2*count + 1 {
				wantBlocks = append(wantBlocks, fmt.Sprint(head, "-", i))
			}
			wantCommits = append(wantCommits, fmt.Sprint(head, "-commit"))
		case step < 18:
			irreversible += random.Int64N(head - irreversible + 1)
			w.chain.Finalize(irreversible)
		case step < 20:
			replicas[which].stop()
			replicas[which] = w.start(store.Retention{})
		case step < 21:
			w.rebuild(1)
		case step < 26:
			replicas[which].awaitStored(head)
		default:
			ids, next, err := replicas[which].read(at, message.Criteria{}, 1+random.IntN(12))
			if err != nil && problem.StatusOf(err) != http.StatusServiceUnavailable {
				t.Fatal(err)
			}
			got, at = append(got, ids...), next
		}
	}
	w.chain.Finalize(head)
	replicas[0].await("the reader is at the head", func(*feed.View) bool {
		ids, next, _ := replicas[0].read(at, message.Criteria{}, 1000)
		got, at = append(got, ids...), next
		return at.Covers(message.Before(chaintest.LedgerID, head+1))
	})

	isCommit := func(id string) bool { return strings.HasSuffix(id, "commit") }
	blocks := slices.DeleteFunc(slices.Clone(got), isCommit)
	commits := slices.DeleteFunc(slices.Clone(got), func(id string) bool { return !isCommit(id) })
	if !slices.Equal(blocks, wantBlocks) || !slices.Equal(commits, wantCommits) {
		t.Fatalf("got %v", got)
	}
	for i, id := range got {
		block, found := strings.CutSuffix(id, "commit")
		if found && slices.ContainsFunc(got[i+1:], func(later string) bool { return strings.HasPrefix(later, block) }) {
			t.Errorf("%s came before one of its block's messages", id)
		}
	}
}

func wantExpired(r replica, oldest int64) {
	r.Helper()
	r.await("old blocks are gone", func(v *feed.View) bool { return v.Oldest == oldest && v.Ledger != "" })
	_, _, err := r.read(first, message.Criteria{}, 1)
	refusal, _ := errors.AsType[*problem.Problem](err)
	kept := message.Before(chaintest.LedgerID, oldest)
	if refusal == nil || refusal.Status != http.StatusGone ||
		string(refusal.Extra["oldest_cursor"]) != `"`+kept.String()+`"` {
		r.Fatalf("got %v, want 410 and %s", err, kept)
	}
	if _, _, err := r.read(kept, message.Criteria{}, 1000); err != nil {
		r.Fatal(err)
	}
}

func TestRetentionByAgeSparesBlocksWhoseCommitIsStillToCome(t *testing.T) {
	t.Parallel()
	r := newWorld(t).start(store.Retention{Age: 5 * time.Minute})
	r.addChunks(7)
	r.chain.Finalize(2)
	wantExpired(r, 3)
	r.chain.Finalize(7)
	wantExpired(r, 5)
}

func TestRetentionBySizeAndARebuildThatUndoesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	r := w.start(store.Retention{})
	r.addChunks(5)
	w.chain.Finalize(5)
	r.reach(5, 5)
	r.stop()
	extent, err := store.New(w.pool).Extent(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	limited := w.start(store.Retention{Bytes: extent.Bytes / 2})
	wantExpired(limited, 4)
	limited.stop()

	r = w.start(store.Retention{})
	w.rebuild(6)
	wantExpired(r, 6)
	w.rebuild(1)
	r.await("it is rebuilt", func(v *feed.View) bool { return v.Oldest == 1 && v.Irreversible == 5 })
	r.want(first, message.Criteria{Types: []string{"CommitBlock"}}, "1-commit 2-commit 3-commit 4-commit 5-commit")
}

func TestBlocksThatPostgresLostAreFetchedAgain(t *testing.T) {
	t.Parallel()
	r := newWorld(t).start(store.Retention{})
	r.addChunks(3)
	_, err := r.pool.Exec(t.Context(),
		`DELETE FROM chunks WHERE last_block > 1; UPDATE feed SET head = 1, head_id = NULL`)
	if err != nil {
		t.Fatal(err)
	}
	r.awaitStored(3)
	r.stop()
	r.start(store.Retention{}).want(first, message.Criteria{Types: []string{"AcceptBlock"}}, "1-2 2-2 3-2")
}

func TestAStoreIsNeverMixedWithAnotherLedger(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	r := w.start(store.Retention{})
	r.addChunks(1)
	for _, cursor := range []message.Cursor{
		message.Before("0123456789", 1), {Ledger: first.Ledger, Block: 1, Index: 3},
	} {
		if err := r.Try(t.Context(), "", cursor); problem.StatusOf(err) != http.StatusBadRequest {
			t.Errorf("%s: got %v", cursor, err)
		}
	}
	r.stop()
	w.chain = chaintest.Serve(t, "0123456789")
	r = w.start(store.Retention{})
	r.await("it refuses the ledger", func(*feed.View) bool {
		return strings.Contains(fmt.Sprint(r.Ready()), "rebuild the feed")
	})
}

func TestHistoryJoinsTheLiveTailWithoutASeam(t *testing.T) {
	t.Parallel()
	const blocks, each = 30, 300 // more than stays in memory
	r := newWorld(t).start(store.Retention{})
	for range blocks {
		r.chain.Finalize(r.chain.Add(transfers(each)...))
	}
	r.awaitStored(blocks)
	r.reach(blocks, blocks)
	ids, _, err := r.read(first, message.Criteria{Types: []string{"ApplyTrx"}}, 2*blocks*each)
	if len(ids) != blocks*each || err != nil {
		t.Fatalf("got %d messages, %v", len(ids), err)
	}
	for i, id := range ids {
		if want := fmt.Sprint(1+i/each, "-", 1+2*(i%each)); id != want {
			t.Fatalf("got %s, want %s", id, want)
		}
	}
}

func TestAReadThatFindsNothingLoadsOnlySoMuch(t *testing.T) {
	t.Parallel()
	const blocks, each = 20, 600 // each is a chunk
	w := newWorld(t)
	r := w.start(store.Retention{})
	for range blocks {
		r.chain.Finalize(r.chain.Add(transfers(each)...))
	}
	r.awaitStored(blocks)
	r.stop()
	r = w.start(store.Retention{})
	nothing, _ := message.Criteria{Contracts: []string{"nobody"}}.Compile()
	var batch feed.Batch
	err := r.Read(t.Context(), "alice", first, nothing, feed.Limit{Messages: 1, Bytes: 1}, &batch)
	if err != nil || batch.Wait != nil || batch.Next.Block != 9 {
		t.Errorf("it came to %s, %v", batch.Next, err)
	}
}

// BenchmarkFollow is the way of a transfer from the block stream into the store.
func BenchmarkFollow(b *testing.B) {
	const blocks, each = 100, 500
	w := newWorld(b)
	for range blocks {
		w.chain.Finalize(w.chain.Add(transfers(each)...))
	}
	for b.Loop() {
		w.rebuild(1)
		r := w.start(store.Retention{})
		_, _ = r.Await(b.Context(), func(v *feed.View) bool { return v.Head == blocks })
		r.awaitStored(blocks)
		r.stop()
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*blocks*each), "µs/transfer")
}
