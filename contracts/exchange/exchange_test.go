package exchange_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/contracts/exchange"
	"github.com/indenture/indenture/contracts/token"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	indenture "github.com/indenture/indenture/sdk/go"
)

type object = map[string]any

const market = "GOLD/USD"

var traders = []string{"alice", "bob", "carol"}

type floor struct {
	*indenture.Harness
	t *testing.T
}

// open returns an exchange at which each trader has 10,000 USD and 100 GOLD.
func open(t *testing.T) floor {
	f := floor{indenture.NewHarness(), t}
	for _, name := range append([]string{"bank", "bot"}, traders...) {
		f.AddAccount(name)
	}
	f.Deploy("admin", "token", token.Contract, nil)
	f.Deploy("admin", "exchange", exchange.Contract, nil)
	for symbol, amount := range map[string]string{"USD": "10000", "GOLD": "100"} {
		f.must(f.Call("bank", "token", "create", object{"symbol": symbol, "decimals": 2}))
		for _, name := range traders {
			f.must(f.Call("bank", "token", "issue", object{"to": name, "symbol": symbol, "amount": amount}))
			f.must(f.Call(name, "token", "transfer", object{"to": "exchange", "symbol": symbol, "amount": amount}))
		}
	}
	f.do("bank", "create_market", object{
		"base": "GOLD", "quote": "USD", "lot": "0.01", "tick": "0.5", "min_value": "1",
	})
	return f
}

func (f floor) must(receipt indenture.Receipt) string {
	f.t.Helper()
	if receipt.Err != nil {
		f.t.Fatal(receipt.Err)
	}
	return string(receipt.Result)
}

func (f floor) do(sender, action string, args object) string {
	f.t.Helper()
	return f.must(f.Call(sender, "exchange", action, args))
}

func (f floor) expect(got string, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			f.t.Errorf("%s\nlacks %s", got, part)
		}
	}
}

func order(side, size, price string, more ...string) object {
	args := object{"market": market, "side": side, "size": size, "price": price}
	for i := 0; i < len(more); i += 2 {
		args[more[i]] = more[i+1]
	}
	return args
}

func TestBestPriceThenOldestOrderTradesFirst(t *testing.T) {
	f := open(t)
	f.do("alice", "place", order("sell", "1", "100"))
	f.do("alice", "place", order("sell", "1", "99.5"))
	f.do("bob", "place", order("sell", "2", "99.5"))
	f.expect(f.do("carol", "place", order("buy", "1.5", "101")), `"status":"filled"`, `"value":"149.25"`)
	f.expect(f.do("bob", "orders", nil), `"size":"1.5"`)
	f.expect(f.do("carol", "place", order("buy", "3", "100")), `"status":"resting"`, `"filled":"2.5"`)
	f.do("bob", "place", order("buy", "1", "9.5"))
	f.expect(f.do("bob", "book", object{"market": market}),
		`{"bids":[{"price":"100","size":"0.5"},{"price":"9.5","size":"1"}],"asks":[],"last":"100"}`)
	f.expect(f.do("alice", "place", order("sell", "2", "50", "time_in_force", "ioc")), `"status":"cancelled"`,
		`"filled":"0.5"`)
	f.expect(f.do("alice", "account", nil), `"GOLD":{"free":"97.5","locked":"0"`, `"open_orders":0`)
}

func TestFillsRecordEquityAndPositionBeforeAndProfit(t *testing.T) {
	f := open(t)
	f.do("alice", "place", order("sell", "2", "100"))
	f.do("bob", "place", order("buy", "2", "100"))
	f.Advance(time.Minute)
	f.do("carol", "place", order("buy", "5", "110"))
	f.expect(f.do("carol", "account", object{"quote": "USD"}), `"equity":"20000"`, `"locked":"550"`)
	f.do("bob", "place", order("sell", "1", "110"))
	f.expect(f.do("bob", "fills", object{"limit": 1}),
		`"position":"0","equity":"20000","profit":"0"}],"next":"fill:bob:`)
	f.expect(f.do("alice", "fills", object{"account": "bob", "since": f.Now()}), `[{"account":"bob","num":2,`,
		`"position":"2","equity":"20000","profit":"10"`)
	f.expect(f.do("bob", "accounts", object{"accounts": []string{"bob", "nobody"}, "quote": "USD", "base": "GOLD"}),
		`[{"equity":"21020","free":"101"},{"equity":"0","free":"0"}]`)
}

func TestAgentTradesUntilRevokedAndNeverWithdraws(t *testing.T) {
	f := open(t)
	forAlice := order("buy", "1", "90", "account", "alice")
	refused := func(action string, args object, code string) {
		t.Helper()
		if got := indenture.ErrorCode(f.Call("bot", "exchange", action, args).Err); got != code {
			t.Errorf("%s was refused as %q, want %q", action, got, code)
		}
	}
	refused("place", forAlice, "not_agent")
	f.do("alice", "grant", object{"agent": "bot"})
	f.do("bot", "place", forAlice)
	f.do("bot", "place", forAlice)
	f.do("bot", "cancel", object{"account": "alice", "market": market, "order_id": 1})
	refused("withdraw", object{"account": "alice", "symbol": "USD", "amount": "1"}, "invalid_args")
	refused("withdraw", object{"symbol": "USD", "amount": "1"}, "insufficient_funds")
	f.do("alice", "revoke", object{"agent": "bot"})
	refused("place", forAlice, "not_agent")
	refused("cancel", object{"account": "alice", "market": market, "order_id": 2}, "not_agent")

	f.do("alice", "withdraw", object{"symbol": "USD", "amount": "9910"})
	f.expect(f.must(f.Call("alice", "token", "balance", object{"symbol": "USD"})), `"9910"`)
}

func TestRefusals(t *testing.T) {
	f := open(t)
	f.do("bob", "place", order("buy", "1", "50"))
	for _, c := range []struct {
		action, code string
		args         object
	}{
		{"place", "invalid_price", order("buy", "1", "100.2")},
		{"place", "invalid_price", order("sell", "1", "1"+strings.Repeat("0", 18))},
		{"place", "invalid_size", order("buy", "0", "100")},
		{"place", "invalid_size", order("buy", "1.001", "100")},
		{"place", "below_minimum", order("sell", "0.01", "60")},
		{"place", "insufficient_funds", order("buy", "101", "100")},
		{"place", "unknown_market", order("buy", "1", "100", "market", "gold/usd")},
		{"place", "order_expired", order("buy", "1", "100", "deadline", "2029-01-01T00:00:00Z")},
		{"place", "invalid_args", order("buy", "1", "100", "deadline", "soon")},
		{"place", "", order("sell", "0.01", "50", "time_in_force", "ioc")},
		{"cancel", "unknown_order", object{"market": market, "order_id": 1}},
		{"withdraw", "insufficient_funds", object{"symbol": "GOLD", "amount": "101"}},
		{"withdraw", "invalid_amount", object{"symbol": "GOLD", "amount": "0.001"}},
		{"grant", "unknown_account", object{"agent": "nobody"}},
		{"revoke", "not_agent", object{"agent": "bot"}},
		{"create_market", "not_creator", object{"base": "USD", "quote": "GOLD", "lot": "1", "tick": "1"}},
	} {
		if got := indenture.ErrorCode(f.Call("alice", "exchange", c.action, c.args).Err); got != c.code {
			t.Errorf("%s %v was refused as %q, want %q", c.action, c.args, got, c.code)
		}
	}
}

func TestClientIDKeepsItsFirstOutcomeEvenARefusal(t *testing.T) {
	f := open(t)
	f.do("alice", "place", order("sell", "10", "100"))
	f.do("bob", "grant", object{"agent": "bot"})
	once := order("buy", "1", "100", "account", "bob", "client_id", "a")
	batch := object{"orders": []object{once, order("buy", "1", "100", "account", "carol", "client_id", "a"), once}}
	first := f.do("bot", "place_many", batch)
	f.expect(first, `"status":"filled"`, `"code":"not_agent"`)
	f.do("carol", "grant", object{"agent": "bot"})
	f.do("bob", "revoke", object{"agent": "bot"})
	f.expect(f.do("bot", "place_many", batch), first)
	f.expect(f.do("bob", "book", object{"market": market}), `"asks":[{"price":"100","size":"9"}]`)
}

func TestClientIDOfAnotherOrderIsRefused(t *testing.T) {
	f := open(t)
	first := f.do("bob", "place", order("buy", "1", "100", "client_id", "a"))
	again := order("buy", "1.00", "100.0", "client_id", "a", "time_in_force", "gtc", "deadline", "2040-01-01T00:00:00Z")
	f.expect(f.do("bob", "place", again), first)
	for _, other := range []object{
		order("sell", "1", "100", "client_id", "a"),
		order("buy", "2", "100", "client_id", "a"),
		order("buy", "1", "101", "client_id", "a"),
		order("buy", "1", "100", "client_id", "a", "market", "OIL/USD"),
		order("buy", "1", "100", "client_id", "a", "time_in_force", "ioc"),
	} {
		f.expect(f.do("bob", "place_many", object{"orders": []object{other, again}}),
			`"code":"client_id_reused"`, "buy 1 GOLD/USD at 100", first)
	}
	batch := []object{order("buy", "1", "90", "client_id", "b"), order("buy", "1", "80", "client_id", "b")}
	f.expect(f.do("bob", "place_many", object{"orders": batch}), `"status":"resting"`, `"code":"client_id_reused"`)

	kept := object{"status": "filled", "order_id": 7, "filled": "1", "value": "100"}
	f.Put("exchange", "client:bob:bob:release1", kept)
	f.expect(f.do("bob", "place", order("buy", "1", "100", "client_id", "release1")), `"status":"filled","order_id":7`)
}

func TestSweepStaysWithinTheLedgersLimitsAndNeverRestsCrossed(t *testing.T) {
	f := open(t)
	asks := make([]object, 200)
	for i := range asks {
		asks[i] = order("sell", "0.01", "100")
	}
	for range 4 {
		f.do("alice", "place_many", object{"orders": asks})
	}
	receipt := f.Call("bob", "exchange", "place_many",
		object{"orders": []object{order("buy", "9", "100"), order("buy", "1", "100")}})
	f.expect(f.must(receipt), `{"status":"cancelled","order_id":801,"filled":"7.5"`, `{"status":"deferred"`)
	if len(receipt.Events) > ledger.MaxEvents {
		t.Errorf("%d events", len(receipt.Events))
	}
}

func TestRandomTradingConservesTokensAndNeverCrossesTheBook(t *testing.T) {
	f, random := open(t), rand.New(rand.NewPCG(7, 7))
	for range 400 {
		name := traders[random.IntN(3)]
		draw := func() object {
			return order([]string{"buy", "sell"}[random.IntN(2)],
				fmt.Sprintf("%d.%02d", random.IntN(6), random.IntN(100)),
				fmt.Sprint(95+random.IntN(10)), "time_in_force", []string{"gtc", "gtc", "ioc"}[random.IntN(3)])
		}
		f.do(name, "place_many", object{"orders": []object{draw(), draw(), draw()}})
		f.Call(name, "exchange", "cancel", object{"market": market, "order_id": 1 + random.IntN(1200)})
		var book exchange.Book
		if err := json.Unmarshal([]byte(f.do(name, "book", object{"market": market, "depth": 1})), &book); err != nil {
			t.Fatal(err)
		}
		if len(book.Bids) > 0 && len(book.Asks) > 0 && book.Bids[0].Price.Cmp(book.Asks[0].Price) >= 0 {
			t.Fatalf("crossed: %v", book)
		}
	}
	locked, totals := map[string]indenture.Decimal{}, map[string]indenture.Decimal{}
	for _, key := range f.Keys("exchange", "book:") {
		var resting exchange.Resting
		f.Get("exchange", key, &resting)
		if resting.Side == "buy" {
			locked[resting.Account+"USD"] = locked[resting.Account+"USD"].Add(resting.Size.Mul(resting.Price))
		} else {
			locked[resting.Account+"GOLD"] = locked[resting.Account+"GOLD"].Add(resting.Size)
		}
	}
	for _, name := range traders {
		var account exchange.Account
		f.Get("exchange", exchange.AccountKey(name), &account)
		for symbol, b := range account.Balances {
			totals[symbol] = totals[symbol].Add(b.Free).Add(b.Locked)
			if b.Free.Sign() < 0 || b.Locked.Cmp(locked[name+symbol]) != 0 || b.Position.Cmp(b.Free.Add(b.Locked)) > 0 {
				t.Errorf("%s has %+v of %s, with %s in the book", name, b, symbol, locked[name+symbol])
			}
		}
		if open := len(f.Keys("exchange", "order:"+name+":")); open != account.OpenOrders || account.Fills < 100 {
			t.Errorf("%s counts %d of %d open orders, after %d fills", name, account.OpenOrders, open, account.Fills)
		}
	}
	f.expect(fmt.Sprint(totals), "GOLD:300 USD:30000")
}

func TestABIDescribesEveryActionAndEvent(t *testing.T) {
	parsed, err := abi.CheckV2(exchange.ABI)
	if err != nil {
		t.Fatal(err)
	}
	if err := exchange.Contract.CheckABI("abi.json"); err != nil {
		t.Error(err)
	}
	f := open(t)
	f.do("alice", "place", order("sell", "2", "100", "client_id", "x"))
	events := append(f.Call("bob", "exchange", "place", order("buy", "3", "100")).Events,
		f.Call("bob", "exchange", "cancel", object{"market": market, "order_id": 2}).Events...)
	for _, event := range events {
		if err := parsed.CheckEvent(event.Event, []byte(event.Args)); err != nil || len(events) != 4 {
			t.Errorf("%s, one of %d events: %v", event.Event, len(events), err)
		}
	}
}

func TestAgentsOrderKeepsTheAccountsOwnAndIsNamedToItsMaker(t *testing.T) {
	f := open(t)
	f.do("bob", "place", order("sell", "1", "100"))
	f.do("alice", "place", order("sell", "2", "101"))
	f.do("alice", "place", order("sell", "1", "102"))
	f.do("alice", "grant", object{"agent": "bot"})
	buy := order("buy", "3", "105", "account", "alice")
	buy["keep_resting"] = true
	f.expect(f.do("bot", "place", buy), `"status":"cancelled"`, `"filled":"1"`)
	f.expect(f.do("bob", "fills", nil), `"taker_agent":"bot"`)
	asked := object{"accounts": []string{"alice", "nobody"}, "quote": "USD", "symbols": []string{"GOLD", "OIL"},
		"market": market}
	f.expect(f.do("bob", "holdings", asked),
		`[{"equity":"20000","funds":"9900","tokens":{"GOLD":["101","3"]},"ask":"101"},{"equity":"0","funds":"0"}]`)
}
