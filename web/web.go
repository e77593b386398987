// Package web holds the dashboard: ES modules that a browser runs as they are, on the public API alone.
package web

import (
	"embed"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/vearutop/statigz"
)

//go:embed index.html assets
var files embed.FS

// policy lets the page load only from its own origin, and reach only that and those that follow. Trusted
// Types, with no policy allowed, make the browser refuse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; " +
	"form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'; " +
	"connect-src 'self'"

// The files are hashed on first use, and not in every process that starts.
var server = sync.OnceValue(func() http.Handler { return statigz.FileServer(files) })

// ServePage answers with the page, whatever the path. It may also send requests to the origins.
func ServePage(w http.ResponseWriter, r *http.Request, origins []string) {
	r = r.Clone(r.Context())
	r.URL = &url.URL{Path: "/"}
	serve(w, r, strings.Join(append([]string{policy}, origins...), " "))
}

// ServeAsset answers for /assets/.
func ServeAsset(w http.ResponseWriter, r *http.Request) { serve(w, r, policy) }

func serve(w http.ResponseWriter, r *http.Request, policy string) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	// Asking each time, by ETag, keeps a browser from mixing two releases' modules.
	w.Header().Set("Cache-Control", "no-cache")
	server().ServeHTTP(w, r)
}
