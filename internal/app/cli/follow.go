package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

const maxAgentKeyBytes = 1024

// FollowCmd manages the user's follows.
type FollowCmd struct {
	Create  FollowCreateCmd  `cmd:"" help:"Copy a leader's trades from now on."`
	List    FollowListCmd    `cmd:"" help:"List your follows."`
	Show    FollowShowCmd    `cmd:"" help:"Show settings, positions, totals and alerts."`
	Change  FollowChangeCmd  `cmd:"" help:"Change settings."`
	Pause   FollowVerbCmd    `cmd:"" help:"Skip the leader's fills, exits too."`
	Resume  FollowVerbCmd    `cmd:"" help:"Go on after a pause, and make up for the exits."`
	Flatten FollowVerbCmd    `cmd:"" help:"Close every position that the follow holds."`
	Stop    FollowVerbCmd    `cmd:"" help:"Stop for good. Positions stay until flattened."`
	Arm     FollowArmCmd     `cmd:"" help:"Go from paper to live orders."`
	Disarm  FollowVerbCmd    `cmd:"" help:"Go back to paper, and forget the agent key."`
	Webhook FollowWebhookCmd `cmd:"" help:"Post the follow's alerts to a URL."`
	Journal FollowJournalCmd `cmd:"" help:"Show what became of each of the leader's fills, and why."`
	Equity  FollowEquityCmd  `cmd:"" help:"Show your equity beside the leader's over time."`
	Venues  FollowVenuesCmd  `cmd:"" help:"List the venues that are switched on."`
}

// FollowSettings are the flags of a follow's settings. One that is not given is not sent.
type FollowSettings struct {
	Multiplier       *string  `json:"multiplier,omitzero" placeholder:"N" help:"Scales every entry. Default: 1."`
	ToleranceBps     *string  `json:"tolerance_bps,omitzero" placeholder:"N" help:"How much worse than the leader's a price may be, in basis points. Default: 50."`
	ExitToleranceBps *string  `json:"exit_tolerance_bps,omitzero" placeholder:"N" help:"A wider tolerance for exits."`
	MaxEntryAge      *string  `json:"max_entry_age,omitzero" placeholder:"30s" help:"Refuse older entries."`
	MaxOrderValue    *string  `json:"max_order_value,omitzero" placeholder:"N" help:"The most that an entry may be worth. 0 means no cap."`
	MaxPositionValue *string  `json:"max_position_value,omitzero" placeholder:"N" help:"The most that a position may be worth. 0 means no cap."`
	MaxDailyLoss     *string  `json:"max_daily_loss,omitzero" placeholder:"N" help:"End entries for the UTC day at this loss. 0 means never."`
	Markets          []string `json:"markets,omitzero" placeholder:"MARKET" help:"Enter only these. Empty means all."`
	ExcludedMarkets  []string `json:"excluded_markets,omitzero" placeholder:"MARKET" help:"Never enter these."`
	ReduceOnly       *bool    `json:"reduce_only,omitzero" negatable:"" help:"Copy exits and no entries."`
	MaxLeaderRatio   *string  `json:"max_leader_ratio,omitzero" placeholder:"N" help:"How many times the leader's own a position may be. 0 means no cap. Default: 10."`
	ExitAfter        *string  `json:"exit_after,omitzero" placeholder:"5m" help:"Take the market's price for an exit that has waited so long. 0s means never."`
	StopLossBps      *string  `json:"stop_loss_bps,omitzero" placeholder:"N" help:"Close a position that has lost so many basis points. 0 means never."`
	FixedAmount      *string  `json:"fixed_amount,omitzero" placeholder:"N" help:"Copy each order for this value. 0 means in proportion."`
	JoinOpen         *bool    `json:"join_open,omitzero" negatable:"" help:"Join the leader's open positions, within the tolerance of its entry."`
	PaperEquity      *string  `json:"paper_equity,omitzero" placeholder:"N" help:"What a paper follow starts with, in place of your balance."`
}

// members returns the settings that were given. An empty list counts as given.
func (s FollowSettings) members(command *kong.Context) (map[string]jsonx.Raw, error) {
	for _, step := range command.Path {
		if step.Flag == nil {
			continue
		}
		if list := map[string]*[]string{
			"markets": &s.Markets, "excluded-markets": &s.ExcludedMarkets,
		}[step.Flag.Name]; list != nil && *list == nil {
			*list = []string{}
		}
	}
	var members map[string]jsonx.Raw
	encoded, err := jsonx.Marshal(s)
	if err == nil {
		err = jsonx.Unmarshal(encoded, &members)
	}
	return members, err
}

// FollowWrite is what the commands that change a follow share.
type FollowWrite struct {
	Connection     `embed:""`
	IdempotencyKey string `placeholder:"KEY" help:"Makes it safe to run the same command again."`
}

func (c *FollowWrite) send(ctx context.Context, method, path string, request any) error {
	body, err := jsonx.Marshal(request)
	if err != nil {
		return err
	}
	return c.withSession(func(s *Session) error {
		response, err := s.Ledger.Open(ctx, method, path, http.Header{client.IdempotencyKeyHeader: {c.IdempotencyKey}},
			body)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		answer, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		return printDecoded(c.Output, answer, printFollow)
	})
}

// FollowCreateCmd makes a follow.
type FollowCreateCmd struct {
	FollowWrite `embed:""`
	Leader      string         `arg:"" help:"An account, or on Hyperliquid and an EVM chain an address."`
	Venue       string         `help:"ledger, hyperliquid or evm. Default: ledger."`
	Follower    string         `placeholder:"ADDRESS" help:"Your address on Hyperliquid or an EVM chain."`
	Quote       string         `placeholder:"SYMBOL" help:"The token to count in, if the markets have several."`
	Mode        string         `help:"paper or live. Default: live on the ledger, paper elsewhere."`
	Settings    FollowSettings `embed:""`
}

// Run implements the command.
func (c *FollowCreateCmd) Run(ctx context.Context, command *kong.Context) error {
	request, err := c.Settings.members(command)
	if err != nil {
		return err
	}
	for name, text := range map[string]string{
		"leader": c.Leader, "venue": c.Venue, "follower": c.Follower, "quote": c.Quote, "mode": c.Mode,
	} {
		request[name] = jsonx.AppendString(nil, text)
	}
	return c.send(ctx, http.MethodPost, route("follows"), request)
}

// FollowChangeCmd changes settings.
type FollowChangeCmd struct {
	FollowWrite `embed:""`
	ID          string         `arg:""`
	Settings    FollowSettings `embed:""`
}

// Run implements the command.
func (c *FollowChangeCmd) Run(ctx context.Context, command *kong.Context) error {
	request, err := c.Settings.members(command)
	if err != nil {
		return err
	}
	return c.send(ctx, http.MethodPatch, route("follows", c.ID), request)
}

// FollowVerbCmd does to a follow what the command's name says.
type FollowVerbCmd struct {
	FollowWrite `embed:""`
	ID          string `arg:""`
}

// Run implements the command.
func (c *FollowVerbCmd) Run(ctx context.Context, command *kong.Context) error {
	verb := command.Selected().Name
	if verb == "stop" {
		return c.send(ctx, http.MethodDelete, route("follows", c.ID), struct{}{})
	}
	return c.send(ctx, http.MethodPost, route("follows", c.ID, verb), struct{}{})
}

// FollowArmCmd takes the key from a file, so that no process list or shell history shows it.
type FollowArmCmd struct {
	FollowWrite  `embed:""`
	ID           string `arg:""`
	AgentKeyFile string `placeholder:"FILE" help:"A file with the private key of a Hyperliquid API wallet or of an EVM follower, or - for standard input."`
}

// Run implements the command.
func (c *FollowArmCmd) Run(ctx context.Context) error {
	request := map[string]string{}
	if c.AgentKeyFile != "" {
		key, err := readText(c.AgentKeyFile, maxAgentKeyBytes)
		if err != nil {
			return err
		}
		request["agent_key"] = strings.TrimSpace(string(key))
	}
	return c.send(ctx, http.MethodPost, route("follows", c.ID, "arm"), request)
}

// FollowShowCmd shows one follow.
type FollowShowCmd struct {
	Connection `embed:""`
	ID         string `arg:""`
}

// Run implements the command.
func (c *FollowShowCmd) Run(ctx context.Context) error {
	return printOne(ctx, &c.Connection, route("follows", c.ID), printFollow)
}

func printFollow(w io.Writer, f api.Follow) {
	printRow(w, fmt.Sprintf("%s: %s follows %s on %s, %s and %s, in %s", f.ID, f.Owner, f.Leader, f.Venue, f.Mode,
		f.State, f.Quote))
	for _, setting := range [][2]string{
		{"multiplier", httpx.Value(f.Multiplier)}, {"tolerance_bps", httpx.Value(f.ToleranceBps)},
		{"exit_tolerance_bps", httpx.Value(f.ExitToleranceBps)}, {"max_entry_age", httpx.Value(f.MaxEntryAge)},
		{"max_order_value", httpx.Value(f.MaxOrderValue)}, {"max_position_value", httpx.Value(f.MaxPositionValue)},
		{"max_daily_loss", httpx.Value(f.MaxDailyLoss)}, {"paper_equity", httpx.Value(f.PaperEquity)},
		{"markets", strings.Join(httpx.Value(f.Markets), ", ")},
		{"excluded_markets", strings.Join(httpx.Value(f.ExcludedMarkets), ", ")},
		{"max_leader_ratio", httpx.Value(f.MaxLeaderRatio)}, {"exit_after", httpx.Value(f.ExitAfter)},
		{"stop_loss_bps", httpx.Value(f.StopLossBps)}, {"fixed_amount", httpx.Value(f.FixedAmount)},
		{"join_open", fmt.Sprint(httpx.Value(f.JoinOpen))},
		{"reduce_only", fmt.Sprint(httpx.Value(f.ReduceOnly))}, {"flattening", fmt.Sprint(f.Flattening)},
	} {
		if value := setting[1]; !slices.Contains([]string{"", "false", "0", "0s"}, value) ||
			setting[0] == "tolerance_bps" {
			printRow(w, setting[0], value)
		}
	}
	if hook := f.Webhook; hook != nil {
		printRow(w, "webhook", strings.TrimSpace(hook.Host+" "+hook.LastError))
	}
	t := f.Totals
	fmt.Fprintf(w, "\n%d copied, %d partial, %d skipped, %d rejected; mean lag %d ms, slippage %s, net profit %s\n",
		t.Copied, t.Partial, t.Skipped, t.Rejected, t.MeanLagMs, printable(t.Slippage), printable(t.NetProfit))
	printRow(w, "", "VOLUME", "FEES", "REALISED PROFIT", "FUNDING")
	printRow(w, "follower", t.Volume, t.Fees, t.Profit, t.Funding)
	printRow(w, "leader", t.LeaderVolume, t.LeaderFees, t.LeaderProfit, "-")
	if len(f.Positions) > 0 {
		fmt.Fprintln(w, "\nMARKET\tSIZE\tTARGET\tENTRY\tMARK\tUNREALISED\tCARRY\tDRIFT")
	}
	for _, p := range f.Positions {
		printRow(w, p.Market, p.Size, p.Target, p.EntryPrice, p.MarkPrice, p.UnrealizedProfit, p.Carry, p.Drift)
	}
	for _, alert := range f.Alerts {
		printRow(w, "alert: "+alert.Code+": "+alert.Detail)
	}
}

// FollowListCmd lists follows.
type FollowListCmd struct {
	Connection `embed:""`
	Listing    `embed:""`
	State      string `help:"Only those that are active, paused or stopped."`
}

// Run implements the command.
func (c *FollowListCmd) Run(ctx context.Context) error {
	return table[api.Follow]{route("follows"), url.Values{"state": {c.State}},
		"ID\tVENUE\tLEADER\tMODE\tSTATE\tNET PROFIT\tALERTS", func(f api.Follow) []any {
			var alerts []string
			for _, alert := range f.Alerts {
				alerts = append(alerts, alert.Code)
			}
			return []any{f.ID, f.Venue, f.Leader, f.Mode, f.State, f.Totals.NetProfit + " " + f.Quote, alerts}
		}}.print(ctx, &c.Connection, c.Listing)
}

// FollowVenuesCmd lists the venues.
type FollowVenuesCmd struct {
	Connection `embed:""`
}

// Run implements the command.
func (c *FollowVenuesCmd) Run(ctx context.Context) error {
	venues := table[api.Venue]{header: "NAME\tDEFAULT MODE\tPOLL\tDESCRIPTION", row: func(v api.Venue) []any {
		return []any{v.Name, v.DefaultMode, v.PollInterval, v.Description}
	}}
	return c.withSession(func(s *Session) error {
		var page httpx.Page[jsonx.Raw] // the list has no pages, and takes no limit
		if err := s.Ledger.Do(ctx, http.MethodGet, route("venues"), nil, &page); err != nil {
			return err
		}
		return venues.printPage(c.Output, page.Items, true)
	})
}
