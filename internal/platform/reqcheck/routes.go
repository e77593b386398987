package reqcheck

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/go-chi/chi/v5"
	"go.yaml.in/yaml/v3"

	"github.com/indenture/indenture/api"
)

// route is what the specification lets one method of one path take.
type route struct {
	// names lists the query's parameters.
	names []string
	// lists holds those that may be repeated.
	lists     map[string]bool
	takesBody bool
	// takesAnyName is set where a parameter is an object, whose members have any names. The route checks those.
	takesAnyName bool
}

// routes finds the route of a request.
type routes struct {
	mux      *chi.Mux
	byPath   map[[2]string]*route
	contexts sync.Pool
}

type parameter struct {
	Ref      string `yaml:"$ref"`
	Name, In string
	Schema   struct{ Type string }
}

// specified is read once for all the services of a process.
var specified = sync.OnceValue(func() *routes {
	var document struct {
		Paths map[string]map[string]struct {
			Parameters []parameter
			Body       *struct{} `yaml:"requestBody"`
		}
		Components struct{ Parameters map[string]parameter }
	}
	if err := yaml.Unmarshal(api.Specification, &document); err != nil {
		panic(fmt.Errorf("api/openapi.yaml: %w", err))
	}
	all := &routes{mux: chi.NewMux(), byPath: map[[2]string]*route{}}
	all.contexts.New = func() any { return chi.NewRouteContext() }
	for pattern, operations := range document.Paths {
		for method, operation := range operations {
			added := &route{lists: map[string]bool{}, takesBody: operation.Body != nil}
			for _, p := range operation.Parameters {
				if p.Ref != "" {
					p = document.Components.Parameters[path.Base(p.Ref)]
				}
				if p.In == "query" {
					added.takesAnyName = added.takesAnyName || p.Schema.Type == "object"
					added.names, added.lists[p.Name] = append(added.names, p.Name), p.Schema.Type == "array"
				}
			}
			all.mux.Method(method, pattern, http.NotFoundHandler())
			all.byPath[[2]string{strings.ToUpper(method), pattern}] = added
		}
	}
	return all
})

// find returns nil for a request that the specification does not describe.
func (all *routes) find(r *http.Request) *route {
	scratch := all.contexts.Get().(*chi.Context)
	defer all.contexts.Put(scratch)
	scratch.Reset()
	return all.byPath[[2]string{r.Method, all.mux.Find(scratch, r.Method, r.URL.RawPath)}]
}
