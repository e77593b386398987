package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// TransactionFilter holds the flags that narrow a list of transactions.
type TransactionFilter struct {
	Contract string `help:"Only those that ran this contract."`
	Action   string `help:"Only those with an action of this name."`
	Status   string `help:"Only those that are executed, failed or aborted."`
	Since    string `placeholder:"TIME" help:"Only those from this time or date on, such as 2026-01-01."`
	Before   string `placeholder:"TIME" help:"Only those before this time or date."`
}

func (f TransactionFilter) query(sender, party string) url.Values {
	return url.Values{
		"account": {sender}, "party": {party}, "contract": {f.Contract}, "action": {f.Action}, "status": {f.Status},
		"since": {f.Since}, "before": {f.Before},
	}
}

// TransactionsCmd lists transactions, or shows one.
type TransactionsCmd struct {
	ID                string `arg:"" optional:"" help:"Show this one's receipt."`
	Account           string `help:"Only those that this account sent."`
	Party             string `help:"Only those that this account sent, received or is named in."`
	TransactionFilter `embed:""`
	Pending           bool `help:"List those that wait, with the reason."`
	Listing           `embed:""`
	Connection        `embed:""`
}

// Run implements the command.
func (c *TransactionsCmd) Run(ctx context.Context) error {
	query := c.query(c.Account, c.Party)
	filtered := c.Account+c.Party != "" || c.TransactionFilter != TransactionFilter{Contract: c.Contract}
	switch {
	case c.ID != "" && (filtered || c.Contract != "" || c.Pending):
		return errors.New("give an id or a filter, not both")
	case c.ID != "":
		return printOne(ctx, &c.Connection, route("transactions", c.ID), printReceipt)
	case c.Pending && filtered:
		return errors.New("--pending can't be used together with any filter but --contract")
	case c.Pending:
		return table[api.Pending]{route("pending"), query, "ID\tSENDER\tCONTRACT\tREASON\tDETAIL",
			func(p api.Pending) []any {
				return []any{p.ID, httpx.Value(p.Sender), httpx.Value(p.Contract), p.Reason, httpx.Value(p.Detail)}
			}}.print(ctx, &c.Connection, c.Listing)
	}
	return table[ledger.Result]{route("transactions"), query, "BLOCK\tTIME\tSENDER\tACTIONS\tSTATUS\tID",
		func(r ledger.Result) []any {
			var actions []string
			for _, action := range r.Actions {
				if action.Depth == 0 {
					actions = append(actions, action.Code+" "+action.Action)
				}
			}
			return []any{r.BlockNum, r.Time.Format(time.RFC3339), r.Sender, actions, r.Status, r.ID}
		}}.print(ctx, &c.Connection, c.Listing)
}

func printReceipt(w io.Writer, result ledger.Result) {
	printRow(w, "id", result.ID)
	printRow(w, "status", result.Status)
	if result.Status == ledger.StatusPending {
		printRow(w, "reason", result.Reason)
		return
	}
	printRow(w, "block", result.BlockNum)
	printRow(w, "sender", result.Sender+" ("+string(result.Auth)+")")
	printEffects(w, result)
}

func printEffects(w io.Writer, result ledger.Result) {
	for _, action := range result.Actions {
		if action.Receiver == action.Code {
			printRow(w, "action", traceText(action))
		} else {
			printRow(w, "notified", action.Receiver)
		}
		for _, event := range action.Events {
			printRow(w, "event", action.Receiver+" "+event.Event+" "+
				sealedText(event.Args, namesOf(event.Audience), action.Erased))
		}
	}
	indexed := 0
	for _, write := range result.Writes {
		switch {
		case write.Contract == ledger.IndexContract: // its keys mean nothing to a person
			indexed++
		case jsonx.IsNull(write.Value) && !write.Erased:
			printRow(w, "delete", write.String()+sealedFor(namesOf(write.Audience)))
		default:
			printRow(w, "write", write.String()+" = "+sealedText(write.Value, namesOf(write.Audience), write.Erased))
		}
	}
	if indexed > 0 {
		printRow(w, "index", fmt.Sprintf("%d entries changed", indexed))
	}
	if !jsonx.IsNull(result.Result) {
		var audience ledger.Audience
		for _, action := range result.Actions {
			if action.Depth == 0 {
				audience = action.ResultAudience
			}
		}
		printRow(w, "result", sealedText(result.Result, namesOf(audience), false))
	}
	if result.Error != nil {
		printRow(w, "error", result.Error.Error()+sealedFor(namesOf(result.Error.Audience)))
	}
	if result.IsSealed() {
		printRow(w, "sealed", "parts that are not for you, if any, are left out")
	}
}
