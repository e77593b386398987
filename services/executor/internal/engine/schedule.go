package engine

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/sched"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// duePageSize bounds one read of the due actions, and the time for which the scheduler is locked.
const duePageSize = 256

// scanSchedule lists the committed actions that are due, and makes jobs of those that the scheduler picks.
func (e *Engine) scanSchedule() {
	ended, err := e.submitDue()
	if err != nil {
		e.log.Debug("scheduled actions must wait", "error", err)
		ended.Failed = true
	}
	e.tell(ended)
}

func (e *Engine) submitDue() (ended sched.ScanEnded, err error) {
	view, tip := e.parts.Chain.Durable()
	defer view.Close()
	ledgerTime := e.clock.now()
	for keys := ledger.DueRange; ; {
		items, err := view.Range(e.ctx, keys, duePageSize)
		if err != nil {
			return ended, err
		}
		var due []sched.DueAction
		for _, item := range items {
			at, sender, name := ledger.ParseDueKey(item.Key)
			if at.After(ledgerTime) {
				ended.Next = at
				break
			}
			if ended.Oldest.IsZero() {
				ended.Oldest = at
			}
			due = append(due, sched.DueAction{Key: item.Key, Sender: sender, Name: name})
		}
		for _, action := range e.tell(sched.DueListed{Actions: due}).Load {
			if err := e.submitAction(view, tip.Rules, action); err != nil {
				return ended, err
			}
		}
		if len(due) < duePageSize {
			return ended, nil
		}
		keys = keys.After(due[duePageSize-1].Key)
	}
}

func (e *Engine) submitAction(view *state.Snapshot, rules ledger.Rules, action sched.DueAction) error {
	var record ledger.Scheduled
	found, err := chain.Read(e.ctx, view, ledger.ScheduleKey(action.Sender, action.Name), &record)
	if err != nil || !found {
		return err
	}
	tx := record.Transaction(e.parts.Chain.ID)
	job := &Job{Request: interpret.Request{Transaction: tx, Auth: ledger.AuthSchedule}}
	_ = e.parts.Interpreter.Admit(e.ctx, view, rules, &job.Request) // for its hints; the attempt repeats any refusal
	e.prepare(job, e.clock.now())
	job.planned.DueKey = action.Key
	e.offer([]*Job{job}) // if there is no room, the scheduler asks for another scan
	return nil
}
