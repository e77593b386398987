package copier

import (
	"context"
	"log/slog"
	"time"

	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/copier/internal/store"
)

const (
	pruneInterval    = time.Hour
	maxRetentionDays = 36_500
)

// pruneJournals keeps the journals to so many days until ctx ends. Zero keeps everything.
func pruneJournals(ctx context.Context, db *store.Store, days uint, log *slog.Logger) {
	for ; days > 0 && ctx.Err() == nil; sleep.For(ctx, pruneInterval) {
		if err := db.PruneJournals(ctx, time.Duration(days)*24*time.Hour); err != nil && ctx.Err() == nil {
			log.Warn("cannot prune the journals", "error", err)
		}
	}
}
