package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/sleep"
)

const erasurePause = 100 * time.Millisecond

// EraseCmd erases sealed parts.
type EraseCmd struct {
	Contract    string `arg:"" help:"A contract that you own, or with --for, whose owner you control."`
	Key         string `arg:"" optional:"" help:"The key whose past values go, with what carried them."`
	Transaction string `placeholder:"ID" help:"In place of a key: one transaction's sealed args, events and results."`
	DryRun      bool   `help:"Only list what would go, as far as you may see it."`
	Connection  `embed:""`
}

// Run implements the command.
func (c *EraseCmd) Run(ctx context.Context) (err error) {
	request := system.ErasureRequest{Contract: c.Contract, Key: c.Key}
	if (c.Key == "") == (c.Transaction == "") {
		return errors.New("give either a key or --transaction")
	}
	if c.Transaction != "" {
		if request.Transaction, err = ledger.ParseHash(c.Transaction); err != nil {
			return fmt.Errorf("--transaction: %w", err)
		}
	}
	return c.withSession(func(s *Session) error {
		var answer jsonx.Raw
		if err := s.Ledger.Do(ctx, http.MethodPost, route("erasures", "dry-run"), request, &answer); err != nil {
			return err
		}
		if c.DryRun {
			return printDecoded(c.Output, answer, printErasurePreview)
		}
		var preview api.ErasurePreview
		if err := jsonx.Unmarshal(answer, &preview); err != nil {
			return err
		}
		return c.erase(ctx, s, request, preview)
	})
}

func (c *EraseCmd) erase(
	ctx context.Context, s *Session, request system.ErasureRequest, preview api.ErasurePreview,
) error {
	var target ledger.Contract
	exists, err := s.Ledger.State(ctx, ledger.ContractKey(c.Contract), &target)
	if err != nil {
		return err
	}
	result, err := s.send(ctx, sending{sign: exists && target.Policy != ledger.PolicyAny},
		system.Erasures("request", request))
	if hasCode(err, "not_owner") {
		note("if you control its owner, --for %s proposes this", target.Owner)
	}
	if err != nil {
		return err
	}
	var erasure system.Erasure
	if err := jsonx.Unmarshal(result.Result, &erasure); err != nil {
		return err
	}
	for id := erasure.ID; !erasure.Done; {
		if !sleep.For(ctx, erasurePause) {
			return fmt.Errorf("erasure %s goes on without this command: %w", id, ctx.Err())
		}
		if _, err := s.Ledger.State(ctx, system.ErasureKey(id), &erasure); err != nil {
			return err
		}
	}
	return c.Print(erasure, func(w io.Writer) {
		if erasure.Purged == 0 {
			fmt.Fprintln(w, "there was nothing to erase")
		} else {
			fmt.Fprintf(w, "transactions that have lost parts: %d\n", erasure.Purged)
		}
		printErasureLimits(w, preview)
	})
}

func printErasurePreview(w io.Writer, preview api.ErasurePreview) {
	fmt.Fprintf(w, "transactions that would lose parts, as far as you may see: %d\n", len(preview.Transactions))
	for _, tx := range preview.Transactions {
		fmt.Fprintf(w, "%s\tblock %d\n", tx.ID, tx.BlockNum)
	}
	if preview.More {
		fmt.Fprintln(w, "and older ones")
	}
	printErasureLimits(w, preview)
}

func printErasureLimits(w io.Writer, preview api.ErasurePreview) {
	if preview.KeepsValue {
		fmt.Fprintln(w, "the key's current value stays; have the contract delete it, and erase again")
	}
	if preview.Public > 0 {
		fmt.Fprintf(w, "past values that were public, and cannot be erased: %d\n", preview.Public)
	}
}
