package engine

import (
	"sync/atomic"
	"time"
)

// ledgerClock never goes back, whatever the machine's does. So an attempt that is stamped after its
// snapshot was taken is never earlier than a version in it.
type ledgerClock struct {
	wall   func() time.Time
	micros atomic.Int64
}

func (c *ledgerClock) start(wall func() time.Time, floor time.Time) {
	c.wall = wall
	c.micros.Store(floor.UnixMicro())
}

func (c *ledgerClock) now() time.Time {
	wall := c.wall().UnixMicro()
	for {
		last := c.micros.Load()
		if wall <= last {
			return time.UnixMicro(last).UTC()
		}
		advanced := c.micros.CompareAndSwap(last, wall)
		if advanced {
			return time.UnixMicro(wall).UTC()
		}
	}
}
