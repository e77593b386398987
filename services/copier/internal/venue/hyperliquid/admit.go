package hyperliquid

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// maxAdmitWait is how long the making or arming of a follow waits for room in the budget.
const maxAdmitWait = 5 * time.Second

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
		return now, venue.Refuse("no_follower",
			"a follow without a follower's address stays on paper; make a new one with the address")
	case !parties.OwnEquity:
		return now, problem.Invalid("give follower, the address whose balance sizes the orders, or paper_equity")
	}
	// A person is waiting, who would only have to try again. The first poll of a new follow is heavy,
	// and arming often comes right after it.
	patience, cancel := context.WithTimeout(ctx, maxAdmitWait)
	defer cancel()
	for _, user := range users {
		v.budget.await(patience, 2*lightWeight+heavyWeight, venue.Background)
		s, err := v.snapshot(ctx, user, v.dexesInUse(user, nil), venue.Background)
		if err != nil {
			return now, err
		}
		switch account, err := v.equity(ctx, user, s, venue.Background); {
		case err != nil:
			return now, err
		case account.Unreadable != "":
			return now, venue.Refuse("unsupported_account", "%s", account.Unreadable)
		}
		now = time.UnixMilli(s[""].Time).UTC()
	}
	if parties.Mode != rules.Live {
		return now, nil
	}
	v.budget.await(patience, roleWeight, venue.Polling)
	return now, v.checkAgent(ctx, parties.Follower, agentKey)
}

// checkAgent matters because an order trades for its signer's master, whoever the follow names.
func (v *Venue) checkAgent(ctx context.Context, follower, agentKey string) error {
	key, err := parseKey(agentKey)
	if err != nil {
		return problem.Invalid("agent_key: %v", err)
	}
	agent := Address(key.PubKey())
	if agent == follower {
		return venue.Refuse("not_an_agent_key",
			"this is the account's own key, which can withdraw; approve an API wallet and give its key")
	}
	invalid, err := v.disapproval(ctx, follower, agent, venue.Polling)
	if invalid != "" {
		return venue.Refuse("not_an_agent_key", "%s", invalid)
	}
	return err
}

// disapproval says why an agent cannot trade for an account, or nothing if it can.
func (v *Venue) disapproval(ctx context.Context, account, agent string, priority venue.Priority) (string, error) {
	var reply struct {
		Role string `json:"role"`
		Data struct {
			User string `json:"user"`
		} `json:"data"`
	}
	if err := v.info(ctx, query{"type": "userRole", "user": agent}, roleWeight, priority, &reply); err != nil {
		return "", err
	}
	if reply.Role != "agent" || !strings.EqualFold(reply.Data.User, account) {
		return fmt.Sprintf("%s has not approved %s as an API wallet, or the approval has ended", account, agent), nil
	}
	return "", nil
}

// CheckKey implements venue.KeyChecker.
func (v *Venue) CheckKey(ctx context.Context, account, agentKey string) (invalid string, err error) {
	key, err := parseKey(agentKey)
	if err != nil {
		return err.Error(), nil
	}
	priority := venue.Background
	if v.budget.idle() { // half of the least budget is too little for this one request
		priority = venue.Polling
	}
	invalid, err = v.disapproval(ctx, account, Address(key.PubKey()), priority)
	if err == nil {
		// Reading the allowance now spares the next entry the weight. If it fails, that entry reads it.
		_, _ = v.checkAllowance(ctx, account, venue.Background)
	}
	return invalid, err
}
