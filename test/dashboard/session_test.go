package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

func (s scene) signIn(t *testing.T) {
	p := signedIn(t, s.browser, s.Admin)
	history, err := chromedp.Call(p.ctx, page.GetNavigationHistory, struct{}{})
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range history.Entries {
		if strings.Contains(entry.URL, s.Admin.Key) {
			t.Errorf("the tab's history holds the key: %s", entry.URL)
		}
	}
	if eval[bool](p, `(JSON.stringify(localStorage) + document.cookie + document.body.innerHTML).includes(%s)`,
		s.Admin.Key) {
		t.Error("the key is in lasting storage or in the page")
	}

	second := openTab(t, p.ctx, s.URL)
	second.do(chromedp.Navigate(s.URL + "/#/blocks/1"))
	second.see("h1", "Block 1")
	p.press("button", "Sign out")
	second.see("h1", "Sign in")

	second.fill("key", "ind1_admin_wrong\r")
	second.see("[role=alert]", "not valid")
	second.fill("key", "clé\r")
	second.see("[role=alert]", "ASCII")
	second.fill("key", " Bearer "+s.Admin.Key+" \r")
	second.see("h1", "Block 1")
	second.do(chromedp.Reload())
	second.see("h1", "Block 1")
}

func (s scene) revokedKey(t *testing.T) {
	reader := s.admin(t).CreateAccount("reader")
	added := reader.Post("/v1/accounts/reader/keys", `{"read_only":true}`).Want(http.StatusCreated)
	readOnly := reader.At(s.URL)
	readOnly.Key = added.Field("api_key")
	p := signedIn(t, s.browser, readOnly)
	p.visit("/contracts/token/call?action=transfer")
	p.see("button:disabled", "Send as reader")

	p.visit("/blocks")
	reader.Do(http.MethodDelete, "/v1/accounts/reader/keys/"+added.Field("key_id"), nil).Want(http.StatusOK)
	p.see("main", "Sign in", "not valid")
}

func (s scene) apiDocs(t *testing.T) {
	p := signedIn(t, s.browser, s.Admin)
	p.press("nav a", "API docs")
	p.press("#operations-Ledger-whoami button", "/whoami")
	p.press("#operations-Ledger-whoami button", "Execute")
	p.see(".live-responses-table", "200", `"account": "admin"`)
	p.wantOnlyOwnOrigin()
}
