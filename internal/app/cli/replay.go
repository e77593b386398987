package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ReplayCmd runs past transactions again.
type ReplayCmd struct {
	Subject    string `arg:"" name:"id-or-contract" help:"A transaction's id, or a contract whose history to replay."`
	FromBlock  int64  `placeholder:"N" help:"The first block of the history. Default: 1."`
	ToBlock    int64  `type:"positive" placeholder:"N" help:"The last block. Default: the newest."`
	Cumulative bool   `help:"Let each transaction see what the replay of those before it wrote, as if the upgrade had been made at the first block."`

	Dir      string            `xor:"candidate" type:"existingdir" placeholder:"DIR" help:"Build the candidate from this folder, as deploy would."`
	Image    string            `xor:"candidate" help:"The candidate's image, in your engine or in an image registry."`
	Push     string            `placeholder:"REPO" help:"Push what --dir builds, for a ledger on another machine."`
	BuildArg map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"For the Dockerfile. May be repeated."`
	Contract string            `placeholder:"NAME" help:"Beside an id, whose place the candidate takes. Default: the first contract that ran."`

	Connection `embed:""`
}

const replayProgressInterval = 5 * time.Second

// differsError gives scripts a status that tells differences from trouble.
type differsError struct{ count int64 }

func (e differsError) Error() string {
	return fmt.Sprintf("differences in %d of the transactions", e.count)
}

// ExitCode implements kong.ExitCoder.
func (differsError) ExitCode() int { return 2 }

// Help implements kong.HelpProvider.
func (*ReplayCmd) Help() string {
	return "Nothing is stored. The exit status is 0 if all came out as recorded, 2 if not, and 1 if the replay " +
		"could not be done."
}

// Run implements the command.
func (c *ReplayCmd) Run(ctx context.Context) error {
	request := replaying.Request{
		Contract: c.Subject, FromBlock: c.FromBlock, ToBlock: c.ToBlock, Cumulative: c.Cumulative,
	}
	switch _, noID := ledger.ParseHash(strings.ToLower(c.Subject)); {
	case c.Dir == "" && (c.Push != "" || len(c.BuildArg) > 0):
		return errors.New("--push and --build-arg need --dir")
	case noID == nil:
		request.Transaction, request.Contract = c.Subject, c.Contract
	case c.Contract != "":
		return fmt.Errorf("--contract goes with a transaction's id, which has 64 hexadecimal digits, unlike %q",
			c.Subject)
	}
	return c.withSession(func(s *Session) error {
		if c.Dir != "" || c.Image != "" {
			found, err := c.candidate(ctx, request.Contract)
			if err != nil {
				return err
			}
			request.Candidate = &replaying.Candidate{Image: found.Reference, ImageHash: found.Hash, ABI: found.ABI}
		}
		return c.follow(ctx, s, request)
	})
}

func (c *ReplayCmd) candidate(ctx context.Context, name string) (image.Image, error) {
	if c.Dir != "" {
		// A candidate with no ABI of its own keeps the contract's.
		_, noABI := os.Stat(filepath.Join(c.Dir, image.ABIFile))
		return (&DeployCmd{
			Dir: c.Dir, Name: cmp.Or(name, "candidate"), Push: c.Push, BuildArg: c.BuildArg, Connection: c.Connection,
		}).build(ctx, noABI != nil)
	}
	engine, err := docker.New()
	if err != nil {
		return image.Image{}, err
	}
	defer func() { _ = engine.Close() }()
	return image.Resolve(ctx, engine, c.Image)
}

func (c *ReplayCmd) follow(ctx context.Context, s *Session, request replaying.Request) error {
	var summary *replaying.Tally
	noted := time.Now()
	err := s.eachLine(ctx, http.MethodPost, route("replays"), jsonx.MustMarshal(request), func(raw jsonx.Raw) error {
		var line replaying.Line
		if err := jsonx.Unmarshal(raw, &line); err != nil {
			return err
		}
		switch {
		case line.Error != nil:
			return line.Error
		case line.Transaction != nil:
			return c.Print(raw, func(w io.Writer) { printReplayed(w, line.Transaction) })
		case line.Summary != nil:
			summary = line.Summary
			return c.Print(raw, func(w io.Writer) { printRow(w, describeTally(summary)) })
		case line.Progress != nil && !c.JSON && time.Since(noted) > replayProgressInterval:
			noted = time.Now()
			note("block %d of %d: %s", line.Progress.BlockNum, line.Progress.ToBlock, describeTally(line.Progress))
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case summary == nil:
		return errors.New("the executor stopped before the replay's end")
	case summary.Differing > 0:
		return differsError{summary.Differing}
	}
	return nil
}

func describeTally(tally *replaying.Tally) string {
	text := fmt.Sprintf("%d replayed, %d different", tally.Replayed, tally.Differing)
	if tally.Skipped > 0 {
		text += fmt.Sprintf(", %d aborted and not run again", tally.Skipped)
	}
	return text
}

func printReplayed(w io.Writer, tx *replaying.Transaction) {
	printRow(w, fmt.Sprintf("block %d  %s  %s", tx.BlockNum, tx.ID, strings.Join(tx.Actions, ", ")))
	if len(tx.Differences) == 0 {
		printRow(w, "status", tx.Receipt.Status)
		printEffects(w, ledger.Result{Receipt: *tx.Receipt})
	}
	for _, difference := range tx.Differences {
		if !jsonx.IsNull(difference.Recorded) {
			printRow(w, "- "+difference.Kind, describeSide(difference.Kind, difference.Recorded))
		}
		if !jsonx.IsNull(difference.Replayed) {
			printRow(w, "+ "+difference.Kind, describeSide(difference.Kind, difference.Replayed))
		}
	}
	fmt.Fprintln(w)
}

func describeSide(kind string, side jsonx.Raw) string {
	switch kind {
	case replaying.KindOutcome:
		return describeAs(side, func(o replaying.Outcome) string {
			return strings.TrimRight(fmt.Sprintf("%s %s: %s", o.Status, o.Code, o.Message), ": ")
		})
	case replaying.KindWrite:
		return describeAs(side, func(write ledger.Write) string {
			if jsonx.IsNull(write.Value) {
				return write.String() + " deleted"
			}
			return write.String() + " = " + string(write.Value)
		})
	case replaying.KindEvent:
		return describeAs(side, func(e replaying.Event) string {
			return e.Contract + " " + e.Event.Event + " " + string(e.Args)
		})
	case replaying.KindAction:
		return describeAs(side, func(a replaying.Action) string {
			if a.Receiver != a.Code {
				return a.Receiver + " is notified of " + a.Code + " " + a.Action + " " + string(a.Args)
			}
			return a.Code + " " + a.Action + " " + string(a.Args)
		})
	}
	return string(side)
}

func describeAs[T any](side jsonx.Raw, describe func(T) string) string {
	var decoded T
	if jsonx.Unmarshal(side, &decoded) != nil {
		return string(side)
	}
	return describe(decoded)
}
