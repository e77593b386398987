package stacktest

import (
	"fmt"
	"mime"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Specification is api/openapi.yaml.
var Specification = sync.OnceValues(func() (*openapi3.T, error) {
	return openapi3.NewLoader().LoadFromData(api.Specification)
})

var specifiedRoutes = sync.OnceValue(func() *chi.Mux {
	specification, _ := Specification()
	router := chi.NewRouter()
	for path, item := range specification.Paths.Map() {
		for method := range item.Operations() {
			router.Method(method, path, http.NotFoundHandler())
		}
	}
	return router
})

// Conforms checks a response against the specification: its route, status, content type and body.
func Conforms(response *http.Response, body []byte) error {
	specification, err := Specification()
	if err != nil {
		return err
	}
	request, refused := response.Request, response.StatusCode >= http.StatusBadRequest
	path := specifiedRoutes().Find(chi.NewRouteContext(), request.Method, request.URL.EscapedPath())
	if path == "" && !strings.HasPrefix(request.URL.Path, "/v1/") {
		return nil // a page
	}
	described := specification.Components.Responses["Refused"]
	if path != "" {
		responses := specification.Paths.Value(path).GetOperation(request.Method).Responses
		described = responses.Status(response.StatusCode)
		if described == nil && refused {
			described = responses.Default()
		}
	}
	if described == nil || path == "" && !refused {
		return fmt.Errorf("it lacks this route or the status %d", response.StatusCode)
	}
	if len(described.Value.Content) == 0 && len(body) == 0 {
		return nil
	}
	contentType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	content := described.Value.Content.Get(contentType)
	if content == nil {
		return fmt.Errorf("it lacks the content type %q for status %d", contentType, response.StatusCode)
	}
	if content.Schema == nil || contentType != "application/json" && !strings.HasSuffix(contentType, "+json") {
		return nil
	}
	var value any
	if err := jsonx.Unmarshal(body, &value); err != nil {
		return err
	}
	return content.Schema.Value.VisitJSON(value, openapi3.VisitAsResponse())
}
