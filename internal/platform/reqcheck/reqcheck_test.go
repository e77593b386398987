package reqcheck_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/reqcheck"
)

func newRequest(line string) *http.Request {
	words := append(strings.SplitN(line, " ", 3), "")
	r := httptest.NewRequest(words[0], words[1], strings.NewReader(words[2]))
	r.URL.RawPath = r.URL.EscapedPath()
	return r
}

var checked = reqcheck.New()(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))

func TestWhatARouteWouldIgnoreIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		"POST /v1/calls/token/transfer?dry_run=true {}":   "post it to /v1/dry-runs/",
		"POST /v1/calls/token/transfer?dryRun {}":         "post it to /v1/dry-runs/",
		"POST /v1/calls/token/transfer?wiat=1s {}":        `no parameter \"wiat\"; the nearest is wait`,
		"POST /v1/transactions?idempotencyKey=7 {}":       "the header Idempotency-Key",
		"GET /v1/state/token/a%2Fb?block=1":               "the nearest is at_block",
		"GET /v1/ledger?at_block=1":                       "it takes no parameters",
		"GET /v1/ledger?=1":                               `no parameter \"\"`,
		"GET /v1/logs/shop?tail=1&t%61il=2":               "tail may be given only once",
		"GET /v1/transactions?account=":                   "account is empty",
		"POST /v1/accounts?prepare {}":                    "prepare is empty",
		"GET /v1/events?contract=,":                       "contract is empty",
		"GET /v1/transactions?account=Bob":                "use lower-case",
		"GET /v1/groups?member=a,b":                       "member: name",
		`POST /v1/subscriptions/shop/pause {"prepare":1}`: "takes no body",
		"GET /v1/state/token " + strings.Repeat("a", 99):  "takes no body",

		"GET /v1/events?contract=a&contract=b,c&cursor=": "",
		"GET /v1/state/token?&prefix=&at_block=020&":     "",
		"POST /v1/subscriptions/shop/pause { }\r\n":      "",
		"OPTIONS /v1/events?anything":                    "",
	} {
		answer := httptest.NewRecorder()
		checked.ServeHTTP(answer, newRequest(line))
		if (answer.Code == http.StatusBadRequest) != (want != "") || !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%s: got %d %s, want %q", line, answer.Code, answer.Body, want)
		}
	}
}

func TestAnEmptyIdempotencyKeyIsRefused(t *testing.T) {
	r, answer := newRequest("POST /v1/calls/token/transfer {}"), httptest.NewRecorder()
	r.Header.Set("Idempotency-Key", "")
	checked.ServeHTTP(answer, r)
	if answer.Code != http.StatusBadRequest {
		t.Errorf("got %d", answer.Code)
	}
}

func BenchmarkCall(b *testing.B) {
	r := newRequest("POST /v1/calls/token/transfer?wait=30s {}")
	b.ReportAllocs()
	for b.Loop() {
		checked.ServeHTTP(nil, r)
	}
}
