package chain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
)

// A page must not end among records that its reader cannot see, since the place would tell of them. So a read goes
// on through them, HiddenPerRead at a time and for at most MaxHiddenSearch.
const (
	HiddenPerRead   = 1000
	MaxHiddenSearch = 5 * time.Second

	maxHistoryBytes = 8 << 20
)

// SearchError words the end of MaxHiddenSearch as the end of any read that takes too long.
func SearchError(ctx context.Context, err error) error {
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return problem.Unavailable("the database took longer than one read may; ask for less, or try again")
	}
	return err
}

// VisibleHistory is Store.History for one reader, who is asked for only if a revision is sealed.
func (c *Chain) VisibleHistory(
	ctx context.Context, reader func() (ledger.Viewer, error), key ledger.Key, before int64, limit int,
) (visible []Revision, more bool, err error) {
	// One more is read, so that a hidden one does not count as more.
	found, more, err := c.Store.History(ctx, key, before, limit+1)
	if err != nil || !slices.ContainsFunc(found, func(r Revision) bool { return r.Audience != "" }) {
		return found[:min(limit, len(found))], more || len(found) > limit, err
	}
	viewer, err := reader()
	ctx, cancel := context.WithTimeout(ctx, MaxHiddenSearch)
	defer cancel()
	for size := 0; err == nil; {
		for _, revision := range found {
			seen, shows := viewer.Write(revision.Write())
			if shows && (len(visible) == limit || size >= maxHistoryBytes) {
				return visible, true, nil
			}
			if shows {
				visible, size = append(visible, revision.With(seen)), size+len(seen.Value)
			}
		}
		if !more {
			return visible, false, nil
		}
		found, more, err = c.Store.History(ctx, key, found[len(found)-1].Position, HiddenPerRead)
	}
	return nil, false, SearchError(ctx, err)
}
