// Package reqcheck refuses what a route would otherwise ignore: a parameter or a body that
// api/openapi.yaml does not give it, and a value that is repeated, empty or can match nothing.
package reqcheck

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/nearest"
	"github.com/indenture/indenture/internal/platform/problem"
)

// maxIdleBodyBytes is room for {} and white space, which many clients send where they have nothing to say.
const maxIdleBodyBytes = 64

// A parameter means the same on every route that has it.
var (
	// mayBeEmpty lists those whose empty value is a real one: any key, any name, the first page.
	mayBeEmpty = []string{"prefix", "q", "cursor"}
	// holdsName lists those that name an account or a contract.
	holdsName = []string{"account", "contract", "member", "owner", "party", "requester"}
	// remedies are for what people look for among the parameters, and the API has elsewhere.
	remedies = map[string]string{
		"dry_run":         dryRunRemedy,
		"simulate":        dryRunRemedy,
		"prepare":         dryRunRemedy,
		"idempotency_key": "Send it as the header Idempotency-Key",
		"api_key":         "Send it as the header Authorization: Bearer KEY",
	}
)

const dryRunRemedy = "To try a call without effects, post it to /v1/dry-runs/{contract}/{action}"

// New returns middleware for a router from routing.NewRouter.
func New() func(http.Handler) http.Handler {
	all := specified()
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if found := all.find(r); found != nil {
				if err := found.check(w, r); err != nil {
					httpx.Error(w, r, err)
					return
				}
			}
			next.ServeHTTP(w, r)
		})
	}
}

func (rt *route) check(w http.ResponseWriter, r *http.Request) error {
	if err := rt.checkQuery(r.URL.RawQuery); err != nil && !rt.takesAnyName {
		return err
	}
	if keys := r.Header[client.IdempotencyKeyHeader]; slices.Contains(keys, "") {
		return problem.Invalid(
			"the header Idempotency-Key is empty, so a repeat would take effect again; give it a value")
	}
	if rt.takesBody || r.ContentLength == 0 {
		return nil
	}
	body, err := httpx.Body(w, r, maxIdleBodyBytes)
	if err != nil && problem.StatusOf(err) != http.StatusRequestEntityTooLarge {
		return err
	}
	if text := string(bytes.Join(bytes.Fields(body), nil)); err != nil ||
		(text != "" && text != "{}" && text != "null") {
		return problem.Invalid("this route takes no body, and %s", rt.describeNames())
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(nil)), 0
	return nil
}

// checkQuery walks the text itself, since url.ParseQuery would cost every call a map.
func (rt *route) checkQuery(query string) error {
	seen := make([]string, 0, 8)
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // the router has refused a bad escape
		value, _ = url.QueryUnescape(value)
		isList := rt.lists[name]
		switch {
		case !slices.Contains(rt.names, name):
			return rt.unknown(name)
		case slices.Contains(seen, name):
			return problem.Invalid("%s may be given only once", name)
		case (value == "" || isList && strings.Trim(value, ", \t") == "") && !slices.Contains(mayBeEmpty, name):
			return problem.Invalid("%s is empty; give it a value, or leave it out", name)
		case isList: // the feed's filter checks the values
			continue
		case slices.Contains(holdsName, name) && ledger.CheckName(value) != nil:
			return problem.Invalid("%s: %v", name, ledger.CheckName(value))
		}
		seen = append(seen, name)
	}
	return nil
}

func (rt *route) unknown(name string) error {
	detail := rt.describeNames()
	if meant, _ := nearest.Name(name, rt.names); meant != "" {
		detail = "the nearest is " + meant + ", and " + detail
	}
	for sought, remedy := range remedies {
		if _, likely := nearest.Name(name, []string{sought}); likely && len(name) >= len(sought)-1 {
			detail += ". " + remedy
			break
		}
	}
	return problem.New(http.StatusBadRequest, "unknown_parameter", "this route has no parameter %.80q; %s", name,
		detail)
}

func (rt *route) describeNames() string {
	if len(rt.names) == 0 {
		return "it takes no parameters"
	}
	return "its URL takes " + strings.Join(rt.names, ", ")
}
