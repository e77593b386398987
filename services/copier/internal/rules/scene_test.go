package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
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

	equity, leaderEquity decimal.Decimal
	leader, held         map[string]decimal.Decimal
	// own is the rest of the follower's holding in every market, and ownFills its fills.
	own      rules.Holding
	ownFills []rules.Fill
	// told is what the feed says that the leader holds.
	told     map[string]rules.Holding
	levels   []rules.Level
	last     decimal.Decimal
	delisted bool
	outage   error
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
	s := &scene{t: t, now: start, equity: d("1000"), leaderEquity: d("10000"), last: d("100"),
		leader: map[string]decimal.Decimal{}, held: map[string]decimal.Decimal{},
		follow: &rules.Follow{
			Follower: "bob", Quote: "USD", Mode: rules.Live, State: rules.Active, Since: start, Settings: chosen,
		}}
	s.answer = s.fillWhole
	return s
}

// fillWhole fills an order at the prices that it was decided on.
func (s *scene) fillWhole(order *rules.Order) *rules.Outcome {
	return &rules.Outcome{Size: order.Size, Value: order.Value}
}

func (s *scene) Market(name string, _ rules.Need) (rules.Market, error) {
	if name == "ODD" || s.delisted {
		return rules.Market{Untradable: "it is odd", Delisted: s.delisted}, nil
	}
	return rules.Market{Quote: "USD", Lot: d("0.1"), Tick: d("0.01"), MinValue: d("10")}, nil
}

func (s *scene) Book(string, rules.Need) (*rules.Book, error) {
	levels := s.levels
	if levels == nil {
		levels = []rules.Level{{Price: s.last, Size: d("1e9")}}
	}
	return rules.NewBook(levels, levels), s.outage
}

func (s *scene) Price(string, rules.Need) (decimal.Decimal, error) { return s.last, nil }

func (s *scene) Account(_ *rules.Follow, market string, _ rules.Need) (rules.Account, error) {
	holdings := map[string]rules.Holding{market: s.own}
	for name, size := range s.held {
		holding := s.own
		holding.Size = size
		holdings[name] = holding
	}
	return rules.Account{Equity: s.equity, Holdings: holdings}, nil
}

func (s *scene) Leader(string, string) (rules.Account, error) {
	return rules.Account{Equity: s.leaderEquity}, nil
}

func (s *scene) Fills(*rules.Follow, string, time.Time, rules.Need) ([]rules.Fill, error) {
	return s.ownFills, nil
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
	fill := rules.Fill{Seq: int64(len(s.fills) + 1), Time: s.now, Side: rules.Side(words[0]), Size: d(words[1]),
		Market: words[2], Price: d(words[3]),
		Start: s.leader[words[2]], Equity: s.leaderEquity, Hash: fmt.Sprint(len(s.fills))}
	s.last, s.told = fill.Price, nil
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
		step := s.follow.Advance(rules.Input{Fills: s.fills, Leader: s.told, Review: true, Floor: s.floor, Now: s.now,
			Facts: s})
		records = append(records, step.Records...)
		if !step.Changed {
			return records
		}
		if order := step.Order; order != nil {
			order.ClientID = rules.NewClientID()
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
	s.compare(s.run(), want)
}

// audit is expect for an audit of the follower's account.
func (s *scene) audit(want ...string) {
	s.t.Helper()
	account, _ := s.Account(s.follow, "", rules.Reviewing)
	s.compare(s.follow.Audit(&account, rules.Input{Now: s.now, Facts: s}).Records, want)
}

// after lets time pass, and then expects.
func (s *scene) after(wait time.Duration, want ...string) {
	s.t.Helper()
	s.now = s.now.Add(wait)
	s.expect(want...)
}

func (s *scene) equal(what string, got any, want string) {
	s.t.Helper()
	if text := fmt.Sprint(got); text != want {
		s.t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

func (s *scene) compare(records []rules.Record, want []string) {
	s.t.Helper()
	var got []string
	for _, r := range records {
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
