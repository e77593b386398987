package admit

import (
	"context"
	"time"

	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	// ampleBacklog is enough to keep the engine busy. It includes the batches that are being checked.
	ampleBacklog = 3000
	// A batch of pacedBatchSize transactions or more waits for at most maxPace.
	pacedBatchSize = 256
	maxPace        = 2 * time.Second
)

// pace holds a large batch back for a moment while the engine has ample work. Parsed, it would wait just as
// long, in several times the memory, and each collection of garbage would walk it. It refuses nothing.
// The caller calls done once the engine has the batch.
func (ad *Admitter) pace(ctx context.Context, count int) (done func()) {
	if count < pacedBatchSize {
		return func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, maxPace)
	defer cancel()
	ad.Chain.Await(ctx, func(chain.Tip) bool { return ad.Engine.Backlog()+int(ad.pastPace.Load()) < ampleBacklog })
	ad.pastPace.Add(int64(count))
	return func() { ad.pastPace.Add(-int64(count)) }
}
