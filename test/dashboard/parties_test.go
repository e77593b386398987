package dashboard_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func (s scene) sealed(t *testing.T) {
	admin := s.admin(t)
	bank, sela, rival := admin.CreateAccount("bank"), admin.CreateAccount("sela"), admin.CreateAccount("rival")
	bank.Call("token", "create", `{"symbol":"PRIV","decimals":2,"private":true}`).Want(http.StatusOK)
	issue := func(amount string) string {
		return bank.Call("token", "issue", map[string]any{"to": "sela", "amount": amount, "symbol": "PRIV"}).
			Want(http.StatusOK).Field("id")
	}
	first, second := issue("7311.25"), issue("100")
	refused := sela.Call("token", "transfer", `{"to":"bank","amount":"9999","symbol":"PRIV"}`).
		Want(http.StatusUnprocessableEntity).Field("id")

	p := signedIn(t, s.browser, sela)
	p.visit("/transactions/" + second)
	p.see(".leaf", "args", `"100"`, "sealed for bank, sela")
	p.see("tr", "balance:PRIV:sela", "7311.25", "7411.25", "sealed for bank, sela")
	p.until(`document.querySelectorAll(".checks .good").length === 4`)
	p.until(`!document.querySelector("main").innerText.includes("supply:PRIV")`)
	p.looksRight("/sealed-party")
	p.visit("/transactions/" + refused)
	p.see(".notice", "insufficient_funds", "sealed for")
	p.until(`document.querySelectorAll(".checks .good").length === 4`)
	p.visit("/accounts/sela")
	p.see("tr", "balance:PRIV:sela", "7,411.25")
	p.see("tr", "sealed", "+100 PRIV", "from bank")
	p.visit("/contracts/token/state?prefix=balance:PRIV")
	p.see("tr", "7411.25", "sealed for bank, sela")

	outsider := signedIn(t, s.browser, rival)
	for address, text := range map[string]string{
		"/transactions/" + refused: "not for you", "/accounts/sela": "no token that you can see",
		"/search?q=PRIV:sela": "Nothing found", "/contracts/token/history?key=balance:PRIV:sela": "sealed for others",
	} {
		outsider.visit(address)
		outsider.see("main", text)
	}
	outsider.visit("/transactions/" + first)
	outsider.see(".leaf", "args", "sealed", "not for you")
	outsider.until(`document.querySelectorAll(".checks .good").length === 3`)
	outsider.looksRight("/sealed-outsider")

	proxy := meddle(t, s.URL, func(response *http.Response) error {
		if response.Request.URL.Path != "/v1/transactions/"+second {
			return nil
		}
		return rewrite(response, func(body []byte) []byte {
			return bytes.Replace(body, []byte(`"100"`), []byte(`"900"`), 1)
		})
	})
	deceived := signedIn(t, s.browser, sela.At(proxy.URL))
	deceived.visit("/transactions/" + second)
	deceived.see(".checks li", "not verified", "The sealed parts")

	admin.Post("/v1/erasures", `{"contract":"token","key":"balance:PRIV:sela"}`).Want(http.StatusOK)
	stacktest.Eventually(t, "the first issue is erased", func() bool {
		return sela.Get("/v1/transactions/"+first).Field("actions.0.erased") == "true"
	})
	p.visit("/contracts/token/history?key=balance:PRIV:sela")
	p.see("tr", "erased", first[:10])
	p.visit("/transactions/" + first)
	p.see(".leaf", "args", "erased")
	p.see("tr", "balance:PRIV:sela", "erased")
	p.until(`document.querySelectorAll(".checks .good").length === 3 && !document.querySelector(".checks .bad")`)
	p.looksRight("/sealed-erased")
}

// sharedAccount makes an organisation whose three members control the account NAME.cash, two at a time.
func (s scene) sharedAccount(t *testing.T, name string) (members []*stacktest.Client) {
	admin := s.admin(t)
	admin.Post("/v1/organisations", map[string]any{"name": name}).Want(http.StatusCreated)
	var names []string
	for _, member := range []string{name + ".ann", name + ".bob", name + ".cy"} {
		client := admin.At(s.URL)
		client.Name, client.Key = member, admin.Post("/v1/accounts", map[string]any{
			"name": member, "organisation": name, "organisation_roles": []string{"approver"},
		}).Want(http.StatusCreated).Field("api_key")
		names, members = append(names, member), append(members, client)
	}
	admin.Post("/v1/accounts", map[string]any{
		"name": name + ".cash", "organisation": name, "control": map[string]any{"threshold": 2, "accounts": names},
	}).Want(http.StatusCreated)
	return members
}

func (s scene) proposals(t *testing.T) {
	members := s.sharedAccount(t, "acme")
	ann, bob := members[0], members[1]
	ann.CreateToken("ACME", "100", "acme.cash")
	p := signedIn(t, s.browser, ann)
	p.press("nav a", "Organisations")
	p.press("td a", "acme")
	p.see("tr", "acme.bob", "approver")
	p.press("td a", "acme.cash")
	p.see(".facts", "2 of acme.ann, acme.bob, acme.cy")

	p.visit("/contracts/token/call?action=transfer")
	p.fill("to", "admin")
	p.fill("symbol", "ACME")
	p.fill("amount", "40")
	p.press("button", "Propose for acme.cash")
	p.see(".outcome", "has your approval, and is open")
	p.press(".outcome a", "")
	p.press("main button", "Withdraw approval")
	p.press("dialog button", "Withdraw approval")
	p.see(".card", "0 of 2")

	second := signedIn(t, s.browser, bob)
	second.press("nav a", "Proposals")
	second.see("tr", "acme.cash", "token/transfer", "0 of 2")
	second.looksRight("/inbox")
	second.press("td a", "")
	second.see("main", "it would be executed", `"amount": "40"`)
	second.see("tr", "balance:ACME:acme.cash", `"100"`, `"60"`)
	second.looksRight("/proposal")
	second.press("main button", "Approve")
	second.press("dialog button", "Approve")
	p.see(".card", "1 of 2")
	if got := ann.State("token", "balance:ACME:acme.cash"); got != "100" {
		t.Fatalf("after a dry run and one approval the balance is %s", got)
	}
	p.press("main button", "Approve")
	p.see("dialog", "the last approval")
	p.press("dialog button", "Approve")
	p.see(".facts", "executed")
	p.until(`!document.querySelector("main").innerText.includes("Dry run")`)
	if got := ann.State("token", "balance:ACME:acme.cash"); got != "60" {
		t.Errorf("after two approvals the balance is %s", got)
	}
	second.visit("/proposals")
	second.see(".empty", "for you to approve")

	tooMuch := ann.Post("/v1/proposals", `{"account":"acme.cash","actions":[{"contract":"token","action":"transfer",
		"args":{"to":"admin","amount":"61","symbol":"ACME"}}]}`).Want(http.StatusCreated).Field("id")
	second.search(tooMuch)
	second.see("main", "it would be refused", "insufficient_funds")
	p.visit("/proposals/" + tooMuch)
	p.press("main button", "Cancel proposal")
	p.press("dialog button", "Cancel proposal")
	second.see(".facts", "cancelled")

	ann.Call("token", "create", `{"symbol":"HUSH","decimals":0,"private":true}`).Want(http.StatusOK)
	ann.Call("token", "issue", `{"to":"acme.cash","amount":"900","symbol":"HUSH"}`).Want(http.StatusOK)
	private := ann.Post("/v1/proposals", `{"account":"acme.cash","actions":[{"contract":"token","action":"transfer",
		"args":{"to":"acme.cy","amount":"777","symbol":"HUSH"}}]}`).Want(http.StatusCreated).Field("id")
	second.visit("/proposals/" + private)
	second.see(".card", "Actions", "sealed for acme.cash", `"777"`)
	second.see("tr", "balance:HUSH:acme.cash", `"123"`, "sealed for")
	outsider := signedIn(t, s.browser, s.Admin)
	outsider.visit("/proposals/" + private)
	outsider.see(".card", "Actions", "not for you")
	outsider.until(`!document.querySelector("main button")`)

	s.Admin.Post("/v1/accounts", `{"name":"venture","control":{"threshold":2,"accounts":["acme.cash","admin"]}}`).
		Want(http.StatusCreated)
	outer := s.Admin.Post("/v1/proposals", `{"account":"venture","actions":[{"contract":"token","action":"create",
		"args":{"symbol":"VENT","decimals":0}}]}`).Want(http.StatusCreated).Field("id")
	second.visit("/proposals")
	second.see("tr", "venture", "1 of 2")
	second.visit("/proposals/" + outer)
	second.see("main", "it would be executed")
	second.press("main button", "Approve for acme.cash")
	second.press("dialog button", "Approve for acme.cash")
	second.see("body", "The proposal that acme.cash approve is open")
	inner := ann.Get("/v1/proposals?account=acme.cash&status=open").Field("items.0.id")
	ann.Post("/v1/proposals/"+inner+"/approve", nil).Want(http.StatusOK)
	second.see(".facts", "executed")
}
