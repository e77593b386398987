package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/events"
)

// QuotaCmd groups the commands about quotas.
type QuotaCmd struct {
	List  QuotaListCmd  `cmd:"" default:"withargs" help:"List the accounts for which an admin has set a quota."`
	Show  QuotaShowCmd  `cmd:"" help:"Show an account's quotas, and what it has stored."`
	Set   QuotaSetCmd   `cmd:"" help:"Set an account's quotas, as an admin."`
	Reset QuotaResetCmd `cmd:"" help:"Give an account the default quotas again, as an admin."`
}

const quotaHeader = "ACCOUNT\tACTIONS A SECOND\tSTORED\tMAY STORE\tSET BY"

func quotaRow(q api.Quota) []any {
	setBy := "an admin"
	if q.Default {
		setBy = "default"
	}
	return []any{q.Account, q.Rate, byteSize(float64(q.UsedBytes)), byteSize(float64(q.StoredBytes)), setBy}
}

// QuotaListCmd lists quotas.
type QuotaListCmd struct {
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *QuotaListCmd) Run(ctx context.Context) error {
	return table[api.Quota]{route("quotas"), nil, quotaHeader, quotaRow}.print(ctx, &c.Connection, c.Listing)
}

// QuotaShowCmd shows one account's quotas.
type QuotaShowCmd struct {
	Account    string `arg:"" optional:"" help:"Default: your own."`
	Connection `embed:""`
}

// Run implements the command.
func (c *QuotaShowCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) (err error) {
		if c.Account == "" {
			c.Account, err = s.whoami(ctx)
		}
		if err != nil {
			return err
		}
		return printQuota(ctx, s, c.Output, c.Account)
	})
}

func printQuota(ctx context.Context, s *Session, output Output, account string) error {
	var answer jsonx.Raw
	if err := s.Ledger.Do(ctx, http.MethodGet, route("quotas", account), nil, &answer); err != nil {
		return err
	}
	return printDecoded(output, answer, func(w io.Writer, quota api.Quota) {
		fmt.Fprintln(w, quotaHeader)
		printRow(w, quotaRow(quota)...)
	})
}

// QuotaSetCmd sets an account's quotas.
type QuotaSetCmd struct {
	Account    string       `arg:"" help:"The account."`
	Rate       *int64       `placeholder:"N" help:"Actions a second that it may run."`
	Stored     *events.Size `placeholder:"SIZE" help:"What it may make the ledger store in all, such as 500MB or 2GiB."`
	Connection `embed:""`
}

// Run implements the command.
func (c *QuotaSetCmd) Run(ctx context.Context) error {
	if c.Rate == nil && c.Stored == nil {
		return errors.New("give --rate, --stored or both")
	}
	args := system.SetQuota{Account: c.Account, Quota: system.Quota{Rate: c.Rate, StoredBytes: (*int64)(c.Stored)}}
	return c.changeQuota(ctx, c.Account, system.Ledger("set_quota", args))
}

// QuotaResetCmd removes an account's quotas.
type QuotaResetCmd struct {
	Account    string `arg:"" help:"The account."`
	Connection `embed:""`
}

// Run implements the command.
func (c *QuotaResetCmd) Run(ctx context.Context) error {
	return c.changeQuota(ctx, c.Account, system.Ledger("reset_quota", system.SetQuota{Account: c.Account}))
}

func (c *Connection) changeQuota(ctx context.Context, account string, action ledger.Action) error {
	return c.withSession(func(s *Session) error {
		if _, err := s.send(ctx, sending{}, action); err != nil {
			return err
		}
		return printQuota(ctx, s, c.Output, account)
	})
}
