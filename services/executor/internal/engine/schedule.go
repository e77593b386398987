package engine

import (
	"maps"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// maxDuePerContract bounds one contract's scheduled actions that are jobs at a time. The rest stay
// in the state, and take no room from callers or other contracts.
const maxDuePerContract = 1024

// A held action is tried again after a pause that doubles, and at once when any contract changes.
const (
	firstHoldPause = time.Second
	maxHoldPause   = 5 * time.Minute
)

// Hold says why a scheduled action that is due has not run.
type Hold struct {
	Reason  string    `json:"reason"`
	Detail  string    `json:"detail"`
	Tries   int       `json:"tries"`
	RetryAt time.Time `json:"retry_at"`
}

// Hold returns what holds a scheduled action, given its due key, or nil.
func (e *Engine) Hold(dueKey string) *Hold {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.holding[dueKey]
}

// scheduler turns scheduled actions into jobs when they fall due. The state is the only record:
// a job that is lost in a crash is made again, and one whose action is gone gets no receipt.
type scheduler struct {
	*Engine
	tries map[string]*try // by due key
	next  time.Time       // when to look again unasked, or zero
}

// try is the scheduler's newest try at one action.
type try struct {
	job  *Job  // nil once it has ended
	hold *Hold // nil until a try has ended without a receipt
	// contractChanges is the engine's count when the try began.
	contractChanges int
}

func (e *Engine) scheduleAlways() {
	s := &scheduler{Engine: e, tries: map[string]*try{}}
	ticker := time.NewTicker(tendInterval)
	defer ticker.Stop()
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-ticker.C:
		}
		e.mu.Lock()
		changed, contractChanges := e.rescheduled, e.contractChanges
		e.rescheduled = false
		e.mu.Unlock()
		now := e.clock.now()
		ended := s.collect(now)
		if !changed && !ended && (s.next.IsZero() || now.Before(s.next)) {
			continue
		}
		if err := s.submitDue(now, contractChanges); err != nil {
			s.next = now.Add(time.Second)
			e.log.Debug("scheduled actions must wait", "error", err)
		}
	}
}

// collect notes how the tries have ended, and reports whether any has.
func (s *scheduler) collect(now time.Time) (ended bool) {
	for dueKey, last := range s.tries {
		job := last.job
		if job == nil || !job.isDone() {
			continue
		}
		ended, last.job = true, nil
		if job.Outcome() != nil || job.abortion == nil {
			delete(s.tries, dueKey)
			continue
		}
		hold := &Hold{Reason: job.abortion.Code, Detail: job.abortion.Message, Tries: 1}
		if last.hold != nil {
			hold.Tries += last.hold.Tries
		} else {
			s.log.Warn("a scheduled action is held", "contract", job.Sender, "id", job.ID, "reason", hold.Reason)
		}
		hold.RetryAt = now.Add(min(firstHoldPause<<min(hold.Tries-1, 16), maxHoldPause))
		last.hold = hold
	}
	return ended
}

func (s *scheduler) submitDue(now time.Time, contractChanges int) error {
	view, tip := s.parts.Chain.Durable()
	defer view.Close()
	counts := map[string]int{}
	for _, last := range s.tries {
		if last.job != nil {
			counts[last.job.Sender]++
		}
	}
	due, err := s.listDue(view, now)
	if err != nil {
		return err
	}
	holding := map[string]*Hold{}
	for _, dueKey := range due {
		_, sender, name := ledger.ParseDueKey(dueKey)
		last := s.tries[dueKey]
		if last != nil && last.hold != nil {
			holding[dueKey] = last.hold
		}
		switch {
		case last != nil && last.job != nil:
		case last != nil && last.contractChanges == contractChanges && now.Before(last.hold.RetryAt):
			s.lookAgainBy(last.hold.RetryAt)
		case counts[sender] < maxDuePerContract:
			counts[sender]++
			job, err := s.submit(view, tip.Rules, ledger.ScheduleKey(sender, name))
			if err != nil {
				return err
			}
			if job != nil {
				s.tries[dueKey] = &try{job: job, hold: holding[dueKey], contractChanges: contractChanges}
			}
		}
	}
	maps.DeleteFunc(s.tries, func(dueKey string, last *try) bool { return last.job == nil && holding[dueKey] == nil })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding, s.oldestDue = holding, time.Time{}
	if len(due) > 0 {
		s.oldestDue, _, _ = ledger.ParseDueKey(due[0])
	}
	return nil
}

// listDue returns the keys of the actions that are due, earliest first, and notes when the next one is.
func (s *scheduler) listDue(view *state.Snapshot, now time.Time) (due []string, err error) {
	s.next = time.Time{}
	for keys := ledger.DueRange; ; {
		const pageSize = 256
		items, err := view.Range(s.ctx, keys, pageSize)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if at, _, _ := ledger.ParseDueKey(item.Key); at.After(now) {
				s.next = at
				return due, nil
			}
			due = append(due, item.Key)
		}
		if len(items) < pageSize {
			return due, nil
		}
		keys = keys.After(items[pageSize-1].Key)
	}
}

func (s *scheduler) lookAgainBy(at time.Time) {
	if s.next.IsZero() || at.Before(s.next) {
		s.next = at
	}
}

// submit returns no job if the action is gone, or found no room.
func (s *scheduler) submit(view *state.Snapshot, rules ledger.Rules, key ledger.Key) (*Job, error) {
	var record ledger.Scheduled
	if found, err := chain.Read(s.ctx, view, key, &record); err != nil || !found {
		return nil, err
	}
	job := &Job{Request: interpret.Request{Transaction: record.Transaction(s.parts.Chain.ID), Auth: ledger.AuthSchedule}}
	_ = s.parts.Interpreter.Admit(s.ctx, view, rules, &job.Request) // for its hints; the attempt repeats any refusal
	if s.Submit(job) != nil {
		s.rescheduleSoon()
		return nil, nil
	}
	return job, nil
}

// rescheduleSoon has the scheduler look again, after a job found no room.
func (e *Engine) rescheduleSoon() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.rescheduled = true
}
