package cli

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// ScheduleCmd groups the commands about scheduled actions.
type ScheduleCmd struct {
	List   ScheduleListCmd   `cmd:"" default:"withargs" help:"List the scheduled actions, and why any is held."`
	Cancel ScheduleCancelCmd `cmd:"" help:"Cancel a contract's scheduled action, as its owner or an admin."`
}

// ScheduleListCmd lists scheduled actions.
type ScheduleListCmd struct {
	Contract   string `help:"Only those that this contract scheduled."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *ScheduleListCmd) Run(ctx context.Context) error {
	row := func(s api.ScheduledAction) []any {
		detail := ""
		if s.Hold != nil {
			detail = s.Hold.Reason + ": " + s.Hold.Detail
		}
		return []any{
			s.At.Format(time.RFC3339), s.Contract, s.Name, s.Action.Contract + " " + s.Action.Action, s.Status, detail,
		}
	}
	header := "AT\tCONTRACT\tNAME\tACTION\tSTATUS\tDETAIL"
	list := table[api.ScheduledAction]{route("schedules"), url.Values{"contract": {c.Contract}}, header, row}
	return list.print(ctx, &c.Connection, c.Listing)
}

// ScheduleCancelCmd cancels a scheduled action.
type ScheduleCancelCmd struct {
	Contract   string `arg:"" help:"The contract that scheduled it."`
	Name       string `arg:"" help:"The name under which it did."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ScheduleCancelCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		var sender ledger.Contract
		exists, err := s.Ledger.State(ctx, ledger.ContractKey(c.Contract), &sender)
		if err != nil {
			return err
		}
		action := system.Schedule("cancel", system.CancelSchedule{Contract: c.Contract, Name: c.Name})
		result, err := s.send(ctx, sending{sign: exists && sender.Policy != ledger.PolicyAny}, action)
		if err != nil {
			return err
		}
		return c.Print(result.Result, func(w io.Writer) { fmt.Fprintf(w, "cancelled %q of %s\n", c.Name, c.Contract) })
	})
}
