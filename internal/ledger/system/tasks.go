package system

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// TaskKind says what a task does.
type TaskKind string

// The kinds of task.
const (
	TaskMigrate TaskKind = "migrate" // runs an action of the contract over its state
	TaskFill    TaskKind = "fill"    // gives the records that are older than an index their entries
	TaskDrop    TaskKind = "drop"    // deletes the entries of an index that is gone
)

// Task is work that an update leaves to later transactions, each of which is one step.
type Task struct {
	Kind TaskKind `json:"kind"`
	// Action is set for a migration, and the next three for the other kinds.
	Action     string   `json:"action,omitzero"`
	Collection string   `json:"collection,omitzero"`
	Index      []string `json:"index,omitzero"`
	IndexID    string   `json:"index_id,omitzero"`

	Steps   int64 `json:"steps"`
	Records int64 `json:"records"`
	// Misfits counts the records in which a fill met a field that does not fit. FirstMisfit describes the first.
	Misfits     int64     `json:"misfits"`
	FirstMisfit *Misfit   `json:"first_misfit,omitzero"`
	StartedAt   time.Time `json:"started_at"`
	FinishedAt  time.Time `json:"finished_at,omitzero"`
}

// Misfit names a field of a record.
type Misfit struct {
	Key   string `json:"key"`
	Field string `json:"field"`
}

// Progress is the state record of a contract's tasks.
type Progress struct {
	// Tasks run in order. A migration is always the first.
	Tasks []Task `json:"tasks"`
	// Finished are the last few that have ended, oldest first.
	Finished []Task `json:"finished"`
}

// ProgressKey locates a Progress.
func ProgressKey(contract string) ledger.Key {
	return ledger.Key{Contract: ledger.ContractsContract, Key: "progress:" + contract}
}

// FillingPrefix begins each FillingKey, and is followed by the contract's name and a colon.
const FillingPrefix = "filling:"

// FillingKey is present while an index lacks entries. A find reads it, and so does not go stale with each step.
func FillingKey(contract, indexID string) ledger.Key {
	return ledger.Key{Contract: ledger.ContractsContract, Key: FillingPrefix + contract + ":" + indexID}
}

// MigratedKey holds the version in which a migration finished. None runs twice: it may convert amounts, say.
func MigratedKey(contract, action string) ledger.Key {
	return ledger.Key{Contract: ledger.ContractsContract, Key: "migrated:" + contract + ":" + action}
}

// StepKey locates the scheduled action that is a contract's next step.
func StepKey(contract string) ledger.Key {
	return ledger.ScheduleKey(ledger.ContractsContract, contract)
}

// Step holds the args of "step" and "end_step".
type Step struct {
	Name string `json:"name"`
}
