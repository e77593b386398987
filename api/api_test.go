package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/indenture/indenture/api"
)

func TestEveryRouteHasAnExampleThatFitsItsSchema(t *testing.T) {
	specification, err := openapi3.NewLoader().LoadFromData(api.Specification)
	if err != nil {
		t.Fatal(err)
	}
	if err := specification.Validate(t.Context()); err != nil {
		t.Errorf("%.1500v", err)
	}
	for path, item := range specification.Paths.Map() {
		for method, operation := range item.Operations() {
			if operation.Summary == "" || len(operation.Tags) == 0 {
				t.Errorf("%s %s lacks a summary or a tag", method, path)
			}
			if body := operation.RequestBody; body != nil && !hasExample(body.Value.Content) {
				t.Errorf("%s %s has no example of its request", method, path)
			}
			shown := operation.Responses.Status(http.StatusNoContent) != nil
			for status, response := range operation.Responses.Map() {
				shown = shown || strings.HasPrefix(status, "2") && hasExample(response.Value.Content)
			}
			if !shown {
				t.Errorf("%s %s has no example of its answer", method, path)
			}
		}
	}
}

func hasExample(content openapi3.Content) bool {
	for _, media := range content {
		if media.Example != nil || len(media.Examples) > 0 ||
			media.Schema != nil && (media.Schema.Value.Example != nil || media.Schema.Value.Format == "binary") {
			return true
		}
	}
	return false
}
