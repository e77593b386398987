//go:build full

package copier_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/evmtest"
)

func TestOnAnEVMChain(t *testing.T) {
	t.Parallel()
	chain, database := evmtest.Start(t), pgtest.URL(t)
	gold, leader, follower := chain.NewMarket(), chain.NewWallet("99990"), chain.NewWallet("9990")
	chain.Settle()
	stack := stacktest.Dev(t, stacktest.WithArgs("--database-url", database), stacktest.WithEnv(
		"INDENTURE_EVM_URL="+chain.Provider.URL, "INDENTURE_EVM_ROUTER="+chain.Router.String(),
		"INDENTURE_EVM_QUOTE="+chain.Quote.String(), "INDENTURE_EVM_RATE=500",
		"INDENTURE_COPIER_POLL_INTERVAL=100ms", "INDENTURE_LOG_LEVEL=debug"))
	f := newFollow(t, stack.Admin, object{
		"venue": "evm", "leader": strings.ToUpper(leader.String()), "follower": follower.String(),
		"max_entry_age": "1h",
	})
	round := func(number any) string {
		return decimal.Must(fmt.Sprint(number)).Add(decimal.New(5, -2)).Truncate(1).String()
	}
	expect := func(want string) {
		t.Helper()
		r := f.next()
		got := fmt.Sprintf("%s %s %s %s -> %s", r.Mode, r.Decision, r.Reason, round(r.Size), round(r.Position))
		if got != want {
			t.Fatalf("record %d: got %q (%s), want %q", r.Num, got, r.Detail, want)
		}
	}
	finalize := func() {
		for range evmtest.Depth {
			chain.Mine()
		}
	}
	mineSwap := func() {
		t.Helper()
		stacktest.Eventually(t, "the swap is sent", func() bool { return chain.Waiting(follower) == 2 })
		chain.Settle()
	}

	t.Log("it starts on paper, at the price that the reserves give")
	chain.Buy(leader, gold, "100")
	chain.Settle()
	expect("paper copied entry 10 -> 10")
	shallow := chain.NewToken(9)
	chain.SetPool(shallow, chain.Quote, "1000", "100000")
	chain.Buy(leader, shallow, "50")
	chain.Settle()
	expect("paper rejected slippage_exceeded 0 -> 0")
	equal(t, chain.Balance(gold, follower.Address).String(), "0")

	t.Log("an open position is joined, in proportion to all that the leader owns")
	holder, tin := chain.NewWallet("99990"), chain.NewMarket()
	chain.Buy(holder, tin, "400")
	chain.Buy(holder, gold, "400")
	chain.Settle()
	joiner := newFollow(t, stack.Admin, object{
		"venue": "evm", "leader": holder.String(), "paper_equity": "10000", "join_open": true,
		"markets": []string{tin.String()},
	})
	joined := joiner.next()
	equal(t, joined.Decision+" "+joined.Reason+" "+round(joined.Size), "copied join 40.2")

	t.Log("arming takes the follower's own key")
	arm := func(key string, status int) string {
		return string(f.owner.Post(f.path+"/arm", object{"agent_key": key}).Want(status).Body)
	}
	contains(t, arm(leader.Key, http.StatusUnprocessableEntity), "wrong_key")
	armed := arm(follower.Key, http.StatusOK)

	t.Log("a swap is stored before it is sent")
	stored := make(chan string, 10)
	chain.Provider.Intercept(func(method string, params []jsonx.Raw) string {
		if method == "eth_sendRawTransaction" && len(stored) == 0 {
			stored <- query(t, database, `SELECT count(*)::text FROM copier.follows,
				jsonb_path_query(progress::text::jsonb, 'strict $.**.signed') AS signed
				WHERE convert_from(decode(signed #>> '{}', 'base64'), 'UTF8') LIKE '%`+string(params[0])+`%'`)
		}
		return ""
	})
	silver := chain.NewMarket()
	chain.Buy(leader, silver, "100")
	finalize()
	mineSwap()
	expect("live copied entry 10 -> 10")
	equal(t, <-stored, "1")
	chain.Provider.Intercept(nil)

	t.Log("a sale for the native coin is an exit, and a withdrawal closes the rest")
	chain.SwapToNative(leader, "40", silver, chain.Quote, chain.Wrapped)
	finalize()
	expect("live skipped not_joined 0 -> 0") // the coin that the leader got
	mineSwap()
	expect("live copied exit 4 -> 6")
	chain.SetBalance(silver, leader.Address, "0")
	finalize()
	mineSwap()
	stacktest.Eventually(t, "the position is closed", func() bool { return f.field("positions") == "[]" })
	equal(t, fmt.Sprint(chain.Balance(silver, follower.Address), chain.Allowance(silver, follower)), "0 0")

	t.Log("neither the wallet's key nor the provider's is anywhere in the clear")
	chain.Provider.Intercept(func(string, []jsonx.Raw) string {
		return `"error":{"code":-32000,"message":"unknown project ` + evmtest.Secret + `"}`
	})
	stacktest.Eventually(t, "the failure is an alert", func() bool {
		return strings.Contains(f.field("alerts"), "unknown project")
	})
	seen := stack.Dev.Log() + armed + f.field("alerts") + string(f.owner.Get("/v1/venues").Body) +
		arm(follower.Key, http.StatusServiceUnavailable) +
		query(t, database, `SELECT concat((SELECT string_agg(f::text, '') FROM copier.follows f),
			(SELECT string_agg(l::text, '') FROM copier.leaders l))`)
	if strings.Contains(seen, follower.Key[2:]) || strings.Contains(seen, evmtest.Secret) {
		t.Error("a key is stored, logged or shown")
	}
}
