package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

// holding returns a scene in which the leader has 20 of A and the follow 2, bought at 100.
func holding(t *testing.T, settings string) *scene {
	s := newScene(t, settings)
	s.on("buy 20 A 100", "copied entry 2 -> 2")
	s.orders = nil
	return s
}

func (s *scene) notices() (codes []string) {
	for _, notice := range s.follow.Notices {
		codes = append(codes, notice.Code)
	}
	return codes
}

func TestMissedExitLeavesAsSoonAsTheBookAllows(t *testing.T) {
	s := holding(t, `{}`)
	s.offer("9@99.3")
	s.on("sell 20 A 99.9", "rejected slippage_exceeded 0 -> 2 drift 2")
	s.after(time.Hour)
	s.offer("0.5@99.5", "9@99.3")
	s.answer = func(order *rules.Order) *rules.Outcome {
		s.offer("9@99.3")
		return s.fillWhole(order)
	}
	s.expect("partial slippage_exceeded 0.5 -> 1.5 drift 1.5")
	s.offer("9@99.95")
	s.expect("copied reconcile 1.5 -> 0")
	s.expectOrders("sell 0.5@99.41", "sell 1.5@99.41")
	s.equal("positions", len(s.follow.Positions), "0")
}

func TestExitIsMadeUpForAfterAPauseOrARefusal(t *testing.T) {
	s := holding(t, `{}`)
	s.follow.State = rules.Paused
	s.on("sell 10 A 100", "skipped paused 0 -> 2 drift 1")
	s.on("buy 10 A 100", "skipped paused 0 -> 2 drift 1")
	s.after(time.Minute)
	s.follow.State = rules.Active
	s.expect("copied reconcile 1 -> 1")

	s.answer = func(*rules.Order) *rules.Outcome { return &rules.Outcome{Refusal: "busy"} }
	s.on("sell 20 A 100", "rejected venue_refused 0 -> 1 drift 1")
	s.after(time.Second, "rejected venue_refused 0 -> 1 drift 1")
	s.answer = s.fillWhole
	s.after(time.Second) // the wait has doubled
	s.after(time.Second, "copied reconcile 1 -> 0")
}

func TestExitAfterTakesTheMarketsPrice(t *testing.T) {
	s := holding(t, `{"exit_after":"1m"}`)
	s.offer("9@90")
	s.on("sell 20 A 100", "rejected slippage_exceeded 0 -> 2 drift 2")
	s.after(59 * time.Second)
	s.after(time.Second, "copied reconcile 2 -> 0")
	s.expectOrders("sell 2@89.55")
	s.equal("slippage", s.follow.Totals.Slippage, "20")
}

func TestRejectedEntryIsNeverMadeUpFor(t *testing.T) {
	s := newScene(t, `{}`)
	s.offer("9@101")
	s.on("buy 20 A 100", "rejected slippage_exceeded 0 -> 0")
	s.offer("9@100")
	s.told = map[string]rules.Holding{"A": {Size: d("20"), Entry: d("100")}}
	s.follow.Settings.JoinOpen = true
	s.after(time.Second)
	s.expectOrders()
}

func TestFillThatACopyCausedIsNotCopied(t *testing.T) {
	s := holding(t, `{}`)
	caused := func(fill string, want ...string) {
		t.Helper()
		s.trade(fill)
		s.fills[len(s.fills)-1].Caused = true
		s.told = map[string]rules.Holding{"A": {Size: s.leader["A"]}}
		s.expect(want...)
	}
	caused("sell 10 A 100.4", "skipped caused_by_copy 0 -> 2")
	caused("buy 30 A 100", "skipped caused_by_copy 0 -> 2")
	s.expectOrders()
	s.on("sell 20 A 100", "copied exit 1 -> 1")
	caused("sell 20 A 100", "skipped caused_by_copy 0 -> 1", "copied reconcile 1 -> 0") // the leader is flat
}

func TestPositionIsAtMostTenTimesTheLeaders(t *testing.T) {
	for settings, want := range map[string]string{
		`{}`: "partial leader_ratio_cap 90 -> 90", `{"max_leader_ratio":"0"}`: "copied entry 9000 -> 9000",
	} {
		s := newScene(t, settings)
		s.equity, s.leaderEquity = d("10000"), d("10")
		s.on("buy 9 JUNK 1", want)
	}
}

func TestCheapPositionMakesNoRoomForADearEntry(t *testing.T) {
	s := newScene(t, `{}`)
	s.equity, s.leaderEquity = d("10000"), d("10")
	s.on("buy 9 JUNK 0.01", "skipped leader_ratio_cap 0 -> 0")
	s.on("buy 0.1 JUNK 100", "partial leader_ratio_cap 1 -> 1")

	s = newScene(t, `{}`)
	s.on("buy 900 JUNK 0.1", "skipped below_minimum 0 -> 0")
	s.on("buy 1 JUNK 100", "copied entry 0.4 -> 0.4") // of the 90 carried, a lot and two least orders
}

func TestEntryIsSizedOnFreshEquityAndWithinTheLeadersLeverage(t *testing.T) {
	s := newScene(t, `{"multiplier":"2"}`)
	s.trade("buy 100 A 100")
	s.leaderEquity = d("100000") // deposited before the fill, and after the poll that gave it its equity
	s.expect("copied entry 2 -> 2")
	s.equity = d("600")
	s.on("buy 100 A 100", "partial leverage_cap 0.4 -> 2.4")
	s.equity = d("300")
	s.on("buy 100 A 100", "skipped leverage_cap 0 -> 2.4")
}

func TestWaitingFillsAreNettedIntoOneOrder(t *testing.T) {
	s := newScene(t, `{}`)
	for i := range 55 {
		s.trade("buy 2 A " + decimal.New(int64(10000+i), -2).String())
		s.now = start.Add(time.Second)
		s.fills[i].Time = s.now
	}
	netted := slices.Repeat([]string{"skipped netted 0 -> 0"}, 54)
	s.expect(append(netted, "copied entry 11 -> 11")...)
	s.expectOrders("buy 11@100.77") // from the average, 100.27

	s.orders = nil
	s.trade("buy 30 A 100")
	s.trade("sell 140 A 100")
	s.expect("skipped netted 0 -> 11", "copied exit 11 -> 0")
	s.trade("buy 30 A 100")
	s.trade("sell 30 A 100")
	s.expect("skipped netted 0 -> 0", "skipped netted 0 -> 0")
	s.trade("buy 30 A 100")
	s.trade("sell 10 A 100")
	s.expect("skipped netted 0 -> 0", "skipped netted 0 -> 0", "copied net 2 -> 2")
	s.trade("sell 20 A 100")
	s.trade("buy 20 A 100")
	s.expect("skipped netted 0 -> 2", "skipped netted 0 -> 2")
	s.expectOrders("sell 11@99.5", "buy 2@100.5")
	s.equal("target", s.follow.Positions["A"].Target(), "2")
}

func TestLiquidationIsBookedAndEndsEntries(t *testing.T) {
	s := newScene(t, `{"max_daily_loss":"500"}`)
	s.on("buy 1000 A 100", "copied entry 100 -> 100")
	s.held["A"] = d("0")
	s.ownFills = []rules.Fill{
		{Side: rules.Sell, Size: d("100"), Price: d("80"), Liquidation: true},
		{Side: rules.Sell, Size: d("100"), Price: d("101"), Copy: true}, // another follow's
	}
	s.on("buy 10 B 100.7", "booked liquidated 100 -> 0", "skipped daily_loss_stop 0 -> 0")
	s.equal("profit, loss and notices", []any{s.follow.NetProfit(), s.follow.Day.Loss, s.notices()},
		"[-2000 2000 [liquidated]]")
	s.now = s.now.Add(24 * time.Hour)
	s.on("buy 10 A 100", "skipped not_joined 0 -> 0")
}

func TestFundingIsBookedByTheFollowsShare(t *testing.T) {
	s := holding(t, `{}`)
	s.held["A"], s.own.Funding = d("8"), d("4")
	s.audit()
	s.own.Funding = d("2")
	s.audit()
	s.equal("funding and profit", []any{s.follow.Totals.Funding, s.follow.NetProfit()}, "[0.5 -0.5]")

	s = newScene(t, `{}`)
	s.follow.Mode = rules.Paper
	s.on("buy 20 A 100", "copied entry 2 -> 2")
	s.told = map[string]rules.Holding{"A": {Size: d("20"), Funding: d("30")}}
	s.expect()
	s.equal("funding on paper", s.follow.Totals.Funding, "3")
}

func TestOwnersRestingSaleIsCounted(t *testing.T) {
	s := holding(t, `{}`)
	s.own.Locked = d("2")
	s.audit()
	s.on("sell 20 A 100", "rejected own_order 0 -> 2 drift 2")
	s.after(time.Minute)
	s.own.Locked = d("0.5")
	s.after(time.Minute, "partial own_order 1.5 -> 0.5 drift 0.5")
	s.held["A"], s.own.Locked = d("0"), d("0")
	s.ownFills = []rules.Fill{{Side: rules.Sell, Size: d("0.5"), Price: d("110")}}
	s.audit("booked closed_elsewhere 0.5 -> 0")
	s.equal("profit", s.follow.Totals.Profit, "5")
}

func TestCopyNeverMeetsTheOwnersOrderNorErasesItsPosition(t *testing.T) {
	s := newScene(t, `{}`)
	s.own.Ask = d("100.2")
	s.on("buy 20 A 100", "copied entry 2 -> 2")
	s.own.Ask = d("100")
	s.on("buy 20 A 100", "rejected own_order 0 -> 2")
	s.held["A"] = d("7")
	s.on("sell 40 A 100", "copied exit 2 -> 0")
	s.on("sell 20 A 100", "skipped own_position 0 -> 0")
	s.expectOrders("buy 2@100.19", "sell 2@99.5")
	s.equal("the owner's own", s.held["A"], "5")
}

func TestFollowClosesWhatTheLeaderWithdrew(t *testing.T) {
	s := holding(t, `{}`)
	s.offer("9@99")
	s.leader["A"], s.told = d("10"), map[string]rules.Holding{"A": {Size: d("10")}}
	s.expect("copied reconcile 1 -> 1")
	s.on("sell 5 A 99", "copied exit 0.5 -> 0.5")
	s.told = map[string]rules.Holding{"A": {}}
	s.expect("copied reconcile 0.5 -> 0")
	s.equal("notices", s.notices(), "[leader_reduced]")
}

func TestDelistedMarketIsCleared(t *testing.T) {
	s := holding(t, `{}`)
	s.delisted = true
	s.audit()
	s.expect()
	s.equal("drift while the account holds it", s.follow.Positions["A"].Drift, "2")
	s.held["A"], s.ownFills = d("0"), []rules.Fill{{Side: rules.Sell, Size: d("2"), Price: d("70")}}
	s.audit("booked delisted 2 -> 0")
	s.equal("profit, notices, flat", []any{s.follow.NetProfit(), s.notices(), s.follow.Flat()}, "[-60 [delisted] true]")

	s = holding(t, `{}`)
	s.delisted = true
	s.follow.Flatten()
	s.expect("booked delisted 2 -> 0", "skipped not_held 0 -> 0")

	s = holding(t, `{}`)
	s.delisted, s.follow.Mode = true, rules.Paper
	s.audit("booked delisted 2 -> 0")
}

func TestAllInEntryIsFittedToTheFunds(t *testing.T) {
	for _, c := range [][3]string{
		{"1000", "99@100", "buy 10@100"}, {"1000", "99@100.2", "buy 9.9@100.5"}, {"500", "99@100", "buy 10@100.5"},
	} {
		s := newScene(t, `{}`)
		s.own.Funds = new(d(c[0]))
		s.offer(c[1])
		s.trade("buy 100 A 100")
		s.run()
		s.expectOrders(c[2])
	}
}

func TestFlattenLooksPastDustButNotDownTheBook(t *testing.T) {
	s := holding(t, `{}`)
	s.offer("0.1@101", "9@100")
	s.follow.Flatten()
	s.expect("copied flatten 2 -> 0")
	s.expectOrders("sell 2@99.5")

	s = holding(t, `{}`)
	s.offer("0.5@100", "9@1")
	s.answer = func(order *rules.Order) *rules.Outcome {
		s.offer("9@1")
		return s.fillWhole(order)
	}
	s.follow.Flatten()
	s.expect("partial slippage_exceeded 0.5 -> 1.5 drift 1.5")
	s.after(time.Hour)
}

func TestStopLossClosesAndStaysOutUntilTheLeaderIsFlat(t *testing.T) {
	s := holding(t, `{"stop_loss_bps":"500","join_open":true}`)
	s.last = d("95.1")
	s.expect()
	s.last = d("90") // one odd trade
	s.offer("9@99")
	s.expect()
	s.offer("9@94")
	s.follow.State = rules.Paused
	s.expect("copied stop_loss 2 -> 0")
	s.follow.State = rules.Active
	s.told = map[string]rules.Holding{"A": {Size: d("20"), Entry: d("100")}}
	s.expect()
	s.on("buy 20 A 94", "skipped not_joined 0 -> 0")
	s.on("sell 60 A 94", "copied flip 2 -> -2")
	s.last = d("99")
	s.offer("9@99")
	s.expect("copied stop_loss 2 -> 0")
	s.equal("profit and notices", []any{s.follow.NetProfit(), s.notices()}, "[-22 [stop_loss]]")
}

func TestFixedAmountIsForEachOrderOfTheLeaders(t *testing.T) {
	s := newScene(t, `{"fixed_amount":"400"}`)
	s.on("buy 2 A 100", "copied entry 4 -> 4")
	s.trade("buy 50 A 100")
	s.fills[1].Hash = s.fills[0].Hash
	s.expect("skipped order_copied 0 -> 4")
	s.on("buy 8 A 100", "copied entry 4 -> 8")
	s.on("buy 5 B 100", "partial leverage_cap 2 -> 2") // the equity is 1000
	s.on("sell 30 A 100", "copied exit 4 -> 4")
}

func TestOpenPositionIsJoinedOnceWithinTheToleranceOfItsEntry(t *testing.T) {
	s := newScene(t, `{}`)
	s.leader["A"], s.leader["B"] = d("-20"), d("20")
	s.told = map[string]rules.Holding{"A": {Size: d("-20"), Entry: d("100.4")}, "B": {Size: d("20"), Entry: d("99")}}
	s.expect()
	s.follow.Settings.JoinOpen = true
	s.expect("copied join 2 -> -2", "rejected slippage_exceeded 0 -> 0")
	s.last = d("99")
	s.after(time.Minute)
	s.on("buy 10 B 99", "skipped not_joined 0 -> 0")
	s.on("buy 10 A 99", "copied exit 1 -> -1")
}

func TestNothingIsTradedWhileTheOwnerHasNoKey(t *testing.T) {
	s := holding(t, `{"stop_loss_bps":"1"}`)
	s.follow.SetRevoked(true, s.now)
	s.on("buy 20 A 90", "skipped keys_revoked 0 -> 2")
	s.on("sell 20 A 101", "skipped keys_revoked 0 -> 2 drift 1")
	s.expectOrders()
	s.follow.SetRevoked(false, s.now)
	s.expect()
	s.follow.State = rules.Active
	s.expect("copied reconcile 1 -> 1")
}

func TestProgressWithoutTargetsGoesOn(t *testing.T) {
	const fill = `{"seq":0,"time":"2030-01-01T12:00:00Z","market":"A","price":"100","equity":"10000",`
	for stored, want := range map[string][]string{
		`"drift":"1"`: {"copied reconcile 1 -> 1"},
		`"task":{"kind":"exit","exit":true,"fill":` + fill + `"side":"sell","size":"5","start":"20"}}`: {
			"copied exit 0.5 -> 1.5",
		},
		`"task":{"kind":"entry","entry":true,"fill":` + fill + `"side":"buy","size":"10","start":"20"}}`: {
			"copied entry 1 -> 3",
		},
		`"task":{"kind":"flatten","exit":true,"fill":{"market":"A","side":"sell"}}`: {
			"copied flatten 2 -> 0",
		},
		`"exit_carry":"0.05"`: nil,
	} {
		s := newScene(t, `{}`)
		s.held["A"] = d("2")
		progress := `{"positions":{"A":{"size":"2","cost":"200","mark":"100","joined":"buy",` + stored + `}}}`
		if err := jsonx.Unmarshal([]byte(progress), &s.follow.Progress); err != nil {
			t.Fatal(err)
		}
		s.follow.UpgradeFormat1(s.now)
		s.expect(want...)
	}
}

func TestPoolPricesBySizeAndKeepsTheFiguresOfATinyPrice(t *testing.T) {
	pool := rules.NewPool(d("1000"), d("100000"), d("0.003"))
	found, value := pool.Take(rules.Sell, d("10"), d("90"))
	if got := found.String() + " " + value.Truncate(4).String(); got != "10 987.158" {
		t.Errorf("a sale: %s", got)
	}
	found, value = pool.Take(rules.Buy, d("500"), d("99"))
	if got := found.Truncate(2).String() + " " +
		value.Div(found).Add(d("1e-9")).Truncate(4).String(); got != "6.86 99" {
		t.Errorf("a purchase up to its limit, from what the sale left: %s", got)
	}
	if got := rules.NewPool(d("3e18"), d("1"),
		d("0")).Best(rules.Buy).Mul(d("1e19")).Truncate(6).String(); got != "3.333333" {
		t.Errorf("a tiny price: %s", got)
	}
}

// No entry is refused here, so the right position is known without the follow's own books. A flip's
// entry waits on its exit, so exits fail only where the leader never goes short.
func TestHoweverFillsAreNettedTheFollowerEndsAtItsShareOfTheLeader(t *testing.T) {
	for seed := range uint64(40) {
		s, random, flips := newScene(t, `{"max_entry_age":"1h"}`), rand.New(rand.NewPCG(seed, 0)), seed%2 == 0
		s.answer = func(order *rules.Order) *rules.Outcome {
			if flips || !order.Exit {
				return s.fillWhole(order)
			}
			part := &rules.Outcome{Size: d("0.1"), Value: d("10")}
			return []*rules.Outcome{s.fillWhole(order), part, {}, {Lapsed: true}, {Refusal: "no"}}[random.IntN(5)]
		}
		for range 100 {
			market, side, size := fmt.Sprint(random.IntN(2)), rules.Buy, decimal.Int(1+random.Int64N(30))
			if held := s.leader[market]; random.IntN(2) == 0 && (flips || !held.IsZero()) {
				side = rules.Sell
				if !flips {
					size = decimal.Min(size, held)
				}
			}
			s.trade(fmt.Sprint(side, " ", size, " ", market, " 100"))
			if random.IntN(3) == 0 {
				s.run()
			}
		}
		s.answer, s.now = s.fillWhole, s.now.Add(time.Minute)
		s.run()
		for market, leaders := range s.leader {
			if off := s.held[market].Sub(leaders.Mul(d("0.1"))); d("0.1").Less(off.Abs()) {
				t.Errorf("seed %d: the follower holds %s of %s, and the leader %s", seed, s.held[market], market,
					leaders)
			}
		}
	}
}
