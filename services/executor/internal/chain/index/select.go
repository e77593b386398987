package index

import (
	"bytes"
	"context"
	"slices"
)

// maxSelectPages bounds what one Select reads beyond the first page of each term in each run. Only terms that are
// each common and seldom come together reach it.
const maxSelectPages = 128

// Query picks the transactions from the position From up to Before that have some term of each list in All, and
// no term in None.
type Query struct {
	All          [][]Term
	None         []Term
	From, Before int64
}

// Select returns up to limit positions that meet a query, newest first. If it stopped before the query's end,
// which it may do with fewer, the search goes on below the position next. Otherwise next is 0.
func (x *Index) Select(ctx context.Context, query Query, limit int) (positions []int64, next int64, err error) {
	terms := append(slices.Concat(query.All...), query.None...)
	err = x.read(ctx, query.Before, func(runs []*Run) error {
		for len(runs) > 0 && runs[0].Size <= query.From {
			runs = runs[1:]
		}
		s := selection{Query: query, limit: limit}
		// The tail comes first, since it may spare the round trip.
		stored := storedCount(runs)
		for _, group := range [][]*Run{runs[stored:], runs[:stored]} {
			if s.next > 0 {
				break
			}
			cursors, err := openCursors(ctx, x.storage, slices.Repeat(group, len(terms)),
				func(i int) Place { return Place{terms[i/len(group)], query.Before - 1} })
			if err != nil {
				return err
			}
			for i := len(group) - 1; i >= 0 && s.next == 0; i-- {
				walkers := make([]walker, len(terms))
				for j, term := range terms {
					walkers[j] = walker{cursors[j*len(group)+i], term}
				}
				if err := s.search(ctx, group[i], walkers); err != nil {
					return err
				}
			}
		}
		positions, next = s.found, s.next
		return nil
	})
	return positions, next, err
}

// selection is a Select under way.
type selection struct {
	Query
	limit, pages int
	found        []int64
	next         int64
}

// walker goes through one term's postings in one run.
type walker struct {
	*cursor
	term Term
}

// search has the lists leap over each other, so that its work follows the rarest of them.
func (s *selection) search(ctx context.Context, run *Run, walkers []walker) error {
	for position := min(s.Before, run.Size) - 1; position >= max(s.From, run.First); {
		if s.pages >= maxSelectPages {
			s.next = position + 1
			return nil
		}
		candidate, rest := position, walkers
		for _, anyOf := range s.All {
			var err error
			candidate, err = s.newest(ctx, rest[:len(anyOf)], candidate)
			if err != nil || candidate < 0 {
				return err
			}
			rest = rest[len(anyOf):]
		}
		if candidate < position {
			position = candidate
			continue
		}
		excluded, err := s.newest(ctx, rest, position)
		if err != nil {
			return err
		}
		if excluded != position {
			s.found = append(s.found, position)
			if len(s.found) == s.limit {
				s.next = position
				return nil
			}
		}
		position--
	}
	return nil
}

// newest returns the newest position, up to a given one, that any of the walkers' terms has, or -1.
func (s *selection) newest(ctx context.Context, walkers []walker, upTo int64) (int64, error) {
	newest := int64(-1)
	for _, w := range walkers {
		before := w.pagesRead
		if err := w.seek(ctx, Place{w.term, upTo}); err != nil {
			return 0, err
		}
		s.pages += w.pagesRead - before
		if bytes.Equal(w.Term, w.term) {
			newest = max(newest, w.Position)
		}
	}
	return newest, nil
}
