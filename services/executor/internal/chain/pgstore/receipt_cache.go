package pgstore

import (
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	// maxCachedBytes bounds each of a receiptCache's two generations.
	maxCachedBytes = 1 << 20
	// maxCachedLeafBytes keeps a few large receipts from pushing out all others.
	maxCachedLeafBytes = 8 << 10
	cacheEntryBytes    = 200
)

// receiptCache holds the receipts that lists have shown lately. Clients ask for the newest page again and again,
// and each of its receipts would cost unpacking a frame. A stored receipt never changes. The zero value is empty.
type receiptCache struct {
	mu           sync.Mutex
	newer, older map[int64]chain.Committed
	newerBytes   int
}

// find returns an item for each position. One that is not known, or lacks a time that is wanted, has no leaf.
func (c *receiptCache) find(positions []int64, want parts) []chain.Committed {
	found := make([]chain.Committed, len(positions))
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, position := range positions {
		known, has := c.newer[position]
		if !has {
			known = c.older[position]
		}
		if want == receiptsOnly || want == withBlockTimes && !known.BlockTime.IsZero() {
			found[i] = known
		}
	}
	return found
}

func (c *receiptCache) add(read chain.Committed) {
	if len(read.Leaf) > maxCachedLeafBytes || ledger.IsSealedLeaf(read.Leaf) { // its parts may be erased
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.newer == nil || c.newerBytes > maxCachedBytes {
		c.older, c.newer, c.newerBytes = c.newer, map[int64]chain.Committed{}, 0
	}
	c.newer[read.Position] = chain.Committed{
		Position: read.Position, BlockNum: read.BlockNum, BlockTime: read.BlockTime, Leaf: read.Leaf,
	}
	c.newerBytes += cacheEntryBytes + len(read.Leaf)
}
