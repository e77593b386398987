package sched

import "time"

// TickInterval is how often the scheduler must be told that time has passed.
const TickInterval = 100 * time.Millisecond

// ticksPerSweep spaces out the work that visits every job. Expiry has whole seconds anyway.
const ticksPerSweep = 5

// lastTick is what one tick leaves for the next.
type lastTick struct {
	count           int
	contractChanges int
}

func (s *Scheduler) tick(event Tick) {
	if s.lastTick.count%ticksPerSweep == 0 {
		s.expireAll(event.LedgerTime)
		s.lanes.forgetIdle(s.now)
		s.load.forgetIdle(s.now)
		s.forgetOldFailures()
		s.cancelLagging()
	}
	s.limitReservations()
	s.setOverdueAside()
	s.resumeDue(event.Validators, s.ledger.contractChanges != s.lastTick.contractChanges)
	s.dispatchAll()
	s.scanIfNeeded(event.LedgerTime)
	s.lastTick = lastTick{count: s.lastTick.count + 1, contractChanges: s.ledger.contractChanges}
}
