package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/indenture/indenture/internal/app/bundled"
	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/platform/progress"
	"github.com/indenture/indenture/services/executor/audit"
)

// exitFault tells a ledger that is wrong from one that could not be checked.
const exitFault = 3

// Stored holds the flags of a command that works on a ledger's database.
type Stored struct {
	DatabaseURL string   `env:"INDENTURE_DATABASE_URL" placeholder:"URL" help:"The database of an executor or a validator."`
	Data        string   `placeholder:"DIR" help:"A dev's data folder, in place of a database."`
	Checkpoint  []string `placeholder:"FILE" sep:"none" help:"A checkpoint that you saved earlier. The ledger must hold its block."`
	LedgerID    string   `name:"ledger-id" env:"INDENTURE_LEDGER_ID" placeholder:"ID" help:"The ledger that it must be."`
	Output      `embed:""`
}

// examine opens the database, and prints what work reports or the fault that it finds.
func (s *Stored) examine(
	ctx context.Context, verb string,
	work func(url string, expected audit.Expected, progress audit.Progress) (*audit.Report, error),
) error {
	expected := audit.Expected{Ledger: s.LedgerID}
	for _, path := range s.Checkpoint {
		text, err := readBounded(path, maxCheckpointBytes)
		if err != nil {
			return err
		}
		expected.Checkpoints = append(expected.Checkpoints, string(text))
	}
	url, release, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer release()
	bar := progress.New(os.Stderr, "blocks")
	report, err := work(url, expected, bar.Set)
	bar.Close()
	if err != nil {
		return s.explain(ctx, err)
	}
	return s.printReport(verb, report)
}

// explain tells a fault in the ledger from a failure to check it.
func (o Output) explain(ctx context.Context, err error) error {
	if fault, wrong := errors.AsType[*audit.Fault](err); wrong {
		if o.JSON {
			// the error below says the same
			_ = o.Print(map[string]any{"fault": err.Error(), "block_num": fault.Block}, nil)
		}
		return faultf("the ledger is wrong: %v", err)
	}
	return errors.Join(errors.New(printable(err.Error())), ctx.Err())
}

// open starts the Postgres of a dev that is not running.
func (s *Stored) open(ctx context.Context) (url string, release func(), err error) {
	if s.Data == "" {
		return s.DatabaseURL, func() {}, nil
	}
	folder := filepath.Join(s.Data, "postgres")
	if _, running := devdir.At(s.Data); running {
		url, err = pgserver.URLIn(folder)
		if err != nil {
			err = fmt.Errorf("the dev in %s runs no Postgres of its own; give --database-url", s.Data)
		}
		return url, func() {}, err
	}
	claim, err := devdir.Take(ctx, s.Data)
	if err != nil {
		return "", nil, err
	}
	server, err := pgserver.Start(ctx, pgserver.Config{Dir: folder})
	if err != nil {
		return "", nil, errors.Join(err, claim.Release())
	}
	return server.URL(), func() { _, _ = server.Stop(), claim.Release() }, nil
}

func noteMissingImages(report *audit.Report) {
	for _, version := range report.MissingImages {
		note("warning: without the image of %s", version)
	}
}

func (o Output) printReport(verb string, report *audit.Report) error {
	noteMissingImages(report)
	return o.Print(report, func(w io.Writer) {
		fmt.Fprintf(w, "%s %d blocks with %d transactions.\n", verb, report.Blocks, report.Transactions)
		printRow(w, "ledger", report.Ledger)
		printRow(w, "head", report.Head)
		if report.Cosigned > 0 {
			printRow(w, "cosigned", fmt.Sprint("up to block ", report.Cosigned))
		}
		if report.Images > 0 {
			printRow(w, "images", report.Images)
		}
		if report.Keys > 0 {
			printRow(w, "key files", report.Keys)
		}
		printSealed(w, report)
		if len(report.NotImported) > 0 {
			fmt.Fprintf(w,
				"An import does not bring: %s. To move a ledger, use `indenture backup` and `indenture restore`.\n",
				strings.Join(report.NotImported, ", "))
		}
	})
}

// printSealed says which sealed transactions rest on their hashes and votes alone.
func printSealed(w io.Writer, report *audit.Report) {
	const shown = 20
	if len(report.Lacking) > 0 {
		fmt.Fprintf(w, "Sealed parts of %s are not held, so %d transactions can be checked only by their hashes and "+
			"votes. An auditor's export has all parts.\n", strings.Join(report.Lacking, ", "), report.Hidden)
	}
	if report.Erased > 0 {
		fmt.Fprintf(w, "%d transactions could not be run again, because of erasures:\n", report.Erased)
	}
	for _, skipped := range report.NotRunAgain[:min(shown, len(report.NotRunAgain))] {
		printRow(w, fmt.Sprint("block ", skipped.BlockNum), skipped.ID, skipped.Reason)
	}
	if report.Erased > shown {
		fmt.Fprintln(w, "--json lists more.")
	}
}

// faultError is what an audit has found.
type faultError string

func faultf(format string, args ...any) error {
	return faultError(printable(fmt.Sprintf(format, args...)))
}

func (f faultError) Error() string { return string(f) }

// ExitCode implements kong.ExitCoder.
func (faultError) ExitCode() int { return exitFault }

// VerifyCmd checks a stored ledger.
type VerifyCmd struct {
	Stored    `embed:""`
	Execute   bool            `help:"Also run every contract again, from its image."`
	Contracts audit.Contracts `embed:"" group:"With --execute"`
	Bundled   bundled.Runtime `hidden:"" default:"auto" enum:"auto,containers,processes"`
}

// Help implements kong.HelpProvider.
func (*VerifyCmd) Help() string {
	return fmt.Sprintf("By default it checks a local dev. The exit status is %d if the ledger is wrong, and 1 if it "+
		"could not be checked.", exitFault)
}

// Run implements the command.
func (c *VerifyCmd) Run(ctx context.Context) error {
	if err := c.findData(); err != nil {
		return err
	}
	// Only a checkpoint shows that a database is an older copy, and a dev's folder has the newest.
	kept := filepath.Join(c.Data, "executor.checkpoint")
	if info, err := os.Stat(kept); c.Data != "" && err == nil && info.Size() > 0 {
		c.Checkpoint = append(c.Checkpoint, kept)
	}
	return c.examine(ctx, "Verified",
		func(url string, expected audit.Expected, progress audit.Progress) (*audit.Report, error) {
			verification := audit.Verification{DatabaseURL: url, Expected: expected, Progress: progress}
			if c.Execute {
				set, err := bundled.Prepare(ctx, c.Bundled)
				if err != nil {
					return nil, err
				}
				c.Contracts.Processes, verification.Execute = set.Commands, &c.Contracts
			}
			return audit.Verify(ctx, verification)
		})
}

// findData makes sure that reading never creates a database.
func (s *Stored) findData() error {
	if s.Data == "" && s.DatabaseURL != "" {
		return nil
	}
	if s.Data == "" {
		dev, err := (&Connection{URL: os.Getenv("INDENTURE_URL")}).locate()
		if err != nil {
			return err
		}
		s.Data = cmp.Or(dev.Dir, devdir.DefaultName)
	}
	if _, err := os.Stat(filepath.Join(s.Data, "postgres")); err != nil {
		return fmt.Errorf("%s holds no database; give --database-url, or --data with a dev's folder", s.Data)
	}
	return nil
}
