package rules_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

func TestEntryIsTheLeadersShareOfAFreshBalanceRoundedDown(t *testing.T) {
	s := newScene(t, `{}`)
	s.on("buy 10.9 A 100", "copied entry 1 -> 1")
	s.equity = d("2000")
	s.on("buy 10.1 A 100", "copied entry 2.1 -> 3.1") // 2.02, and the 0.09 that was cut off
	s.expectOrders("buy 1@100.5", "buy 2.1@100.5")

	newScene(t, `{"multiplier":2.5}`).on("sell 10 A 100", "copied entry 2.5 -> -2.5")
	s.equity = d("0")
	s.on("buy 10 A 100", "skipped no_equity 0 -> 3.1")
}

func TestAmountsUnderTheMinimumCarryForwardAndEndWithThePosition(t *testing.T) {
	s := newScene(t, `{}`)
	s.on("buy 4 A 10", "skipped below_minimum 0 -> 0")
	s.on("buy 5.9 A 10", "skipped below_minimum 0 -> 0")
	s.on("buy 0.1 A 10", "copied entry 1 -> 1")
	s.on("buy 9 A 10", "skipped below_minimum 0 -> 1")
	s.on("sell 19 A 10", "copied exit 1 -> 0") // a full close may be under the minimum
	s.on("buy 9 A 10", "skipped below_minimum 0 -> 0")
}

func TestSlippageIsRejectedWithNoResizingRetryOrCarry(t *testing.T) {
	s := newScene(t, `{}`)
	s.offer("0.5@100", "0.5@100.51")
	s.on("buy 10 A 100", "rejected slippage_exceeded 0 -> 0")
	s.offer("0.9@100")
	s.on("buy 10 A 100", "rejected slippage_exceeded 0 -> 0")
	s.offer()
	s.on("buy 10 A 100", "rejected slippage_exceeded 0 -> 0")
	s.expectOrders()
	s.offer("0.5@100", "0.5@100.5")
	s.on("buy 10 A 100", "copied entry 1 -> 1")
	s.offer("1@50") // only an adverse price counts
	s.on("buy 10 A 100", "copied entry 1 -> 2")
	s.offer("1@99.49")
	s.on("sell 10 B 100", "rejected slippage_exceeded 0 -> 0")
}

func TestLimitPriceIsValidAndNeverPastTheTolerance(t *testing.T) {
	market := rules.Market{Tick: d("0.0001"), Figures: 5}
	for _, c := range [][3]string{{"66411", "66743", "66079"}, {"123456", "124073", "122839"},
		{"1.2345", "1.2406", "1.2284"}, {"0.0123", "0.0123", "0.0123"}} {
		buy, sell := market.Limit(rules.Buy, d(c[0]), d("50")), market.Limit(rules.Sell, d(c[0]), d("50"))
		if buy.String() != c[1] || sell.String() != c[2] {
			t.Errorf("at %s: got %s and %s, want %v", c[0], buy, sell, c[1:])
		}
	}
}

func TestOldEntriesAreRefusedAndOldExitsAreNot(t *testing.T) {
	s := newScene(t, `{}`)
	s.on("buy 20 A 100", "copied entry 2 -> 2")
	s.trade("buy 20 A 100")
	s.trade("sell 20 A 100")
	s.now = s.now.Add(time.Minute)
	s.expect("rejected too_old 0 -> 2", "copied exit 1 -> 1")
}

func TestExitsReduceByTheLeadersFractionAndNoMoreThanIsHeld(t *testing.T) {
	s := newScene(t, `{}`)
	s.on("buy 40 A 100", "copied entry 4 -> 4")
	s.equity = d("5")
	s.on("sell 10 A 110", "copied exit 1 -> 3")
	s.on("sell 0.5 A 110", "skipped below_minimum 0 -> 3")
	s.on("sell 0.5 A 110", "copied exit 0.1 -> 2.9")
	s.held["A"] = d("2") // the owner sold by hand
	s.on("sell 29 A 110", "booked closed_elsewhere 0.9 -> 2", "copied exit 2 -> 0")
	if profit := s.follow.Totals.Profit.String(); profit != "40" {
		t.Errorf("profit is %s", profit)
	}
}

func TestFlipIsACloseAndThenAGatedOpen(t *testing.T) {
	s := newScene(t, `{"exit_tolerance_bps":"200"}`)
	s.on("buy 10 A 100", "copied entry 1 -> 1")
	s.on("sell 30 A 100", "copied flip 3 -> -2")
	s.offer("100@101")
	s.on("buy 30 A 100", "partial slippage_exceeded 2 -> 0")
	s.expectOrders("buy 1@100.5", "sell 1@98", "sell 2@99.5", "buy 2@102")
}

func TestPositionOlderThanTheFollowIsNotJoined(t *testing.T) {
	s := newScene(t, `{}`)
	s.follow.Since = start.Add(time.Second)
	s.on("buy 10 A 100")
	s.on("buy 10 A 100", "skipped not_joined 0 -> 0")
	s.on("sell 10 A 100", "skipped not_held 0 -> 0")
	s.on("sell 30 A 100", "copied flip 2 -> -2")
}

func TestRefusedExitIsDriftUntilItIsClosed(t *testing.T) {
	s := newScene(t, `{}`)
	s.on("buy 40 A 100", "copied entry 4 -> 4")
	s.offer("9@90")
	s.trade("sell 20 A 100")
	if records := s.run(); len(records) != 1 || !records[0].RefusedExit() || records[0].Drift.String() != "2" {
		t.Fatalf("got %+v", records)
	}
	s.on("sell 20 A 100", "rejected slippage_exceeded 0 -> 4 drift 4")
	s.follow.Flatten()
	s.expect("copied flatten 4 -> 0")
	s.expectOrders("buy 4@100.5", "sell 4@89.55")
}

func TestFlattenWorksWhilePausedAndLeavesTheLeadersPosition(t *testing.T) {
	s := newScene(t, `{}`)
	s.on("buy 20 A 100", "copied entry 2 -> 2")
	s.follow.State = rules.Paused
	s.on("buy 20 A 100", "skipped paused 0 -> 2")
	s.on("sell 20 A 100", "skipped paused 0 -> 2 drift 1")
	s.follow.Flatten()
	s.expect("copied flatten 2 -> 0")
	s.follow.State = rules.Active
	s.on("buy 20 A 100", "skipped not_joined 0 -> 0")
}

func TestLimitsHoldBackEntriesAndNeverExits(t *testing.T) {
	s := newScene(t,
		`{"max_order_value":"150","max_position_value":"200","markets":[" a ","b","odd"],"excluded_markets":["B"]}`)
	s.on("buy 30 A 100", "partial order_cap 1.5 -> 1.5")
	s.on("buy 10 A 100", "partial position_cap 0.5 -> 2")
	s.on("buy 10 A 100", "skipped position_cap 0 -> 2")
	s.on("buy 10 B 100", "skipped market_excluded 0 -> 0")
	s.on("buy 10 C 100", "skipped market_excluded 0 -> 0")
	s.on("buy 10 ODD 100", "skipped unsupported_market 0 -> 0")
	s.follow.Settings.ReduceOnly = true
	s.on("buy 10 A 100", "skipped reduce_only 0 -> 2")
	s.follow.Settings.Markets = []string{"B"}
	s.on("sell 60 A 100", "copied exit 2 -> 0")
}

func TestDailyLossStopsEntriesUntilTheNextDay(t *testing.T) {
	s := newScene(t, `{"max_daily_loss":"20"}`)
	s.on("buy 20 A 100", "copied entry 2 -> 2")
	s.on("buy 20 A 90", "skipped daily_loss_stop 0 -> 2")
	s.on("buy 20 A 120", "skipped daily_loss_stop 0 -> 2") // a recovery does not lift it
	s.on("sell 30 A 120", "copied exit 1 -> 1")
	s.now = s.now.Add(12 * time.Hour)
	s.on("buy 10 A 120", "copied entry 1 -> 2")
}

func TestUnknownOrderHoldsItsMarketAndNoOther(t *testing.T) {
	s := newScene(t, `{}`)
	s.answer = func(*rules.Order) *rules.Outcome { return nil }
	s.on("buy 20 A 100")
	s.answer = s.fillWhole
	s.on("sell 10 A 100")
	s.on("buy 30 B 100", "copied entry 3 -> 3")
	s.expectOrders("buy 2@100.5", "buy 3@100.5")
	s.settle(&s.orders[0], s.fillWhole(&s.orders[0]))
	s.expect("copied entry 2 -> 2", "copied exit 1 -> 1")
}

func TestFillThatLeavesTheWindowWhileHeldIsStillRecorded(t *testing.T) {
	s := newScene(t, `{}`)
	s.answer = func(*rules.Order) *rules.Outcome { return nil }
	s.on("buy 20 A 100")
	s.on("buy 10 A 100")
	s.floor = s.now.Add(time.Second)
	s.expect("skipped outside_window 0 -> 0")
}

func TestWhatTheVenueMakesOfAnOrder(t *testing.T) {
	for want, outcome := range map[string]rules.Outcome{
		"partial partial_fill 0.5 -> 0.5":   {Size: d("0.5"), Value: d("50")},
		"rejected slippage_exceeded 0 -> 0": {},
		"rejected venue_refused 0 -> 0":     {Refusal: "no margin"},
		"rejected not_placed 0 -> 0":        {Lapsed: true},
	} {
		s := newScene(t, `{}`)
		s.answer = func(*rules.Order) *rules.Outcome { return &outcome }
		s.on("buy 20 A 100", want)
		if len(s.orders) > 1 != outcome.Lapsed {
			t.Errorf("%s took %d orders", want, len(s.orders))
		}
	}
}

func TestOutageDelaysAFillAndNeverKeepsAnExitBehindAnEntry(t *testing.T) {
	s := newScene(t, `{}`)
	s.on("buy 20 A 100", "copied entry 2 -> 2")
	s.outage = errors.New("down")
	s.on("buy 20 A 100")
	s.on("sell 10 A 100", "skipped netted 0 -> 2", "skipped netted 0 -> 2", "rejected venue_unavailable 0 -> 2")
	s.outage = nil
	s.expect("copied reconcile 0.5 -> 1.5")
}

func TestArmingDropsWhatWasOnPaper(t *testing.T) {
	s := newScene(t, `{"paper_equity":"5000"}`)
	s.follow.Mode = rules.Paper
	s.on("buy 20 A 100", "copied entry 10 -> 10")
	s.follow.SetMode(rules.Live)
	s.on("buy 20 A 100", "skipped not_joined 0 -> 0")
	s.on("sell 40 A 100", "skipped not_held 0 -> 0")
	s.on("buy 20 A 100", "copied entry 2 -> 2")
	s.expectOrders("buy 2@100.5")
}

func TestEveryFillGetsOneRecordAndTheBooksMatchTheVenue(t *testing.T) {
	for seed := range uint64(20) {
		s, random := newScene(t, `{"max_position_value":"900"}`), rand.New(rand.NewPCG(seed, 0))
		s.answer = func(order *rules.Order) *rules.Outcome {
			if held := s.held[order.Market]; order.Exit && held.Abs().Less(order.Size) ||
				!order.Exit && order.Side.Signed(held).Sign() < 0 {
				t.Fatalf("seed %d: %+v passes through zero from %s", seed, order, held)
			}
			return []*rules.Outcome{
				s.fillWhole(order), s.fillWhole(order), {Size: d("0.1"), Value: d("10")}, {}, {Lapsed: true}, nil,
			}[random.IntN(6)]
		}
		seen := map[time.Time]int{}
		for round := 0; round < 150 || s.follow.Busy(); round++ {
			if round < 150 {
				s.trade(fmt.Sprint([]string{"buy ", "sell "}[random.IntN(2)], 1+random.IntN(30),
					[]string{" A", " B"}[random.IntN(2)], " 100"))
			}
			for _, order := range s.follow.Orders() {
				if random.IntN(3) == 0 {
					s.settle(order, s.fillWhole(order))
				}
			}
			for _, record := range s.run() {
				if record.Kind.OfFill() {
					seen[record.LeaderTime]++
				}
			}
		}
		for _, fill := range s.fills {
			if seen[fill.Time] != 1 {
				t.Fatalf("seed %d: fill %d has %d records", seed, fill.Seq, seen[fill.Time])
			}
		}
		for market, position := range s.follow.Positions {
			if !position.Size.Equal(s.held[market]) {
				t.Fatalf("seed %d: the follow counts %s of %s, and the venue %s", seed, position.Size, market,
					s.held[market])
			}
		}
	}
}

func TestSettingsNameWhatIsWrong(t *testing.T) {
	for change, want := range map[string]string{
		`multiplier "0"`: "above 0", `multiplier "1,5"`: "multiplier must be written like",
		`multiplier 101`:     "from 0 to 100",
		`tolerance_bps "-1"`: "from 0 to 5000", `tolerance "1"`: "not a setting", `max_entry_age 30`: `like "30s"`,
		`max_entry_age "0s"`: "from 1s", `markets "BTC"`: `like ["BTC"]`, `markets [""]`: "a market's name",
		`max_order_value "1e-20"`: "decimal places",
	} {
		name, value, _ := strings.Cut(change, " ")
		if _, err := rules.DefaultSettings().With(map[string]jsonx.Raw{name: jsonx.Raw(value)}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", change, err, want)
		}
	}
	before := newScene(t, `{"tolerance_bps":7,"multiplier":"2"}`).follow.Settings
	if after, err := before.With(map[string]jsonx.Raw{"tolerance_bps": jsonx.Raw("null")}); err != nil ||
		after.ToleranceBps.String()+after.Multiplier.String() != "502" {
		t.Errorf("null must restore that one default: %+v, %v", after, err)
	}
}
