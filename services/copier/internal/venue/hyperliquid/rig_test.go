package hyperliquid_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/hyperliquidtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

// rig is a venue with a stopped clock, a leader, and a follower who lets the copier trade.
type rig struct {
	*hyperliquidtest.Server
	t                     *testing.T
	venue                 *hyperliquid.Venue
	leader, follower, key string
	begin                 time.Time
}

func newRig(t *testing.T, weight int) *rig {
	fake := hyperliquidtest.New(t)
	fake.SetTime(time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC))
	r := &rig{Server: fake, t: t, begin: fake.Now(), leader: fake.Open("100000"), follower: fake.Open("10000"),
		venue: hyperliquid.New(hyperliquid.Options{URL: fake.URL, WeightPerMinute: weight, Now: fake.Now})}
	r.key = fake.Approve(r.follower)
	fake.SetBook("SOL", "99", "100", "1000")
	return r
}

func (r *rig) pass(d time.Duration) { r.SetTime(r.Now().Add(d)) }

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) equal(what string, got any, want string) {
	r.t.Helper()
	if text := fmt.Sprint(got); text != want {
		r.t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

// read asks about an account, as before an order if a market is given.
func (r *rig) read(user, trading string, priority venue.Priority) (rules.Account, error) {
	accounts, err := r.venue.Accounts(r.t.Context(), venue.AccountQuery{
		Names: []string{user}, Quote: hyperliquid.Quote, Markets: []string{trading},
		Trading: trading, Priority: priority,
	})
	if err != nil {
		return rules.Account{}, err
	}
	return accounts[0], nil
}

func (r *rig) account(user, trading string, priority venue.Priority) rules.Account {
	r.t.Helper()
	account, err := r.read(user, trading, priority)
	r.check(err)
	return account
}

func (r *rig) market(coin string) rules.Market {
	r.t.Helper()
	market, err := r.venue.Market(r.t.Context(), coin, venue.Entry)
	r.check(err)
	return market
}

// send places an order of the follower's.
func (r *rig) send(market string, side rules.Side, size, limit string) (rules.Order, rules.Outcome) {
	r.t.Helper()
	order := rules.Order{ClientID: rules.NewClientID(), Account: r.follower, Market: market, Side: side,
		Size: decimal.Must(size), Limit: decimal.Must(limit), Created: r.Now(), Deadline: r.Now().Add(20 * time.Second)}
	r.check(r.venue.Prepare(r.t.Context(), &order, r.key))
	outcomes, err := r.venue.Send(r.t.Context(), []rules.Order{order})
	r.check(err)
	return order, outcomes[order.ClientID]
}

// watch returns a feed that has seen the leader's state, and can vouch for it.
func (r *rig) watch(leader string) venue.Feed {
	r.t.Helper()
	feed := r.venue.Watch(leader)
	r.poll(feed)
	r.poll(feed)
	return feed
}

func (r *rig) poll(feed venue.Feed, copies ...rules.Order) venue.Reply {
	r.t.Helper()
	reply, err := feed.Poll(r.t.Context(), venue.PollQuery{From: r.begin, Copies: copies})
	r.check(err)
	return reply
}
