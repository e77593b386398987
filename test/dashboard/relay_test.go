package dashboard_test

import (
	"context"
	"io"
	"net/http"
	"testing"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// relayFiles fetches a tab's pages and scripts from the server for it, headers and all. Chromium fails its
// waiting requests whenever another test starts a container, and a page cannot ask for its modules again.
func relayFiles(t *testing.T, tab context.Context, origin string) {
	paused := chromedp.Events(tab, fetch.RequestPaused)
	patterns := []*fetch.RequestPattern{
		{URLPattern: origin + "/*", ResourceType: network.ResourceTypeDocument}, {URLPattern: "*/assets/*"},
		{URLPattern: "*/docs/*"}, {URLPattern: "*/openapi.yaml"},
	}
	if _, err := chromedp.Call(tab, fetch.Enable, fetch.EnableParams{Patterns: patterns}); err != nil {
		t.Fatal(err)
	}
	go func() {
		for request, err := range paused {
			if err == nil {
				go relay(tab, request.RequestID, request.Request.URL)
			}
		}
	}()
}

// relay leaves it to the tab's console to report a file that did not come.
func relay(tab context.Context, id fetch.RequestID, url string) {
	answer := fetch.FulfillRequestParams{RequestID: id, ResponseCode: http.StatusBadGateway}
	if response, err := http.Get(url); err == nil {
		defer func() { _ = response.Body.Close() }()
		answer.ResponseCode = int64(response.StatusCode)
		answer.Body, _ = io.ReadAll(response.Body)
		for name := range response.Header {
			answer.ResponseHeaders = append(answer.ResponseHeaders,
				&fetch.HeaderEntry{Name: name, Value: response.Header.Get(name)})
		}
	}
	_, _ = chromedp.Call(tab, fetch.FulfillRequest, answer)
}
