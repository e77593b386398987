package pgstore_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

// tinyRuns make a few hundred transactions go through every level of the index.
var tinyRuns = index.Limits{
	RunBytes: 3000, BacklogBytes: 20_000, RunBlockBytes: math.MaxInt64, IdleBlockBytes: math.MaxInt64,
}

func need[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// indexed is a ledger of made-up receipts, which it remembers as the model for every read.
type indexed struct {
	*storetest.Ledger
	t        *testing.T
	url      string
	db       *pgstore.Store
	random   *rand.Rand
	receipts []*ledger.Receipt
	blockOf  []int64
	timeOf   map[int64]int64
}

func newIndexed(t *testing.T) *indexed {
	x := &indexed{t: t, url: pgtest.URL(t), random: rand.New(rand.NewPCG(1, 2)), timeOf: map[int64]int64{}}
	x.takeOver()
	return x
}

func (x *indexed) connect() *pgstore.Store {
	db := need(pgstore.Open(x.t.Context(), x.url))
	x.t.Cleanup(db.Close)
	return db
}

// takeOver begins a term with a new store, and leaves the old one running.
func (x *indexed) takeOver() {
	if x.db != nil {
		x.sql(`UPDATE lease SET expires_at = '-infinity'`)
	}
	x.db = x.connect()
	x.db.Indexing.Limits = tinyRuns
	need(x.db.HoldLease(x.t.Context(), "", time.Hour))
	x.Ledger = storetest.Open(x.t, x.db)
}

func (x *indexed) sql(statement string) { need(x.db.Pool.Exec(x.t.Context(), statement)) }

func (x *indexed) add(count int, complete func(*ledger.Receipt)) {
	var entries []chain.Entry
	for range count {
		entry := x.SettleWith(storetest.Signed(ledger.NewNonce(), "do"), complete)
		entries, x.receipts = append(entries, entry), append(x.receipts, entry.Receipt)
	}
	block := x.Add(entries...)
	x.blockOf, x.timeOf[block.Num] = append(x.blockOf, slices.Repeat([]int64{block.Num}, count)...), block.Time.Unix()
}

func (x *indexed) pick(from ...string) string { return from[x.random.IntN(len(from))] }

func (x *indexed) anyKey() string {
	long := strings.Repeat("long", 127) + x.pick("a", "b")
	return x.pick("hot", "hotter", "é", long, fmt.Sprint("k", x.random.IntN(150)))
}

func (x *indexed) anyName() string { return x.pick("a", "ab", "b", fmt.Sprint("n", x.random.IntN(20))) }

func (x *indexed) grow(blocks int) {
	for range blocks {
		x.add(1+x.random.IntN(12), func(r *ledger.Receipt) {
			r.Sender = x.anyName()
			for range x.random.IntN(3) {
				r.Actions = append(r.Actions, ledger.Trace{
					Receiver: x.anyName(), Action: x.pick("pay", "ship"),
					Events: []ledger.Event{{Args: fmt.Appendf(nil, `{"to":%q}`, x.anyName())}},
				})
			}
			r.Status = ledger.Status(x.pick("executed", "executed", "executed", "failed", "aborted"))
			keys := map[string]bool{}
			for range x.random.IntN(6) {
				keys[x.anyKey()] = true
			}
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				text := fmt.Sprintf("%q", strings.Repeat("v", 44+x.random.IntN(6))) // on both sides of the limit
				r.Writes = append(r.Writes, storetest.Set(key, x.pick("null", text, fmt.Sprint(len(x.receipts)))))
			}
		})
	}
}

// stateAt spells the keys with a prefix.
func (x *indexed) stateAt(size int64, prefix string) (want []string) {
	state := map[string]string{}
	for position, receipt := range x.receipts[:size] {
		for _, write := range receipt.Writes {
			state[write.Key.Key] = fmt.Sprint(write.Key.Key, "=", string(write.Value), "@", x.blockOf[position])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(state)) {
		if strings.HasPrefix(key, prefix) && !strings.HasPrefix(state[key], key+"=null") {
			want = append(want, state[key])
		}
	}
	return want
}

func (x *indexed) listAt(db *pgstore.Store, size int64, prefix string, limit int) (got []string, pages int) {
	for keys := ledger.PrefixRange(storetest.Contract, prefix); ; {
		items, next, err := db.ItemsAt(x.t.Context(), size, keys, limit)
		for _, item := range need(items, err) {
			got = append(got, fmt.Sprint(item.Key, "=", string(item.Value), "@", item.BlockNum))
		}
		pages++
		if next == nil {
			return got, pages
		}
		keys = keys.After(*next)
	}
}

func (x *indexed) same(what any, got, want []string) {
	x.t.Helper()
	if !slices.Equal(got, want) {
		x.t.Fatalf("with %d transactions, %.100v:\n got %.40q\nwant %.40q", len(x.receipts), what, got, want)
	}
}

// compare asks one question of each kind.
func (x *indexed) compare(db *pgstore.Store) {
	x.t.Helper()
	ctx, size, limit := x.t.Context(), int64(x.random.IntN(len(x.receipts)+1)), 5+x.random.IntN(60)
	for _, position := range []int{len(x.receipts) - 1, x.random.IntN(len(x.receipts))} {
		id := x.receipts[position].ID
		found, early := need(db.Transaction(ctx, id)), need(db.ReceiptBefore(ctx, id, size))
		if found == nil || found.Position != int64(position) || (early != nil) != (found.Position < size) {
			x.t.Fatalf("transaction %d is %v, and before %d it is %v", position, found, size, early)
		}
		id[len(id)-1]++
		if found := need(db.Transaction(ctx, id)); found != nil {
			x.t.Fatalf("an id that only begins like another finds position %d", found.Position)
		}
	}

	only := pgstore.Selection{
		Sender: x.pick("", "", x.anyName()), Contract: x.pick("", "", x.anyName()), Party: x.pick("", x.anyName()),
		Action: x.pick("", "", "pay"), Status: ledger.Status(x.pick("", "", "executed", "failed")),
		From: size * int64(x.random.IntN(2)),
	}
	key := storetest.Key(x.anyKey())
	var listed, wantListed, revised, wantRevised []string
	for position, r := range slices.Backward(x.receipts) {
		ran := slices.ContainsFunc(r.Actions, func(trace ledger.Trace) bool { return trace.Receiver == only.Contract })
		did := slices.ContainsFunc(r.Actions, func(trace ledger.Trace) bool { return trace.Action == only.Action })
		if (only.Sender == "" || only.Sender == r.Sender) && (only.Contract == "" || ran) &&
			(only.Party == "" || r.HasParty(only.Party)) && (only.Action == "" || did) &&
			(only.Status == "" || only.Status == r.Status) && int64(position) >= only.From {
			wantListed = append(wantListed, fmt.Sprint(position))
		}
		if i := slices.IndexFunc(r.Writes, func(write ledger.Write) bool { return write.Key == key }); i >= 0 {
			value := strings.TrimPrefix(string(r.Writes[i].Value), "null")
			block := x.blockOf[position]
			wantRevised = append(wantRevised, fmt.Sprint(position, block, x.timeOf[block], r.ID, value))
		}
	}
	for before := int64(math.MaxInt64); before > 0; {
		page, next, err := db.Transactions(ctx, only, before, limit)
		for _, c := range need(page, err) {
			listed = append(listed, fmt.Sprint(c.Position))
		}
		before = next
	}
	x.same(only, listed, wantListed)
	for before, more := int64(math.MaxInt64), true; more; {
		page, hasMore, err := db.History(ctx, key, before, limit)
		for _, r := range need(page, err) {
			revised = append(revised, fmt.Sprint(r.Position, r.BlockNum, r.BlockTime.Unix(), r.ID, string(r.Value)))
			before = r.Position
		}
		more = hasMore
	}
	x.same(key, revised, wantRevised)

	prefix := x.pick("", "k1", "hot")
	got, _ := x.listAt(db, size, prefix, limit)
	x.same(fmt.Sprint(prefix, " at ", size), got, x.stateAt(size, prefix))
	value, want := need(db.At(size).Get(ctx, key))[0], x.stateAt(size, key.Key)
	want = slices.DeleteFunc(want, func(item string) bool { return !strings.HasPrefix(item, key.Key+"=") })
	if (value == nil) != (len(want) == 0) || value != nil && !strings.Contains(want[0], "="+string(value)+"@") {
		x.t.Fatalf("at %d, %.40s is %s, want %.80q", size, key.Key, value, want)
	}
}

func (x *indexed) checkStored() {
	x.t.Helper()
	ctx := x.t.Context()
	need(0, x.db.Index.Flush(ctx))
	inspection := need(pgstore.Inspect(ctx, x.url))
	defer inspection.Close()
	need(0, inspection.CheckIndex(ctx))
	if stray := need(inspection.StrayState(ctx)); stray != nil {
		x.t.Errorf("the state differs from the index: %v", stray)
	}
	var hidden int
	need(0, x.db.Pool.QueryRow(ctx, `SELECT count(*) FROM index_runs WHERE NOT published`).Scan(&hidden))
	status := x.db.Index.Status()
	if status.Stored != int64(len(x.receipts)) || status.Backlog != 0 || status.Runs > 8 || hidden > 0 {
		x.t.Errorf("of %d transactions: %+v, and %d runs are left over", len(x.receipts), status, hidden)
	}
}

func TestReadsAgreeWithAModelThroughMergesTakeoversAndRebuilds(t *testing.T) {
	x := newIndexed(t)
	bystander := x.connect() // which hears of no commit and of no merge
	for round := range 40 {
		x.grow(4)
		x.compare(x.db)
		x.compare(bystander)
		switch round {
		case 10, 20:
			x.takeOver()
		case 25: // an executor died while it wrote a run
			x.sql(`WITH made AS (INSERT INTO index_runs DEFAULT VALUES RETURNING run)
				INSERT INTO index_pages SELECT run, 0, 'junk', 'junk' FROM made`)
			x.takeOver()
		case 30:
			x.checkStored()
			x.sql(`TRUNCATE index_runs, index_pages`)
			x.takeOver()
		}
		x.compare(x.db)
	}
	x.checkStored()
}

func TestAnIndexThatIsEmptiedUnderAnExecutorGivesNoPartialAnswerAndComesBack(t *testing.T) {
	x := newIndexed(t)
	x.grow(30)
	x.checkStored()
	x.sql(`TRUNCATE index_runs, index_pages`)
	found, err := x.db.Transaction(t.Context(), x.receipts[0].ID)
	if !errors.Is(err, chain.ErrUnavailable) {
		t.Fatalf("got %v and %v", found, err)
	}
	x.grow(1)
	x.checkStored()
	x.compare(x.db)
}

func TestCommitsWaitWhileTheBacklogIsFullAndReadsDoNot(t *testing.T) {
	x, ctx := newIndexed(t), t.Context()
	blocker := need(x.db.Pool.Begin(ctx))
	defer func() { _ = blocker.Rollback(ctx) }()
	need(blocker.Exec(ctx, `LOCK index_pages IN SHARE MODE`))
	x.add(1, func(r *ledger.Receipt) {
		for i := range tinyRuns.BacklogBytes / 5 {
			r.Writes = append(r.Writes, storetest.Set(fmt.Sprintf("%05d", i), "1"))
		}
	})
	x.compare(x.db)

	next := x.Next(x.Settle())
	impatient, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	if err := x.Commit(impatient, next); !errors.Is(err, context.DeadlineExceeded) || x.db.Index.Status().CaughtUp {
		t.Fatalf("a commit gave %v with the index at %+v", err, x.db.Index.Status())
	}
	need(0, blocker.Rollback(ctx))
	need(0, x.Commit(ctx, next))
}

func TestAnEarlierTermCannotStoreARun(t *testing.T) {
	x := newIndexed(t)
	x.add(1, func(*ledger.Receipt) {})
	old := x.db
	x.takeOver()
	if err := old.Index.Flush(t.Context()); !errors.Is(err, chain.ErrFenced) {
		t.Errorf("got %v", err)
	}
	x.checkStored()
}

func TestPastStateAmongManyDeletedKeys(t *testing.T) {
	x := newIndexed(t)
	const count = 24_000
	write := func(value string, keep func(i int) bool) int64 {
		for from := 0; from < count; from += 4000 {
			x.add(1, func(r *ledger.Receipt) {
				for i := from; i < from+4000; i++ {
					if !keep(i) {
						r.Writes = append(r.Writes, storetest.Set(fmt.Sprintf("%05d", i), value))
					}
				}
			})
		}
		return int64(len(x.receipts))
	}
	x.add(1, func(r *ledger.Receipt) { r.Writes = []ledger.Write{storetest.Set("last", "1")} })
	write("1", func(int) bool { return false })
	thinned := write("null", func(i int) bool { return i%10_000 == 9999 })
	x.checkStored()
	emptied := write("null", func(i int) bool { return i != 9999 })
	for size, wantOnePage := range map[int64]bool{1: false, thinned: true, emptied: true} {
		got, pages := x.listAt(x.db, size, "", 10)
		x.same(size, got, x.stateAt(size, ""))
		if (pages == 1) != wantOnePage {
			t.Errorf("the state after %d transactions takes %d pages", size, pages)
		}
	}
}
