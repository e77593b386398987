package nonces

import (
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
)

func TestPagesKeepEveryEntryWhereALookUpFindsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pages := []Page{{}}
	var all []Entry
	for range 8 {
		var added []Entry
		for i := range 2000 {
			// Few enough values that many are shared, and one that has more entries than a page.
			hash := random.Int64N(5000) << 43
			if i%30 == 0 {
				hash = 77
			}
			added = append(added, Entry{hash, 1<<39 + int64(len(all)+i)})
		}
		all = append(all, added...)
		slices.SortFunc(added, Entry.Compare)
		var merged []Page
		for i, page := range pages {
			count := sort.Search(len(added), func(n int) bool {
				return i+1 < len(pages) && added[n].Hash >= pages[i+1].Low
			})
			merged, added = append(merged, page.Merge(added[:count])...), added[count:]
		}
		pages = merged
	}
	slices.SortFunc(all, Entry.Compare)
	var found []Entry
	for _, entry := range slices.CompactFunc(slices.Clone(all), func(a, b Entry) bool { return a.Hash == b.Hash }) {
		page := pages[sort.Search(len(pages), func(i int) bool { return pages[i].Low > entry.Hash })-1]
		found = page.Find(found, entry.Hash)
	}
	if !slices.Equal(found, all) {
		t.Errorf("found %d of %d entries", len(found), len(all))
	}
	if len(pages) < len(all)/maxPageEntries || len(pages) > 3*len(all)/maxPageEntries {
		t.Errorf("%d entries take %d pages", len(all), len(pages))
	}
}

func TestRecentFindsEveryPositionOfAHashUntilItForgets(t *testing.T) {
	const first, period = 3 * SegmentSize, 30_000
	recent := NewRecent(first)
	for i := range int64(2*SegmentSize + 10) {
		recent.Add(i % period)
	}
	want := []Entry{{5, first + 5}, {5, first + period + 5}, {5, first + 2*period + 5}}
	if found := recent.Find(recent.Find(nil, period), 5); !slices.Equal(found, want) {
		t.Errorf("found %v", found)
	}
	recent.Forget(first + SegmentSize + 100)
	if found := recent.Find(nil, 5); !slices.Equal(found, want[2:]) || recent.First() != first+SegmentSize {
		t.Errorf("found %v from position %d on", found, recent.First())
	}
}

func TestAFilterHoldsWhatWasAddedAndRulesOutMostElse(t *testing.T) {
	const added, others = 3_500_000, 100_000
	random, filter := rand.New(rand.NewPCG(1, 2)), &Filter{}
	for range added {
		hash := random.Int64N(1 << (8 * HashBytes))
		filter.Add(hash)
		if !filter.MayHold(hash) {
			t.Fatalf("%x is lost", hash)
		}
	}
	uncertain := 0
	for range others {
		if filter.MayHold(random.Int64N(1 << (8 * HashBytes))) {
			uncertain++
		}
	}
	if uncertain > others/40 {
		t.Errorf("%d of %d others are not ruled out", uncertain, others)
	}
}
