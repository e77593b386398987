package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// EventsCmd groups the commands about the feed.
type EventsCmd struct {
	Tail    EventsTailCmd    `cmd:"" default:"withargs" help:"Print messages, from now unless told otherwise. This is the default."`
	Status  EventsStatusCmd  `cmd:"" help:"Show which blocks the feed holds."`
	Ticket  EventsTicketCmd  `cmd:"" help:"Get a ticket with which a browser opens the stream."`
	Rebuild EventsRebuildCmd `cmd:"" help:"Empty the feed's store and fill it again from the ledger."`
}

// FeedFilter holds the flags that pick messages. Each list may be repeated or have commas.
type FeedFilter struct {
	Type         []string          `help:"Only these of AcceptTrx, ApplyTrx, AcceptBlock and CommitBlock."`
	Contract     []string          `help:"Only transactions that touch one of these contracts."`
	Action       []string          `help:"Only transactions with one of these actions."`
	Event        []string          `help:"Only transactions with one of these events."`
	Account      []string          `help:"Only transactions that one of these accounts sends, receives or is named in."`
	Arg          map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"Only transactions with an event that has this arg. May be repeated."`
	Irreversible bool              `help:"Hold each block back until it is irreversible."`
	Writes       bool              `help:"Add the keys that each transaction wrote."`
}

// FeedStart holds the flags that name a place in the feed.
type FeedStart struct {
	FromBlock *int64 `xor:"start" placeholder:"NUM" help:"Start with this block."`
	Cursor    string `xor:"start" help:"Go on after this cursor."`
}

// EventsTailCmd prints messages.
type EventsTailCmd struct {
	FeedStart  `embed:""`
	FeedFilter `embed:""`
	Follow     bool `default:"true" negatable:"" help:"Wait for new messages, and ride out outages. With --no-follow, print what is kept and end."`
	Limit      uint `help:"End after this many messages."`
	Connection `embed:""`
}

const (
	tailWait       = 30 * time.Second
	tailRetryDelay = time.Second
)

type messagePage struct {
	httpx.Page[jsonx.Raw]
	Cursor string `json:"cursor"`
}

// Run implements the command.
func (c *EventsTailCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		// Asking first also keeps a wrong address from looking like an outage.
		var status api.FeedStatus
		if err := s.Ledger.Do(ctx, http.MethodGet, route("events", "status"), nil, &status); err != nil {
			return err
		}
		return c.tail(ctx, s, c.query(status))
	})
}

func (c *EventsTailCmd) query(status api.FeedStatus) url.Values {
	query := consumer.Filter{
		Types: c.Type, Contracts: c.Contract, Actions: c.Action, Events: c.Event, Accounts: c.Account, Args: c.Arg,
		Irreversible: c.Irreversible, Writes: c.Writes,
	}.Query()
	query.Set("limit", strconv.Itoa(httpx.MaxPageSize))
	if c.Follow {
		query.Set("wait", tailWait.String())
	}
	switch {
	case c.FromBlock != nil:
		query.Set("from_block", fmt.Sprint(*c.FromBlock))
	case c.Cursor != "" || !c.Follow:
		query.Set("cursor", c.Cursor)
	case c.Irreversible:
		query.Set("from_block", fmt.Sprint(status.IrreversibleBlock+1))
	default:
		query.Set("cursor", status.Cursor)
	}
	return query
}

func (c *EventsTailCmd) tail(ctx context.Context, s *Session, query url.Values) error {
	for printed, failing := uint(0), false; ; {
		var page messagePage
		err := s.Ledger.Do(ctx, http.MethodGet, route("events", "messages")+"?"+query.Encode(), nil, &page)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case c.Follow && problem.IsTemporary(err):
			if !failing {
				note("%v; trying again", err)
			}
			failing = true
			sleep.For(ctx, tailRetryDelay)
			continue
		case err != nil:
			return err
		}
		for _, item := range page.Items {
			if err := printDecoded(c.Output, item, printMessage); err != nil {
				return err
			}
			printed++
			if printed == c.Limit {
				return nil
			}
		}
		if !c.Follow && page.Next == nil {
			return nil
		}
		query.Set("cursor", page.Cursor)
		failing = false
	}
}

func printMessage(w io.Writer, m consumer.Message) {
	line := func(format string, args ...any) { fmt.Fprintln(w, printable(fmt.Sprintf(format, args...))) }
	detail := ""
	switch {
	case m.Type == consumer.ApplyTrx:
		detail = "  " + m.Status
	case m.Type == consumer.AcceptBlock:
		detail = fmt.Sprintf("  transactions: %d", len(m.Transactions))
	case m.Scheduled:
		detail = "  scheduled"
	case m.Implicit:
		detail = "  implicit"
	}
	line("%s  block %d  %-11s  %s%s", m.Cursor, m.BlockNum, m.Type, m.ID, detail)
	for _, action := range m.Actions {
		indent, notified := strings.Repeat("  ", 1+action.Depth), ""
		if action.Receiver != action.Code {
			notified = action.Receiver + " is notified of "
		}
		line("%s%s%s/%s by %s %s", indent, notified, action.Code, action.Action, strings.Join(action.Auth, ", "),
			argsText(action.Args, action.Private, action.Audience, action.Erased))
		for _, event := range action.Events {
			line("%s  event %s %s", indent, event.Event, sealedText(event.Args, event.Audience, action.Erased))
		}
	}
	for _, write := range m.Writes {
		if write.Deletes() {
			line("  delete %s/%s%s", write.Contract, write.Key, sealedFor(write.Audience))
		} else {
			line("  write %s/%s = %s", write.Contract, write.Key, sealedText(write.Value, write.Audience, write.Erased))
		}
	}
	if m.Except != nil {
		line("  %s: %s%s", m.Except.Code, m.Except.Message, sealedFor(m.Except.Audience))
	}
}

// EventsStatusCmd shows the feed's extent.
type EventsStatusCmd struct {
	Connection `embed:""`
}

// Run implements the command.
func (c *EventsStatusCmd) Run(ctx context.Context) error {
	return printOne(ctx, &c.Connection, route("events", "status"), func(w io.Writer, status api.FeedStatus) {
		printRow(w, "oldest block", status.OldestBlock)
		printRow(w, "head block", status.HeadBlock)
		printRow(w, "irreversible block", status.IrreversibleBlock)
		printRow(w, "lag in blocks", status.LagBlocks)
		printRow(w, "stored bytes", status.StoredBytes)
		printRow(w, "oldest cursor", status.OldestCursor)
		printRow(w, "cursor", status.Cursor)
	})
}

// EventsTicketCmd prints a new ticket.
type EventsTicketCmd struct {
	Connection `embed:""`
}

// Run implements the command.
func (c *EventsTicketCmd) Run(ctx context.Context) error {
	return printAnswer(ctx, &c.Connection, http.MethodPost, route("events", "tickets"), nil,
		func(w io.Writer, ticket api.FeedTicket) {
			printRow(w, httpx.Value(ticket.Ticket))
		})
}

// EventsRebuildCmd rebuilds the feed's store.
type EventsRebuildCmd struct {
	FromBlock  int64 `default:"1" placeholder:"NUM" help:"The oldest block to keep."`
	Connection `embed:""`
}

// Run implements the command.
func (c *EventsRebuildCmd) Run(ctx context.Context) error {
	request := api.FeedRebuild{FromBlock: &c.FromBlock}
	return printAnswer(ctx, &c.Connection, http.MethodPost, route("events", "rebuild"), request,
		func(w io.Writer, begun api.FeedRebuild) {
			fmt.Fprintf(w, "Rebuilding from block %d. `indenture events status` shows how far it has come.\n",
				httpx.Value(begun.FromBlock))
		})
}
