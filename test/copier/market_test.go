// Package copier_test follows leaders on a running stack: on the ledger's exchange, and on a fake of Hyperliquid.
package copier_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

type object = map[string]any

// market is GOLD/USD under names of its own, with a leader who has deposited 10000. admin makes the market.
type market struct {
	t                 testing.TB
	stack             *stacktest.Stack
	maker, leader     *stacktest.Client
	name, base, quote string
}

func openMarket(t testing.TB, stack *stacktest.Stack, prefix string) *market {
	t.Helper()
	m := &market{t: t, stack: stack, maker: stacktest.NewClient(t, stack.URL, stack.Admin.Key), base: prefix + "GOLD",
		quote: prefix + "USD"}
	m.name = m.base + "/" + m.quote
	m.maker.CreateToken(m.base, "1000000", "exchange")
	m.maker.CreateToken(m.quote, "1000000", "exchange")
	m.maker.Call("exchange", "create_market", object{"base": m.base, "quote": m.quote, "lot": "0.01", "tick": "0.01"}).
		Want(http.StatusOK)
	m.leader = m.trader(prefix+"-leader", "10000")
	return m
}

func (m *market) trader(name, deposit string) *stacktest.Client {
	m.t.Helper()
	trader := m.maker.CreateAccount(name)
	m.maker.Call("token", "issue", object{"to": name, "symbol": m.quote, "amount": deposit}).Want(http.StatusOK)
	trader.Call("token", "transfer", object{"to": "exchange", "symbol": m.quote, "amount": deposit}).Want(http.StatusOK)
	return trader
}

func (m *market) place(trader *stacktest.Client, side, size, price string) {
	m.t.Helper()
	trader.Call("exchange", "place", object{"market": m.name, "side": side, "size": size, "price": price}).
		Want(http.StatusOK)
}

// follow has a new account with a tenth of the leader's equity follow it. A busy machine must not make entries too old.
func (m *market) follow(name string) *follow {
	m.t.Helper()
	owner := m.trader(name, "1000")
	owner.Call("exchange", "grant", object{"agent": "copier"}).Want(http.StatusOK)
	return newFollow(m.t, owner, object{"leader": m.leader.Name, "quote": m.quote, "max_entry_age": "1h"})
}

func (m *market) holding(f *follow) string {
	return f.owner.Post("/v1/queries/exchange/account", nil).Want(http.StatusOK).
		Field("result.balances." + m.base + ".free")
}

type follow struct {
	t        testing.TB
	owner    *stacktest.Client
	id, path string
	read     int
}

func newFollow(t testing.TB, owner *stacktest.Client, request object) *follow {
	t.Helper()
	created := owner.Post("/v1/follows", request).Want(http.StatusCreated)
	return &follow{t: t, owner: owner, id: created.Field("id"), path: created.Header.Get("Location")}
}

// next waits for the next record of the journal.
func (f *follow) next() api.JournalRecord {
	f.t.Helper()
	var page httpx.Page[api.JournalRecord]
	stacktest.Eventually(f.t, fmt.Sprint("the journal has record ", f.read+1), func() bool {
		f.owner.Get(fmt.Sprint(f.path, "/journal?limit=1&cursor=", f.read)).Want(http.StatusOK).Decode(&page)
		return len(page.Items) > 0
	})
	f.read++
	return page.Items[0]
}

// expect compares the next record's decision, reason, size and the position that it left.
func (f *follow) expect(want string) api.JournalRecord {
	f.t.Helper()
	r := f.next()
	if got := fmt.Sprintf("%s %s %s -> %s", r.Decision, r.Reason, r.Size, r.Position); got != want {
		f.t.Fatalf("record %d: got %q (%s), want %q", r.Num, got, r.Detail, want)
	}
	return r
}

func (f *follow) field(path string) string {
	return f.owner.Get(f.path).Want(http.StatusOK).Field(path)
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.3000s\nlacks %q", text, part)
		}
	}
}

// metric adds up the series of one of the copier's metrics.
func metric(t testing.TB, process *stacktest.Process, name string) (sum float64) {
	t.Helper()
	response, err := http.Get(process.MetricsURL)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	for _, series := range regexp.MustCompile(`(?m)^indenture_copier_`+name+`\{.*\} (\S+)$`).FindAllSubmatch(text, -1) {
		value, _ := strconv.ParseFloat(string(series[1]), 64)
		sum += value
	}
	return sum
}
