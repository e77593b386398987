package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const anyOrigin = "*"

// Origins are the web origins whose pages may read the feed.
type Origins []string

// ParseOrigins reads origins as people write them, and returns them as browsers send them.
func ParseOrigins(texts []string) (Origins, error) {
	origins := make(Origins, len(texts))
	for i, text := range texts {
		origins[i] = strings.ToLower(strings.TrimRight(strings.TrimSpace(text), "/"))
		if origins[i] == anyOrigin {
			continue
		}
		address, err := url.Parse(origins[i])
		if err != nil || address.Host == "" || origins[i] != address.Scheme+"://"+address.Host {
			return nil, fmt.Errorf("an origin must look like https://app.example.com, not %q", text)
		}
		origins[i] = strings.TrimSuffix(origins[i], map[string]string{"http": ":80", "https": ":443"}[address.Scheme])
	}
	return origins, nil
}

func (o Origins) allow(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(o) > 0 && strings.HasPrefix(r.URL.Path, streamPath) {
			w.Header().Add("Vary", "Origin")
			if origin := r.Header.Get("Origin"); origin != "" &&
				(slices.Contains(o, origin) || slices.Contains(o, anyOrigin)) {
				w.Header().Set("Access-Control-Allow-Origin", origin)
			}
		}
		next.ServeHTTP(w, r)
	})
}

// preflight grants nothing by itself: a browser also needs the header that allow sets.
func preflight(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
	w.Header().Set("Access-Control-Allow-Headers",
		"Authorization, Content-Type, Cache-Control, Idempotency-Key, Last-Event-ID")
	w.Header().Set("Access-Control-Max-Age", "3600")
	w.WriteHeader(http.StatusNoContent)
}
