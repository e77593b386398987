// Package onledger is the venue that the contract exchange makes of the ledger itself.
package onledger

import (
	"context"
	"crypto/ed25519"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/contracts/exchange"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// Name is the venue's name in the API.
const Name = "ledger"

const (
	contract  = "exchange"
	bookDepth = 500
	pageSize  = ledger.MaxRangeItems
)

// Venue trades as an agent of its followers.
type Venue struct {
	client *client.Client
	agent  string
	key    ed25519.PrivateKey
	now    func() time.Time
}

// New returns a venue that reads through client and signs as the account agent.
func New(client *client.Client, agent string, key ed25519.PrivateKey, now func() time.Time) *Venue {
	return &Venue{client, agent, key, now}
}

// Traits implements venue.Venue.
func (v *Venue) Traits() venue.Traits {
	return venue.Traits{Name: Name, Batch: pageSize, Agent: v.agent, AgentKey: keyfile.Public(v.key),
		Description: "The contract exchange on this ledger. A follower grants the account " + v.agent +
			" the right to trade."}
}

// PollInterval implements venue.Venue. The ledger sets no limit.
func (v *Venue) PollInterval(int) time.Duration { return 0 }

func key(name string) ledger.Key { return ledger.Key{Contract: contract, Key: name} }

// Admit implements venue.Venue.
func (v *Venue) Admit(ctx context.Context, parties *venue.Parties, _ string) (time.Time, error) {
	parties.Leader = strings.ToLower(parties.Leader)
	if parties.Follower != "" && !strings.EqualFold(parties.Follower, parties.Owner) {
		return time.Time{}, problem.New(http.StatusForbidden, "not_your_account",
			"on the ledger you can follow only with your own account, %s", parties.Owner)
	}
	parties.Follower = parties.Owner
	for _, check := range []func(context.Context, *venue.Parties) error{v.checkLeader, v.chooseQuote, v.checkAgent} {
		if err := check(ctx, parties); err != nil {
			return time.Time{}, err
		}
	}
	info, err := v.client.Info(ctx)
	return info.Head.Time, err
}

func (v *Venue) checkLeader(ctx context.Context, parties *venue.Parties) error {
	if err := ledger.CheckName(parties.Leader); err != nil {
		return problem.Invalid("leader: %v", err)
	}
	// A contract has no record among the accounts, but can trade.
	for _, record := range []ledger.Key{ledger.AccountKey(parties.Leader), key(exchange.AccountKey(parties.Leader))} {
		if found, err := v.client.State(ctx, record, new(jsonx.Raw)); found || err != nil {
			return err
		}
	}
	return venue.Refuse("unknown_leader", "there is no account %s on this ledger", parties.Leader)
}

func (v *Venue) chooseQuote(ctx context.Context, parties *venue.Parties) error {
	quotes := map[string]bool{}
	for cursor := new(""); cursor != nil; {
		page, err := v.client.List(ctx, contract, exchange.MarketKey(""), *cursor, pageSize)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			_, quote, _ := strings.Cut(item.Key, "/")
			quotes[quote] = true
			if strings.EqualFold(quote, parties.Quote) {
				parties.Quote = quote
				return nil
			}
		}
		cursor = page.Next
	}
	switch names := slices.Sorted(maps.Keys(quotes)); {
	case len(names) == 0:
		return venue.Refuse("no_markets",
			"the contract exchange has no market yet; open one with its action create_market")
	case len(names) > 1 || parties.Quote != "":
		return venue.Refuse("unknown_quote", "set quote to the token that the follow counts in; markets are quoted "+
			"in %.200s", strings.Join(names, ", "))
	default:
		parties.Quote = names[0]
		return nil
	}
}

func (v *Venue) checkAgent(ctx context.Context, parties *venue.Parties) error {
	if parties.Mode != rules.Live {
		return nil
	}
	var agent ledger.Account
	var follower exchange.Account
	_, agentErr := v.client.State(ctx, ledger.AccountKey(v.agent), &agent)
	_, followerErr := v.client.State(ctx, key(exchange.AccountKey(parties.Follower)), &follower)
	switch err := errors.Join(agentErr, followerErr); {
	case err != nil:
		return err
	case !SignsWith(&agent, keyfile.Public(v.key)):
		return problem.New(http.StatusConflict, "copier_not_enrolled",
			"the account %s lacks the copier's key; an admin must run `indenture copier enrol`", v.agent)
	case !slices.Contains(follower.Agents, v.agent):
		return venue.Refuse("not_granted", `first let the copier trade for you: POST /v1/calls/exchange/grant `+
			`{"agent":%q}`, v.agent).With("agent", v.agent)
	}
	return nil
}

// SignsWith reports whether a key can send an account's transactions.
func SignsWith(account *ledger.Account, key ed25519.PublicKey) bool {
	return slices.ContainsFunc(account.Keys, func(c ledger.Credential) bool {
		return !c.ReadOnly && !c.Limited() && key.Equal(ed25519.PublicKey(c.PublicKey))
	})
}

type market struct {
	Quote    string          `json:"quote"`
	Lot      decimal.Decimal `json:"lot"`
	Tick     decimal.Decimal `json:"tick"`
	MinValue decimal.Decimal `json:"min_value"`
	Last     decimal.Decimal `json:"last"`
}

// Market implements venue.Venue.
func (v *Venue) Market(ctx context.Context, name string, _ venue.Priority) (rules.Market, error) {
	var m market
	switch found, err := v.client.State(ctx, key(exchange.MarketKey(name)), &m); {
	case err != nil:
		return rules.Market{}, err
	case !found:
		return rules.Market{Untradable: "the exchange has no such market"}, nil
	}
	return rules.Market{Quote: m.Quote, Lot: m.Lot, Tick: m.Tick, MinValue: m.MinValue, Spot: true}, nil
}

// Prices implements venue.Venue.
func (v *Venue) Prices(ctx context.Context, markets []string, _ venue.Priority) (map[string]decimal.Decimal, error) {
	prices := map[string]decimal.Decimal{}
	for _, name := range markets {
		var m market
		if _, err := v.client.State(ctx, key(exchange.MarketKey(name)), &m); err != nil {
			return nil, err
		}
		prices[name] = m.Last
	}
	return prices, nil
}

// Book implements venue.Venue.
func (v *Venue) Book(ctx context.Context, market string, _ venue.Priority) (*rules.Book, error) {
	var book struct {
		Bids []rules.Level `json:"bids"`
		Asks []rules.Level `json:"asks"`
	}
	err := v.client.Query(ctx, contract, "book", map[string]any{"market": market, "depth": bookDepth}, &book)
	return rules.NewBook(book.Bids, book.Asks), err
}
