package dashboard_test

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// meddle puts a proxy before a ledger, which shows each answer to change.
func meddle(t *testing.T, ledgerURL string, change func(*http.Response) error) *httptest.Server {
	target, err := url.Parse(ledgerURL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse, proxy.ErrorLog = change, log.New(io.Discard, "", 0)
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server
}

// rewrite replaces an answer's body.
func rewrite(response *http.Response, edit func([]byte) []byte) error {
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(edit(body))), -1
	response.Header.Del("Content-Length")
	return err
}

func (s scene) outage(t *testing.T) {
	var down atomic.Bool
	held := make(chan struct{})
	proxy := meddle(t, s.URL, func(response *http.Response) error {
		if response.Request.URL.Path == "/v1/accounts" {
			select {
			case <-held:
			case <-t.Context().Done():
			}
		}
		if down.Load() {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	otto, symbol := s.holder(t, "otto")
	p := signedIn(t, s.browser, otto.At(proxy.URL))
	p.press("nav a", "Explorer")
	p.press("nav a", "Accounts")
	p.see(".loading", "Loading")
	close(held)
	p.see("td", "otto")

	down.Store(true)
	p.see(".failure", "502")
	p.see("td", "otto")
	down.Store(false)
	p.until(`!document.querySelector(".failure")`)

	p.visit("/events?account=otto&action=burn")
	p.see("[role=status]", "live")
	burn := func() {
		otto.Call("token", "burn", map[string]any{"amount": "1", "symbol": symbol}).Want(http.StatusOK)
	}
	burn()
	p.see(".tail li", `"99`)
	down.Store(true)
	proxy.CloseClientConnections()
	p.see("[role=status]", "reconnecting")
	burn()
	down.Store(false)
	p.see(".tail li", `"98`)
	p.until(`document.querySelectorAll(".tail li").length === 2`)
}

func (s scene) lostAnswer(t *testing.T) {
	var lost atomic.Bool
	proxy := meddle(t, s.URL, func(response *http.Response) error {
		if strings.HasPrefix(response.Request.URL.Path, "/v1/calls/") && !lost.Swap(true) {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	lola, symbol := s.holder(t, "lola")
	p := signedIn(t, s.browser, lola.At(proxy.URL))
	p.visit("/contracts/token/call?action=burn")
	p.fill("symbol", symbol)
	p.fill("amount", "10")
	p.press("button", "Send as lola")
	p.see(".outcome", "It may have gone through")
	p.do(chromedp.Reload())
	p.fill("symbol", symbol)
	p.fill("amount", "10")
	p.press("button", "Send as lola")
	p.see(".outcome", "is in block")
	if got := lola.State("token", "balance:LOLA:lola"); !strings.HasPrefix(got, "90") {
		t.Errorf("after one burn of 10, sent twice, the balance is %s", got)
	}
}

func (s scene) falseProof(t *testing.T) {
	pia, symbol := s.holder(t, "pia")
	id := pia.Call("token", "burn", map[string]any{"amount": "12", "symbol": symbol}).Want(http.StatusOK).Field("id")
	editProof := func(edit func(*proof.Inclusion)) func([]byte) []byte {
		return func(body []byte) []byte {
			var inclusion proof.Inclusion
			if err := jsonx.Unmarshal(body, &inclusion); err != nil {
				t.Error(err)
			}
			edit(&inclusion)
			return jsonx.MustMarshal(inclusion)
		}
	}
	var forged atomic.Pointer[forgery]
	proxy := meddle(t, s.URL, func(response *http.Response) error {
		if f := forged.Load(); f != nil && response.Request.URL.Path == "/v1/transactions/"+id+f.suffix {
			return rewrite(response, f.edit)
		}
		return nil
	})
	p := signedIn(t, s.browser, pia.At(proxy.URL))
	for _, f := range []forgery{
		{"", "The receipt on this page", func(body []byte) []byte {
			return bytes.Replace(body, []byte(`"12"`), []byte(`"13"`), 1)
		}},
		{"/proof", "lead from leaf", editProof(func(p *proof.Inclusion) { p.Path[0][0]++ })},
		{"/proof", "The executor signed", editProof(func(p *proof.Inclusion) {
			p.Checkpoint = strings.Replace(p.Checkpoint, "block/v1 ", "block/v1 1", 1)
		})},
	} {
		forged.Store(&f)
		p.visit("/transactions/" + id)
		p.see(".checks li", "not verified", f.fails)
		p.until(`document.querySelectorAll(".checks .good").length === 2`)
		p.visit("/pending")
	}

	// A built-in refusal is hashed without its wording.
	forged.Store(nil)
	p.visit("/transactions/" + pia.Call("sys.groups", "add_member", `{"group":"none","account":"pia"}`).Field("id"))
	p.until(`document.querySelectorAll(".checks .good").length === 3`)

	// The tree's right edge takes other turns, so each of the newest leaves is tried too.
	var newest struct {
		Items []ledger.Result `json:"items"`
	}
	pia.Get("/v1/transactions?limit=8").Want(http.StatusOK).Decode(&newest)
	for _, receipt := range newest.Items {
		p.visit("/transactions/" + receipt.ID.String())
		p.until(`document.querySelectorAll(".checks .good").length >= 3 && !document.querySelector(".checks .bad")`)
	}
}

type forgery struct {
	suffix, fails string
	edit          func([]byte) []byte
}
