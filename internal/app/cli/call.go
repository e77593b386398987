package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Invocation names an action and its args.
type Invocation struct {
	Contract   string   `arg:"" help:"The contract's name."`
	Action     string   `arg:"" help:"The action's name, or a chaincode's function."`
	Args       []string `arg:"" optional:"" help:"JSON, @FILE, - for standard input, or pairs: NAME=TEXT for a string and NAME:=JSON for any value. Chaincode takes a word for each arg, or one JSON array."`
	PinVersion int      `type:"positive" placeholder:"N" help:"Refuse unless the contract is at this version."`
	Transient  []string `sep:"none" placeholder:"NAME=TEXT" help:"Transient data for chaincode; NAME=@FILE reads a file. May be repeated."`
	IsInit     bool     `help:"Call a chaincode's Init."`
	// payments are those of the command call.
	payments []string
}

// action also returns the contract's protocol, which decides how the args are read.
func (i Invocation) action(ctx context.Context, s *Session) (ledger.Action, ledger.Protocol, error) {
	action := ledger.Action{Contract: i.Contract, Action: i.Action, Version: i.PinVersion}
	var record ledger.Contract
	if ledger.CheckName(i.Contract) == nil {
		if _, err := s.Ledger.State(ctx, ledger.ContractKey(i.Contract), &record); err != nil {
			return action, "", err
		}
	}
	var err error
	switch forChaincode := len(i.Transient) > 0 || i.IsInit; {
	case record.Name == "" && (forChaincode || len(i.payments) > 0):
		err = fmt.Errorf("there is no contract %q", i.Contract)
	case forChaincode && record.Protocol != ledger.ProtocolFabric:
		err = errors.New("--transient and --is-init are for a contract with the protocol fabric")
	case record.Protocol == ledger.ProtocolWaves && i.Action == wavesCall:
		action.Args, err = parseParams(i.Args, i.payments)
	case len(i.payments) > 0:
		err = fmt.Errorf("--pay is for the action %s of a contract with the protocol waves", wavesCall)
	case record.Protocol == ledger.ProtocolFabric:
		action, err = i.chaincodeAction()
	default:
		action.Args, err = parseArgs(i.Args)
		if err != nil && record.Name == "" && !strings.HasPrefix(i.Contract, "sys.") {
			err = fmt.Errorf("there is no contract %q; and unless it is chaincode, %w", i.Contract, err)
		}
	}
	return action, record.Protocol, err
}

// try posts an action to a route that stores nothing.
func try(ctx context.Context, s *Session, kind string, action ledger.Action) (jsonx.Raw, error) {
	path := route(kind, action.Contract, action.Action)
	if action.Version != 0 {
		path += "?version=" + numberOrNone(action.Version)
	}
	var answer jsonx.Raw
	err := s.Ledger.Do(ctx, http.MethodPost, path, action.Args, &answer)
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
		action, _, err := c.action(ctx, s)
		if err != nil {
			return err
		}
		if c.DryRun {
			return c.dryRun(ctx, s, action)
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

func (c *CallCmd) dryRun(ctx context.Context, s *Session, action ledger.Action) error {
	answer, err := try(ctx, s, "dry-runs", action)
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
		action, protocol, err := c.action(ctx, s)
		if err != nil {
			return err
		}
		answer, err := try(ctx, s, "queries", action)
		if err != nil {
			return err
		}
		type queried struct {
			Result jsonx.Raw `json:"result"`
		}
		return printDecoded(c.Output, answer, func(w io.Writer, query queried) {
			// A chaincode's payload is often JSON, which in quotes would be hard to read and to pipe.
			var payload string
			if protocol == ledger.ProtocolFabric && jsonx.Unmarshal(query.Result, &payload) == nil {
				fmt.Fprintln(w, printableLines(payload))
			} else {
				printRow(w, query.Result)
			}
		})
	})
}
