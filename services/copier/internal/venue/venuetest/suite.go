// Package venuetest holds the suite that every venue passes.
package venuetest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// World is a venue with one market, in which a leader has an equity of 10000 and a follower, who lets
// the copier trade, one of 1000. Neither holds anything yet.
type World struct {
	Venue                   venue.Venue
	Owner, Leader, Follower string
	AgentKey, Market        string
	// Offer leaves this size bid at 99 and asked at 100, and nothing else in the book.
	Offer func(size string)
	// LeaderBuys makes one fill at 100.
	LeaderBuys func(size string)
	// Pool is set if the market is a pool. Offer then makes it deep, and numbers count to two digits.
	Pool bool
	// Settle, if set, makes final what has been sent.
	Settle func()
}

type suite struct {
	World
	*testing.T
	// refused holds the outcomes of the orders that Prepare refused.
	refused venue.Outcomes
}

// Run checks what the engine relies on. Each case gets a world of its own.
func Run(t *testing.T, open func(t *testing.T) World) {
	for name, check := range map[string]func(suite){
		"names get one form":                          admits,
		"markets and books are described":             describes,
		"fills come in order with what preceded":      feeds,
		"an order fills within its limit, no more":    fillsWithinLimit,
		"an order that was sent trades once":          resolvesSent,
		"an order that was not sent is placed":        resolvesUnsent,
		"an order past its deadline never trades":     lapses,
		"a refusal is final and stops no other order": refuses,
	} {
		t.Run(name, func(t *testing.T) { check(suite{open(t), t, venue.Outcomes{}}) })
	}
}

func must[T any](value T, err error) func(suite) T {
	return func(s suite) T {
		s.Helper()
		if err != nil {
			s.Fatal(err)
		}
		return value
	}
}

func (s suite) equal(what string, got any, want string) {
	s.Helper()
	if text := fmt.Sprint(got); text != want {
		s.Errorf("%s: got %s, want %s", what, text, want)
	}
}

// either picks what is expected of a book or of a pool.
func (s suite) either(book, pool string) string {
	if s.Pool {
		return pool
	}
	return book
}

func (s suite) round(x decimal.Decimal) decimal.Decimal {
	if !s.Pool {
		return x
	}
	step := decimal.New(1, x.Magnitude()-1)
	return x.Add(step.Div(decimal.Int(2))).Floor(step)
}

func (s suite) expectPosition(want string) {
	s.Helper()
	s.equal("position", s.round(s.account(venue.Exit).Holdings[s.Market].Size), want)
}

func (s suite) market() rules.Market {
	return must(s.Venue.Market(s.Context(), s.Market, venue.Entry))(s)
}

func (s suite) account(priority venue.Priority) rules.Account {
	return must(s.Venue.Accounts(s.Context(), venue.AccountQuery{
		Names: []string{s.Follower}, Quote: s.market().Quote, Markets: []string{s.Market}, Trading: s.Market,
		Priority: priority,
	}))(s)[0]
}

func (s suite) order(side rules.Side, size, limit string, lifetime time.Duration) rules.Order {
	s.Helper()
	s.market()
	order := rules.Order{ClientID: rules.NewClientID(), Account: s.Follower, Market: s.Market, Side: side,
		Size: decimal.Must(size), Limit: decimal.Must(limit), Exit: side == rules.Sell,
		Deadline: time.Now().Add(lifetime)}
	if s.Pool {
		book := must(s.Venue.Book(s.Context(), s.Market, venue.Entry))(s)
		_, order.Value = book.Take(side, order.Size, order.Limit)
	}
	if err := s.Venue.Prepare(s.Context(), &order, s.AgentKey); problem.StatusOf(err)/100 == 4 {
		s.refused[order.ClientID] = rules.Outcome{Refusal: err.Error()}
	} else if err != nil {
		s.Fatal(err)
	}
	return order
}

func (s suite) expect(outcomes venue.Outcomes, order rules.Order, want string) {
	s.Helper()
	switch outcome, known := outcomes[order.ClientID]; {
	case !known:
		s.equal("outcome", "unknown", want)
	case outcome.Lapsed:
		s.equal("outcome", "lapsed", want)
	case outcome.Refusal != "":
		s.equal("outcome "+outcome.Refusal, "refused", want)
	default:
		s.equal("outcome", fmt.Sprintf("%s for %s", s.round(outcome.Size), s.round(outcome.Value)), want)
	}
}

func (s suite) send(orders ...rules.Order) venue.Outcomes {
	s.Helper()
	return s.place(s.Venue.Send, orders)
}

func (s suite) resolve(orders ...rules.Order) venue.Outcomes {
	s.Helper()
	return s.place(s.Venue.Resolve, orders)
}

type placer func(context.Context, []rules.Order) (venue.Outcomes, error)

// place returns the final outcomes. As in the engine, an order that Prepare refused is not sent.
func (s suite) place(call placer, orders []rules.Order) venue.Outcomes {
	s.Helper()
	orders = slices.DeleteFunc(orders, func(order rules.Order) bool { return s.refused[order.ClientID].Refusal != "" })
	outcomes := maps.Clone(s.refused)
	maps.Copy(outcomes, must(call(s.Context(), orders))(s))
	if s.Settle != nil {
		s.Settle()
		maps.Copy(outcomes, must(s.Venue.Resolve(s.Context(), orders))(s))
	}
	return outcomes
}

func admits(s suite) {
	parties := venue.Parties{Owner: s.Owner, Leader: strings.ToUpper(s.Leader), Follower: strings.ToUpper(s.Follower),
		Quote: strings.ToLower(s.market().Quote), Mode: rules.Live}
	must(s.Venue.Admit(s.Context(), &parties, s.AgentKey))(s)
	s.equal("parties", []string{parties.Leader, parties.Follower, parties.Quote},
		fmt.Sprint([]string{s.Leader, s.Follower, s.market().Quote}))
	parties.Leader = "no such name"
	if _, err := s.Venue.Admit(s.Context(), &parties, s.AgentKey); problem.StatusOf(err) != http.StatusBadRequest {
		s.Errorf("a malformed leader: %v", err)
	}
}

func describes(s suite) {
	if market := s.market(); market.Untradable != "" || market.Lot.Sign() <= 0 || market.Tick.Sign() <= 0 {
		s.Errorf("market: %+v", market)
	}
	if market := must(s.Venue.Market(s.Context(), "NOSUCH", venue.Entry))(s); market.Untradable == "" {
		s.Error("an unknown market can be traded")
	}
	s.Offer("3")
	book := must(s.Venue.Book(s.Context(), s.Market, venue.Entry))(s)
	found, _ := book.Take(rules.Buy, decimal.Int(9), decimal.Int(1000))
	s.equal("bid, ask", []any{s.round(book.Best(rules.Sell)), s.round(book.Best(rules.Buy))}, "[99 100]")
	s.equal("depth", found, s.either("3", "9"))
	s.equal("equity", s.round(s.account(venue.Entry).Equity), "1000")
	s.LeaderBuys("1")
	if price := must(s.Venue.Prices(s.Context(), []string{s.Market}, venue.Background))(s)[s.Market]; price.Less(
		decimal.Int(99)) || decimal.Int(100).Less(price) {
		s.Errorf("the price is %s", price)
	}
}

func feeds(s suite) {
	s.Offer("50")
	since := must(s.Venue.Admit(s.Context(),
		&venue.Parties{Owner: s.Owner, Leader: s.Leader, Follower: s.Follower, Quote: s.market().Quote}, ""))(s)
	feed := s.Venue.Watch(s.Leader)
	s.equal("fills before any trade", len(must(feed.Poll(s.Context(), venue.PollQuery{From: since}))(s).Fills), "0")
	s.LeaderBuys("1")
	s.LeaderBuys("2")
	fills := must(feed.Poll(s.Context(), venue.PollQuery{From: since}))(s).Fills
	var lines []string
	for _, f := range fills {
		lines = append(lines, fmt.Sprintf("%s %s at %s from %s of %s",
			f.Side, s.round(f.Size), s.round(f.Price), s.round(f.Start), s.round(f.Equity)))
		if !f.Time.After(since) || f.Market != s.Market || f.Hash == "" {
			s.Errorf("fill %+v of a follow since %s", f, since)
		}
	}
	s.equal("fills", strings.Join(lines, "; "), "buy 1 at 100 from 0 of 10000; buy 2 at 100 from 1 of 10000")
	if len(fills) != 2 || fills[0].Key() == fills[1].Key() {
		s.Fatal("the fills cannot be told apart")
	}
	// Another replica, from the cursor on, finds the newest fill again and knows it.
	if again := must(s.Venue.Watch(s.Leader).Poll(s.Context(), venue.PollQuery{From: fills[1].Time}))(s).
		Fills; len(again) != 1 || again[0].Key() != fills[1].Key() {
		s.Errorf("from the cursor: %+v", again)
	}
}

func fillsWithinLimit(s suite) {
	s.Offer("3")
	for _, c := range []struct {
		side              rules.Side
		size, limit, want string
	}{
		{rules.Buy, "1", "99.5", s.either("0 for 0", "refused")}, {rules.Buy, "1", "100.5", "1 for 100"},
		{rules.Buy, "5", "100", s.either("2 for 200", "5 for 500")}, {rules.Sell, "1", "99", "1 for 99"},
	} {
		order := s.order(c.side, c.size, c.limit, time.Hour)
		s.expect(s.send(order), order, c.want)
	}
	s.Offer("3") // what was not filled must not have rested
	s.expectPosition(s.either("2", "5"))
}

func resolvesSent(s suite) {
	s.Offer("9")
	filled, missed := s.order(rules.Buy, "2", "100", time.Hour), s.order(rules.Buy, "2", "99.5", time.Hour)
	s.send(filled, missed)
	for range 2 {
		outcomes := s.resolve(filled, missed)
		s.expect(outcomes, filled, "2 for 200")
		s.expect(outcomes, missed, s.either("0 for 0", "refused"))
	}
	s.expectPosition("2")
}

func resolvesUnsent(s suite) {
	s.Offer("9")
	order := s.order(rules.Buy, "2", "100", time.Hour)
	s.expect(s.resolve(order), order, "2 for 200")
	_, _ = s.Venue.Send(s.Context(), []rules.Order{order}) // a frozen replica wakes; what it hears does not matter
	s.expect(s.resolve(order), order, "2 for 200")
	s.expectPosition("2")
}

func lapses(s suite) {
	s.Offer("9")
	order := s.order(rules.Buy, "2", "100", -time.Minute)
	s.expect(s.resolve(order), order, "lapsed")
	_, _ = s.Venue.Send(s.Context(), []rules.Order{order}) // as above
	s.expectPosition("0")
}

func refuses(s suite) {
	s.Offer("9")
	bad, good := s.order(rules.Sell, "5", "99", time.Hour), s.order(rules.Buy, "1", "100", time.Hour)
	outcomes := s.send(bad, good)
	s.expect(outcomes, bad, "refused")
	s.expect(outcomes, good, "1 for 100")
	s.expect(s.resolve(bad), bad, "refused")
}
