package clients_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
)

// fault answers one request in the ledger's place. It may call the ledger first.
type fault func(w http.ResponseWriter, r *http.Request, ledger http.Handler)

// troubled returns the address of a proxy that meets its first requests with faults. If lasting, the last one stays.
func troubled(t *testing.T, target string, lasting bool, faults ...fault) string {
	address, err := url.Parse(target)
	must(t, err)
	ledger := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(address) }}
	var mu sync.Mutex
	next := func() (found fault) {
		mu.Lock()
		defer mu.Unlock()
		if len(faults) == 0 {
			return pass
		}
		found = faults[0]
		if !lasting || len(faults) > 1 {
			faults = faults[1:]
		}
		return found
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodOptions {
			pass(w, r, ledger)
		} else {
			next()(w, r, ledger)
		}
	}))
	t.Cleanup(func() {
		proxy.Close()
		if !lasting && len(faults) > 0 {
			t.Errorf("%d faults were never met", len(faults))
		}
	})
	return proxy.URL
}

func pass(w http.ResponseWriter, r *http.Request, ledger http.Handler) { ledger.ServeHTTP(w, r) }

func loseAnswer(_ http.ResponseWriter, r *http.Request, ledger http.Handler) {
	ledger.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// impatient has the ledger answer before the transaction has run.
func impatient(w http.ResponseWriter, r *http.Request, ledger http.Handler) {
	r.URL.RawQuery = "wait=0s"
	ledger.ServeHTTP(w, r)
}

func answerWith(status int, contentType, body string) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

const problemType = "application/problem+json"

var (
	badGateway  = answerWith(http.StatusBadGateway, "text/html", "<h1>Bad Gateway</h1>")
	overloaded  = answerWith(http.StatusTooManyRequests, problemType, `{"status":429,"code":"overloaded"}`)
	revoked     = answerWith(http.StatusUnauthorized, problemType, `{"status":401,"code":"unauthenticated"}`)
	forbidden   = answerWith(http.StatusForbidden, "text/html", "<h1>Forbidden</h1>")
	keyExpired  = answerWith(http.StatusForbidden, problemType, `{"status":403,"code":"key_expired"}`)
	cutShort    = answerWith(http.StatusOK, "application/json", `{"id":"`)
	noReceipt   = answerWith(http.StatusOK, "application/json", `{"items":[]}`)
	busyRefusal = answerWith(http.StatusTooManyRequests, problemType,
		`{"status":429,"code":"busy","receipt":{"id":"00","status":"failed"}}`)
	expired = answerWith(http.StatusFailedDependency, problemType,
		`{"status":424,"code":"expired","receipt":{"id":"00","status":"aborted"}}`)
)
