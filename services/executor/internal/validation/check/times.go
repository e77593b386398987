package check

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// recentTimes is how many transactions' times are remembered, at least. It spares the database all
// but the calls that waited while that many others settled.
const recentTimes = 1 << 16

// timeline knows when recent transactions ran.
type timeline struct {
	first int64
	times []time.Time
	// horizon is no earlier than any transaction before first.
	horizon time.Time
}

func (t *timeline) add(entries []chain.Entry) {
	for i := range entries {
		t.times = append(t.times, entries[i].Receipt.Time)
	}
	if forget := len(t.times) - recentTimes; forget > recentTimes {
		for _, at := range t.times[:forget] {
			if at.After(t.horizon) {
				t.horizon = at
			}
		}
		t.first, t.times = t.first+int64(forget), append(t.times[:0], t.times[forget:]...)
	}
}

// checkTime refuses a transaction that is dated before a value which it read or overwrote.
func (p *pass) checkTime(ctx context.Context, entry *chain.Entry, reads *contract.Reads) error {
	at := entry.Receipt.Time
	if !at.Before(p.latest) {
		p.latest = at
		return nil
	}
	if entry.Receipt.Status == ledger.StatusAborted {
		return nil
	}
	times, err := p.writeTimes(ctx, entry.Receipt, reads)
	if err != nil {
		return err
	}
	key, tooEarly := reads.Predates(entry.Receipt, func(key ledger.Key) time.Time { return times[key] })
	if tooEarly {
		return p.fault(entry, "its time %s is before %s, when key %s got the value that it used",
			stamp(at), stamp(times[key]), key)
	}
	return nil
}

// writeTimes returns when the keys that a transaction touched got their values. It leaves out absent keys,
// on which checkers could differ since a deletion may be forgotten. It may also leave out those known to be no
// later than the receipt.
func (p *pass) writeTimes(
	ctx context.Context, receipt *ledger.Receipt, reads *contract.Reads,
) (map[ledger.Key]time.Time, error) {
	keys := appendWritten(make([]ledger.Key, 0, len(reads.Values)+len(receipt.Writes)), receipt)
	for key := range reads.Values {
		// Under the first rules no run without prefetch follows, to show whether an offered key was used.
		if !reads.Offered[key] || p.rules.Has(ledger.ReadsWithoutPrefetch) {
			keys = append(keys, key)
		}
	}
	versions, err := p.view.versions(ctx, keys)
	if err != nil {
		return nil, err
	}
	times := make(map[ledger.Key]time.Time, len(keys))
	for i, version := range versions {
		switch position := version.Position; {
		case version.Value == nil:
		case position >= p.block.First:
			times[keys[i]] = p.entries[position-p.block.First].Receipt.Time
		case position >= p.timeline.first:
			times[keys[i]] = p.timeline.times[position-p.timeline.first]
		case receipt.Time.Before(p.timeline.horizon):
			times[keys[i]], err = p.timeAt(ctx, position)
			if err != nil {
				return nil, err
			}
		}
	}
	return times, nil
}

func (p *pass) timeAt(ctx context.Context, position int64) (time.Time, error) {
	if at, known := p.oldTimes[position]; known {
		return at, nil
	}
	at, err := p.config.Past.TimeAt(ctx, position)
	p.oldTimes[position] = at
	return at, err
}
