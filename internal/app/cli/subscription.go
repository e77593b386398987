package cli

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/textfile"
)

// SubscriptionCmd groups the commands about durable subscriptions.
type SubscriptionCmd struct {
	Create       SubscriptionCreateCmd `cmd:"" help:"Create a subscription, from now unless told otherwise."`
	List         SubscriptionListCmd   `cmd:"" help:"List subscriptions with their lag."`
	Show         SubscriptionShowCmd   `cmd:"" help:"Show a subscription."`
	Edit         SubscriptionEditCmd   `cmd:"" help:"Replace its sink or its whole filter. Its cursor stays."`
	Pause        SubscriptionStepCmd   `cmd:"" route:"pause" help:"Stop delivering, and keep the cursor."`
	Resume       SubscriptionStepCmd   `cmd:"" route:"resume" help:"Go on delivering, at once."`
	Rewind       SubscriptionRewindCmd `cmd:"" help:"Move the cursor, back or forth."`
	RotateSecret SubscriptionStepCmd   `cmd:"" route:"secret" help:"Replace a webhook's signing secret."`
	Delete       SubscriptionDeleteCmd `cmd:"" help:"Delete a subscription."`
}

// SubscriptionTarget is the subscription that a command is about.
type SubscriptionTarget struct {
	Name       string `arg:"" help:"The subscription: lower-case letters, digits, _ and -."`
	Connection `embed:""`
}

// SubscriptionSink holds the flags that say where messages go.
type SubscriptionSink struct {
	Webhook   string   `xor:"sink" placeholder:"URL" help:"Post each message to this address."`
	NATS      bool     `name:"nats" xor:"sink" help:"Publish to the operator's NATS server. Needs the role admin."`
	BatchSize int      `type:"positive" placeholder:"N" help:"With --webhook: post up to this many messages at a time."`
	Header    []string `xor:"headers" sep:"none" placeholder:"'NAME: VALUE'" help:"With --webhook: send this header, or with @FILE those in a file. May be repeated. It is never shown again."`
	NoHeaders bool     `xor:"headers" help:"With --webhook: drop the headers that it has."`
}

// sink returns nil if no flag was given.
func (s SubscriptionSink) sink() (map[string]any, error) {
	switch {
	case s.Webhook != "":
		sink := map[string]any{"type": "webhook", "url": s.Webhook, "batch_size": s.BatchSize}
		headers, err := parseHeaders(s.Header)
		if len(s.Header) > 0 || s.NoHeaders {
			sink["headers"] = headers
		}
		return sink, err
	case len(s.Header) > 0 || s.NoHeaders:
		return nil, errors.New("--header and --no-headers need --webhook")
	case s.BatchSize != 0:
		return nil, errors.New("--batch-size needs --webhook")
	case s.NATS:
		return map[string]any{"type": "nats"}, nil
	default:
		return nil, nil
	}
}

// parseHeaders quotes nothing of what it is given, which may be a secret.
func parseHeaders(flags []string) (map[string]string, error) {
	headers := map[string]string{}
	for _, text := range flags {
		if path, inFile := strings.CutPrefix(text, "@"); inFile {
			content, err := textfile.Read(path)
			if err != nil {
				return nil, err
			}
			text = string(content)
		}
		for line := range strings.Lines(text) {
			if strings.TrimSpace(line) == "" {
				continue
			}
			name, value, found := strings.Cut(line, ":")
			if _, repeated := headers[name]; !found || repeated {
				return nil, errors.New("give each header once, as --header 'Authorization: Bearer TOKEN'")
			}
			headers[name] = value
		}
	}
	return headers, nil
}

func (f FeedFilter) body() api.SubscriptionFilter {
	return api.SubscriptionFilter{
		Type: &f.Type, Contract: &f.Contract, Action: &f.Action, Event: &f.Event, Account: &f.Account, Args: &f.Arg,
		Irreversible: &f.Irreversible, Writes: &f.Writes,
	}
}

// SubscriptionCreateCmd creates a subscription.
type SubscriptionCreateCmd struct {
	SubscriptionTarget `embed:""`
	SubscriptionSink   `embed:""`
	FeedStart          `embed:""`
	FeedFilter         `embed:""`
	Paused             bool `help:"Deliver nothing until it is resumed, so that the receiver can be given the secret first."`
}

// Run implements the command.
func (c *SubscriptionCreateCmd) Run(ctx context.Context) error {
	sink, err := c.sink()
	if err != nil {
		return err
	} else if sink == nil {
		return errors.New("give --webhook URL or --nats")
	}
	request := map[string]any{"name": c.Name, "sink": sink, "filter": c.body(), "paused": c.Paused,
		"from_block": c.FromBlock, "cursor": c.Cursor}
	return printAnswer(ctx, &c.Connection, http.MethodPost, route("subscriptions"), request, printSubscription)
}

// SubscriptionEditCmd changes a subscription's sink or filter.
type SubscriptionEditCmd struct {
	SubscriptionTarget `embed:""`
	SubscriptionSink   `embed:""`
	FeedFilter         `embed:""`
	NoFilter           bool `help:"Deliver every message."`
}

// Run implements the command.
func (c *SubscriptionEditCmd) Run(ctx context.Context) error {
	sink, err := c.sink()
	if err != nil {
		return err
	}
	change := map[string]any{}
	if sink != nil {
		change["sink"] = sink
	}
	switch filtered := len(c.Type)+len(c.Contract)+len(c.Action)+len(c.Event)+len(c.Account)+len(c.Arg) > 0 ||
		c.Irreversible || c.Writes; {
	case filtered && c.NoFilter:
		return errors.New("--no-filter cannot be used with a filter")
	case filtered || c.NoFilter:
		change["filter"] = c.body()
	case sink == nil:
		return errors.New("give --webhook URL, --nats, a filter or --no-filter")
	}
	return printAnswer(ctx, &c.Connection, http.MethodPatch, route("subscriptions", c.Name), change, printSubscription)
}

// SubscriptionListCmd lists subscriptions.
type SubscriptionListCmd struct {
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *SubscriptionListCmd) Run(ctx context.Context) error {
	return table[api.Subscription]{route("subscriptions"), nil, "NAME\tOWNER\tSINK\tSTATE\tLAG\tCURSOR",
		func(s api.Subscription) []any {
			return []any{s.Name, s.Owner, s.Sink.Type, s.State, s.LagBlocks, s.Cursor}
		}}.print(ctx, &c.Connection, c.Listing)
}

// SubscriptionShowCmd shows a subscription.
type SubscriptionShowCmd struct {
	SubscriptionTarget `embed:""`
}

// Run implements the command.
func (c *SubscriptionShowCmd) Run(ctx context.Context) error {
	return printOne(ctx, &c.Connection, route("subscriptions", c.Name), printSubscription)
}

// SubscriptionStepCmd posts to the route that its tag names.
type SubscriptionStepCmd struct {
	SubscriptionTarget `embed:""`
}

// Run implements the command.
func (c *SubscriptionStepCmd) Run(ctx context.Context, command *kong.Context) error {
	path := route("subscriptions", c.Name, command.Selected().Tag.Get("route"))
	return printAnswer(ctx, &c.Connection, http.MethodPost, path, nil, printSubscription)
}

// SubscriptionRewindCmd moves a subscription's cursor.
type SubscriptionRewindCmd struct {
	SubscriptionTarget `embed:""`
	FeedStart          `embed:""`
}

// Run implements the command.
func (c *SubscriptionRewindCmd) Run(ctx context.Context) error {
	if c.FromBlock == nil && c.Cursor == "" {
		return errors.New("give --from-block or --cursor")
	}
	request := api.SubscriptionStart{FromBlock: c.FromBlock, Cursor: &c.Cursor}
	return printAnswer(ctx, &c.Connection, http.MethodPost, route("subscriptions", c.Name, "rewind"), request,
		printSubscription)
}

// SubscriptionDeleteCmd deletes a subscription.
type SubscriptionDeleteCmd struct {
	SubscriptionTarget `embed:""`
}

// Run implements the command.
func (c *SubscriptionDeleteCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		if err := s.Ledger.Do(ctx, http.MethodDelete, route("subscriptions", c.Name), nil, nil); err != nil {
			return err
		}
		return c.Print(map[string]string{"deleted": c.Name}, func(w io.Writer) { printRow(w, "Deleted "+c.Name+".") })
	})
}

func printSubscription(w io.Writer, s api.Subscription) {
	printRow(w, "subscription", s.Name)
	printRow(w, "owner", s.Owner)
	printRow(w, "sink", s.Sink.Type+" "+httpx.Value(s.Sink.URL)+httpx.Value(s.Stream))
	if s.Sink.HeaderNames != nil {
		printRow(w, "headers", *s.Sink.HeaderNames)
	}
	printRow(w, "filter", jsonx.MustMarshal(s.Filter))
	printRow(w, "state", s.State)
	printRow(w, "cursor", s.Cursor)
	printRow(w, "lag in blocks", s.LagBlocks)
	if s.LastError != nil {
		printRow(w, "failures", s.Failures)
		printRow(w, "last error", *s.LastError)
	}
	if s.Secret != nil {
		printRow(w, "secret, shown once", *s.Secret)
	}
}
