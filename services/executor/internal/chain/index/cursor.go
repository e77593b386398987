package index

import (
	"context"
	"errors"
	"math"
	"slices"
)

// maxPagesAhead bounds what a cursor fetches at once.
const maxPagesAhead = 64

// errGone means that a run has been merged into another and deleted.
var errGone = errors.New("a run of the index is gone")

// runStart lies before every posting.
var runStart = Place{Term{}, math.MaxInt64}

// cursor stands on one posting of a run, which may be runEnd.
type cursor struct {
	pageReader
	storage Storage
	run     *Run
	// pages are the one that is being read, and those known to follow it.
	pages []Page
	ahead int
	// pagesRead measures its work.
	pagesRead int
}

// openCursors puts a cursor on each run, at or after its place. It needs one round trip at most.
func openCursors(ctx context.Context, storage Storage, runs []*Run, place func(i int) Place) ([]*cursor, error) {
	var seeks []Seek
	for i, run := range runs {
		if run.isStored() {
			seeks = append(seeks, Seek{run.ID, place(i)})
		}
	}
	var fetched [][]Page
	if len(seeks) > 0 {
		var err error
		fetched, err = storage.Pages(ctx, seeks, 1)
		if err != nil {
			return nil, err
		}
	}
	cursors := make([]*cursor, len(runs))
	for i, run := range runs {
		c := &cursor{storage: storage, run: run, pages: run.pages, ahead: 1}
		if run.isStored() {
			c.pages, fetched = fetched[0], fetched[1:]
			if len(c.pages) == 0 {
				return nil, errGone
			}
		}
		if err := c.turnTo(ctx, place(i)); err != nil {
			return nil, err
		}
		cursors[i] = c
	}
	return cursors, nil
}

func (c *cursor) ended() bool { return c.Term[0] == runEnd.Term[0] }

// next must not be called once the cursor has ended.
func (c *cursor) next(ctx context.Context) error {
	if len(c.rest) > 0 {
		return c.read()
	}
	last := c.pages[0].Last
	if c.compare(last) != 0 {
		return ErrDamaged
	}
	return c.turnTo(ctx, Place{last.Term, last.Position - 1})
}

// seek moves forward to the first posting at or after a place. The place needs its own copy of the term.
func (c *cursor) seek(ctx context.Context, place Place) error {
	if c.pages[0].Last.compare(place) < 0 {
		return c.turnTo(ctx, place)
	}
	return c.readTo(place)
}

// turnTo opens the page in which a place lies.
func (c *cursor) turnTo(ctx context.Context, place Place) error {
	passed, _ := slices.BinarySearchFunc(c.pages, place, func(page Page, p Place) int { return page.Last.compare(p) })
	c.pages = c.pages[passed:]
	if passed > 1 { // it is leaping, so that pages fetched ahead are wasted
		c.ahead = 1
	}
	if len(c.pages) == 0 {
		fetched, err := c.storage.Pages(ctx, []Seek{{c.run.ID, place}}, c.ahead)
		if err != nil {
			return err
		}
		if len(fetched[0]) == 0 {
			return errGone
		}
		c.pages, c.ahead = fetched[0], min(2*c.ahead, maxPagesAhead)
	}
	c.pagesRead++
	c.open(c.pages[0])
	if err := c.read(); err != nil {
		return err
	}
	return c.readTo(place)
}

func (c *cursor) readTo(place Place) error {
	for c.compare(place) < 0 {
		if err := c.read(); err != nil {
			return err
		}
	}
	return nil
}

// merge writes the postings of several runs as one. It calls drain whenever the writer has a stack of pages.
func merge(ctx context.Context, storage Storage, runs []*Run, w *pageWriter, drain func() error) error {
	cursors, err := openCursors(ctx, storage, runs, func(int) Place { return runStart })
	if err != nil {
		return err
	}
	slices.SortFunc(cursors, func(a, b *cursor) int { return a.compare(b.Place) })
	for c := cursors[0]; !c.ended(); c = cursors[0] {
		if w.keep == nil || w.keep(&c.Posting) {
			w.add(&c.Posting)
		}
		if err := c.next(ctx); err != nil {
			return err
		}
		for i := 1; i < len(cursors) && cursors[i].compare(c.Place) < 0; i++ {
			cursors[i-1], cursors[i] = cursors[i], c
		}
		if len(w.pages) >= pagesPerWrite {
			if err := drain(); err != nil {
				return err
			}
		}
	}
	w.finish()
	return nil
}
