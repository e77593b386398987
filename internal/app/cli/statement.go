package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// maxListedArgs has room for a transfer with a long memo.
const maxListedArgs = 1500

// StatementCmd lists what one account sent and received.
type StatementCmd struct {
	Account           string `arg:"" help:"The account or contract."`
	TransactionFilter `embed:""`
	Listing           `embed:""`
	Connection        `embed:""`
}

// Run implements the command.
func (c *StatementCmd) Run(ctx context.Context) error {
	if err := ledger.CheckName(c.Account); err != nil {
		return err
	}
	return table[ledger.Result]{route("transactions"), c.query("", c.Account), "TIME\tSENDER\tSTATUS\tID\tACTIONS",
		func(r ledger.Result) []any {
			return []any{r.Time.Format(time.RFC3339), r.Sender, r.Status, r.ID, actionsOfParty(&r.Receipt, c.Account)}
		}}.print(ctx, &c.Connection, c.Listing)
}

// actionsOfParty spells the actions that put a transaction in an account's statement.
func actionsOfParty(receipt *ledger.Receipt, account string) string {
	var lines []string
	for i, action := range receipt.Actions {
		alone := ledger.Receipt{Sender: action.Sender, Actions: receipt.Actions[i : i+1]}
		concerned := alone.HasParty(account) || action.Audience.Has(account) ||
			slices.ContainsFunc(action.Events, func(event ledger.Event) bool { return event.Audience.Has(account) })
		// A notification repeats the action before it.
		if concerned && (action.Receiver == action.Code || len(lines) == 0) {
			lines = append(lines, briefText(action))
		}
	}
	if len(lines) == 0 && len(receipt.Actions) > 0 { // only a value that it wrote is for the account
		return briefText(receipt.Actions[0])
	}
	return strings.Join(lines, "; ")
}

// briefText keeps such args as a whole ABI out of a table.
func briefText(action ledger.Trace) string {
	if len(action.Args) > maxListedArgs {
		action.Args = fmt.Appendf(nil, "(%d bytes of args)", len(action.Args))
	}
	return traceText(action)
}
