package pgstore_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

// Pages are compared whole, with their ends, against a model that holds nothing of what the reader cannot see.
func TestAReadersPagesDependOnlyOnWhatItSees(t *testing.T) {
	x := newIndexed(t)
	held, history := map[string]ledger.Write{}, []ledger.Write{}
	for range 40 {
		var entries []chain.Entry
		for range 1 + x.random.IntN(8) {
			write := storetest.Set(x.pick("hot", fmt.Sprint("k", x.random.IntN(40))), fmt.Sprint(len(history)))
			write.Audience = ledger.Audience(x.pick("", "a", "a,b", "b", "c", "c", "c"))
			old, existed := held[write.Key.Key]
			if existed && x.random.IntN(4) == 0 {
				write.Value, write.Audience = nil, old.Audience
				delete(held, write.Key.Key)
			} else {
				if existed && write.Audience != "" && old.Audience != write.Audience {
					write.Former, write.WasPublic = old.Audience, old.Audience == ""
				}
				held[write.Key.Key] = write
			}
			tx := storetest.Signed(ledger.NewNonce(), "do")
			history, entries = append(history, write), append(entries, x.SettleWith(tx, func(r *ledger.Receipt) {
				r.Writes, r.Rules, r.Seed = []ledger.Write{write}, ledger.NewestRules, tx.ID
				if write.Audience != "" {
					r.Seal(tx, false)
				}
			}))
		}
		x.Add(entries...)
	}
	ctx := t.Context()
	for _, viewer := range []ledger.Viewer{{}, {Names: []string{"a"}}, {Names: []string{"b"}}, {All: true}} {
		for _, limit := range []int{1, 3, 100} {
			same := func(what string, got [][]string, want []string) {
				t.Helper()
				pages := slices.Collect(slices.Chunk(want, limit))
				if len(want) == 0 {
					pages = [][]string{nil}
				}
				if fmt.Sprint(got) != fmt.Sprint(pages) {
					t.Errorf("%s for %v:\n got %v\nwant %v", what, viewer, got, pages)
				}
			}
			for _, size := range []int{len(history) / 2, len(history), math.MaxInt} {
				same(fmt.Sprint("the state at ", size), x.visiblePages(viewer, size, limit),
					visibleState(viewer, history[:min(size, len(history))]))
			}
			var got [][]string
			var want []string
			for position, write := range slices.Backward(history) {
				if seen, shows := viewer.Write(write); shows && write.Key.Key == "hot" {
					want = append(want, fmt.Sprint(position, "=", string(seen.Value)))
				}
			}
			reader := func() (ledger.Viewer, error) { return viewer, nil }
			for before, more := int64(math.MaxInt64), true; more; {
				revisions, hasMore, err := x.db.VisibleHistory(ctx, reader, storetest.Key("hot"), before, limit)
				var page []string
				for _, r := range need(revisions, err) {
					page, before = append(page, fmt.Sprint(r.Position, "=", string(r.Value))), r.Position
				}
				got, more = append(got, page), hasMore
			}
			same("the history", got, want)
		}
	}
}

func visibleState(viewer ledger.Viewer, history []ledger.Write) (items []string) {
	last := map[string]ledger.Write{}
	for _, write := range history {
		last[write.Key.Key] = write
	}
	for key, write := range last {
		if write.Value != nil && viewer.Sees(write.Audience) {
			items = append(items, key+" "+string(write.Value))
		}
	}
	slices.Sort(items)
	return items
}

// visiblePages reads the newest state if size is math.MaxInt.
func (x *indexed) visiblePages(viewer ledger.Viewer, size, limit int) (pages [][]string) {
	reader := func() (ledger.Viewer, error) { return viewer, nil }
	for keys := ledger.PrefixRange(storetest.Contract, ""); ; {
		var items []pgstore.Item
		var next *string
		var err error
		if size == math.MaxInt {
			items, next, err = x.db.VisibleItems(x.t.Context(), reader, keys, limit)
		} else {
			items, next, err = x.db.VisibleItemsAt(x.t.Context(), reader, int64(size), keys, limit)
		}
		var page []string
		for _, item := range need(items, err) {
			page = append(page, item.Key+" "+string(item.Value))
		}
		if pages = append(pages, page); next == nil {
			return pages
		}
		keys = keys.After(*next)
	}
}
