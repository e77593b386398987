//go:build full

package evm_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/evmtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm"
)

// rig is a chain with one market, a leader who has 10000 of the quote, and a follower who has 1000.
type rig struct {
	*evmtest.Chain
	t                *testing.T
	settings         evm.Settings
	venue            *evm.Venue
	gold             evmtest.Token
	leader, follower evmtest.Wallet

	feed  venue.Feed
	query venue.PollQuery
}

func settingsFor(chain *evmtest.Chain) evm.Settings {
	return evm.Settings{
		URL: chain.Provider.URL, Router: chain.Router.String(), Quote: chain.Quote.String(),
		Finality: "finalized", Rate: 100_000, BlockRange: 2000, SlippageBps: 300,
	}
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	chain := evmtest.Start(t)
	r := &rig{Chain: chain, t: t, settings: settingsFor(chain), gold: chain.NewMarket()}
	r.leader, r.follower = chain.NewWallet("10000"), chain.NewWallet("1000")
	r.Settle()
	r.query = venue.PollQuery{From: r.Head().Time().Add(time.Second), Markets: []string{r.gold.String()}}
	r.restart()
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// restart forgets all that the engine does not store.
func (r *rig) restart() {
	var err error
	r.venue, err = evm.New(r.settings, time.Now)
	r.check(err)
	r.feed = r.venue.Watch(r.leader.String())
}

func (r *rig) equal(what string, got any, want string) {
	r.t.Helper()
	if text := fmt.Sprint(got); text != want {
		r.t.Errorf("%s:\n got %s\nwant %s", what, text, want)
	}
}

func (r *rig) failsWith(err error, want string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// round hides what gas and the pools' rounding add.
func round(x decimal.Decimal) decimal.Decimal { return x.Add(decimal.New(5, -3)).Truncate(2) }

func (r *rig) tryPoll() (venue.Reply, error) {
	reply, err := r.feed.Poll(r.t.Context(), r.query)
	if reply.Checkpoint != "" {
		r.query.Checkpoint = reply.Checkpoint
	}
	return reply, err
}

func (r *rig) poll() venue.Reply {
	r.t.Helper()
	reply, err := r.tryPoll()
	r.check(err)
	return reply
}

func (r *rig) describe(fills []rules.Fill) string {
	var lines []string
	for _, f := range fills {
		name := map[string]string{r.gold.String(): "gold", r.Wrapped.String(): "coin"}[f.Market]
		if name == "" {
			name = "other"
		}
		line := fmt.Sprintf("%s %s %s at %s from %s", f.Side, round(f.Size), name, round(f.Price), round(f.Start))
		if f.Unusable != "" {
			line = fmt.Sprintf("%s %s: %s", f.Side, name, f.Unusable)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

// expectFills makes all blocks final and polls.
func (r *rig) expectFills(want string) []rules.Fill {
	r.t.Helper()
	r.Settle()
	fills := r.poll().Fills
	r.equal("fills", r.describe(fills), want)
	return fills
}

func (r *rig) tryOrder(token evmtest.Token, side rules.Side, size, limit string) (rules.Order, error) {
	r.t.Helper()
	order := rules.Order{
		ClientID: rules.NewClientID(), Account: r.follower.String(), Market: token.String(), Side: side,
		Size: decimal.Must(size), Limit: decimal.Must(limit), Exit: side == rules.Sell,
		Deadline: time.Now().Add(time.Minute),
	}
	book, err := r.venue.Book(r.t.Context(), order.Market, venue.Entry)
	r.check(err)
	_, order.Value = book.Take(side, order.Size, order.Limit)
	err = r.venue.Prepare(r.t.Context(), &order, r.follower.Key)
	return order, err
}

// order returns a prepared order for gold.
func (r *rig) order(side rules.Side, size, limit string) rules.Order {
	r.t.Helper()
	order, err := r.tryOrder(r.gold, side, size, limit)
	r.check(err)
	return order
}

// expect resolves an order, which also sends it.
func (r *rig) expect(order rules.Order, want string) rules.Outcome {
	r.t.Helper()
	outcomes, err := r.venue.Resolve(r.t.Context(), []rules.Order{order})
	r.check(err)
	outcome, known := outcomes[order.ClientID]
	got := fmt.Sprintf("%s for %s", round(outcome.Size), round(outcome.Value))
	switch {
	case !known:
		got = "open"
	case outcome.Lapsed:
		got = "lapsed"
	case outcome.Refusal != "":
		got = "refused"
	}
	r.equal("outcome", got, want)
	return outcome
}

func (r *rig) expectGold(want string) {
	r.t.Helper()
	r.equal("the follower's gold", round(r.Balance(r.gold, r.follower.Address)), want)
}
