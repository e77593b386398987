package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Invocation names an action and its args.
type Invocation struct {
	Contract   string   `arg:"" help:"The contract's name."`
	Action     string   `arg:"" help:"The action's name."`
	Args       []string `arg:"" optional:"" help:"JSON, @FILE, - for standard input, or pairs: NAME=TEXT for a string and NAME:=JSON for any value."`
	PinVersion int      `type:"positive" placeholder:"N" help:"Refuse unless the contract is at this version."`
	// payments are those of the command call.
	payments []string
}

func (i Invocation) action(ctx context.Context, s *Session) (ledger.Action, error) {
	action := ledger.Action{Contract: i.Contract, Action: i.Action, Version: i.PinVersion}
	// No other action can be a Waves contract's, so no other costs a request.
	var record ledger.Contract
	if i.Action == wavesCall && ledger.CheckName(i.Contract) == nil {
		if _, err := s.Ledger.State(ctx, ledger.ContractKey(i.Contract), &record); err != nil {
			return action, err
		}
	}
	var err error
	switch {
	case record.Protocol == ledger.ProtocolWaves:
		action.Args, err = parseParams(i.Args, i.payments)
	case len(i.payments) > 0 && i.Action == wavesCall && record.Name == "":
		err = fmt.Errorf("there is no contract %q", i.Contract)
	case len(i.payments) > 0:
		err = fmt.Errorf("--pay is for the action %s of a contract with the protocol waves", wavesCall)
	default:
		action.Args, err = parseArgs(i.Args)
	}
	return action, err
}

// try posts the action to a route that stores nothing.
func (i Invocation) try(ctx context.Context, s *Session, kind string) (jsonx.Raw, error) {
	action, err := i.action(ctx, s)
	if err != nil {
		return nil, err
	}
	path := route(kind, i.Contract, i.Action)
	if i.PinVersion != 0 {
		path += "?version=" + numberOrNone(i.PinVersion)
	}
	var answer jsonx.Raw
	err = s.Ledger.Do(ctx, http.MethodPost, path, action.Args, &answer)
	return answer, err
}

// CallCmd sends one action as a transaction.
type CallCmd struct {
	Invocation     `embed:""`
	Pay            []string      `sep:"none" placeholder:"AMOUNT:SYMBOL" help:"Attach a payment to the call of a Waves contract. May be repeated."`
	Sign           bool          `help:"Sign with your private key, so that the executor need not vouch for you."`
	DryRun         bool          `help:"Show the result, writes and events, and store nothing."`
	Irreversible   bool          `help:"Wait also until the validators have cosigned the block."`
	Wait           time.Duration `help:"Stop waiting after this long, and print the pending transaction. Default: wait for its outcome."`
	IdempotencyKey string        `placeholder:"KEY" help:"Make it safe to run the same command again."`
	Connection     `embed:""`
}

// Run implements the command.
func (c *CallCmd) Run(ctx context.Context) error {
	c.payments = c.Pay
	return c.withSession(func(s *Session) error {
		if c.DryRun && c.For != "" {
			return errors.New("--dry-run runs as yourself; propose it, and then use `indenture proposal dry-run`")
		}
		if c.DryRun {
			return c.dryRun(ctx, s)
		}
		action, err := c.action(ctx, s)
		if err != nil {
			return err
		}
		result, err := s.send(ctx, sending{
			sign: c.Sign, idempotencyKey: c.IdempotencyKey, irreversible: c.Irreversible, patience: max(c.Wait, 0),
		}, action)
		if err != nil {
			return err
		}
		if result.Status == ledger.StatusPending {
			return c.Print(map[string]any{"id": result.ID, "status": result.Status, "reason": result.Reason},
				func(w io.Writer) { printReceipt(w, *result) })
		}
		return c.Print(result, func(w io.Writer) { printReceipt(w, *result) })
	})
}

func (c *CallCmd) dryRun(ctx context.Context, s *Session) error {
	answer, err := c.try(ctx, s, "dry-runs")
	if err != nil {
		return err
	}
	return printDryRun(c.Output, answer)
}

func printDryRun(output Output, answer jsonx.Raw) error {
	var result ledger.Result
	if err := jsonx.Unmarshal(answer, &result); err != nil {
		return err
	}
	if err := output.Print(answer, func(w io.Writer) {
		printRow(w, "dry run", result.Status)
		printEffects(w, result)
	}); err != nil || result.Error == nil {
		return err
	}
	return fmt.Errorf("the call would be refused: %s", printable(result.Error.Error()))
}

// QueryCmd runs a read-only action.
type QueryCmd struct {
	Invocation `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *QueryCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		answer, err := c.try(ctx, s, "queries")
		if err != nil {
			return err
		}
		type queried struct {
			Result jsonx.Raw `json:"result"`
		}
		return printDecoded(c.Output, answer, func(w io.Writer, query queried) { printRow(w, query.Result) })
	})
}
