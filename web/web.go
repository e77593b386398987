// Package web holds the dashboard: ES modules that a browser runs as they are, on the public API alone.
package web

import (
	"embed"
	"net/http"
	"sync"

	"github.com/vearutop/statigz"
)

//go:embed index.html assets
var files embed.FS

// policy lets the page load and reach only its own origin. Trusted Types, with no policy allowed,
// make the browser refuse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; " +
	"trusted-types 'none'"

// The files are hashed on first use, and not in every process that starts.
var server = sync.OnceValue(func() http.Handler { return statigz.FileServer(files) })

// Serve answers for / and /assets/.
func Serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	// Asking each time, by ETag, keeps a browser from mixing two releases' modules.
	w.Header().Set("Cache-Control", "no-cache")
	server().ServeHTTP(w, r)
}
