package copier_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/hyperliquidtest"
)

// pair is a live follow on the fake, whose follower has a tenth of its leader's equity.
type pair struct {
	*follow
	fake                   *hyperliquidtest.Server
	leader, follower, coin string
}

// openPair trades a coin that no other pair does, with 99.9 bid and 100 asked.
func openPair(t *testing.T, stack *stacktest.Stack, fake *hyperliquidtest.Server, coin string, settings object) *pair {
	t.Helper()
	p := &pair{fake: fake, leader: fake.Open("100000"), follower: fake.Open("10000"), coin: coin}
	fake.SetMode(p.follower, "unifiedAccount")
	fake.SetBook(coin, "99.9", "100", "100000")
	request := object{"venue": "hyperliquid", "leader": p.leader, "follower": p.follower, "max_entry_age": "1h"}
	maps.Copy(request, settings)
	p.follow = newFollow(t, stacktest.NewClient(t, stack.URL, stack.Admin.Key), request)
	p.arm()
	return p
}

func (p *pair) arm() {
	p.t.Helper()
	p.owner.Post(p.path+"/arm", object{"agent_key": p.fake.Approve(p.follower)}).Want(http.StatusOK)
}

func (p *pair) lead(side, size string) { p.fake.Trade(p.leader, p.coin, side, size, "100") }

func (p *pair) awaitAlert(code string) {
	p.t.Helper()
	stacktest.Eventually(p.t, "the alert "+code, func() bool { return strings.Contains(p.field("alerts"), code) })
}

func (p *pair) awaitPosition(size string) {
	p.t.Helper()
	stacktest.Eventually(p.t, "a position of "+size, func() bool { return p.fake.Position(p.follower, p.coin) == size })
}

func TestReconcileOnHyperliquid(t *testing.T) {
	t.Parallel()
	fake := hyperliquidtest.New(t)
	stack := stacktest.Dev(t, onFake(fake), stacktest.WithEnv("INDENTURE_COPIER_SAMPLE_INTERVAL=300ms"))
	run := func(name, coin string, settings object, test func(t *testing.T, p *pair)) {
		t.Run(name, func(t *testing.T) {
			p := openPair(t, stack, fake, coin, settings)
			test(t, p)
			p.owner.Do(http.MethodDelete, p.path, nil).Want(http.StatusOK)
		})
	}

	run("a builder's market is traded, and its funding counted", "xyz:CL", nil, func(t *testing.T, p *pair) {
		p.lead("buy", "100")
		equal(t, p.expect("copied entry 10 -> 10").Fee, "0.09")
		fake.PayFunding(p.coin, "0.25")
		stacktest.Eventually(t, "funding is booked", func() bool { return p.field("totals.funding") == "2.5" })
		p.lead("sell", "100")
		p.expect("copied exit 10 -> 0")
	})
	run("a deposit or a change of mode does not enlarge a copy", "SOL", nil, func(_ *testing.T, p *pair) {
		p.lead("buy", "100")
		p.expect("copied entry 10 -> 10")
		fake.SetMode(p.leader, "unifiedAccount")
		p.lead("buy", "100")
		p.expect("copied entry 10 -> 20")
		p.lead("sell", "200")
		p.expect("copied exit 20 -> 0")
		fake.SetFunds(p.leader, "", "1000000")
		p.lead("buy", "1000")
		p.expect("copied entry 10 -> 10")
	})
	run("a liquidation stops entries", "ETH", object{"max_daily_loss": "500"}, func(t *testing.T, p *pair) {
		p.lead("buy", "1000")
		p.expect("copied entry 100 -> 100")
		fake.Liquidate(p.follower, p.coin, "80")
		equal(t, p.expect("booked liquidated 100 -> 0").Profit, "-2000")
		p.awaitAlert("daily_loss_stop")
		fake.Trade(p.leader, "BTC", "buy", "1", "66411")
		equal(t, p.next().Reason, "daily_loss_stop")
	})
	run("a copy leaves the follower's own order alone", "AVAX", nil, func(t *testing.T, p *pair) {
		p.lead("buy", "100")
		p.expect("copied entry 10 -> 10")
		fake.Rest(p.follower, p.coin, "sell", "10", "100")
		p.lead("buy", "100")
		equal(t, p.next().Reason, "own_order")
		equal(t, fmt.Sprint(fake.Resting(p.follower), " ", p.field("positions.0.size")), "1 10")
		p.lead("sell", "200")
		p.expect("copied exit 10 -> 0")
	})
	run("a fill that a copy caused is not copied", "BNB", nil, func(t *testing.T, p *pair) {
		fake.SetBook(p.coin, "99", "101", "100000")
		fake.Rest(p.leader, p.coin, "buy", "1000", "100")
		fake.Rest(p.leader, p.coin, "sell", "1000", "100.4")
		p.lead("buy", "100")
		p.expect("copied entry 10 -> 10")
		equal(t, p.next().Reason, "caused_by_copy")
		fake.Trade(p.leader, "BTC", "buy", "1", "66411")
		equal(t, p.expect("copied entry 0.1 -> 0.1").Market+" "+fake.Position(p.follower, p.coin), "BTC 10")
	})
	run("a delisted position is cleared at the settlement's price", "LTC", nil, func(t *testing.T, p *pair) {
		p.lead("buy", "100")
		p.expect("copied entry 10 -> 10")
		fake.Delist(p.coin, "90")
		stacktest.Eventually(t, "the position is cleared", func() bool { return p.field("positions") == "[]" })
		equal(t, p.field("totals.profit"), "-100")
	})
	run("an exit goes through once a revoked key is replaced", "APT", nil, func(_ *testing.T, p *pair) {
		p.lead("buy", "100")
		p.expect("copied entry 10 -> 10")
		fake.Revoke(p.follower)
		p.lead("sell", "100")
		p.expect("rejected venue_refused 0 -> 10")
		p.awaitAlert("key_invalid")
		p.arm()
		p.awaitPosition("0")
	})
	run("a spent allowance stops entries, and no exit", "AAVE", nil, func(t *testing.T, p *pair) {
		p.lead("buy", "100")
		p.expect("copied entry 10 -> 10")
		fake.SetAllowance(p.follower, 0)
		for _, reason := range []string{"venue_refused", "order_allowance"} {
			p.lead("buy", "100")
			equal(t, p.next().Reason, reason)
		}
		fake.SetAllowance(p.follower, 1)
		p.lead("sell", "300")
		p.expect("copied exit 10 -> 0")
	})
}
