package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/platform/progress"
	"github.com/indenture/indenture/services/executor/audit"
)

// Installation holds the flags that say where a ledger's databases and keys are.
type Installation struct {
	Data                string `env:"INDENTURE_DATA" placeholder:"DIR" help:"A dev's data folder."`
	DatabaseURL         string `env:"INDENTURE_DATABASE_URL" placeholder:"URL" help:"The executor's database. Default: the dev's own."`
	KeysDir             string `env:"INDENTURE_KEYS_DIR" placeholder:"DIR" help:"The executor's keys. Default: the dev's folder."`
	RegistryDatabaseURL string `placeholder:"URL" help:"The registry's database, if it has its own."`
	EventsDatabaseURL   string `placeholder:"URL" help:"The database of events, if it has its own."`
	CopierDatabaseURL   string `placeholder:"URL" help:"The copier's database, if it has its own."`
	CopierKeysDir       string `env:"INDENTURE_COPIER_KEYS_DIR" placeholder:"DIR" help:"The copier's keys, if they are not among the executor's."`
	Images              `embed:""`
	Output              `embed:""`
}

func (i *Installation) keys() audit.KeyFolders {
	executor := cmp.Or(i.KeysDir, i.Data)
	return audit.KeyFolders{Executor: executor, Copier: cmp.Or(i.CopierKeysDir, executor)}
}

// open starts the Postgres of a dev that is not running.
func (i *Installation) open(ctx context.Context) (_ audit.Databases, release func(), err error) {
	url, release := i.DatabaseURL, func() {}
	if url == "" {
		url, release, err = (&Stored{Data: i.Data}).open(ctx)
		if err != nil {
			return nil, nil, err
		}
	}
	return audit.Databases{
		"executor": url, "registry": cmp.Or(i.RegistryDatabaseURL, url),
		"events": cmp.Or(i.EventsDatabaseURL, url), "copier": cmp.Or(i.CopierDatabaseURL, url),
	}, release, nil
}

// BackupCmd writes all of a ledger to a file.
type BackupCmd struct {
	File         string `arg:"" help:"The tar archive to write, or - for standard output."`
	Move         bool   `help:"Retire the ledger here, so that it can go on only from this backup. Stop it first."`
	Installation `embed:""`
	OwnerKeysDir string   `env:"INDENTURE_OWNER_KEYS_DIR" placeholder:"DIR" help:"Also take in the keys that take-keys has put there."`
	NoKeys       bool     `help:"Leave the keys out, if you keep a copy of them apart."`
	Without      []string `enum:"registry,events,copier" placeholder:"SERVICE" help:"Services that you do not run."`
	SkipMissing  bool     `help:"Go on without an image that neither the engine nor its registry has."`
}

// Help implements kong.HelpProvider.
func (*BackupCmd) Help() string {
	return "By default it backs up a local dev. The ledger may go on meanwhile. The file holds private keys and " +
		"groups' payloads, so keep it as safe as the keys."
}

// Run implements the command.
func (c *BackupCmd) Run(ctx context.Context) error {
	if c.File == standardStream && term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("a backup holds private keys, so it is not written to a terminal; name a file")
	}
	if c.DatabaseURL == "" {
		stored := Stored{Data: c.Data}
		if err := stored.findData(); err != nil {
			return err
		}
		c.Data = stored.Data
	}
	backup := audit.BackingUp{Move: c.Move,
		Save: func(write func(io.Writer) error) error { return saveFile(c.File, write) }}
	if keys := c.keys(); !c.NoKeys {
		if keys.Executor == "" {
			return errors.New("name the executor's keys with --keys-dir, or give --no-keys")
		}
		keys.Owner, backup.Keys = c.OwnerKeysDir, &keys
	}
	engine, releaseEngine, err := c.engine(ctx)
	if err != nil {
		return err
	}
	defer releaseEngine()
	databases, release, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer release()
	for _, service := range c.Without {
		delete(databases, service)
	}
	backup.Databases, backup.ImageSource = databases, imageSource(ctx, engine, c.SkipMissing)
	report, err := audit.Backup(ctx, backup)
	return c.printWritten("Backed up", c.File, report, err)
}

// RestoreCmd reads a backup into a new installation.
type RestoreCmd struct {
	File          *os.File `arg:"" help:"What backup wrote, or - for standard input."`
	Installation  `embed:""`
	CheckpointDir string `env:"INDENTURE_CHECKPOINT_DIR" placeholder:"DIR" help:"As the executor is given it."`
}

// Help implements kong.HelpProvider.
func (*RestoreCmd) Help() string {
	return "By default it restores to " + devdir.DefaultName +
		", for `indenture dev`. It replaces no ledger and no key."
}

// Run implements the command.
func (c *RestoreCmd) Run(ctx context.Context) error {
	if c.DatabaseURL == "" {
		c.Data = cmp.Or(c.Data, devdir.DefaultName)
	}
	if c.keys().Executor == "" {
		return errors.New("say where the keys go: give --keys-dir, or --data with a folder for `indenture dev`")
	}
	engine, releaseEngine, err := c.engine(ctx)
	if err != nil {
		return err
	}
	defer releaseEngine()
	databases, release, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer release()
	bar := progress.New(os.Stderr, "blocks")
	restoring := audit.Restoring{Databases: databases, Keys: c.keys(), CheckpointDir: c.CheckpointDir,
		Engine: engine, Progress: bar.Set}
	report, err := audit.Restore(ctx, restoring, bufio.NewReader(c.File))
	bar.Close()
	if err != nil {
		return c.explain(ctx, err)
	}
	if !report.AsOf.IsZero() {
		note("This is the ledger as of %s, and it was not retired then. Before you start it, stop "+
			"the original, and import any later blocks that a validator or a replica has.",
			report.AsOf.Format(time.RFC3339))
	}
	return c.printReport("Restored and verified", report)
}
