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

// scheduler turns scheduled actions into jobs when they fall due. The state is the only record:
// a job that is lost in a crash is made again, and one whose action is gone gets no receipt.
type scheduler struct {
	*Engine
	underWay map[string]*Job // by due key
	next     time.Time       // when to look again unasked, or zero
}

func (e *Engine) scheduleAlways() {
	s := &scheduler{Engine: e, underWay: map[string]*Job{}}
	ticker := time.NewTicker(tendInterval)
	defer ticker.Stop()
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-ticker.C:
		}
		e.mu.Lock()
		changed := e.rescheduled
		e.rescheduled = false
		e.mu.Unlock()
		before, now := len(s.underWay), e.clock.now()
		maps.DeleteFunc(s.underWay, func(_ string, job *Job) bool { return job.isDone() })
		if !changed && len(s.underWay) == before && (s.next.IsZero() || now.Before(s.next)) {
			continue
		}
		if err := s.submitDue(now); err != nil {
			s.next = now.Add(time.Second)
			e.log.Debug("scheduled actions must wait", "error", err)
		}
	}
}

func (s *scheduler) submitDue(now time.Time) error {
	view, _ := s.parts.Chain.Durable()
	defer view.Close()
	counts := map[string]int{}
	for _, job := range s.underWay {
		counts[job.Sender]++
	}
	s.next = time.Time{}
	for keys := ledger.DueRange; ; {
		const pageSize = 256
		items, err := view.Range(s.ctx, keys, pageSize)
		if err != nil {
			return err
		}
		for _, item := range items {
			at, sender, name := ledger.ParseDueKey(item.Key)
			if at.After(now) {
				s.next = at
				return nil
			}
			if s.underWay[item.Key] == nil && counts[sender] < maxDuePerContract {
				counts[sender]++
				if err := s.submit(view, item.Key, ledger.ScheduleKey(sender, name)); err != nil {
					return err
				}
			}
		}
		if len(items) < pageSize {
			return nil
		}
		keys = keys.After(items[pageSize-1].Key)
	}
}

func (s *scheduler) submit(view *state.Snapshot, dueKey string, key ledger.Key) error {
	var record ledger.Scheduled
	if found, err := chain.Read(s.ctx, view, key, &record); err != nil || !found {
		return err
	}
	job := &Job{Request: interpret.Request{Transaction: record.Transaction(s.parts.Chain.ID), Auth: ledger.AuthSchedule}}
	_ = s.parts.Interpreter.Admit(s.ctx, view, &job.Request) // for its hints; the attempt repeats any refusal
	if s.Submit(job) == nil {
		s.underWay[dueKey] = job
	} else {
		s.rescheduleSoon()
	}
	return nil
}

// rescheduleSoon has the scheduler look again, after a job found no room.
func (e *Engine) rescheduleSoon() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.rescheduled = true
}
