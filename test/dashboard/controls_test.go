package dashboard_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func (s scene) locks(t *testing.T) {
	lars := s.admin(t).CreateAccount("lars")
	lars.Post("/v1/locks/stuck/set", `{"value":"taken"}`).Want(http.StatusOK)
	p := signedIn(t, s.browser, s.Admin)
	p.visit("/locks?prefix=stuck")
	p.see("tr", "stuck", "locked", `"taken"`, "lars")
	p.press("td button", "Force")
	p.see("dialog[open]")
	p.keys(kb.Escape)
	p.until(`!document.querySelector("dialog") && document.activeElement.textContent === "Force"`)
	lars.Get("/v1/locks/stuck").Want(http.StatusOK)
	p.keys("\r")
	p.fill("reason", "left behind\r")
	p.see(".toast", "rolled back")
	lars.Get("/v1/locks/stuck").Want(http.StatusNotFound)

	id := lars.Post("/v1/coordinations", `{"propose":true,"participants":[{"name":"local","changes":[{"key":"deal",`+
		`"value":"done"}]}]}`).Want(http.StatusCreated).Field("id")
	p.visit("/coordinations?status=proposed&requester=lars")
	p.press("td a", id[:10])
	p.press("main button", "Start")
	p.press("dialog button", "Start")
	p.see("tr", "local", `"deal"`, "yes", "committed")
	if got := lars.Get("/v1/locks/deal").Field("value"); got != "done" {
		t.Errorf("the key holds %q", got)
	}
}

func (s scene) subscriptions(t *testing.T) {
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusTeapot)
	}))
	defer hook.Close()
	sue := s.admin(t).CreateAccount("sue")
	p := signedIn(t, s.browser, sue)
	p.visit("/subscriptions")
	p.press("button", "Add webhook")
	p.fill("url", hook.URL)
	p.fill("contract", "token, exchange")
	p.fill("name", "not a name\r")
	p.see("dialog [role=alert]", "name")
	p.fill("name", "billing\r")
	p.see("dialog .secret", "whsec_")
	p.press("dialog button", "Close")
	p.see("tr", "billing", "failing", "418", "exchange")

	p.press("td button", "Pause")
	p.see("tr", "paused", "Resume")
	before := sue.Get("/v1/subscriptions/billing").Field("cursor")
	p.press("td button", "Rewind")
	p.fill("from_block", "1\r")
	p.see(".toast", "from block 1")
	if after := sue.Get("/v1/subscriptions/billing"); after.Field("cursor") == before ||
		after.Field("paused") != "true" {
		t.Errorf("after a pause and a rewind: %s", after.Body)
	}
	p.press("td button", "Delete")
	p.press("dialog button", "Delete")
	p.see(".empty", "No subscriptions")
}

func (s scene) copier(t *testing.T) {
	p := signedIn(t, s.browser, s.Admin)
	address := p.firstLink("/follows")
	p.visit(address)
	p.see("tr", "copied", "entry")
	p.until(`document.querySelectorAll(".plot .line[d*=L]").length === 2`)
	p.see("figcaption", "Follower", "Leader")

	// The leader may sell all it holds at any time, so the follow is paused until that catches it holding something.
	admin := s.admin(t)
	for {
		p.see("td[data-label=Unrealised]")
		p.press("button", "Pause")
		p.see("button", "Resume")
		follow := admin.Get("/v1" + address)
		if follow.Field("state") != "paused" {
			t.Fatalf("after Pause: %s", follow.Body)
		}
		if size := follow.Field("positions.0.size"); size != "" && size != "0" {
			break
		}
		p.press("button", "Resume")
	}
	p.press("main button", "Flatten")
	p.press("dialog button", "Flatten")
	p.see("tr", "sell", "copied", "flatten")
	p.until(`[...document.querySelectorAll("td[data-label=Size]")].every((size) => size.innerText === "0")`)
	p.see("tr", "skipped", "paused")
	p.press("button", "Resume")
	p.see(".badge", "active")
}

func (s scene) quotas(t *testing.T) {
	quinn := s.admin(t).CreateAccount("quinn")
	p := signedIn(t, s.browser, s.Admin)
	p.visit("/usage")
	p.press("main button", "Set a quota")
	p.fill("account", "Quinn ")
	p.fill("stored", "1.5\r")
	p.see("tr", "quinn", "100,000", "1.5 MiB")
	if got := quinn.Get("/v1/quotas/quinn").Field("stored_bytes"); got != "1572864" {
		t.Errorf("quinn may store %s bytes", got)
	}
	p.press("td button", "Reset")
	p.see("main", "Every account has the default quotas")
}
