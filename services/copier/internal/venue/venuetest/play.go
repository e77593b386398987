package venuetest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/internal/alert"
	"github.com/indenture/indenture/services/copier/internal/engine"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/seal"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	movesPerGame   = 60
	maxLeaderTrade = 60
	// maxLeaderPosition keeps the leader within its funds.
	maxLeaderPosition = 200
)

// A follower has a tenth of the leader's equity, give or take what either wins.
var leastShare, mostShare = decimal.Must("0.095"), decimal.Must("0.105")

// Play is the property test. A replica on Postgres follows a leader through random fills, price moves,
// refusals, pauses, restarts, lost answers and the arena's upsets. Then every follower must be at its
// target or be told why not, and hold just what its journal says. A seed fixes the moves, but not how
// they interleave with the replica's work.
func Play(t *testing.T, open func(t *testing.T) Arena) {
	for seed := range uint64(playSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := newGame(t, open(t), seed)
			g.beginCalmly()
			g.faults.lossy.Store(true)
			for range movesPerGame {
				g.move()
			}
			g.end()
		})
	}
}

type game struct {
	Arena
	t       *testing.T
	random  *rand.Rand
	pool    *pgxpool.Pool
	store   *store.Store
	box     *seal.Box
	faults  *faults
	rules   map[string]rules.Market
	prices  map[string]decimal.Decimal
	thin    map[string]bool
	refused map[string]bool
	stop    func()
}

func newGame(t *testing.T, arena Arena, seed uint64) *game {
	g := &game{
		Arena: arena, t: t, random: rand.New(rand.NewPCG(seed, 1)), faults: newFaults(seed, arena.Markets),
		rules: map[string]rules.Market{}, prices: map[string]decimal.Decimal{}, thin: map[string]bool{},
		refused: map[string]bool{},
	}
	if g.Now == nil {
		g.Now = time.Now
	}
	var err error
	g.pool, err = postgres.Open(t.Context(), pgtest.URL(t), "copier")
	g.must(err)
	t.Cleanup(g.pool.Close)
	g.store = store.New(g.pool)
	g.box, err = seal.New(strings.Repeat("secret", 8))
	g.must(err)
	for _, market := range g.Markets {
		g.setPrice(market, decimal.Int(100), false)
	}
	v := g.Open()
	for _, market := range g.Markets {
		g.rules[market], err = v.Market(t.Context(), market, venue.Entry)
		g.must(err)
	}
	for _, follower := range g.Followers {
		g.follow(v, follower)
	}
	g.start()
	t.Cleanup(func() { g.stop() })
	return g
}

func (g *game) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// follow makes a live one whose id is its follower's account. A busy machine must not make entries too old.
func (g *game) follow(v venue.Venue, follower Follower) {
	parties := venue.Parties{
		Owner: follower.Owner, Leader: g.Leader, Follower: follower.Account, Quote: g.rules[g.Markets[0]].Quote,
		Mode: rules.Live,
	}
	since, err := v.Admit(g.t.Context(), &parties, follower.AgentKey)
	g.must(err)
	f := &store.Follow{Owner: follower.Owner, Venue: v.Traits().Name, Leader: parties.Leader, CreatedAt: g.Now()}
	f.Follow = rules.Follow{
		ID: follower.Account, Follower: parties.Follower, Quote: parties.Quote, Mode: rules.Live, State: rules.Active,
		Since: since, Settings: rules.DefaultSettings(),
	}
	f.Settings.MaxEntryAge, f.SealedKey = rules.Duration(time.Hour), g.box.Seal(f.ID, follower.AgentKey)
	g.must(pgx.BeginFunc(g.t.Context(), g.pool, func(tx pgx.Tx) error { return store.Create(g.t.Context(), tx, f) }))
}

func (g *game) start() {
	v := &faulty{g.Open(), g.faults}
	replica := engine.New(engine.Options{
		PollInterval: 20 * time.Millisecond, Overlap: 30 * time.Second, Window: time.Hour, Lease: 6 * time.Second,
		SampleInterval: 200 * time.Millisecond,
		Revoked:        func(context.Context, []string) (map[string]bool, error) { return nil, nil },
	}, g.store, map[string]venue.Venue{v.Traits().Name: v}, g.box,
		service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: g.Now})
	ctx, cancel := context.WithCancel(g.t.Context())
	var running sync.WaitGroup
	running.Go(func() { replica.Run(ctx) })
	g.stop = func() {
		cancel()
		running.Wait()
	}
}

func (g *game) find(follower Follower) *store.Follow {
	f, err := g.store.Find(g.t.Context(), follower.Owner, follower.Account)
	g.must(err)
	return f
}

func (g *game) change(follower Follower, edit func(*store.Follow)) {
	g.must(pgx.BeginFunc(g.t.Context(), g.pool, func(tx pgx.Tx) error {
		_, err := store.Change(g.t.Context(), tx, follower.Owner, follower.Account, func(f *store.Follow) error {
			edit(f)
			return nil
		})
		return err
	}))
}

func (g *game) setPrice(market string, price decimal.Decimal, thin bool) {
	g.prices[market], g.thin[market] = price, thin
	g.Move(market, price, thin)
}

func pick[T any](g *game, from []T) T { return from[g.random.IntN(len(from))] }

func (g *game) move() {
	market, follower := pick(g, g.Markets), pick(g, g.Followers)
	switch roll := g.random.IntN(100); {
	case roll < 50:
		g.trade(market)
	case roll < 62:
		g.setPrice(market, decimal.New(980+g.random.Int64N(41), -1), g.random.IntN(3) == 0)
	case roll < 70:
		g.refused[follower.Account] = !g.refused[follower.Account]
		g.Refuse(follower.Account, g.refused[follower.Account])
	case roll < 78:
		g.change(follower, func(f *store.Follow) {
			f.State = map[rules.State]rules.State{rules.Active: rules.Paused, rules.Paused: rules.Active}[f.State]
		})
	case roll < 88:
		g.stop()
		if g.random.IntN(2) == 0 {
			g.trade(market)
		}
		g.start()
	case len(g.Upsets) > 0:
		pick(g, g.Upsets)(g.random)
	}
	if g.random.IntN(3) == 0 {
		g.await("the follows have caught up", nil)
	}
}

// trade has the leader add, reduce, close or flip. Sometimes the price then moves before the copies come.
func (g *game) trade(market string) {
	if g.thin[market] {
		g.setPrice(market, g.prices[market], false)
	}
	held := g.Position(g.Leader, market).Truncate(0)
	change := decimal.Int(int64(g.random.IntN(2*maxLeaderTrade) - maxLeaderTrade*5/6))
	after := held.Add(change)
	if g.random.IntN(6) == 0 || decimal.Int(maxLeaderPosition).Less(after.Abs()) ||
		g.rules[market].Spot && after.Sign() < 0 {
		change = held.Neg()
	}
	g.tradeBy(market, change)
	if g.random.IntN(5) == 0 {
		g.setPrice(market, decimal.New(980+g.random.Int64N(41), -1), g.random.IntN(2) == 0)
	}
}

func (g *game) tradeBy(market string, change decimal.Decimal) {
	switch change.Sign() {
	case 1:
		g.Trade(market, rules.Buy, change)
	case -1:
		g.Trade(market, rules.Sell, change.Neg())
	}
}

// await waits until every follow has dealt with all that the leader has done, and check finds no fault
// with any of its markets.
func (g *game) await(what string, check func(f *store.Follow, market string) string) {
	g.t.Helper()
	var fault string
	defer func() {
		if fault != "" {
			g.t.Log(fault)
		}
	}()
	polls := g.faults.polls()
	stacktest.Eventually(g.t, what, func() bool {
		if g.Tick != nil {
			g.Tick()
		}
		fault = g.fault(polls, check)
		return fault == ""
	})
}

func (g *game) fault(polls int, check func(f *store.Follow, market string) string) string {
	seen := g.faults.holdingsSince(polls)
	for _, market := range g.Markets {
		if held := g.Position(g.Leader, market); seen == nil || !seen[market].Size.Equal(held) {
			return fmt.Sprintf("the leader holds %s of %s, and the feed's holdings are %v", held, market, seen)
		}
	}
	var newest int64
	g.must(g.pool.QueryRow(g.t.Context(), "SELECT seq FROM leaders").Scan(&newest))
	for _, follower := range g.Followers {
		f := g.find(follower)
		if f.Seq < newest || f.Busy() {
			return fmt.Sprintf("%s is at fill %d of %d, with %d orders: %s", f.ID, f.Seq, newest, len(f.Orders()),
				f.Status.Error)
		}
		for _, market := range g.Markets {
			if check == nil {
				break
			}
			if fault := check(f, market); fault != "" {
				return fmt.Sprintf("%s in %s: %s; alerts: %v", f.ID, market, fault, alert.Of(f, g.Now()))
			}
		}
	}
	return ""
}

// beginCalmly shows that the arena lets copies through, without which the rest would prove nothing.
func (g *game) beginCalmly() {
	size := decimal.Int(50)
	g.await("the replica has started", nil)
	g.Trade(g.Markets[0], rules.Buy, size)
	g.await("a calm entry is copied", func(f *store.Follow, market string) string {
		if held := g.Position(f.ID, market); market == g.Markets[0] && held.Less(size.Mul(leastShare)) {
			return fmt.Sprint("it holds ", held)
		}
		return ""
	})
}

func (g *game) end() {
	g.await("every follower is at its target, or alerted", func(f *store.Follow, market string) string {
		if slices.ContainsFunc(alert.Of(f, g.Now()), func(a alert.Alert) bool {
			return a.Code == "drift" && a.Market == market
		}) {
			if exit := f.Positions[market].Exit; exit == nil || exit.Obstacle == nil {
				return "its drift has no reason"
			}
			return g.wrongTarget(f, market)
		}
		return g.offTarget(f, market)
	})

	for _, market := range g.Markets {
		g.setPrice(market, g.prices[market], false)
	}
	for _, follower := range g.Followers {
		if g.refused[follower.Account] {
			g.Refuse(follower.Account, false)
		}
		g.change(follower, func(f *store.Follow) {
			f.State, f.Settings.ExitAfter = rules.Active, rules.Duration(time.Millisecond)
		})
	}
	g.await("with nothing in the way, every follower is at its target", g.offTarget)

	for _, market := range g.Markets {
		g.tradeBy(market, g.Position(g.Leader, market).Truncate(0).Neg())
	}
	g.await("every follower has left with the leader", g.offTarget)
	for _, follower := range g.Followers {
		g.checkJournal(g.find(follower))
	}
}

// wrongTarget checks the follow's books against the venue's, and its target against the leader's position.
func (g *game) wrongTarget(f *store.Follow, market string) string {
	position := cmp.Or(f.Positions[market], &rules.Position{})
	held, leaders, target := g.Position(f.ID, market), g.Position(g.Leader, market), position.Target()
	switch {
	case g.rules[market].Lot.Less(held.Sub(position.Size).Abs()):
		return fmt.Sprintf("the venue counts %s, and the follow %s", held, position.Size)
	case target.Sign()*leaders.Sign() < 0 || leaders.Abs().Mul(mostShare).Less(target.Abs()):
		return fmt.Sprintf("the target is %s, and the leader holds %s", target, leaders)
	}
	return ""
}

// offTarget allows for one lot, or for the least order where that is more and the position stays open.
func (g *game) offTarget(f *store.Follow, market string) string {
	target, rule := cmp.Or(f.Positions[market], &rules.Position{}).Target(), g.rules[market]
	slack := rule.Lot
	if !target.IsZero() {
		slack = slack.Add(rule.MinValue.Div(decimal.Int(95)))
	}
	if held := g.Position(f.ID, market); slack.Less(held.Sub(target).Abs()) {
		return fmt.Sprintf("it holds %s, and its target is %s", held, target)
	}
	return g.wrongTarget(f, market)
}

// checkJournal wants one record for each fill, and each order that traded in one record with its size.
func (g *game) checkJournal(f *store.Follow) {
	records, err := g.store.Journal(g.t.Context(), f.Num, 0, false, int(f.Records))
	g.must(err)
	var fills int64
	reasons, traded := map[string]int{}, g.faults.tradedBy(f.Follower)
	for _, record := range records {
		reasons[record.Reason]++
		if record.Kind.OfFill() {
			fills++
		}
		var size decimal.Decimal
		for _, id := range record.Orders {
			size = size.Add(traded[id])
			delete(traded, id)
		}
		if !size.Equal(record.Size) && record.Reason != rules.ReasonBelowMinimum {
			g.t.Errorf("%s: orders of %s are behind the record %+v", f.ID, size, record)
		}
	}
	if fills != f.Seq || len(traded) > 0 {
		g.t.Errorf("%s has %d records of %d fills, and none of the orders %v", f.ID, fills, f.Seq, traded)
	}
	g.t.Log(f.ID, reasons)
}
