package dashboard_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// holder makes an account that holds 100 of a token of its own, named as it is in capitals.
func (s scene) holder(t *testing.T, name string) (*stacktest.Client, string) {
	admin, symbol := s.admin(t), strings.ToUpper(name)
	client := admin.CreateAccount(name)
	client.CreateToken(symbol, "100", name)
	return client, symbol
}

// admin is a client whose failures are the subtest's.
func (s scene) admin(t *testing.T) *stacktest.Client {
	return stacktest.NewClient(t, s.URL, s.Admin.Key)
}

func (s scene) explorer(t *testing.T) {
	dora, symbol := s.holder(t, "dora")
	deposit := dora.Call("token", "transfer", map[string]any{"to": "exchange", "amount": "30", "symbol": symbol}).
		Want(http.StatusOK)
	p := signedIn(t, s.browser, dora)
	p.search(" " + strings.ToUpper(deposit.Field("id")) + " ")
	p.see(".facts", "executed", "irreversible", deposit.Field("id"))
	p.see(".tree > li > ul > .leaf", "event balance", `"70`)
	p.see(".tree > li > ul > li", "exchange hears of token", "notification", "event deposit")
	p.until(`[...document.querySelectorAll("tr")].some((row) => ` +
		`/balance:DORA:dora\s+"100[.0]*"\s+→\s+"70/.test(row.innerText))`)
	p.see("tr", "balance:DORA:exchange", "new", `"30`)
	p.until(`document.querySelectorAll(".checks .good").length === 3`)

	p.press("td a", "balance:DORA:dora")
	p.see("main", "History", `"70`, `"100`) // the page before has these values too
	p.search(deposit.Field("block_num"))
	p.see("tr", deposit.Field("id")[:10], "transfer")

	refused := dora.Call("token", "transfer", map[string]any{"to": "admin", "amount": "71", "symbol": symbol}).
		Want(http.StatusUnprocessableEntity)
	p.visit("/transactions/" + refused.Field("id"))
	p.see("main", "failed", "insufficient_funds", "It changed no state")

	p.visit("/blocks")
	p.press("a", "Next page")
	p.see("a", "First page")
}

func (s scene) exactText(t *testing.T) {
	const (
		markup  = `<img src=x onerror="document.title='run'"></td>&amp;/?#%é`
		numbers = `[9007199254740993,123456789012345678901234567890,0.10000000000000000001,1.50,1e300]`
		shown   = `[ 9007199254740993, 123456789012345678901234567890, 0.10000000000000000001, 1.50, 1e300 ]`
		inJSON  = `<img src=x onerror=\"document.title='run'\"></td>&amp;`
	)
	mallory, symbol := s.holder(t, "mallory")
	payment := mallory.Call("token", "transfer",
		map[string]any{"to": "admin", "amount": "1", "symbol": symbol, "memo": markup}).Want(http.StatusOK)
	lock := mallory.Post("/v1/locks/"+url.PathEscape(markup)+"/set", `{"value":`+numbers+`}`).Want(http.StatusOK)

	p := signedIn(t, s.browser, mallory)
	see := func(texts ...string) {
		t.Helper()
		// What is long is folded.
		p.until(`(document.querySelectorAll("details.value, .tail details").forEach((fold) => fold.open = true), `+
			`%s.every((text) => document.querySelector("main").innerText.includes(text)))`, texts)
		if eval[bool](p, `!!document.querySelector("main img")`) {
			t.Errorf("markup became an element at %s", eval[string](p, "location.hash"))
		}
	}
	each := strings.Split(strings.Trim(numbers, "[]"), ",")
	p.visit("/transactions/" + payment.Field("id"))
	see(inJSON)
	p.visit("/transactions/" + lock.Field("id"))
	see(append(each, markup)...)
	p.until(`document.querySelectorAll(".checks .good").length === 3`)
	p.visit("/locks?prefix=%3Cimg")
	see(markup, shown)
	p.press("td a", markup)
	p.see("h2", "History")
	see(append(each, markup)...)
	p.visit("/events?account=mallory&contract=sys.locks&from_block=" + lock.Field("block_num"))
	see(append(each, inJSON)...)
	p.visit("/search?q=" + url.QueryEscape(markup))
	see(markup)

	policy := mallory.Get("/").Want(http.StatusOK).Header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "require-trusted-types-for") ||
		strings.Contains(policy, "unsafe") {
		t.Errorf("the page's policy is %q", policy)
	}
}

func (s scene) callForm(t *testing.T) {
	carl, symbol := s.holder(t, "carl")
	balance := func() string { return strings.TrimSuffix(carl.State("token", "balance:CARL:carl"), ".00") }
	p := signedIn(t, s.browser, carl)
	p.visit("/contracts/token/call?action=transfer")
	p.fill("to", " admin ")
	p.fill("symbol", symbol)
	p.fill("amount", "25\r")
	p.see(".outcome", "would be executed", "balance:CARL:carl", `"75`)
	if got := balance(); got != "100" {
		t.Fatalf("after a dry run the balance is %s", got)
	}
	p.press("button", "Send as carl")
	p.see(".outcome", "is in block", "executed")
	if got := balance(); got != "75" {
		t.Fatalf("after sending the balance is %s", got)
	}
	p.fill("amount", "76")
	p.press("button", "Send as carl")
	p.see(".outcome", "failed", "insufficient_funds")
	p.fill("amount", "lots\r")
	p.see(".outcome", "amount", "invalid_args")

	p.press("nav a", "balance")
	p.see("button", "Run query")
	p.fill("symbol", symbol+"\r")
	p.see(".outcome pre", `"75`)

	p.visit("/contracts/exchange/call?action=cancel")
	p.fill("market", "dGOLD/dUSD")
	p.fill("order_id", "1,5\r")
	p.see(".outcome", "order_id must be a number")
	p.fill("order_id", "9007199254740993\r")
	p.see(".outcome .tree", `"order_id": 9007199254740993`)

	p.visit("/contracts/exchange/call?action=place_many")
	p.fill("orders", `[{"market":"dGOLD/dUSD","side":"buy","price":"100","size":"1"}]`)
	p.press("button", "Dry run")
	p.see(".outcome .tree", "place_many", "insufficient_funds")
}

func (s scene) tail(t *testing.T) {
	tess, symbol := s.holder(t, "tess")
	pay := func(amount string) {
		tess.Call("token", "transfer", map[string]any{"to": "admin", "amount": amount, "symbol": symbol}).
			Want(http.StatusOK)
	}
	p := signedIn(t, s.browser, tess)
	p.visit("/events")
	p.fill("action", "transfer")
	p.fill("account", "Tess\r")
	p.until(`location.hash === "#/events?action=transfer&account=Tess" && ` +
		`document.querySelector("[name=account]").defaultValue`)
	p.see("[role=status]", "live")
	pay("1")
	p.see(".tail li", "token · transfer", `"99`)
	p.press("button", "Pause")
	p.see("[role=status]", "paused")
	pay("2")
	pay("3")
	p.press("button", "Resume")
	p.see(".tail li", `"94`)
	if got := eval[string](p, `[...document.querySelectorAll(".tail li")].map((row) => `+
		`row.textContent.match(/"balance":"(9\d)/)?.[1]).join()`); got != "94,97,99" {
		t.Errorf("the tail shows the balances %s, want 94,97,99", got)
	}
}
