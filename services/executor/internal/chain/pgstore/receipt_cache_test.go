package pgstore

import (
	"testing"
	"time"

	"github.com/indenture/indenture/services/executor/internal/chain"
)

func TestTheReceiptCacheKeepsTheNewestWithinItsLimit(t *testing.T) {
	var cache receiptCache
	const count, leafBytes = 10_000, 1000
	for position := range int64(count) {
		cache.add(chain.Committed{Position: position, Leaf: make([]byte, leafBytes)})
	}
	if held := (len(cache.newer) + len(cache.older)) * leafBytes; held > 2*maxCachedBytes {
		t.Errorf("it holds %d bytes", held)
	}
	cache.add(chain.Committed{Position: count, BlockTime: time.Now(), Leaf: []byte("{}")})
	for want, known := range map[parts][3]bool{
		receiptsOnly: {false, true, true}, withBlockTimes: {false, false, true}, withBodies: {},
	} {
		for i, found := range cache.find([]int64{0, count - 1, count}, want) {
			if (found.Leaf != nil) != known[i] {
				t.Errorf("with parts %d, item %d is %v", want, i, found.Leaf != nil)
			}
		}
	}
}
