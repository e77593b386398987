package dashboard_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/indenture/indenture/internal/testkit/needs"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save every view, in each look")

// illegible lists text whose contrast with what lies behind it is under WCAG's 4.5.
const illegible = `(() => {
	const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const luminance = (colours) => {
		for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
		const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => v / 255).map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const behind = (element) => element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : ["white"];
	return [...document.body.querySelectorAll(":not(svg *, option)")].filter((element) => {
		if (![...element.childNodes].some((node) => node instanceof Text && node.data.trim())) return false;
		const ratio = luminance(behind(element)) / luminance([getComputedStyle(element).color]);
		return Math.max(ratio, 1 / ratio) < 4.5;
	}).map((element) => element.outerHTML.slice(0, 120)).slice(0, 3);
})()`

const unnamed = `[...document.querySelectorAll("a, button, input, select, textarea")]
	.filter((control) => !(control.ariaLabel || control.labels?.length || control.matches("a, button") && control.textContent.trim())).map((control) => control.outerHTML)`

func (p *tab) wantOnlyOwnOrigin() {
	p.t.Helper()
	if foreign := eval[[]string](p, `performance.getEntriesByType("resource").map((entry) => `+
		`entry.name).filter((url) => !url.startsWith(location.origin + "/"))`); len(foreign) > 0 {
		p.t.Errorf("the page loaded %q", foreign)
	}
}

// firstLink waits for a list to link to a view of its kind, and returns that view's address.
func (p *tab) firstLink(list string) string {
	p.t.Helper()
	p.visit(list)
	selector := fmt.Sprintf(`td a[href^="#%s/"]`, strings.Split(list, "?")[0])
	p.see(selector)
	return eval[string](p, `document.querySelector(%s).hash.slice(1)`, selector)
}

func (s scene) everyView(t *testing.T) {
	p := signedIn(t, s.browser, s.Admin)
	member := s.sharedAccount(t, "globex")[0]
	member.Post("/v1/groups", `{"name":"globex.deal"}`).Want(http.StatusCreated)
	proposal := member.Post("/v1/proposals", `{"account":"globex.cash","description":"A token of our own","actions":[
		{"contract":"token","action":"create","args":{"symbol":"GLOBEX","decimals":2}}]}`).Want(http.StatusCreated)
	views := []struct{ route, address, text string }{
		{"/transactions/*", p.firstLink("/transactions?account=demo.maker"), "Actions and events"},
		{"/follows/*", p.firstLink("/follows"), "Journal"},
		{"/coordinations/*", p.firstLink("/coordinations?requester=demo.ben"), "demo.order-"},
		{"/", "/", "Breakers"},
		{"/search", "/search?q=demo", "demo.maker"},
		{"/blocks", "/blocks", "Next page"},
		{"/blocks/*", "/blocks/1", "Signed checkpoint"},
		{"/transactions", "/transactions?contract=token", "transfer"},
		{"/pending", "/pending", "Pending"},
		{"/accounts", "/accounts", "demo.leader"},
		{"/accounts/*", "/accounts/demo.maker", "API key"},
		{"/groups", "/groups", "globex.deal"},
		{"/groups/*", "/groups/globex.deal", "globex.ann"},
		{"/schedules", "/schedules", "Scheduled by"},
		{"/organisations", "/organisations", "globex"},
		{"/organisations/*", "/organisations/globex", "approver"},
		{"/proposals", "/proposals?show=all", "A token of our own"},
		{"/proposals/*", "/proposals/" + proposal.Field("id"), "GLOBEX"},
		{"/collections", "/collections", "balances"},
		{"/contracts/*/collections", "/contracts/token/collections", "As of block"},
		{"/contracts", "/contracts", "exchange"},
		{"/contracts/*", "/contracts/exchange", "place_many"},
		{"/contracts/*/call", "/contracts/exchange/call?action=place", "time_in_force"},
		{"/contracts/*/state", "/contracts/exchange/state?prefix=market:", "market:dGOLD/dUSD"},
		{"/contracts/*/history", "/contracts/exchange/history?key=market:dGOLD/dUSD", "dGOLD"},
		{"/contracts/*/versions", "/contracts/token/versions?version=1", "ABI hash"},
		{"/contracts/*/logs", "/contracts/exchange/logs", "Output"},
		{"/events", "/events?contract=exchange", "exchange · "},
		{"/subscriptions", "/subscriptions", "Add webhook"},
		{"/locks", "/locks?prefix=demo.", "demo.order-"},
		{"/coordinations", "/coordinations", "demo.ben"},
		{"/follows", "/follows", "demo.leader"},
		{"/usage", "/usage", "Stored"},
	}
	var covered []string
	for _, view := range views {
		covered = append(covered, view.route)
		p.visit(view.address)
		p.see("main", view.text)
		p.looksRight(view.route)
	}
	p.wantOnlyOwnOrigin()

	source, err := os.ReadFile(filepath.Join(needs.Root(t), "web", "assets", "routes.js"))
	if err != nil {
		t.Fatal(err)
	}
	routes := regexp.MustCompile(`(?m)^  "(/[^"]*)":`).FindAllStringSubmatch(string(source), -1)
	if len(routes) != len(covered) ||
		slices.ContainsFunc(routes, func(route []string) bool { return !slices.Contains(covered, route[1]) }) {
		t.Errorf("the dashboard has the routes %q, and this test visits %q", routes, covered)
	}
}

func (p *tab) checkLook(route, scheme string, width int64) {
	p.t.Helper()
	p.prefer(scheme)
	p.do(chromedp.EmulateViewport(width, height))
	if dark := eval[bool](p,
		`parseInt(getComputedStyle(document.body).backgroundColor.slice("rgb(".length)) < 128`); dark !=
		(scheme == "dark") {
		p.t.Errorf("%s is not %s", route, scheme)
	}
	if wide := eval[int64](p, `document.documentElement.scrollWidth`); wide > width {
		p.t.Errorf("%s is %d pixels wide in a window of %d", route, wide, width)
	}
	if faint := eval[[]string](p, illegible); len(faint) > 0 {
		p.t.Errorf("%s has faint text when %s: %q", route, scheme, faint)
	}
	if *screenshots != "" {
		name := strings.NewReplacer("/", "-", "*", "one").Replace(scheme + route)
		if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), run(p, chromedp.FullScreenshot(100)),
			0o644); err != nil {
			p.t.Error(err)
		}
	}
}

func (s scene) emptyAndWrong(t *testing.T) {
	p := signedIn(t, s.browser, s.admin(t).CreateAccount("newcomer"))
	for address, text := range map[string]string{
		"/follows":                               "No follows",
		"/subscriptions":                         "No subscriptions",
		"/coordinations?requester=newcomer":      "No coordinations",
		"/locks?prefix=nothing":                  "No keys",
		"/accounts/newcomer?action=burn":         "No transactions",
		"/proposals":                             "for you to approve",
		"/contracts/token/collections?name=x":    "no such collection",
		"/contracts?q=nothing":                   "No contract",
		"/contracts/token/state?prefix=nothing":  "No key that you can see",
		"/contracts/token/history?key=nothing":   "never written",
		"/contracts/token/call?action=__proto__": "no such action",
		"/events?account=nobody":                 "Waiting for a message",
		"/search?q=" + strings.Repeat("ab", 32):  "Nothing found",
		"/no/such/page":                          "Nothing has this address",
	} {
		p.visit(address)
		p.see(".empty", text)
	}
	for _, address := range []string{
		"/blocks/999999999", "/blocks/x", "/transactions/" + strings.Repeat("0", 64), "/transactions/%zz",
		"/accounts/nobody", "/contracts/nothing",
		"/contracts/token/logs", "/contracts/token/state?at_block=x", "/contracts/token/history?key=..",
		"/groups/nothing", "/organisations/nothing", "/proposals/nothing", "/contracts/nothing/collections",
		"/follows/nothing", "/coordinations/nothing", "/events?arg=nocolon",
	} {
		p.visit(address)
		p.see(".failure[role=alert] code")
	}
}

func (s scene) keyboard(t *testing.T) {
	p := signedIn(t, s.browser, s.Admin)
	tabTo := func(text string) {
		t.Helper()
		for range 40 {
			p.keys(kb.Tab)
			if eval[bool](p, `document.activeElement.textContent === %s && `+
				`getComputedStyle(document.activeElement).outlineStyle !== "none"`, text) {
				return
			}
		}
		t.Fatalf("Tab never shows the focus on %q", text)
	}
	tabTo("Skip to content")
	tabTo("Contracts")
	p.keys("\r")
	p.until(`document.activeElement.matches("h1") && document.title === "Contracts · Indenture"`)
	p.search("TOKEN")
	p.see("td a", "token")
	tabTo("token")
	p.keys("\r")
	p.see("h1", "token")
	tabTo("State")
	p.keys("\r")
	p.fill("prefix", "supply:\r")
	p.until(`location.hash === "#/contracts/token/state?prefix=supply%%3A" && ` +
		`!document.body.innerText.includes("balance:") && document.activeElement.name === "prefix"`)
	eval[bool](p, `(history.back(), true)`)
	p.until(`location.hash === "#/contracts/token/state" && document.querySelector("[name=prefix]").value === ""`)

	p.prefer("light")
	p.until(`(document.querySelector("[name=theme]").focus(), true)`)
	p.keys("d")
	p.do(chromedp.Reload())
	p.until(`getComputedStyle(document.documentElement).colorScheme === "dark"`)
}

func (s scene) overview(t *testing.T) {
	p := signedIn(t, s.browser, s.Admin)
	p.see("[role=status]", "live")
	p.see("tr", "token", "closed")
	p.see(".tile", "Feed lag", "block")
	p.until(`[...document.querySelectorAll(".tile strong")].slice(0, 2).every((figure) => ` +
		`parseFloat(figure.innerText) > 0)`)
	p.until(`[...document.querySelectorAll(".plot")].filter((plot) => plot.querySelector(".first").getBBox().height ` +
		`> 0).length === 3`)
	const head = `document.querySelector(".tile a").innerText`
	p.until(head+` !== %s`, eval[string](p, head))

	p.until(`(document.querySelector(".plot").focus(), true)`)
	p.keys(kb.ArrowLeft)
	p.see("figcaption", "Transactions a second", ":")

	// The sums behind the charts, on blocks whose answer is known.
	got := eval[string](p, `import("/assets/lib/activity.js").then(({Activity}) => {
		const activity = new Activity(0);
		activity.add({block_time: new Date(500).toISOString(), trxs: Array.from({length: 100}, (_, i) => ({status: i < 10 ? "failed" : "executed", cpu_usage_us: 1000 * (100 - i)}))});
		activity.add({block_time: new Date(4500).toISOString(), trxs: [{status: "executed", cpu_usage_us: 1}]});
		return JSON.stringify(activity.report(5000, 10000).points.map(Object.values));
	})`)
	if want := `[[2000,0.5,50,5,50,99],[4000,0,0,0,null,null]]`; got != want {
		t.Errorf("time, blocks, transactions, failures, median and p99 are %s, want %s", got, want)
	}
}
