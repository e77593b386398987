package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/indenture/indenture/internal/app/bundled"
	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/platform/progress"
	"github.com/indenture/indenture/services/executor/audit"
)

// Images holds the flag of a command that moves contracts' images.
type Images struct {
	NoImages bool `help:"Leave the images out. No Docker engine is needed then."`
}

// engine returns nil under --no-images.
func (i Images) engine(ctx context.Context) (engine *docker.Client, release func(), err error) {
	if i.NoImages {
		return nil, func() {}, nil
	}
	engine, err = docker.New()
	if err != nil {
		return nil, nil, err
	}
	if err := engine.Ping(ctx); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%w; --no-images does without", err), engine.Close())
	}
	return engine, func() { _ = engine.Close() }, nil
}

// ExportCmd writes a ledger to a file.
type ExportCmd struct {
	File        string `arg:"" help:"The tar archive to write, or - for standard output."`
	Images      `embed:""`
	SkipMissing bool `help:"Go on without an image that neither the engine nor its registry has."`
	Connection  `embed:""`
}

// Run implements the command.
func (c *ExportCmd) Run(ctx context.Context) error {
	engine, release, err := c.engine(ctx)
	if err != nil {
		return err
	}
	defer release()
	return c.withSession(func(s *Session) error {
		bar := progress.New(os.Stderr, "blocks")
		exporting := audit.Exporting{Ledger: s.Ledger, ImageSource: imageSource(ctx, engine, c.SkipMissing),
			Progress: bar.Set}
		var report *audit.Report
		err := saveFile(c.File, func(w io.Writer) (err error) {
			report, err = audit.Export(ctx, exporting, w)
			return err
		})
		bar.Close()
		return c.printWritten("Exported", c.File, report, err)
	})
}

func imageSource(ctx context.Context, engine *docker.Client, skipMissing bool) audit.ImageSource {
	// A dev that runs the bundled contracts as processes never gave the engine their images.
	supply := sync.OnceValue(func() error {
		_, err := bundled.Prepare(ctx, bundled.Auto)
		return err
	})
	return audit.ImageSource{Engine: engine, Supply: supply, SkipMissing: skipMissing}
}

// printWritten reports on an export or a backup, unless that has taken standard output.
func (o Output) printWritten(verb, file string, report *audit.Report, err error) error {
	switch {
	case errors.Is(err, audit.ErrMissingImage):
		return fmt.Errorf("%w; --skip-missing goes on without it", err)
	case err != nil:
		return err
	case file == standardStream:
		noteMissingImages(report)
		return nil
	}
	return o.printReport(verb, report)
}

// ImportCmd reads an export into a database.
type ImportCmd struct {
	File   *os.File `arg:"" help:"What export wrote, or - for standard input."`
	Images `embed:""`
	Stored `embed:""`
}

// Help implements kong.HelpProvider.
func (*ImportCmd) Help() string {
	return "The database may be empty, or hold the start of the same ledger. An export holds only blocks " +
		"and images: to move a ledger, use backup and restore."
}

// Run implements the command.
func (c *ImportCmd) Run(ctx context.Context) error {
	if c.Data == "" && c.DatabaseURL == "" {
		return errors.New("say where to import to: give --database-url, or --data with a folder for `indenture dev`")
	}
	engine, release, err := c.engine(ctx)
	if err != nil {
		return err
	}
	defer release()
	return c.examine(ctx, "Verified and imported",
		func(url string, expected audit.Expected, progress audit.Progress) (*audit.Report, error) {
			return audit.Import(ctx, audit.Importing{
				DatabaseURL: url, Expected: expected, Engine: engine, Progress: progress,
			}, bufio.NewReader(c.File))
		})
}
