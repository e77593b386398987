package contracts

import (
	"cmp"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// These keep a contract's progress within the size of a value.
const (
	maxTasks         = 300
	maxFinishedTasks = 16
)

// planTasks queues what an update leaves to do: its migration, and the indexes that it adds and removes.
func planTasks(c *contract.Context, update system.Update, args system.UpdateContract) error {
	record := update.After
	if err := chooseMigration(c, record, update.AfterABI, args); err != nil {
		return err
	}
	var progress system.Progress
	if _, err := c.Get(system.ProgressKey(record.Name), &progress); err != nil {
		return err
	}
	tasks := progress.Tasks
	if record.Migrating != update.Before.Migrating {
		tasks = slices.DeleteFunc(tasks, func(task system.Task) bool { return task.Kind == system.TaskMigrate })
		if record.Migrating != "" {
			tasks = slices.Insert(tasks, 0,
				system.Task{Kind: system.TaskMigrate, Action: record.Migrating, StartedAt: c.Time.UTC()})
		}
	}
	tasks = planIndexes(c, update, tasks)
	if len(tasks) > maxTasks {
		return ledger.Refuse("limit_exceeded/tasks", maxTasks)
	}
	if len(tasks)+len(progress.Tasks) > 0 {
		progress.Tasks = tasks
		saveProgress(c, record.Name, &progress)
	}
	return nil
}

// skipMigrations counts those of a new contract as run, since its state is born in the form that they lead to.
func skipMigrations(c *contract.Context, record *ledger.Contract, parsed *abi.ABI) {
	for _, name := range parsed.ActionNames() {
		if parsed.Action(name).Migration {
			c.Put(system.MigratedKey(record.Name, name), record.Version)
		}
	}
}

// chooseMigration lets one that is under way go on from its cursor, unless the update names another or abandons it.
func chooseMigration(c *contract.Context, record *ledger.Contract, parsed *abi.ABI, args system.UpdateContract) error {
	migrates := func(name string) bool { return parsed.Action(name) != nil && parsed.Action(name).Migration }
	switch {
	case args.AbandonMigration && (record.Migrating == "" || args.Migrate != ""):
		return ledger.Refuse("invalid_migration/abandon")
	case args.AbandonMigration:
		record.Migrating = ""
	case args.Migrate != "" && !migrates(args.Migrate):
		return ledger.Refuse("invalid_migration", args.Migrate)
	case args.Migrate != "":
		var version int
		if ran, err := c.Get(system.MigratedKey(record.Name, args.Migrate), &version); err != nil || ran {
			return cmp.Or[error](err, ledger.Refuse("already_migrated", args.Migrate, version))
		}
		record.Migrating = args.Migrate
	case record.Migrating != "" && !migrates(record.Migrating):
		return ledger.Refuse("contract_migrating/update", record.Name, record.Migrating)
	}
	return nil
}

// planIndexes relies on the order of tasks: an index that comes back while its old entries are being dropped
// is filled after that.
func planIndexes(c *contract.Context, update system.Update, tasks []system.Task) []system.Task {
	name := update.After.Name
	taskFor := func(kind system.TaskKind, index *abi.Index) system.Task {
		return system.Task{
			Kind: kind, Collection: index.Collection().Name, Index: index.Names, IndexID: index.ID,
			StartedAt: c.Time.UTC(),
		}
	}
	for _, index := range update.BeforeABI.Indexes() {
		if update.AfterABI.Index(index.ID) == nil {
			tasks = slices.DeleteFunc(tasks, func(task system.Task) bool { return task.IndexID == index.ID })
			tasks = append(tasks, taskFor(system.TaskDrop, index))
			c.Delete(system.FillingKey(name, index.ID))
		}
	}
	for _, index := range update.AfterABI.Indexes() {
		if update.BeforeABI.Index(index.ID) == nil {
			tasks = append(tasks, taskFor(system.TaskFill, index))
			c.Put(system.FillingKey(name, index.ID), true)
		}
	}
	return tasks
}

// saveProgress also schedules the next step. As a scheduled action it survives a crash, takes turns with others' work,
// and is held and tried again if it fails.
func saveProgress(c *contract.Context, name string, progress *system.Progress) {
	c.Put(system.ProgressKey(name), progress)
	if len(progress.Tasks) == 0 {
		c.Cancel = append(c.Cancel, name)
		return
	}
	c.Schedule = append(c.Schedule,
		contract.Scheduled{Name: name, At: c.Time, Action: system.Contracts("step", system.Step{Name: name})})
}

func step(c *contract.Context, args system.Step) error {
	progress, err := loadProgress(c, args.Name)
	if err != nil || len(progress.Tasks) == 0 {
		return err
	}
	task := &progress.Tasks[0]
	done, err := c.Reader.(contract.Stepper).Step(c.Ctx, args.Name, task)
	if err != nil || task.Kind == system.TaskMigrate {
		return err
	}
	return recordStep(c, args.Name, &progress, done)
}

func endStep(c *contract.Context, args system.Step) error {
	progress, err := loadProgress(c, args.Name)
	if err != nil {
		return err
	}
	done, err := c.Reader.(contract.Stepper).EndStep(c.Ctx, args.Name, &progress.Tasks[0])
	if err != nil {
		return err
	}
	return recordStep(c, args.Name, &progress, done)
}

func loadProgress(c *contract.Context, name string) (progress system.Progress, err error) {
	if c.Sender != ledger.ContractsContract {
		return progress, ledger.Refuse("not_owner/step")
	}
	_, err = c.Get(system.ProgressKey(name), &progress)
	return progress, err
}

func recordStep(c *contract.Context, name string, progress *system.Progress, done bool) error {
	progress.Tasks[0].Steps++
	if !done {
		saveProgress(c, name, progress)
		return nil
	}
	task := progress.Tasks[0]
	task.FinishedAt = c.Time.UTC()
	kept := progress.Finished[max(len(progress.Finished)+1-maxFinishedTasks, 0):]
	progress.Tasks, progress.Finished = progress.Tasks[1:], append(kept, task)
	saveProgress(c, name, progress)
	c.Emit("task_finished", struct {
		Name string `json:"name"`
		system.Task
	}{name, task})
	switch task.Kind {
	case system.TaskFill:
		c.Delete(system.FillingKey(name, task.IndexID))
	case system.TaskMigrate:
		var record ledger.Contract
		if _, err := c.Get(ledger.ContractKey(name), &record); err != nil {
			return err
		}
		record.Migrating = ""
		c.Put(system.MigratedKey(name, task.Action), record.Version)
		c.Put(ledger.ContractKey(name), record)
	}
	return nil
}
