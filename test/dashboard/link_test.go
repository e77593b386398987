package dashboard_test

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/indenture/indenture/internal/app/dev"
)

// signInOnce makes a link of its own, since dev prints one only on a terminal.
func (s scene) signInOnce(t *testing.T) {
	target, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	link := dev.NewSignInLink(s.Admin.Key)
	front := httptest.NewServer(link.Handler(httputil.NewSingleHostReverseProxy(target)))
	t.Cleanup(front.Close)
	p := newTab(t, s.browser, front.URL)
	p.do(chromedp.Navigate(front.URL + "/" + link.Fragment()))
	p.see("h1", "Overview")
	p.press("button", "Sign out")
	p.see("h1", "Sign in")
	p.do(chromedp.Navigate("about:blank"))
	p.do(chromedp.Navigate(front.URL + "/" + link.Fragment()))
	p.see("[role=alert]", "has been used")
}
