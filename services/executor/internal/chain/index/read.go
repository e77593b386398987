package index

import (
	"bytes"
	"context"
	"slices"
)

// termsPerFetch bounds the pages that Latest holds at a time.
const termsPerFetch = 64

// Find returns up to limit postings of a term below a position, newest first.
func (x *Index) Find(ctx context.Context, term Term, before int64, limit int) (found []Posting, err error) {
	err = x.read(ctx, before, func(runs []*Run) error {
		found = nil
		// The tail comes first, since it may spare the round trip.
		stored := storedCount(runs)
		for _, group := range [][]*Run{runs[stored:], runs[:stored]} {
			cursors, err := openCursors(ctx, x.storage, group, func(int) Place { return Place{term, before - 1} })
			if err != nil {
				return err
			}
			for _, c := range slices.Backward(cursors) {
				for bytes.Equal(c.Term, term) {
					found = append(found, c.kept(term))
					if len(found) == limit {
						return nil
					}
					if err := c.next(ctx); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
	return found, err
}

// Latest returns each term's newest posting below a position. Where it has none, the position is -1.
func (x *Index) Latest(ctx context.Context, terms []Term, before int64) ([]Posting, error) {
	found := make([]Posting, len(terms))
	for i, term := range terms {
		found[i].Place = Place{term, -1}
	}
	for some := range slices.Chunk(found, termsPerFetch) {
		err := x.read(ctx, before, func(runs []*Run) error {
			stored := storedCount(runs)
			if err := x.fillLatest(ctx, runs[stored:], some, before); err != nil {
				return err
			}
			return x.fillLatest(ctx, runs[:stored], some, before)
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// fillLatest looks in some runs for the postings that have no position yet.
func (x *Index) fillLatest(ctx context.Context, runs []*Run, found []Posting, before int64) error {
	var sought []*Posting
	for i := range found {
		if found[i].Position < 0 {
			sought = append(sought, &found[i])
		}
	}
	cursors, err := openCursors(ctx, x.storage, slices.Repeat(runs, len(sought)),
		func(i int) Place { return Place{sought[i/len(runs)].Term, before - 1} })
	for i, c := range cursors {
		if p := sought[i/len(runs)]; bytes.Equal(c.Term, p.Term) {
			*p = c.kept(p.Term) // a newer run comes later
		}
	}
	return err
}

// Live returns the newest posting below a position of up to limit keys in a span, leaving out keys that
// were deleted or not yet written then. Once such keys have cost it maxIdlePages, it stops early and
// returns the last of them too.
func (x *Index) Live(
	ctx context.Context, span Span, before int64, limit, maxIdlePages int,
) (found []Posting, stoppedAt Term, err error) {
	from, idlePages := Place{span.Start, before - 1}, 0
	err = x.read(ctx, before, func(runs []*Run) error {
		cursors, err := openCursors(ctx, x.storage, runs, func(int) Place { return from })
		for err == nil && len(cursors) > 0 && len(found) < limit {
			first := slices.MinFunc(cursors, func(a, b *cursor) int { return bytes.Compare(a.Term, b.Term) })
			if bytes.Compare(first.Term, span.End) >= 0 {
				break
			}
			term := slices.Clone(first.Term)
			newest, pages, err := passTerm(ctx, cursors, term, before)
			if err != nil {
				return err
			}
			from = Place{term, -1}
			if newest.Position >= 0 && !newest.Deletes() {
				found = append(found, newest)
				continue
			}
			idlePages += pages
			if idlePages >= maxIdlePages {
				stoppedAt = term
				break
			}
		}
		return err
	})
	return found, stoppedAt, err
}

// passTerm moves cursors past a term. It returns the newest posting below a position, and the pages that it read.
func passTerm(ctx context.Context, cursors []*cursor, term Term, before int64) (newest Posting, pages int, err error) {
	newest.Position = -1
	for _, c := range slices.Backward(cursors) {
		if !bytes.Equal(c.Term, term) {
			continue
		}
		pages -= c.pagesRead
		if newest.Position < 0 {
			if err := c.seek(ctx, Place{term, before - 1}); err != nil {
				return newest, 0, err
			}
			if bytes.Equal(c.Term, term) {
				newest = c.kept(term)
			}
		}
		if err := c.seek(ctx, Place{term, -1}); err != nil {
			return newest, 0, err
		}
		pages += c.pagesRead
	}
	return newest, pages, nil
}

// NextWritten returns a term of a span before which none has a posting at or after a position. That is the
// first which has one, or the span's end, unless finding it takes more than maxPages of some run.
func (x *Index) NextWritten(ctx context.Context, span Span, since int64, maxPages int) (next Term, err error) {
	err = x.read(ctx, Newest, func(runs []*Run) error {
		for len(runs) > 0 && runs[0].Size <= since {
			runs = runs[1:]
		}
		next = span.End
		cursors, err := openCursors(ctx, x.storage, runs, func(int) Place { return Place{span.Start, Newest} })
		for _, c := range slices.Backward(cursors) {
			for bytes.Compare(c.Term, next) < 0 {
				term := slices.Clone(c.Term)
				if c.Position >= since || c.pagesRead > maxPages {
					next = term
				} else if err := c.seek(ctx, Place{term, -1}); err != nil {
					return err
				}
			}
		}
		return err
	})
	return next, err
}
