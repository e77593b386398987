package state

import "github.com/indenture/indenture/internal/ledger"

// entryOverheadBytes is a map slot at average load, and the allocator's rounding.
const entryOverheadBytes = 112

// cache holds committed versions, absent keys included. It evicts at random, which needs no
// bookkeeping on a hit: a hot key that is unlucky is back after one read.
type cache struct {
	versions   map[ledger.Key]Version
	bytes      int
	limitBytes int
}

func (c *cache) put(key ledger.Key, version Version) {
	if old, found := c.versions[key]; found {
		c.bytes -= weight(key, old)
	}
	c.versions[key] = version
	if c.bytes += weight(key, version); c.bytes <= c.limitBytes {
		return
	}
	// Iteration starts at a random place. Evicting many at once spreads the cost of starting it.
	for victim, version := range c.versions {
		delete(c.versions, victim)
		if c.bytes -= weight(victim, version); c.bytes <= c.limitBytes-c.limitBytes/512 {
			return
		}
	}
}

func weight(key ledger.Key, version Version) int {
	return entryOverheadBytes + len(key.Key) + len(version.Value)
}
