package engine_test

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/copier/internal/engine"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// tape is a venue whose replies a test dictates. Its books are deep at the last fill's price, and its
// clock stands at that fill.
type tape struct {
	venue.Venue
	poll   func(leader string, from time.Time) venue.Reply
	micros atomic.Int64
	// roundOrders is the trait, and mostSent the most orders that one call has been given.
	roundOrders int
	mostSent    atomic.Int64
	// prices holds a decimal.Decimal by market, held one by account and market, and traded the client
	// ids of the orders.
	prices, held, traded sync.Map
}

type feed struct {
	*tape
	leader string
}

func (f feed) Poll(_ context.Context, query venue.PollQuery) (venue.Reply, error) {
	reply := f.poll(f.leader, query.From)
	for _, fill := range reply.Fills {
		f.micros.Store(max(f.micros.Load(), fill.Time.UnixMicro()))
		f.prices.Store(fill.Market, fill.Price)
	}
	return reply, nil
}

func (v *tape) now() time.Time { return time.UnixMicro(v.micros.Load()) }
func (v *tape) Traits() venue.Traits {
	return venue.Traits{Name: "tape", Batch: 100, RoundOrders: v.roundOrders}
}
func (v *tape) PollInterval(int) time.Duration                      { return 0 }
func (v *tape) Watch(leader string) venue.Feed                      { return feed{v, leader} }
func (v *tape) Prepare(context.Context, *rules.Order, string) error { return nil }

func (v *tape) Market(context.Context, string, venue.Priority) (rules.Market, error) {
	return rules.Market{Quote: "USD", Lot: decimal.New(1, -4), Tick: decimal.New(1, -8), MinValue: decimal.Int(10)}, nil
}

func (v *tape) Book(_ context.Context, market string, _ venue.Priority) (*rules.Book, error) {
	price, _ := v.prices.Load(market)
	levels := []rules.Level{{Price: price.(decimal.Decimal), Size: decimal.New(1, 20)}}
	return rules.NewBook(levels, levels), nil
}

func (v *tape) Prices(context.Context, []string, venue.Priority) (map[string]decimal.Decimal, error) {
	return nil, nil
}

func (v *tape) Accounts(_ context.Context, query venue.AccountQuery) ([]rules.Account, error) {
	accounts := make([]rules.Account, len(query.Names))
	for i := range accounts {
		accounts[i] = rules.Account{Equity: decimal.Int(1000), Holdings: map[string]rules.Holding{}}
		for _, market := range query.Markets {
			accounts[i].Holdings[market] = rules.Holding{Size: v.position(query.Names[i], market)}
		}
	}
	return accounts, nil
}

func (v *tape) position(account, market string) decimal.Decimal {
	size, _ := v.held.LoadOrStore([2]string{account, market}, decimal.Decimal{})
	return size.(decimal.Decimal)
}

func (v *tape) Send(_ context.Context, orders []rules.Order) (venue.Outcomes, error) {
	outcomes := venue.Outcomes{}
	v.mostSent.Store(max(v.mostSent.Load(), int64(len(orders))))
	for _, order := range orders {
		if _, again := v.traded.Swap(order.ClientID, true); !again {
			v.held.Store([2]string{order.Account, order.Market},
				v.position(order.Account, order.Market).Add(order.Side.Signed(order.Size)))
		}
		outcomes[order.ClientID] = rules.Outcome{Size: order.Size, Value: order.Size.Mul(order.Limit)}
	}
	return outcomes, nil
}

func (v *tape) Resolve(ctx context.Context, orders []rules.Order) (venue.Outcomes, error) {
	return v.Send(ctx, orders)
}

// rig is a database that replicas can be started on.
type rig struct {
	testing.TB
	pool  *pgxpool.Pool
	store *store.Store
}

func newRig(t testing.TB) rig {
	pool, err := postgres.Open(t.Context(), pgtest.URL(t), "copier")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return rig{t, pool, store.New(pool)}
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// start runs a replica until the function that it returns is called.
func (r rig) start(v *tape) (stop func()) {
	options := engine.Options{PollInterval: 10 * time.Millisecond, Overlap: 30 * time.Second, Window: time.Hour,
		Lease: time.Second, SampleInterval: time.Hour}
	options.Revoked = func(context.Context, []string) (map[string]bool, error) { return nil, nil }
	replica := engine.New(options, r.store, map[string]venue.Venue{"tape": v}, nil,
		service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: v.now})
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { replica.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	r.Cleanup(stop)
	return stop
}

// follow makes one whose id, owner and follower are all the name.
func (r rig) follow(name, leader string, mode rules.Mode) *store.Follow {
	f := &store.Follow{Owner: name, Venue: "tape", Leader: leader, CreatedAt: time.Now(),
		Follow: rules.Follow{ID: name, Follower: name, Quote: "USD", Mode: mode, State: rules.Active,
			Since: time.UnixMilli(1), Settings: rules.DefaultSettings()}}
	r.must(pgx.BeginFunc(r.Context(), r.pool, func(tx pgx.Tx) error { return store.Create(r.Context(), tx, f) }))
	return f
}

func (r rig) find(name string) *store.Follow {
	f, err := r.store.Find(r.Context(), name, name)
	r.must(err)
	return f
}
