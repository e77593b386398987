package hyperliquid

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	modeMaxAge    = 15 * time.Minute
	maxKnownModes = 10_000
)

type knownMode struct {
	name string
	at   time.Time
}

// state is an account's perpetuals at one moment.
type state struct {
	Time   int64 `json:"time"`
	Margin *struct {
		Value decimal.Decimal `json:"accountValue"`
		// Cash changes with every trade, even one that another undoes.
		Cash decimal.Decimal `json:"totalRawUsd"`
	} `json:"marginSummary"`
	Positions []struct {
		Position struct {
			Coin string          `json:"coin"`
			Size decimal.Decimal `json:"szi"`
		} `json:"position"`
	} `json:"assetPositions"`
}

func (s *state) sizes() map[string]decimal.Decimal {
	sizes := map[string]decimal.Decimal{}
	for _, held := range s.Positions {
		sizes[held.Position.Coin] = held.Position.Size
	}
	return sizes
}

func (v *Venue) state(ctx context.Context, user string, priority venue.Priority) (*state, error) {
	var s state
	if err := v.info(ctx, query{"type": "clearinghouseState", "user": user}, lightWeight, priority, &s); err != nil {
		return nil, err
	}
	if s.Margin == nil || s.Time <= 0 {
		return nil, errors.New("the venue's account state has no margin summary or no time")
	}
	return &s, nil
}

func (v *Venue) mode(ctx context.Context, user string, priority venue.Priority) (string, error) {
	v.mutex.Lock()
	known, found := v.modes[user]
	v.mutex.Unlock()
	if found && v.options.Now().Sub(known.at) < modeMaxAge {
		return known.name, nil
	}
	if err := v.info(ctx, query{"type": "userAbstraction", "user": user}, heavyWeight, priority, &known.name); err != nil {
		return "", err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for other := range v.modes {
		if len(v.modes) < maxKnownModes {
			break
		}
		delete(v.modes, other)
	}
	v.modes[user] = knownMode{known.name, v.options.Now()}
	return known.name, nil
}

// equity finds the funds behind a state, which lie where the account's mode keeps them.
func (v *Venue) equity(ctx context.Context, user string, s *state, priority venue.Priority) (rules.Account, error) {
	mode, err := v.mode(ctx, user, priority)
	switch {
	case err != nil:
		return rules.Account{}, err
	case mode == "default" || mode == "disabled" || mode == "dexAbstraction":
		return rules.Account{Equity: s.Margin.Value}, nil
	case mode != "unifiedAccount" && mode != "portfolioMargin":
		return rules.Account{Unreadable: fmt.Sprintf("%s is in the account mode %.40q, whose equity is not understood", user, mode)}, nil
	}
	var spot struct {
		Balances []struct {
			Coin  string          `json:"coin"`
			Total decimal.Decimal `json:"total"`
		} `json:"balances"`
	}
	var account rules.Account
	err = v.info(ctx, query{"type": "spotClearinghouseState", "user": user}, lightWeight, priority, &spot)
	for _, balance := range spot.Balances {
		if balance.Coin == Quote {
			account.Equity = balance.Total
		} else if mode == "portfolioMargin" && !balance.Total.IsZero() {
			// Too low an equity for a leader would make every copy too large.
			return rules.Account{Unreadable: user + " uses portfolio margin with collateral other than " + Quote}, err
		}
	}
	return account, err
}

// Accounts implements venue.Venue. An exit is told the position alone, which is all that it needs.
func (v *Venue) Accounts(ctx context.Context, asked venue.AccountQuery) ([]rules.Account, error) {
	names, priority := asked.Names, asked.Priority
	accounts := make([]rules.Account, len(names))
	for i, user := range names {
		s, err := v.state(ctx, user, priority)
		if err == nil && priority != venue.Exit {
			accounts[i], err = v.equity(ctx, user, s, priority)
		}
		if err != nil {
			return nil, err
		}
		accounts[i].Holdings = map[string]rules.Holding{}
		for coin, size := range s.sizes() {
			accounts[i].Holdings[coin] = rules.Holding{Size: size}
		}
	}
	return accounts, nil
}

func normalAddress(role string, text *string) error {
	decoded, ok := decodeHex(*text, addressBytes)
	if !ok { // the text is not quoted, in case it is a private key
		return problem.Invalid("%s must be an address: 0x and 40 hexadecimal digits", role)
	}
	*text = "0x" + hex.EncodeToString(decoded)
	return nil
}

// Admit implements venue.Venue.
func (v *Venue) Admit(ctx context.Context, parties *venue.Parties, agentKey string) (now time.Time, err error) {
	if parties.Quote != "" && !strings.EqualFold(parties.Quote, Quote) {
		return now, venue.Refuse("unknown_quote", "markets here are quoted in %s", Quote)
	}
	parties.Quote = Quote
	if err := normalAddress("leader", &parties.Leader); err != nil {
		return now, err
	}
	users := []string{parties.Leader}
	switch {
	case parties.Follower != "":
		if err := normalAddress("follower", &parties.Follower); err != nil {
			return now, err
		}
		users = []string{parties.Follower, parties.Leader}
	case parties.Mode == rules.Live:
		return now, venue.Refuse("no_follower", "a follow without a follower's address stays on paper; make a new one with the address")
	case !parties.OwnEquity:
		return now, problem.Invalid("give follower, the address whose balance sizes the orders, or paper_equity")
	}
	if parties.Mode == rules.Live {
		if err := v.checkAgent(ctx, parties.Follower, agentKey); err != nil {
			return now, err
		}
	}
	for _, user := range users {
		s, err := v.state(ctx, user, venue.Background)
		if err != nil {
			return now, err
		}
		switch account, err := v.equity(ctx, user, s, venue.Background); {
		case err != nil:
			return now, err
		case account.Unreadable != "":
			return now, venue.Refuse("unsupported_account", "%s", account.Unreadable)
		}
		now = time.UnixMilli(s.Time).UTC()
	}
	return now, nil
}

// checkAgent matters because an order trades for its signer's master, whoever the follow names.
func (v *Venue) checkAgent(ctx context.Context, follower, agentKey string) error {
	key, err := parseKey(agentKey)
	if err != nil {
		return problem.Invalid("agent_key: %v", err)
	}
	agent := Address(key.PubKey())
	if agent == follower {
		return venue.Refuse("not_an_agent_key", "this is the account's own key, which can withdraw; approve an API wallet and give its key")
	}
	var reply struct {
		Role string `json:"role"`
		Data struct {
			User string `json:"user"`
		} `json:"data"`
	}
	if err := v.info(ctx, query{"type": "userRole", "user": agent}, roleWeight, venue.Polling, &reply); err != nil {
		return err
	}
	if reply.Role != "agent" || !strings.EqualFold(reply.Data.User, follower) {
		return venue.Refuse("not_an_agent_key", "%s has not approved %s as an API wallet", follower, agent)
	}
	return nil
}
