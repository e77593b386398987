package chain

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// Followers that keep up are served from memory.
const (
	maxRecentBytes  = 6 << 20
	maxRecentBlocks = 1024
	blocksPerRead   = 512
	// partBytes is the memory that a sealed part takes besides its texts.
	partBytes = 192
)

type recentBlocks struct {
	blocks []*ledger.Block
	bytes  int
}

func (r *recentBlocks) add(block *ledger.Block) {
	r.blocks, r.bytes = append(r.blocks, block), r.bytes+sizeBytes(block)
	for len(r.blocks) > 1 && (r.bytes > maxRecentBytes || len(r.blocks) > maxRecentBlocks) {
		r.bytes -= sizeBytes(r.blocks[0])
		r.blocks[0], r.blocks = nil, r.blocks[1:]
	}
}

// erase applies purges. It replaces the blocks that it changes, which readers may be using.
func (r *recentBlocks) erase(purges []ledger.Purge) {
	for _, purge := range purges {
		at := slices.IndexFunc(r.blocks, func(block *ledger.Block) bool { return purge.Position < block.Size })
		if at < 0 || purge.Position < r.blocks[at].First ||
			!purge.Names(r.blocks[at].Entries[purge.Position-r.blocks[at].First].Receipt) {
			continue
		}
		block := *r.blocks[at]
		block.Entries = slices.Clone(block.Entries)
		entry := &block.Entries[purge.Position-block.First]
		r.bytes -= entry.Parts.SizeBytes()
		entry.Parts = purge.Apply(entry.Parts)
		r.blocks[at], r.bytes = &block, r.bytes+entry.Parts.SizeBytes()
	}
}

func sizeBytes(block *ledger.Block) (size int) {
	for _, entry := range block.Entries {
		size += len(entry.Body) + len(entry.Receipt) + entry.Parts.SizeBytes() + partBytes*len(entry.Parts)
	}
	return size
}

// Blocks returns some of the committed blocks from a number on, or none if that is past the tip.
// The caller must not change them.
func (c *Chain) Blocks(ctx context.Context, from int64) ([]*ledger.Block, error) {
	c.mu.Lock()
	wanted, recent := c.tip.Head.Num-from+1, c.recent.blocks
	if wanted <= int64(len(recent)) {
		defer c.mu.Unlock()
		return slices.Clone(recent[len(recent)-int(max(wanted, 0)):]), nil
	}
	c.mu.Unlock()
	return c.Store.Blocks(ctx, from, int(min(wanted, blocksPerRead)))
}

// Header returns a committed block, perhaps without entries and votes, or nil.
func (c *Chain) Header(ctx context.Context, num int64) (*ledger.Block, error) {
	c.mu.Lock()
	back, recent := c.tip.Head.Num-num, c.recent.blocks
	if num < 1 || back < 0 {
		c.mu.Unlock()
		return nil, nil
	}
	if back < int64(len(recent)) {
		defer c.mu.Unlock()
		return recent[len(recent)-1-int(back)], nil
	}
	c.mu.Unlock()
	return c.Store.Header(ctx, num)
}
