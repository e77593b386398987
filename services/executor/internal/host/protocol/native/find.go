package native

import (
	"cmp"
	"context"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func readFind(ctx context.Context, reader contract.Reader, find *contract.Find) (readResult, error) {
	find.Limit = cmp.Or(find.Limit, defaultRangeItems)
	for key, value := range find.Writes {
		// They come back in the answer, which is one line. Those that are too deep are refused when the call ends.
		if tidy, err := jsonx.Tidy(value); err == nil {
			find.Writes[key] = tidy
		}
	}
	items, next, err := reader.(contract.Finder).Find(ctx, find)
	return pageOf(items, next), err
}
