package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

var (
	d     = decimal.Must
	start = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
)

// scene is a live follow with a tenth of its leader's equity, in markets with a lot of 0.1 and a least
// order of 10. Unless a test sets a book, there is any depth at the leader's price.
type scene struct {
	t      *testing.T
	follow *rules.Follow
	fills  []rules.Fill
	now    time.Time
	floor  time.Time

	equity       decimal.Decimal
	leader, held map[string]decimal.Decimal
	levels       []rules.Level
	outage       error
	// answer is the venue's. Without one an order stays unknown.
	answer func(*rules.Order) *rules.Outcome
	orders []rules.Order
}

func newScene(t *testing.T, settings string) *scene {
	var changes map[string]jsonx.Raw
	if err := jsonx.Unmarshal([]byte(settings), &changes); err != nil {
		t.Fatal(err)
	}
	chosen, err := rules.DefaultSettings().With(changes)
	if err != nil {
		t.Fatal(err)
	}
	s := &scene{t: t, now: start, equity: d("1000"), leader: map[string]decimal.Decimal{}, held: map[string]decimal.Decimal{},
		follow: &rules.Follow{Follower: "bob", Quote: "USD", Mode: rules.Live, State: rules.Active, Since: start, Settings: chosen}}
	s.answer = s.fillWhole
	return s
}

func (s *scene) price() decimal.Decimal { return s.fills[len(s.fills)-1].Price }

func (s *scene) fillWhole(order *rules.Order) *rules.Outcome {
	return &rules.Outcome{Size: order.Size, Value: order.Size.Mul(s.price())}
}

func (s *scene) Market(name string, _ bool) (rules.Market, error) {
	if name == "ODD" {
		return rules.Market{Untradable: "it is odd"}, nil
	}
	return rules.Market{Quote: "USD", Lot: d("0.1"), Tick: d("0.01"), MinValue: d("10")}, nil
}

func (s *scene) Book(string, bool) (*rules.Book, error) {
	levels := s.levels
	if levels == nil {
		levels = []rules.Level{{Price: s.price(), Size: d("1e9")}}
	}
	return rules.NewBook(levels, levels), s.outage
}

func (s *scene) Account(_ *rules.Follow, market string, _ bool) (rules.Account, error) {
	return rules.Account{Equity: s.equity, Holdings: map[string]rules.Holding{market: {Size: s.held[market]}}}, nil
}

// offer sets the book from levels such as "2@100".
func (s *scene) offer(levels ...string) {
	s.levels = []rules.Level{}
	for _, level := range levels {
		size, price, _ := strings.Cut(level, "@")
		s.levels = append(s.levels, rules.Level{Price: d(price), Size: d(size)})
	}
}

// trade adds a fill of the leader's, such as "buy 10 A 100".
func (s *scene) trade(text string) {
	words := strings.Fields(text)
	s.now = s.now.Add(time.Second)
	fill := rules.Fill{Seq: int64(len(s.fills) + 1), Time: s.now, Side: rules.Side(words[0]), Size: d(words[1]), Market: words[2], Price: d(words[3]),
		Start: s.leader[words[2]], Equity: d("10000")}
	s.leader[fill.Market], s.fills = fill.End(), append(s.fills, fill)
}

func (s *scene) settle(order *rules.Order, outcome *rules.Outcome) {
	s.held[order.Market] = s.held[order.Market].Add(order.Side.Signed(outcome.Size))
	s.follow.Settle(order.Market, *outcome, s.now)
}

// run advances until nothing more happens. The follow is stored and read back at each step, as after a restart.
func (s *scene) run() (records []rules.Record) {
	for {
		stored := jsonx.MustMarshal(&s.follow.Progress)
		s.follow.Progress = rules.Progress{}
		if err := jsonx.Unmarshal(stored, &s.follow.Progress); err != nil {
			s.t.Fatal(err)
		}
		step := s.follow.Advance(rules.Input{Fills: s.fills, Floor: s.floor, Now: s.now, Facts: s})
		if records = append(records, step.Records...); !step.Changed {
			return records
		}
		if order := step.Order; order != nil {
			s.orders = append(s.orders, *order)
			if outcome := s.answer(order); outcome != nil {
				s.settle(order, outcome)
			} else {
				order.Unknown = true
			}
		}
	}
}

// expect runs, and compares each record's decision, reason, size traded and the position it left.
func (s *scene) expect(want ...string) {
	s.t.Helper()
	var got []string
	for _, r := range s.run() {
		line := fmt.Sprintf("%s %s %s -> %s", r.Decision, r.Reason, r.Size, r.Position)
		if !r.Drift.IsZero() {
			line += " drift " + r.Drift.String()
		}
		got = append(got, line)
	}
	if strings.Join(got, "; ") != strings.Join(want, "; ") {
		s.t.Fatalf("got %q, want %q", got, want)
	}
}

func (s *scene) on(fill string, want ...string) {
	s.t.Helper()
	s.trade(fill)
	s.expect(want...)
}

func (s *scene) expectOrders(want ...string) {
	s.t.Helper()
	var got []string
	for _, order := range s.orders {
		got = append(got, fmt.Sprintf("%s %s@%s", order.Side, order.Size, order.Limit))
	}
	if strings.Join(got, "; ") != strings.Join(want, "; ") {
		s.t.Fatalf("orders: got %q, want %q", got, want)
	}
}
