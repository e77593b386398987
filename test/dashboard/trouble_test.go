//go:build full

package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

func TestVotesAndAMissingQuorum(t *testing.T) {
	browser, stack := startBrowser(t), stacktest.Dev(t)
	validators := stack.AddValidators("north", "south")
	stack.Admin.CreateToken("EUR", "100", "admin")
	const burn = `{"amount":"1","symbol":"EUR"}`
	voted := stack.Admin.Post("/v1/calls/token/burn?wait=60s&until=irreversible", burn).Want(http.StatusOK)

	p := signedIn(t, browser, stack.Admin)
	p.see(".notice.good", "2 of 2 present")
	p.visit("/transactions/" + voted.Field("id"))
	for _, name := range []string{"north", "south"} {
		p.see("tr:has(.good)", name, "verified")
		p.see(".checks li", "Cosigned by", name)
	}
	p.checkLook("/votes", "light", desktopWidth)
	p.visit("/blocks/" + voted.Field("block_num"))
	p.see("td", "north", "south")

	validators[1].Kill()
	p.visit("/")
	p.see("tr", "south", "absent")
	p.see(".notice.bad", "1 of 2 present")
	p.checkLook("/validators", "light", desktopWidth)
	waiting := stack.Admin.Post("/v1/calls/token/burn?wait=1s", burn).Want(http.StatusAccepted).Field("id")
	p.visit("/pending")
	p.press("td a", waiting[:10])
	p.see(".facts", "pending", "awaiting quorum")
	validators[1].Restart()
	p.see(".facts", "executed")
	p.see(".badge.good", "irreversible")
	p.see("tr:has(.good)", "south", "verified")
}

func TestLogsAndAnOpenBreaker(t *testing.T) {
	needs.Docker(t)
	t.Cleanup(unruly.Cleanup)
	browser, stack := startBrowser(t),
		stacktest.Dev(t, stacktest.WithEnv("INDENTURE_RESET_TIMEOUT=1h", "INDENTURE_MAX_RESET_TIMEOUT=1h"))
	admin := stack.Admin
	admin.Post("/v1/contracts?wait=60s",
		map[string]any{"name": "unruly", "image": unruly.Image(t, unruly.SDK).Reference}).Want(http.StatusCreated)

	p := signedIn(t, browser, admin)
	p.visit("/contracts/unruly/logs")
	admin.Call("unruly", "print", `{"text":"<b>bold</b> größer"}`).Want(http.StatusOK)
	p.see(".log li", "stdout", "<b>bold</b> größer")
	p.checkLook("/logs", "dark", phoneWidth)

	for admin.Call("unruly", "fatal", "{}").Status == http.StatusFailedDependency {
		continue
	}
	p.visit("/")
	p.see("tr", "unruly", "open", "tries in")
	p.checkLook("/breakers", "light", desktopWidth)
	p.press("a", "Waiting calls")
	p.see("tr", "unruly", "breaker open")
}
