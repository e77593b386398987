package gateway

import (
	_ "embed"
	"net/http"
	"sync"

	"github.com/go-chi/chi/v5"
	swagger "github.com/swaggest/swgui/v5/static"
	"github.com/vearutop/statigz"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/web"
)

var (
	//go:embed docs.html
	docsPage []byte
	//go:embed docs.js
	docsScript []byte
)

// docsPolicy keeps the page, into which people paste keys, from loading or sending anything elsewhere.
const docsPolicy = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"

// swaggerFiles are indexed on first use, and not in every process that starts.
var swaggerFiles = sync.OnceValue(func() http.Handler {
	return http.StripPrefix("/docs", statigz.FileServer(swagger.FS))
})

// siteRoutes adds what anyone may read.
func siteRoutes(router chi.Router, page http.Handler) {
	router.Get("/openapi.yaml", file("application/yaml", api.Specification))
	router.Get("/docs", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", docsPolicy)
		file("text/html; charset=utf-8", docsPage)(w, r)
	})
	router.Get("/docs/", http.RedirectHandler("/docs", http.StatusMovedPermanently).ServeHTTP)
	router.Get("/docs/docs.js", file("text/javascript; charset=utf-8", docsScript))
	router.Get("/docs/{file}", func(w http.ResponseWriter, r *http.Request) { swaggerFiles().ServeHTTP(w, r) })
	router.Get("/", page.ServeHTTP)
	router.Get("/sign-on/{provider}", page.ServeHTTP)
	router.Get("/assets/*", web.ServeAsset)
}

func file(contentType string, content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(content)
	}
}
