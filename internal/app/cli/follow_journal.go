package cli

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
)

const journalHeader = "NUM\tTIME\tMARKET\tSIDE\tLEADER\tFOLLOWER\tDECISION\tREASON\tDETAIL"

func journalRow(r api.JournalRecord) []any {
	traded := "-"
	if r.Size != "0" {
		traded = r.Size + " at " + r.Price
	}
	leaders := "-"
	if r.LeaderSize != "0" {
		leaders = r.LeaderSize + " at " + r.LeaderPrice
	}
	return []any{r.Num, r.LeaderTime.Format(time.RFC3339), r.Market, r.Side, leaders, traded, r.Decision, r.Reason,
		r.Detail}
}

// FollowJournalCmd prints a journal.
type FollowJournalCmd struct {
	Connection `embed:""`
	Listing    `embed:""`
	ID         string `arg:""`
	Order      string `enum:"asc,desc" default:"desc" help:"desc for the newest first, or asc."`
	CSV        bool   `name:"csv" xor:"form" help:"Print all of it as CSV, oldest first."`
	Watch      bool   `xor:"form" help:"Print new records as they come."`
	Cursor     string `placeholder:"NUM" help:"Go on from this record. With --watch, 0 begins with the first."`
}

// Run implements the command.
func (c *FollowJournalCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		switch {
		case c.CSV:
			return c.export(ctx, s)
		case c.Watch:
			return c.watch(ctx, s)
		}
		return table[api.JournalRecord]{route("follows", c.ID, "journal"), url.Values{
			"order": {c.Order}, "cursor": {c.Cursor},
		}, journalHeader, journalRow}.printWith(ctx, s, c.Output, c.Listing)
	})
}

func (c *FollowJournalCmd) export(ctx context.Context, s *Session) error {
	response, err := s.Ledger.Open(ctx, http.MethodGet, route("follows", c.ID, "journal.csv"), nil, nil)
	if err != nil {
		return err
	}
	_, err = io.Copy(os.Stdout, response.Body)
	return errors.Join(err, response.Body.Close())
}

// watch rides out outages once it has begun, and goes on after the last record that it printed.
func (c *FollowJournalCmd) watch(ctx context.Context, s *Session) error {
	for cursor := c.Cursor; ctx.Err() == nil; {
		response, err := s.Ledger.Open(ctx, http.MethodGet,
			route("follows", c.ID, "journal", "stream")+"?cursor="+url.QueryEscape(cursor), nil, nil)
		if err == nil {
			err = c.printEvents(response.Body, &cursor)
		} else if cursor != "" && problem.StatusOf(err) >= http.StatusTooManyRequests {
			err = nil
		}
		if err != nil {
			return err
		}
		sleep.For(ctx, time.Second)
	}
	return ctx.Err()
}

func (c *FollowJournalCmd) printEvents(stream io.ReadCloser, cursor *string) error {
	defer func() { _ = stream.Close() }()
	for event, broken := range sse.Read(stream, nil) {
		if broken != nil {
			break
		}
		*cursor = event.LastEventID
		if event.Data == "" {
			continue
		}
		if err := printDecoded(c.Output, jsonx.Raw(event.Data), func(w io.Writer, r api.JournalRecord) {
			printRow(w, journalRow(r)...)
		}); err != nil {
			return err
		}
	}
	return nil
}

// FollowEquityCmd prints samples of equity.
type FollowEquityCmd struct {
	Connection `embed:""`
	ID         string `arg:""`
	Limit      uint   `default:"50" help:"Pick at most this many samples evenly, up to 1000."`
}

// Run implements the command.
func (c *FollowEquityCmd) Run(ctx context.Context) error {
	return table[api.EquitySample]{route("follows", c.ID, "equity"), nil, "TIME\tMODE\tEQUITY\tLEADER'S\tNET PROFIT",
		func(s api.EquitySample) []any {
			return []any{s.Time.Format(time.RFC3339), s.Mode, s.Equity, s.LeaderEquity, s.NetProfit}
		}}.print(ctx, &c.Connection, Listing{c.Limit})
}
