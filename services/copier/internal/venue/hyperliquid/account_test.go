package hyperliquid_test

import (
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

func TestEquityIsFreshAfterADepositOrAChangeOfMode(t *testing.T) {
	r := newRig(t, unlimited)
	equity := func() any { return r.account(r.leader, "", venue.Entry).Equity }
	r.equal("at first", equity(), "100000")
	r.SetFunds(r.leader, "", "100500")
	r.equal("after a small profit", equity(), "100500")
	r.equal("reads of the mode", r.Requests("userAbstraction"), "1")
	r.SetFunds(r.leader, "", "1000000")
	r.equal("after a deposit", equity(), "1000000")
	for _, mode := range []string{"unifiedAccount", "disabled", "portfolioMargin"} {
		r.SetMode(r.leader, mode)
		r.equal(mode, equity(), "1000000")
	}
	r.SetMode(r.leader, "somethingNew")
	if account := r.account(r.leader, "", venue.Entry); !strings.Contains(account.Unreadable, "somethingNew") {
		t.Errorf("an unknown mode gives %+v", account)
	}
}

func TestALeadersEquityIncludesItsFundsOnEveryDex(t *testing.T) {
	r := newRig(t, unlimited)
	r.SetFunds(r.leader, "io", "900000")
	feed := r.watch(r.leader)
	r.Trade(r.leader, "SOL", "buy", "1", "100")
	r.equal("before the fill", r.poll(feed).Fills[0].Equity, "1000000")
	r.equal("afresh", r.account(r.leader, "", venue.Entry).Equity, "1000000")
}

func TestHoldingsHaveTheEntryPriceAndTheFunding(t *testing.T) {
	r := newRig(t, unlimited)
	r.Trade(r.follower, "xyz:CL", "sell", "1", "80")
	r.Trade(r.follower, "xyz:CL", "sell", "3", "84")
	r.PayFunding("xyz:CL", "0.5")
	held := r.account(r.follower, "xyz:CL", venue.Exit).Holdings["xyz:CL"]
	r.equal("size, entry, funding", []any{held.Size, held.Entry, held.Funding}, "[-4 83 -2]")
}

func TestOwnRestingOrdersAreReadBeforeEachOrder(t *testing.T) {
	r := newRig(t, unlimited)
	prices := func(priority venue.Priority) any {
		held := r.account(r.follower, "SOL", priority).Holdings["SOL"]
		return []any{held.Bid, held.Ask}
	}
	r.SetStop(r.follower, "SOL", "sell", "90")
	r.Rest(r.follower, "BTC", "sell", "1", "70000")
	r.Rest(r.leader, "SOL", "sell", "1", "100")
	r.equal("none in this book", prices(venue.Entry), "[0 0]")
	for _, price := range []string{"97", "98"} {
		r.Rest(r.follower, "SOL", "buy", "1", price)
		r.Rest(r.follower, "SOL", "sell", "1", "1"+price)
	}
	r.equal("before an entry", prices(venue.Entry), "[98 197]")
	r.equal("before an exit", prices(venue.Exit), "[98 197]")
}

func TestAStateFromBeforeTheLastOrderIsNotBelieved(t *testing.T) {
	r := newRig(t, unlimited)
	r.account(r.follower, "SOL", venue.Entry)
	r.send("SOL", rules.Buy, "2", "100")
	r.Lag(r.follower, 1)
	if account, err := r.read(r.follower, "SOL", venue.Exit); err == nil {
		t.Errorf("the position that was just bought is missing from %+v", account)
	}
	r.equal("the position", r.account(r.follower, "SOL", venue.Exit).Holdings["SOL"].Size, "2")
}

func TestTheLastOrdersOfAnAddressAreKeptForExits(t *testing.T) {
	r := newRig(t, unlimited)
	r.send("SOL", rules.Buy, "1", "100")
	r.SetAllowance(r.follower, 205)
	entries := 0
	for ; r.account(r.follower, "SOL", venue.Entry).NoAllowance == "" && entries < 300; entries++ {
		r.send("SOL", rules.Buy, "1", "99.5") // it misses, and so earns nothing
	}
	r.equal("entries, and reads of the allowance", []int{entries, r.Requests("userRateLimit")}, "[5 1]")
	r.equal("an exit is held back by", r.account(r.follower, "SOL", venue.Exit).NoAllowance, "")
	_, outcome := r.send("SOL", rules.Sell, "1", "99")
	r.equal("the exit", outcome.Size, "1")
	r.pass(time.Minute)
	r.equal("once the exit has earned more", r.account(r.follower, "SOL", venue.Entry).NoAllowance, "")
}

func TestEntriesStopWhenTheOwnerHasSpentTheAllowance(t *testing.T) {
	r := newRig(t, unlimited)
	r.account(r.follower, "SOL", venue.Entry)
	r.SetAllowance(r.follower, 0)
	if _, outcome := r.send("SOL", rules.Buy, "1", "100"); outcome.Refusal == "" || outcome.KeyInvalid {
		t.Errorf("got %+v", outcome)
	}
	if why := r.account(r.follower, "SOL", venue.Entry).NoAllowance; !strings.Contains(why, "only 0 more orders") {
		t.Errorf("got %q", why)
	}
}

func TestARevokedAPIWalletIsNamed(t *testing.T) {
	r := newRig(t, unlimited)
	for _, revoked := range []bool{false, true} {
		if revoked {
			r.Revoke(r.follower)
		}
		invalid, err := r.venue.CheckKey(t.Context(), r.follower, r.key)
		r.check(err)
		_, outcome := r.send("SOL", rules.Buy, "1", "100")
		if outcome.KeyInvalid != revoked || (invalid != "") != revoked {
			t.Errorf("revoked is %t: the check says %q, and an order %+v", revoked, invalid, outcome)
		}
	}
}

func TestHistoryTellsCopiesFromTheOwnersTradesAndTheVenues(t *testing.T) {
	r := newRig(t, unlimited)
	r.send("SOL", rules.Buy, "5", "100")
	r.Trade(r.follower, "ETH", "buy", "1", "3000")
	r.TradeSlice(r.follower, "SOL", "sell", "1", "101")
	r.Liquidate(r.follower, "SOL", "80")
	r.Trade(r.follower, "SOL", "buy", "2", "81")
	r.Delist("SOL", "70")
	fills, err := r.venue.Fills(t.Context(), r.follower, "SOL", r.begin, venue.Exit)
	r.check(err)
	var got [][]any
	for _, fill := range fills {
		got = append(got, []any{fill.Price, fill.Copy, fill.Liquidation})
	}
	r.equal("price, copy, liquidation", got,
		"[[100 true false] [101 false false] [80 false true] [81 false false] [70 false true]]")
}

func TestEachOfManyExitsWaitsForItsOwnOrders(t *testing.T) {
	r := newRig(t, 1200)
	var followers []string
	for range 20 {
		follower := r.Open("10000")
		r.account(follower, "SOL", venue.Entry)
		r.Rest(follower, "SOL", "buy", "1", "99.5")
		r.pass(time.Minute)
		followers = append(followers, follower)
	}
	waits := 0
	for _, follower := range followers {
		account, err := r.read(follower, "SOL", venue.Exit)
		if err != nil {
			waits++
			r.pass(2 * time.Second)
			account = r.account(follower, "SOL", venue.Exit)
		}
		r.equal("the follower's own bid", account.Holdings["SOL"].Bid, "99.5")
	}
	r.equal("the budget ran out", waits > 0, "true")
}
