package daemon

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	paceInterval = 250 * time.Millisecond
	// A busy process may allocate for collectEvery between two collections, while its heap stays
	// under roomyHeapBytes. A larger heap still gets minPercent.
	collectEvery   = 500 * time.Millisecond
	roomyHeapBytes = 150 << 20
	minPercent     = 20
	defaultPercent = 100
	// After quietPaces under quietBytes each, it gives back what it does not need.
	quietPaces = 8
	quietBytes = 1 << 20
)

// PaceCollector trades memory for speed only while there is work, until ctx ends. One fixed GOGC
// either collects a small busy heap dozens of times a second, or keeps an idle one large. An
// operator who sets GOGC gets just that.
func PaceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	ticker, collected := time.NewTicker(paceInterval), make(chan struct{}, 1)
	defer ticker.Stop()
	signalCollection(collected)
	var allocated, perPace int64
	for quiet, percent := 0, defaultPercent; ; {
		select {
		case <-ctx.Done():
			return
		case <-collected:
			// The live heap has a new size. With the old percentage the goal would jump about, and
			// the runtime would keep returning pages that it needs again at once.
			signalCollection(collected)
			metrics.Read(samples)
		case <-ticker.C:
			metrics.Read(samples)
			fresh := int64(samples[0].Value.Uint64()) - allocated
			allocated, perPace = allocated+fresh, max(fresh, perPace-perPace/4)
			quiet++
			if fresh > quietBytes {
				quiet = 0
			} else if quiet == quietPaces {
				debug.FreeOSMemory()
			}
		}
		live := max(int64(samples[1].Value.Uint64()), 1)
		room := min(max(perPace*int64(collectEvery/paceInterval), live), roomyHeapBytes-live)
		if wanted := int(min(max(100*room/live, minPercent), 10*defaultPercent)); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}

// signalCollection sends once, after the next collection.
func signalCollection(collected chan<- struct{}) {
	runtime.AddCleanup(new(*byte), func(to chan<- struct{}) { to <- struct{}{} }, collected)
}
