package cli

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/httpx"
)

// FollowWebhookCmd sets or removes the address to which a follow's alerts are posted.
type FollowWebhookCmd struct {
	Connection `embed:""`
	ID         string `arg:""`
	Target     string `arg:"" optional:"" help:"The URL to post alerts to. Each use of the command makes a new secret."`
	Remove     bool   `help:"Post no more alerts."`
}

// Run implements the command.
func (c *FollowWebhookCmd) Run(ctx context.Context) error {
	path := route("follows", c.ID, "webhook")
	switch {
	case c.Remove == (c.Target != ""):
		return errors.New("give either a URL or --remove")
	case c.Remove:
		return c.withSession(func(s *Session) error { return s.Ledger.Do(ctx, http.MethodDelete, path, nil, nil) })
	}
	request := map[string]string{"url": c.Target}
	return printAnswer(ctx, &c.Connection, http.MethodPut, path, request, func(w io.Writer, made api.NewFollowWebhook) {
		printRow(w, "Alerts go to "+made.Host+", signed with this secret, which is not shown again:")
		printRow(w, httpx.Value(made.Secret))
	})
}
