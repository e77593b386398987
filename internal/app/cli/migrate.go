package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/sleep"
)

const (
	progressPause    = 200 * time.Millisecond
	progressInterval = 5 * time.Second
)

// Migration holds the flags with which an update migrates.
type Migration struct {
	Migrate          string `placeholder:"ACTION" xor:"migrate" help:"Rehearse this action of the new version, and then run it over the state while other calls wait."`
	Rehearse         bool   `xor:"rehearse" help:"Only run the update, its migration and its new indexes on a copy of the state."`
	NoRehearsal      bool   `xor:"rehearse" help:"Migrate without a rehearsal."`
	AbandonMigration bool   `xor:"migrate" help:"End a migration where it is, and let calls meet the state as it was left."`
}

// skipPastMigration lets a script repeat its deploy. The ledger would refuse to run a migration twice.
func (r *registration) skipPastMigration(ctx context.Context, s *Session) error {
	ran, err := s.Ledger.State(ctx, system.MigratedKey(r.name, r.Migrate), new(jsonx.Raw))
	if ran {
		note("the state is already as %s leaves it, so that does not run", r.Migrate)
		r.Migrate = ""
	}
	return err
}

// rehearse notes the outcome of each task, and fails as the update or one of its steps would.
func rehearse(ctx context.Context, s *Session, update any) (summary *replaying.Rehearsed, err error) {
	noted := time.Now()
	err = s.eachLine(ctx, http.MethodPost, route("rehearsals"), jsonx.MustMarshal(update), func(raw jsonx.Raw) error {
		var line replaying.RehearsalLine
		switch err := jsonx.Unmarshal(raw, &line); {
		case err != nil:
			return err
		case line.Error != nil:
			return line.Error
		case line.Progress != nil && time.Since(noted) > progressInterval:
			noted = time.Now()
			note("rehearsing: %s", describeTask(line.Progress.Tasks[0]))
		}
		summary = line.Summary
		return nil
	})
	if err == nil && summary == nil {
		err = errors.New("the executor stopped before the rehearsal's end")
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	for _, task := range summary.Finished {
		note("rehearsed: %s", describeTask(task))
	}
	if summary.Partial {
		note("the rehearsal had only the sealed values that you may see; an auditor's has all")
	}
	if len(summary.Tasks) > 0 {
		note("the rehearsal met its limits, and covered only this much: %s", describeTask(summary.Tasks[0]))
	}
	return summary, nil
}

func describeTask(task system.Task) string {
	text := fmt.Sprintf("%s %s", task.Kind, cmp.Or(task.Action, task.Collection))
	if task.Index != nil {
		text += " [" + strings.Join(task.Index, ", ") + "]"
	}
	text += fmt.Sprintf(", %d records in %d steps", task.Records, task.Steps)
	if task.FirstMisfit != nil {
		text += fmt.Sprintf("; %d do not fit, the first being %q in its field %s", task.Misfits, task.FirstMisfit.Key,
			task.FirstMisfit.Field)
	}
	return text
}

// ContractProgressCmd shows a contract's tasks.
type ContractProgressCmd struct {
	Name       string `arg:"" help:"The contract."`
	Wait       bool   `help:"First wait until all is done. It fails if a step is held."`
	Connection `embed:""`
}

type shownProgress struct {
	Contract string `json:"contract"`
	system.Progress
	Held *struct {
		Reason  string    `json:"reason"`
		Detail  string    `json:"detail"`
		Tries   int       `json:"tries"`
		RetryAt time.Time `json:"retry_at"`
	} `json:"held,omitzero"`
}

// Run implements the command.
func (c *ContractProgressCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		shown, err := awaitTasks(ctx, s, c.Name, func(system.Task) bool { return c.Wait })
		if err != nil {
			return err
		}
		var record ledger.Contract
		if _, err := s.Ledger.State(ctx, ledger.ContractKey(c.Name), &record); err != nil {
			return err
		}
		return c.Print(shown, func(w io.Writer) {
			for _, task := range shown.Finished {
				printRow(w, "finished", describeTask(task))
			}
			for _, task := range shown.Tasks {
				printRow(w, "to do", describeTask(task))
			}
			if record.Confidential && len(shown.Finished)+len(shown.Tasks) > 0 {
				printRow(w, "sealed", "records that are sealed are not counted")
			}
			if shown.Held != nil {
				printRow(w, "held", shown.Held.Reason+": "+shown.Held.Detail)
			}
			if len(shown.Tasks) == 0 {
				printRow(w, "ready", c.Name)
			}
		})
	})
}

// awaitTasks returns a contract's progress once the first task is none that it awaits.
func awaitTasks(ctx context.Context, s *Session, name string, awaits func(system.Task) bool) (shownProgress, error) {
	for noted := time.Now(); ; {
		var shown shownProgress
		err := s.Ledger.Do(ctx, http.MethodGet, route("progress", name), nil, &shown)
		switch {
		case err != nil || len(shown.Tasks) == 0 || !awaits(shown.Tasks[0]):
			return shown, err
		case shown.Held != nil && shown.Held.Tries > 1: // the first may be a passing fault
			return shown, fmt.Errorf("%s is held (%s) by %s: %s; the ledger keeps trying, and an update can mend it "+
				"or give --abandon-migration", name, describeTask(shown.Tasks[0]), shown.Held.Reason, shown.Held.Detail)
		case time.Since(noted) > progressInterval:
			noted = time.Now()
			note("%s", describeTask(shown.Tasks[0]))
		}
		if !sleep.For(ctx, progressPause) {
			return shown, ctx.Err()
		}
	}
}

// followUpdate waits for the migration that an update has begun or mended, and notes what goes on after it.
func followUpdate(ctx context.Context, s *Session, name string) error {
	shown, err := awaitTasks(ctx, s, name, func(task system.Task) bool { return task.Kind == system.TaskMigrate })
	if err == nil && len(shown.Tasks) > 0 {
		note("its indexes are changed in the background; `indenture contract progress %s` says how far they are", name)
	}
	return err
}
