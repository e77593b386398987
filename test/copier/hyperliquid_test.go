package copier_test

import (
	"encoding/hex"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/hyperliquidtest"
)

// onFake switches Hyperliquid on, with a budget that quick polls cannot spend.
func onFake(fake *hyperliquidtest.Server) stacktest.Option {
	return stacktest.WithEnv("INDENTURE_HYPERLIQUID=mainnet", "INDENTURE_HYPERLIQUID_URL="+fake.URL,
		"INDENTURE_HYPERLIQUID_WEIGHT=1000000",
		"INDENTURE_COPIER_POLL_INTERVAL=100ms")
}

func TestOnHyperliquid(t *testing.T) {
	t.Parallel()
	fake, database := hyperliquidtest.New(t), pgtest.URL(t)
	stack := stacktest.Dev(t, onFake(fake), stacktest.WithEnv("INDENTURE_LOG_LEVEL=debug"),
		stacktest.WithArgs("--database-url", database))
	leader, follower := fake.Open("100000"), fake.Open("10000")
	key := fake.Approve(follower)
	request := object{"venue": "hyperliquid", "leader": strings.ToUpper(leader), "follower": follower,
		"max_entry_age": "1h", "mode": "live"}
	equal(t, stack.Admin.Post("/v1/follows", request).Want(http.StatusUnprocessableEntity).Field("code"), "not_armed")
	delete(request, "mode")
	f := newFollow(t, stack.Admin, request)

	t.Log("it starts on paper, against the recorded book")
	fake.Trade(leader, "BTC", "buy", "1", "66400")
	record := f.expect("copied entry 0.1 -> 0.1")
	equal(t, record.Mode+" "+record.Price+" "+fake.Position(follower, "BTC"), "paper 66411 0")
	fake.Trade(leader, "BTC", "buy", "9000", "66400")
	f.expect("rejected slippage_exceeded 0 -> 0.1")
	fake.Trade(leader, "@107", "buy", "1", "5")
	f.expect("skipped unsupported_market 0 -> 0")
	contains(t, string(f.owner.Get(f.path+"/journal.csv").Body), ",'@107,")

	t.Log("arming takes an approved key, which is then nowhere in the clear")
	f.owner.Post(f.path+"/arm", nil).Want(http.StatusBadRequest)
	equal(t, f.owner.Post(f.path+"/arm", object{"agent_key": fake.Approve(leader)}).
		Want(http.StatusUnprocessableEntity).Field("code"), "not_an_agent_key")
	armed := f.owner.Post(f.path+"/arm", object{"agent_key": key}, "Idempotency-Key", "arm").Want(http.StatusOK)
	equal(t, armed.Field("mode")+armed.Field("positions"), "live[]")
	fake.SetBook("SOL", "99.9", "100", "1000")
	fake.SetBook("ETH", "2999", "3000", "1000")
	fake.Trade(leader, "SOL", "buy", "10", "100")
	equal(t, f.expect("copied entry 1 -> 1").Fee, "0.045")
	stored := query(t, database, `SELECT concat((SELECT string_agg(f::text, '') FROM copier.follows f), (SELECT `+
		`string_agg(w::text, '') FROM copier.idempotent_writes w))`)
	if seen := stored + stack.Dev.Log() + string(armed.Body); strings.Contains(seen, key[2:]) ||
		strings.Contains(seen, hex.EncodeToString([]byte(key[2:]))) {
		t.Error("the agent key is stored, logged or shown")
	}

	t.Log("an order that gets no answer holds its market, and no other")
	var lost atomic.Int32
	release := make(chan struct{})
	fake.Intercept(func(arrive func()) bool {
		switch lost.Add(1) {
		case 1:
			return false
		case 2: // the same bytes again, after the venue has said that it does not know them
			<-release
			arrive()
			return false
		}
		arrive()
		return true
	})
	fake.Trade(leader, "SOL", "buy", "20", "100")
	stacktest.Eventually(t, "the order is sent again", func() bool { return lost.Load() >= 2 })
	equal(t, f.field("alerts.0.code"), "order_unknown")
	fake.Trade(leader, "SOL", "sell", "60", "100")
	fake.Trade(leader, "ETH", "buy", "1", "3000")
	f.expect("copied entry 0.1 -> 0.1")
	equal(t, fake.Position(follower, "SOL"), "1")
	close(release)
	f.expect("copied entry 2 -> 3")
	f.expect("copied flip 6 -> -3")
	equal(t, fake.Position(follower, "SOL"), "-3")

	t.Log("a follow that is stopped and flat forgets its key")
	f.owner.Do(http.MethodDelete, f.path, nil).Want(http.StatusOK)
	f.owner.Post(f.path+"/flatten", nil).Want(http.StatusOK)
	f.expect("copied flatten 0.1 -> 0")
	f.expect("copied flatten 3 -> 0")
	equal(t, query(t, database, "SELECT count(sealed_key)::text FROM copier.follows"), "0")
}

func query(t *testing.T, database, sql string) (text string) {
	conn, err := pgx.Connect(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	if err := conn.QueryRow(t.Context(), sql).Scan(&text); err != nil {
		t.Fatal(err)
	}
	return text
}
