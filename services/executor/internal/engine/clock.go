package engine

import (
	"sync/atomic"
	"time"
)

// clock never goes back, whatever the machine's does. So an attempt that is stamped after its
// snapshot was taken is never earlier than a version in it.
type clock struct {
	wall   func() time.Time
	micros atomic.Int64
}

func (c *clock) start(wall func() time.Time, floor time.Time) {
	c.wall = wall
	c.micros.Store(floor.UnixMicro())
}

func (c *clock) now() time.Time {
	wall := c.wall().UnixMicro()
	for {
		last := c.micros.Load()
		if wall <= last || c.micros.CompareAndSwap(last, wall) {
			return time.UnixMicro(max(wall, last)).UTC()
		}
	}
}
