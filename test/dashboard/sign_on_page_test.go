//go:build full

package dashboard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/indenture/indenture/internal/testkit/oidctest"
)

func TestSingleSignOn(t *testing.T) {
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><h1>An application</h1>")
	}))
	t.Cleanup(app.Close)
	browser := startBrowser(t)
	c := newCompany(t, oidctest.Start(t), "--cors-origins", app.URL)
	c.browser = browser
	c.provider.Control("redirect=" + c.URL + "/sign-on/acme")
	t.Run("a person signs in and stays so", c.person)
	t.Run("an answer that was not asked for signs nobody in", c.strayAnswers)
	t.Run("a page of another origin uses the API", func(t *testing.T) { c.otherOrigin(t, app.URL) })
}

// signOn goes from the page that asks for a key to the provider's, and back.
func (p *tab) signOn(name string) {
	p.t.Helper()
	p.press("button", "Sign in with Acme")
	p.fill("username", name)
	p.fill("password", oidctest.Password+"\r")
}

// age moves a tab's sign-on to the moment at which its token is due for renewal, or has ended.
func (p *tab) age(moments ...string) {
	eval[bool](p, `(sessionStorage["indenture.sign-on"] = JSON.stringify({
		...JSON.parse(sessionStorage["indenture.sign-on"]),
		...Object.fromEntries(%s.map((name) => [name, 0]))}), true)`,
		moments)
}

func (c company) person(t *testing.T) {
	const token = `sessionStorage["indenture.key"]`
	p := newTab(t, c.browser, c.URL)
	p.do(chromedp.Navigate(c.URL + "/#/blocks/1"))
	p.signOn("ada")
	p.see("[role=alert]", `subject "ada"`, "an admin can add it")

	c.admin(t).Post("/v1/accounts", map[string]any{"name": "acme.ada", "oidc": c.login("ada")}).Want(http.StatusCreated)
	p.signOn("ada")
	p.see("h1", "Block 1")
	p.see(".top", "acme.ada")
	if address := eval[string](p, "location.href"); address != c.URL+"/#/blocks/1" {
		t.Errorf("after signing in the address is %s", address)
	}
	p.visit("/accounts/acme.ada")
	p.see(".facts", "login as ada at "+c.provider.Issuer)

	// The provider takes each refresh token once, so the tabs must pass it on.
	second := openTab(t, p.ctx, c.URL)
	second.do(chromedp.Navigate(c.URL + "/#/blocks"))
	second.see(".top", "acme.ada")
	for i, renewing := range []*tab{second, p} {
		c.provider.Control(fmt.Sprintf("lifetime=%dh", i+2)) // within a second, tokens would else be equal
		old := eval[string](renewing, token)
		renewing.age("renewAt")
		renewing.visit("/blocks/2")
		for _, each := range []*tab{p, second} {
			each.until(token+` && `+token+` !== %s`, old)
		}
	}
	// Once the server has the new key it refuses the old token, and the page gets another.
	c.provider.Control("rotate")
	c.backend(t).Get("/v1/whoami")
	second.visit("/blocks/3")
	second.see("main", "Signed checkpoint")

	c.provider.Control("down=true")
	second.age("renewAt")
	second.visit("/blocks/2")
	second.see("main", "Signed checkpoint")
	second.age("endsAt")
	second.visit("/blocks/1")
	second.see(".failure", "cannot be renewed") // and nobody is signed out
	second.press("button", "Sign out")
	p.see("h1", "Sign in")
	c.provider.Control("down=false")
	if eval[bool](p, `/eyJ|refreshToken/.test(JSON.stringify([sessionStorage, localStorage]))`) {
		t.Error("a token outlives signing out")
	}
}

func (c company) strayAnswers(t *testing.T) {
	p := newTab(t, c.browser, c.URL)
	p.do(chromedp.Navigate(c.URL + "/sign-on/acme?code=theirs&state=theirs"))
	p.see("[role=alert]", "not to a sign-in that this tab began")
	for answer, text := range map[string]string{
		"/sign-on/acme?code=c&state=other":                    "not to a sign-in",
		"/sign-on/rival?code=c&state=STATE":                   "not to a sign-in",
		"/sign-on/acme?code=c&state=STATE&iss=https://b.test": "not to a sign-in",
		"/sign-on/acme?error=access_denied&state=STATE":       "did not sign you in: access_denied",
		"/sign-on/acme?code=wrong&state=STATE":                "gave no ID token",
	} {
		p.press("button", "Sign in with Acme")
		p.see("label", "Username")
		p.do(chromedp.Navigate(c.URL + "/"))
		state := eval[string](p, `JSON.parse(sessionStorage["indenture.sign-on-attempt"]).state`)
		p.do(chromedp.Navigate(c.URL + strings.Replace(answer, "STATE", state, 1)))
		p.see("[role=alert]", text)
	}
	p.checkLook("/sign-in", "light", desktopWidth)
}

func (c company) otherOrigin(t *testing.T, app string) {
	p := newTab(t, c.browser, app)
	p.do(chromedp.Navigate(app))
	got := eval[string](p, `(async (url, key) => {
		const ask = (path, method, body, headers) => fetch(url + path,
			{method, body, headers: {Authorization: "Bearer " + key, "Content-Type": "application/json", ...headers}});
		const pay = () => ask("/v1/calls/token/burn", "POST",
			'{"amount":"1","symbol":"EUR"}', {"Idempotency-Key": "once"});
		const [first, again] = [await pay(), await pay()];
		const put = await ask("/v1/accounts/admin/data/x", "PUT", "1");
		const stranger = await ask("/v1/follows", "GET", undefined, {Authorization: "Bearer no"});
		const feed = await ask("/v1/events?from_block=1", "GET");
		const reader = feed.body.getReader();
		const begun = !(await reader.read()).done;
		await reader.cancel();
		return [first.status, again.headers.get("Idempotent-Replayed"), put.status,
			(await stranger.json()).code, stranger.headers.get("WWW-Authenticate"), begun].join(" ");
	})(%s, %s)`, c.URL, c.Admin.Key)
	if want := "200 true 200 unauthenticated Bearer true"; got != want {
		t.Errorf("the page got %q, want %q", got, want)
	}
}
