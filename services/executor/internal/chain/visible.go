package chain

import (
	"context"
	"errors"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
)

// A page must not end among records that its reader cannot see, since the place would tell of them. So a read goes
// on through them, HiddenPerRead at a time and for at most MaxHiddenSearch.
const (
	HiddenPerRead   = 1000
	MaxHiddenSearch = 5 * time.Second
)

// SearchError words the end of MaxHiddenSearch as the end of any read that takes too long.
func SearchError(ctx context.Context, err error) error {
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return problem.Unavailable("the database took longer than one read may; ask for less, or try again")
	}
	return err
}
