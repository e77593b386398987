package feed

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/store"
)

const (
	historyBytes    = 4 << 20
	historySegments = 64
	// maxLoads bounds the memory and the connections that replays take, however many there are.
	// One account gets one of them.
	maxLoads    = 2
	loadTimeout = 30 * time.Second
)

// history shares loaded blocks among readers, who then need hold none while they write.
type history struct {
	store   *store.Store
	turns   *fair.Gate[string]
	queries atomic.Int64

	mutex    sync.Mutex
	segments []segment // the most recently used comes last
	used     time.Time
}

type segment struct {
	blocks []*message.Block
	size   int
}

func newHistory(blocks *store.Store) *history {
	return &history{store: blocks, turns: fair.NewGate[string](maxLoads, math.MaxInt)}
}

// around returns consecutive blocks, among them num unless the store does not hold it.
func (h *history) around(ctx context.Context, account string, num int64) ([]*message.Block, error) {
	if blocks := h.cached(num); blocks != nil {
		return blocks, nil
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	leave, err := h.turns.Enter(ctx, account)
	if err != nil {
		return nil, err
	}
	defer leave()
	// After a restart, many readers ask for the same place at once.
	if blocks := h.cached(num); blocks != nil {
		return blocks, nil
	}
	h.queries.Add(1)
	blocks, err := h.store.Load(ctx, num)
	if err == nil && len(blocks) > 0 {
		h.add(blocks)
	}
	return blocks, err
}

func (h *history) cached(num int64) []*message.Block {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.used = time.Now()
	for i, found := range slices.Backward(h.segments) {
		if pick(found.blocks, num) != nil {
			h.segments = append(slices.Delete(h.segments, i, i+1), found)
			return found.blocks
		}
	}
	return nil
}

func (h *history) add(blocks []*message.Block) {
	added := segment{blocks: blocks}
	for _, block := range blocks {
		added.size += block.Size()
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	first := len(h.segments)
	for size := added.size; first > 0 && len(h.segments)-first < historySegments; first-- {
		// One older segment always stays, so that a reader of huge blocks does not evict another's.
		size += h.segments[first-1].size
		if size > historyBytes && first < len(h.segments) {
			break
		}
	}
	h.segments = append(slices.Delete(h.segments, 0, first), added)
}

func (h *history) dropIdle() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if time.Since(h.used) > idleAfter {
		h.segments = nil
	}
}

func (h *history) clear() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.segments = nil
}
