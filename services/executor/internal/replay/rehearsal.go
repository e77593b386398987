package replay

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// Past either of these a rehearsal ends, and says what it left undone.
const (
	maxRehearsalBytes = 128 << 20
	maxRehearsalSteps = 10_000
)

// Rehearsal runs an update and all its steps on a copy of the newest state, and stores nothing.
type Rehearsal struct {
	Config
	name  string
	head  *ledger.Block
	now   time.Time
	rules ledger.Rules
	state *draft
	// partial is set if the contract may have sealed values that the caller, and so the rehearsal, does not see.
	partial bool
}

// Rehearse checks the caller's right, and applies the update to the copy. Run then takes the steps.
func Rehearse(
	ctx context.Context, config Config, caller auth.Identity, update system.UpdateContract, now time.Time,
) (*Rehearsal, error) {
	if update.Name == "" {
		return nil, problem.Invalid("name the contract to update")
	}
	config.Interpreter = config.Interpreter.Apart()
	asReplay := &Replay{Config: config, contract: update.Name}
	if err := asReplay.authorize(ctx, caller, true); err != nil {
		return nil, err
	}
	head, err := config.Store.Head(ctx)
	if err != nil {
		return nil, err
	}
	r := &Rehearsal{Config: config, name: update.Name, head: head, now: now,
		state: &draft{Reader: asReplay.past(head.Size)}}
	r.rules, err = interpret.RulesOf(ctx, r.state)
	if err != nil {
		return nil, err
	}
	return r, r.applyUpdate(ctx, update)
}

func (r *Rehearsal) applyUpdate(ctx context.Context, update system.UpdateContract) error {
	var record ledger.Contract
	if _, err := chain.Read(ctx, r.state, ledger.ContractKey(r.name), &record); err != nil {
		return err
	}
	actions := []ledger.Action{system.Contracts("update", update)}
	if err := ledger.NormalizeActions(actions); err != nil {
		return problem.Invalid("%v", err)
	}
	tx := ledger.Vouch(ledger.Claims{Ledger: r.head.Ledger, Sender: record.Owner, Nonce: "rehearsal", Actions: actions})
	// The owner will sign the real one, if it must be signed.
	err := r.execute(ctx, &interpret.Request{Transaction: tx, Auth: ledger.AuthSignature})
	if refusal, refused := errors.AsType[*ledger.Error](err); refused {
		return problem.New(cmp.Or(refusal.HTTPStatus, http.StatusUnprocessableEntity), refusal.Code, "%s",
			refusal.Message)
	}
	if err == nil {
		_, err = chain.Read(ctx, r.state, ledger.ContractKey(r.name), &record)
	}
	r.partial = record.Confidential && !r.Viewer.All
	r.Containers = &candidate{
		Candidate: replaying.Candidate{Image: record.Image, ImageHash: record.ImageHash},
		name:      r.name, containers: r.Containers,
	}
	return err
}

// Run takes the steps, and passes the progress to send before each.
func (r *Rehearsal) Run(ctx context.Context, send func(replaying.RehearsalLine) error) (*replaying.Rehearsed, error) {
	for steps := 0; ; steps++ {
		rehearsed := &replaying.Rehearsed{BlockNum: r.head.Num, Partial: r.partial}
		if _, err := chain.Read(ctx, r.state, system.ProgressKey(r.name), &rehearsed.Progress); err != nil {
			return nil, err
		}
		rehearsed.Finished = slices.DeleteFunc(rehearsed.Finished,
			func(task system.Task) bool { return task.FinishedAt.Before(r.now) })
		// Dropping an index can find nothing wrong.
		if !slices.ContainsFunc(rehearsed.Tasks, func(task system.Task) bool { return task.Kind != system.TaskDrop }) {
			rehearsed.Tasks = nil
		}
		if len(rehearsed.Tasks) == 0 || steps == maxRehearsalSteps || r.state.bytes > maxRehearsalBytes {
			return rehearsed, nil
		}
		if err := send(replaying.RehearsalLine{Progress: rehearsed}); err != nil {
			return nil, err
		}
		if err := r.step(ctx, &rehearsed.Tasks[0]); err != nil {
			return nil, err
		}
	}
}

func (r *Rehearsal) step(ctx context.Context, task *system.Task) error {
	var next ledger.Scheduled
	if _, err := chain.Read(ctx, r.state, system.StepKey(r.name), &next); err != nil {
		return err
	}
	// Nothing finds by an index before the rehearsal's end, once the migration is over.
	r.state.dropsEntries = task.Kind == system.TaskFill
	err := r.execute(ctx, &interpret.Request{Transaction: next.Transaction(r.head.Ledger), Auth: ledger.AuthSchedule})
	var cause ledger.Error
	if held, isHeld := errors.AsType[*interpret.Held](err); isHeld {
		cause = held.Cause
	} else if waits, isWait := errors.AsType[*interpret.Waits](err); isWait {
		cause = waits.Cause
	} else if failure, failed := errors.AsType[*contract.Failure](err); failed {
		cause = ledger.Error{Code: failure.Code, Message: failure.Message}
	} else {
		return err
	}
	return problem.New(http.StatusUnprocessableEntity, "rehearsal_failed", "step %d of %s ended with %s: %s",
		task.Steps+1, cmp.Or(task.Action, task.Collection), cause.Code, cause.Message)
}

// execute applies a transaction to the copy, or returns its refusal.
func (r *Rehearsal) execute(ctx context.Context, request *interpret.Request) error {
	request.Seed, request.Unchecked = request.ID, true
	attempt := r.Interpreter.Attempt(r.state, r.rules, request, r.now)
	attempt.Blocks = contract.Blocks{Height: r.head.Num, Source: r.Store}
	if err := attempt.Finish(ctx, r.Containers); err != nil {
		return err
	}
	if refusal := attempt.Receipt.Error; refusal != nil {
		return refusal
	}
	for _, write := range attempt.Receipt.Writes {
		if !r.state.dropsEntries || write.Contract != ledger.IndexContract || interpret.IsCursor(r.name, write.Key) {
			r.state.set(write.Key, write.Stored())
		}
	}
	return nil
}

// draft is a state under writes that are kept in memory.
type draft struct {
	contract.Reader
	written      contract.KeyMap[jsonx.Raw]
	bytes        int
	dropsEntries bool
}

func (d *draft) set(key ledger.Key, value jsonx.Raw) {
	old, known := d.written.Get(key)
	if !known {
		d.bytes += keyOverhead + len(key.Key)
	}
	d.bytes += len(value) - len(old)
	d.written.Set(key, value)
}

func (d *draft) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	values, err := d.Reader.Get(ctx, keys...)
	for i := range values {
		if value, written := d.written.Get(keys[i]); written {
			values[i] = value
		}
	}
	return values, err
}

// Range lays over the state only the writes that its page can reach, since a rehearsal may have made very many.
func (d *draft) Range(ctx context.Context, keys ledger.Range, limit int) (items []contract.Item, err error) {
	for more := true; more && len(items) < limit; {
		page, err := d.Reader.Range(ctx, keys, limit)
		if err != nil {
			return nil, err
		}
		reached := keys
		more = len(page) == limit
		if more {
			reached.End = page[limit-1].Key + "\x00"
		}
		changes, present := contract.Changes{}, 0
		for key, value := range d.written.In(reached) {
			changes[key] = value
			if value != nil {
				present++
			}
			if present == limit {
				break
			}
		}
		page, _ = changes.Over(func(int) ([]contract.Item, error) { return page, nil }, 2*limit+1)
		items, keys.Start = append(items, page...), reached.End
	}
	return items[:min(limit, len(items))], nil
}
