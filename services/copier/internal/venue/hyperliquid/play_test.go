package hyperliquid_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/hyperliquidtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
	"github.com/indenture/indenture/services/copier/internal/venue/venuetest"
)

func TestFollowersEndAtTheirTargets(t *testing.T) { venuetest.Play(t, openArena) }

func openArena(t *testing.T) venuetest.Arena {
	fake, prices := hyperliquidtest.New(t), map[string]string{}
	leader, markets := fake.Open("60000"), []string{"SOL", "xyz:CL"}
	fake.SetFunds(leader, "xyz", "40000")
	arena := venuetest.Arena{
		Open: func() venue.Venue {
			return hyperliquid.New(hyperliquid.Options{URL: fake.URL, WeightPerMinute: unlimited, Now: time.Now})
		},
		Leader: leader, Markets: markets,
		Move: func(market string, price decimal.Decimal, thin bool) {
			prices[market] = price.String()
			size := map[bool]string{false: "100000", true: "0.02"}[thin]
			fake.SetBook(market, price.Sub(decimal.Must("0.1")).String(), price.String(), size)
		},
		Trade: func(market string, side rules.Side, size decimal.Decimal) {
			fake.Trade(leader, market, string(side), size.String(), prices[market])
		},
		Position: func(account, market string) decimal.Decimal { return decimal.Must(fake.Position(account, market)) },
		Refuse: func(follower string, refuse bool) {
			fake.Refuse(follower, map[bool]string{true: "Order price too far from oracle"}[refuse])
		},
	}
	for range 3 {
		follower := fake.Open("10000")
		fake.SetMode(follower, "unifiedAccount")
		arena.Followers = append(arena.Followers,
			venuetest.Follower{Owner: "bob", Account: follower, AgentKey: fake.Approve(follower)})
	}
	anyMarket := func(random *rand.Rand) string { return markets[random.IntN(len(markets))] }
	arena.Upsets = []func(*rand.Rand){
		func(random *rand.Rand) { fake.SetMode(leader, []string{"unifiedAccount", "disabled"}[random.IntN(2)]) },
		func(random *rand.Rand) { fake.PayFunding(anyMarket(random), "0.01") },
		func(random *rand.Rand) { fake.Lag(leader, 1+random.IntN(4)) },
		func(*rand.Rand) { fake.Trade(leader, "#10", "buy", "100", "0.6") },
		func(random *rand.Rand) {
			market := anyMarket(random)
			fake.TradeSlice(leader, market, "sell", "3", prices[market])
		},
		func(random *rand.Rand) {
			market := anyMarket(random)
			fake.Liquidate(leader, market, prices[market])
		},
	}
	return arena
}
