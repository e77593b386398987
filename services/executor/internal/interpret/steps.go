package interpret

import (
	"context"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// The size of one step. It decides results, so these are constants.
const (
	// A fill reads pages until it has this many records, or this many bytes of them and their entries.
	fillRecords = 2_000
	fillBytes   = 2 << 20
	// fillPage keeps a page of the largest values within what a transaction may read.
	fillPage    = 100
	dropEntries = 4_000
	// maxStepCount keeps a sum of counts far from overflowing.
	maxStepCount = 1 << 32
)

// cursorKey locates where the first of a contract's tasks of a kind goes on.
func cursorKey(name string, kind system.TaskKind) ledger.Key {
	return ledger.Key{Contract: ledger.IndexContract, Key: name + ":cursor:" + string(kind)}
}

// IsCursor reports whether a key of ledger.IndexContract holds a contract's cursor, and not an entry.
func IsCursor(name string, key ledger.Key) bool {
	return key == cursorKey(name, system.TaskMigrate) || key == cursorKey(name, system.TaskFill)
}

// Step implements contract.Stepper.
func (r reader) Step(ctx context.Context, name string, task *system.Task) (done bool, err error) {
	owner, err := r.in.load(ctx, name, r.request, r.Rules, r.get, r.peek)
	if err != nil {
		return false, err
	}
	r.Requirement.Add(owner.Contract)
	r.entries = map[ledger.Key]jsonx.Raw{}
	if task.Kind == system.TaskDrop {
		return r.drop(ctx, name, task)
	}
	after, err := r.cursor(ctx, name, task)
	if err != nil {
		return false, err
	}
	if task.Kind == system.TaskMigrate {
		r.stackMigration(name, task.Action, after)
		return false, nil
	}
	index := owner.abi.Index(task.IndexID)
	if index == nil {
		return false, fmt.Errorf("%s has a task for the index %s, which its ABI lacks", name, task.IndexID)
	}
	next, err := r.fill(ctx, name, index, after, task)
	return r.setCursor(name, task, next), err
}

func (a *Attempt) cursor(ctx context.Context, name string, task *system.Task) (after string, err error) {
	if task.Steps > 0 {
		_, err = a.decode(ctx, cursorKey(name, task.Kind), &after)
	}
	return after, err
}

// setCursor reports whether the task is done.
func (a *Attempt) setCursor(name string, task *system.Task, next string) bool {
	a.entries[cursorKey(name, task.Kind)] = nil
	if next != "" {
		var audience ledger.Audience
		if a.sealed { // it may be a sealed key's name
			audience = ledger.Nobody
		}
		a.entries[cursorKey(name, task.Kind)] = ledger.SealValue(jsonx.MustMarshal(next), audience)
	}
	return next == ""
}

func (a *Attempt) stackMigration(name, action, after string) {
	args := jsonx.MustMarshal(struct {
		After string `json:"after,omitzero"`
	}{after})
	depth := a.current.call.Depth + 1
	a.migrating = name
	a.steps = append(a.steps,
		step{Action: new(system.Contracts("end_step", system.Step{Name: name})), sender: ledger.ContractsContract,
			depth: depth},
		step{Action: &ledger.Action{Contract: name, Action: action, Args: args}, sender: ledger.ContractsContract,
			depth: depth})
}

// EndStep implements contract.Stepper.
func (r reader) EndStep(ctx context.Context, name string, task *system.Task) (done bool, err error) {
	after, err := r.cursor(ctx, name, task)
	if err != nil {
		return false, err
	}
	var result struct {
		Next  *string `json:"next"`
		Count int64   `json:"count"`
	}
	// A step that returns nothing has forgotten its cursor more likely than it has finished.
	returned := r.Receipt.Actions[len(r.Receipt.Actions)-2].Result
	next, valid := "", returned.Kind() == '{' && abi.UnmarshalArgs(returned, &result) == nil
	if result.Next != nil {
		next = *result.Next
		valid = valid && next != "" && next != after && len(next) <= ledger.MaxCursorBytes
	}
	if !valid || result.Count < 0 || result.Count > maxStepCount {
		return false, ledger.Refuse("invalid_effect/migration_result", task.Action, ledger.MaxCursorBytes)
	}
	if r.mayCount(r.sealed) {
		task.Records += result.Count
	}
	return r.setCursor(name, task, next), nil
}

// fill gives some records the entries that they lack, and returns the last one's key unless none follow.
func (a *Attempt) fill(
	ctx context.Context, name string, index *abi.Index, after string, task *system.Task,
) (next string, err error) {
	for count, size := 0, 0; count < fillRecords && size < fillBytes; count += fillPage {
		keys := ledger.PrefixRange(name, index.Collection().Prefix).After(after)
		records, err := a.scanPage(ctx, keys, fillPage)
		if err != nil {
			return "", err
		}
		for _, record := range records {
			if _, err := a.unseal(ledger.Key{Contract: name, Key: record.Key}, record.Value); err != nil {
				return "", err
			}
			size += len(record.Value) + a.fillRecord(name, index, record, task)
			after = record.Key
		}
		if len(records) < fillPage {
			after = ""
			break
		}
	}
	return after, nil
}

// fillRecord returns the size of the record's entries.
func (a *Attempt) fillRecord(name string, index *abi.Index, record contract.Item, task *system.Task) (size int) {
	value, audience := ledger.Unseal(record.Value)
	if a.mayCount(audience != "") {
		countRecord(task, record.Key, index.Collection().Check(record.Key, value))
	}
	for _, descending := range []bool{false, true} {
		if entry := index.EntryOf(name, record.Key, value, descending); entry.Key != "" {
			a.entries[entryKey(entry)] = ledger.SealValue(entry.Value, audience)
			size += entryOverhead + len(entry.Key)
		}
	}
	return size
}

// mayCount keeps sealed records out of a task's counts, which are public. A rehearsal stores nothing, and is shown
// only what its caller may see.
func (a *Attempt) mayCount(sealed bool) bool { return !sealed || a.request.Unchecked }

func countRecord(task *system.Task, key string, misfit *abi.Misfit) {
	task.Records++
	if misfit == nil {
		return
	}
	task.Misfits++
	if task.FirstMisfit == nil {
		task.FirstMisfit = &system.Misfit{Key: key, Field: misfit.Field}
	}
}

func (a *Attempt) drop(ctx context.Context, name string, task *system.Task) (done bool, err error) {
	entries, err := a.scanPage(ctx, abi.EntryRange(name, task.IndexID), dropEntries)
	for _, item := range entries {
		entry := abi.Entry(item)
		a.entries[entryKey(entry)] = nil
		if !entry.IsDescending() && a.mayCount(ledger.IsSealedValue(entry.Value)) {
			task.Records++
		}
	}
	return len(entries) < dropEntries, err
}

func (a *Attempt) scanPage(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	items, err := a.scan(ctx, keys, limit)
	if err != nil {
		return nil, err
	}
	if len(items) == limit {
		keys.End = items[limit-1].Key + "\x00"
	}
	a.noteScanned(keys, items)
	return items, nil
}
