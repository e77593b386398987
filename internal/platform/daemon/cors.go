package daemon

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/link"
	"github.com/indenture/indenture/internal/platform/problem"
)

const anyOrigin = "*"

// Origin is a web origin as browsers send it, or * for all.
type Origin string

// UnmarshalText reads an origin as people write it.
func (o *Origin) UnmarshalText(text []byte) error {
	origin := strings.ToLower(strings.TrimRight(strings.TrimSpace(string(text)), "/"))
	if origin != anyOrigin {
		address, err := url.Parse(origin)
		if err != nil || address.Host == "" || origin != address.Scheme+"://"+address.Host {
			return fmt.Errorf("an origin must look like https://app.example.com, not %q", text)
		}
		if strings.ContainsFunc(origin, func(r rune) bool { return r == '*' || r > '~' }) {
			return fmt.Errorf("no browser sends the origin %q: list each host by its ASCII name, or * alone", text)
		}
		origin = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[address.Scheme])
	}
	*o = Origin(origin)
	return nil
}

// isAPI leaves out the pages, the metrics and dev's sign-in, which no other origin has a use for.
func isAPI(path string) bool {
	return strings.HasPrefix(path, "/v1/") || path == "/openapi.yaml" || path == "/healthz" || path == "/readyz"
}

// allowing lets the pages of some origins use the API. No route reads a cookie, so a page can do only
// what the key that it holds can, and it may send and read any header.
func allowing(origins []Origin, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isAPI(r.URL.Path) {
			next.ServeHTTP(w, r)
			return
		}
		if link.Asked(r) {
			r = link.WithMiddleware(r, func(inner http.Handler) http.Handler { return allowing(origins, inner) })
		}
		header, origin := w.Header(), r.Header.Get("Origin")
		header.Add("Vary", "Origin")
		allowed := origin != "" && (slices.Contains(origins, Origin(origin)) || slices.Contains(origins, anyOrigin))
		if allowed {
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Expose-Headers", "*")
		}
		switch {
		case origin == "" || r.Method != http.MethodOptions:
			// The first program with a list decides. A browser refuses an answer that allows it twice.
			r.Header.Del("Origin")
			next.ServeHTTP(w, r)
		case allowed:
			header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
			header.Set("Access-Control-Allow-Headers", "Authorization, *") // * alone leaves that one out
			header.Set("Access-Control-Max-Age", "3600")
			w.WriteHeader(http.StatusNoContent)
		default:
			httpx.Error(w, r, problem.New(http.StatusForbidden, "origin_not_allowed",
				"the origin %.200q is not listed in --cors-origins", origin))
		}
	})
}
