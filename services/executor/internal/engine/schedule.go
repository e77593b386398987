package engine

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/sched"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// loadedAtOnce bounds the records of scheduled actions that are read and offered together.
const loadedAtOnce = 64

// scanSchedule lists the committed actions that the scheduler asks for, and makes jobs of those that it picks.
func (e *Engine) scanSchedule() {
	view, tip := e.parts.Chain.Durable()
	defer view.Close()
	var ended sched.ScanEnded
	chosen, err := e.listDue(view)
	if err == nil {
		ended.Gone, err = e.submitDue(view, tip.Rules, chosen)
	}
	if err != nil {
		e.log.Debug("scheduled actions must wait", "error", err)
		ended.Failed = true
	}
	e.tell(ended)
}

func (e *Engine) listDue(view *state.Snapshot) (chosen []ledger.Due, err error) {
	answer := e.tell(sched.DueListed{})
	for answer.List != nil {
		items, err := view.Range(e.ctx, answer.List.Keys, answer.List.Limit)
		if err != nil {
			return nil, err
		}
		page := make([]ledger.Due, len(items))
		for i, item := range items {
			page[i] = ledger.ParseDue(item.Key, item.Value)
		}
		answer = e.tell(sched.DueListed{Actions: page})
	}
	return answer.Load, nil
}

// submitDue returns the keys of the actions that are no longer scheduled. The scheduler asks again for
// those that found no room.
func (e *Engine) submitDue(view *state.Snapshot, rules ledger.Rules, chosen []ledger.Due) (gone []string, err error) {
	refused := map[string]bool{}
	for part := range slices.Chunk(chosen, loadedAtOnce) {
		part = slices.DeleteFunc(part, func(due ledger.Due) bool { return refused[due.Cause] })
		keys := make([]ledger.Key, len(part))
		for i, due := range part {
			keys[i] = ledger.ScheduleKey(due.Sender, due.Name)
		}
		records, err := view.ManyVersions(e.ctx, keys...)
		if err != nil {
			return gone, err
		}
		var jobs []*Job
		for i, due := range part {
			var record ledger.Scheduled
			if stored, _ := ledger.Unseal(records[i].Value); stored != nil {
				if err := jsonx.Unmarshal(stored, &record); err != nil {
					return gone, err
				}
			}
			if record.DueKey().Key == due.Key {
				jobs = append(jobs, e.scheduledJob(view, rules, &record, due))
			} else {
				gone = append(gone, due.Key)
			}
		}
		for i, refusal := range e.offer(jobs) {
			if refusal != nil {
				refused[jobs[i].planned.Payer] = true
			}
		}
	}
	return gone, nil
}

func (e *Engine) scheduledJob(view *state.Snapshot, rules ledger.Rules, record *ledger.Scheduled, due ledger.Due) *Job {
	tx := record.Transaction(e.parts.Chain.ID)
	job := &Job{Request: interpret.Request{Transaction: tx, Auth: ledger.AuthSchedule}}
	_ = e.parts.Interpreter.Admit(e.ctx, view, rules, &job.Request) // for its hints; the attempt repeats any refusal
	job.Private = job.Private || record.Salt != ledger.Hash{}
	e.prepare(job, e.clock.now())
	job.planned.DueKey, job.planned.Payer = due.Key, due.Cause
	return job
}
