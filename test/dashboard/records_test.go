package dashboard_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// column waits until a table's column has these cells.
func (p *tab) column(name string, cells ...string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll("td")].filter((cell) => cell.dataset.label === %s).`+
		`map((cell) => cell.innerText.trim()).join("|") === %s`, name, strings.Join(cells, "|"))
}

// choose picks an option by its value.
func (p *tab) choose(name, value string) {
	p.t.Helper()
	p.until(`((list) => list && (list.value = %s, list.dispatchEvent(new Event("change", {bubbles: true}))))(`+
		`document.getElementsByName(%s)[0])`, value, name)
}

func (p *tab) addFilter(field, operator, value string) {
	p.t.Helper()
	chips := eval[int](p, `document.querySelectorAll(".chip").length`)
	p.choose("field", field)
	p.choose("operator", operator)
	p.fill("value", value+"\r")
	p.until(`document.querySelectorAll(".chip").length === %s`, chips+1)
}

// saved presses a button, and returns the file that it saves.
func (p *tab) saved(button, name string) string {
	p.t.Helper()
	dir := p.t.TempDir()
	if _, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: dir, BrowserContextID: chromedp.FromContext(p.ctx).BrowserContextID,
	}); err != nil {
		p.t.Fatal(err)
	}
	p.press("button", button)
	var content []byte
	stacktest.Eventually(p.t, name+" is saved", func() bool {
		content, _ = os.ReadFile(filepath.Join(dir, name))
		return len(content) > 0
	})
	return string(content)
}

// looksRight checks the view as it stands now, in both looks.
func (p *tab) looksRight(name string) {
	p.t.Helper()
	p.until(`!document.querySelector(".failure, .loading") && !/undefined|NaN|\[object/.test(document.body.innerText)`)
	for _, control := range eval[[]string](p, unnamed) {
		p.t.Errorf("%s has a control with no name: %s", name, control)
	}
	p.checkLook(name, "dark", phoneWidth)
	p.checkLook(name, "light", desktopWidth)
}

func (s scene) collection(t *testing.T) {
	const huge = "9,007,199,254,740,993.01"
	cora, _ := s.holder(t, "cora")
	for i := range 27 {
		cora.CreateToken(fmt.Sprintf("CO_%02d", i), fmt.Sprint(i+1), "cora")
	}
	cora.CreateToken("COX", strings.ReplaceAll(huge, ",", ""), "cora")
	p := signedIn(t, s.browser, cora)
	p.press("nav a", "Collections")
	p.press("td a", "balances")
	p.until(`document.querySelector("[name=operator]")?.value === "eq"`)
	p.addFilter("account", "eq", " cora ")
	p.addFilter("symbol", "has", "co_") // _ is no wildcard
	p.press("a", "Next page")
	p.column("symbol", "CO_25", "CO_26")
	p.press(".chip", "symbol holds")
	p.until(`document.querySelectorAll(".chip").length === 1`)
	p.addFilter("amount", "gt", "25")
	p.press("th a", "amount")
	p.column("amount", "26", "27", "100", huge)
	p.press("th a", "amount")
	p.column("amount", huge, "100", "27", "26")
	p.looksRight("/collection")

	p.until(`(document.getElementsByName("show block_num")[0].click(), true)`)
	p.column("block_num")
	p.column("symbol", "COX", "CORA", "CO_26", "CO_25")
	got := strings.ReplaceAll(p.saved("Export CSV", "token-balances.csv"), "\r\n", "\n")
	if want := "key,symbol,account,amount\nbalance:COX:cora,COX,cora,9007199254740993.01\n" +
		"balance:CORA:cora,CORA,cora,100\nbalance:CO_26:cora,CO_26,cora,27\n" +
		"balance:CO_25:cora,CO_25,cora,26\n"; strings.TrimPrefix(got, "\ufeff") != want {
		t.Errorf("the export is\n%s\nwant\n%s", got, want)
	}
	p.choose("totals", "account")
	p.column("sum_amount", "9,007,199,254,741,146.01")
	p.column("count", "4")
	p.addFilter("amount", "lt", "1,500") // one and a half, or fifteen hundred?
	p.see(".failure", "amount", "invalid_query")

	p.search("COX:cora")
	p.see("tr", "token", "balance:COX:cora", "9007199254740993.01")
	p.search(`"supply:CO_"`)
	p.see("tr", "supply:CO_00")
	p.looksRight("/search-key")
	p.press(".pager a", "token")
	p.see("tr", "supply:CO_24")
}

func (s scene) statement(t *testing.T) {
	stan, symbol := s.holder(t, "stan")
	rhea := s.admin(t).CreateAccount("rhea")
	pay := func(from *stacktest.Client, to, amount string) *stacktest.Response {
		return from.Call("token", "transfer",
			map[string]any{"to": to, "amount": amount, "symbol": symbol, "memo": "Invoice " + amount})
	}
	pay(stan, "rhea", "30").Want(http.StatusOK)
	pay(rhea, "stan", "4.5").Want(http.StatusOK)
	pay(rhea, "stan", "99").Want(http.StatusUnprocessableEntity)
	p := signedIn(t, s.browser, rhea)
	p.press(".top a", "rhea")
	p.see("tr", "+30 STAN", "from stan", "Invoice 30")
	p.see("tr", "balance:STAN:rhea", "25.5")
	p.looksRight("/statement")
	p.fill("action", "transfer\r")
	p.column("Payment", "", "−4.5 STAN to stan Invoice 4.5", "+30 STAN from stan Invoice 30")
	p.choose("status", "failed")
	p.press("button", "Apply")
	p.column("Status", "failed")
	p.fill("before", "2020-01-01\r")
	p.see(".empty", "No transactions")
}

// upgrade gives a copy of token an index, and then a migration that its program does not have.
func (s scene) upgrade(t *testing.T) {
	admin := s.admin(t)
	token := admin.Get("/v1/contracts/token").Want(http.StatusOK)
	change := func(action, more, actions, indexes string) {
		t.Helper()
		admin.Call("sys.contracts", action, fmt.Sprintf(`{"name":"coins","image":%q,"image_hash":%q,%s
			"abi":{"abi":1,"actions":{%s "create":{}},"collections":{"symbols":{"prefix":"token:",
			"fields":{"creator":"text","decimals":"integer"},"indexes":[%s]}}}}`,
			token.Field("image"), token.Field("image_hash"), more, actions, indexes)).Want(http.StatusOK)
	}
	change("create", `"protocol_version":`+token.Field("protocol_version")+",", "", "")
	for _, symbol := range []string{"A", "B", "C"} {
		admin.Call("coins", "create", map[string]any{"symbol": symbol, "decimals": 2}).Want(http.StatusOK)
	}
	change("update", "", `"init":{},`, `["creator"]`)
	p := signedIn(t, s.browser, admin)
	p.visit("/contracts/coins")
	p.see("tr", "Fill the index creator of symbols", "done", "3")
	p.visit("/contracts/coins/call")
	p.see(".caller h2", "create")
	p.until(`!document.querySelector(".caller").innerText.includes("init")`)

	change("update", `"migrate":"convert",`, `"init":{},"convert":{"migration":true},`, `["creator"]`)
	p.visit("/contracts/coins")
	p.see("tr", "Migrate with convert", "held")
	p.see("main", "Calls wait", "The next step is held")
	p.looksRight("/migration")
	p.visit("/schedules?contract=sys.contracts")
	p.see("tr", "coins", "step", "held")
	p.looksRight("/schedules-held")
	admin.Call("sys.contracts", "update", `{"name":"coins","abandon_migration":true}`).Want(http.StatusOK)
	p.visit("/contracts/coins")
	p.see("tr", "Fill the index", "done")
	p.until(`!document.querySelector("main").innerText.includes("Calls wait")`)
}

func (s scene) group(t *testing.T) {
	gus := s.admin(t).CreateAccount("gus")
	gus.Post("/v1/groups", `{"name":"tender"}`).Want(http.StatusCreated)
	hash := gus.Post("/v1/groups/tender/items", "<b>terms</b>").Want(http.StatusCreated).Field("hash")
	gone := gus.Post("/v1/groups/tender/items", "a name").Want(http.StatusCreated).Field("hash")
	gus.Do(http.MethodDelete, "/v1/groups/tender/items/"+gone, nil).Want(http.StatusOK)
	p := signedIn(t, s.browser, gus)
	p.search("Tender")
	p.press("td a", "tender")
	p.see("tr", gone[:10], "erased")
	if got := p.saved("Download", hash); got != "<b>terms</b>" {
		t.Errorf("the payload is %q", got)
	}
	p.looksRight("/group")
}
