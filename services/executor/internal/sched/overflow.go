package sched

import "time"

// maxHeldPerGroup bounds the held actions of one group that are kept in memory. It is below half of
// maxListedPerGroup, so that their retries cannot keep the rest of the group from being listed.
const maxHeldPerGroup = 1000

// overflow stands for a group's held actions past maxHeldPerGroup. They stay only in the ledger's state,
// and are tried again in rounds, by listing the group from the first of them.
type overflow struct {
	// first is the least key that has overflowed in this round, or empty.
	first string
	// roundEnd is the key up to which the group is listed before the next round. So actions that can never
	// run do not starve later ones, nor does a stream of later ones starve the overflow.
	roundEnd string
	rounds   int
	// The next round waits for retryAt, or for the ledger's count to pass contractChanges.
	retryAt         time.Time
	contractChanges int
	// growing is set from when an action overflows until one runs. It slows the group down.
	growing bool
}

func (o *overflow) add(action *dueAction, listed string, ledgerTime time.Time) {
	if o.first == "" {
		o.rounds++
		o.first, o.roundEnd, o.contractChanges = action.Key, listed, action.contractChanges
		o.retryAt = ledgerTime.Add(holdPause(o.rounds))
	}
	o.first, o.contractChanges = min(o.first, action.Key), min(o.contractChanges, action.contractChanges)
	o.growing = true
}

// releaseOverflow begins a group's next round, if the last one and its pause are over.
func (t *timetable) releaseOverflow(g *dueGroup) {
	o := &g.overflow
	switch {
	case o.first == "":
	case o.contractChanges == t.scan.contractChanges && t.scan.ledgerTime.Before(o.retryAt):
		t.scanAgainBy(o.retryAt)
	case g.leftOut != "" && g.leftOut <= o.roundEnd:
		t.scanAgainBy(t.scan.ledgerTime)
	default:
		if g.leftOut == "" || o.first < g.leftOut {
			g.leftOut = o.first
		}
		o.first = ""
	}
}
