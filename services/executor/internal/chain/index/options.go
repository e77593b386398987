package index

import "time"

// Limits say when the tail is stored.
type Limits struct {
	// The tail is stored once its postings have RunBytes. Commits wait while they have BacklogBytes.
	RunBytes, BacklogBytes int64
	// It is also stored once its receipts have RunBlockBytes, since the next term must read them again.
	RunBlockBytes int64
	// After IdleAfter without a commit it is stored if its receipts have IdleBlockBytes.
	IdleAfter      time.Duration
	IdleBlockBytes int64
}

// DefaultLimits make runs of about 30,000 transfers under load, and of at least 1,000.
var DefaultLimits = Limits{
	RunBytes: 2 << 20, BacklogBytes: 8 << 20, RunBlockBytes: 32 << 20,
	IdleAfter: 100 * time.Millisecond, IdleBlockBytes: 1 << 20,
}

// Options are those of an Indexer. The functions may be nil.
type Options struct {
	Limits
	// Progress hears how many transactions are indexed, while Follow catches up.
	Progress func(done, total int64)
	// Failed hears of each error after which the Indexer tries again.
	Failed func(error)
}
