package rest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// The server has no parts at all, so a handler that needed the executor's would panic.
func TestReplicaHasNoRuntimeRoutes(t *testing.T) {
	handler := (&Server{Store: &pgstore.Store{}, Now: time.Now}).Handler()
	for _, route := range []string{"GET /v1/logs/shop", "POST /v1/debug/shop", "DELETE /v1/debug/shop",
		"POST /v1/replays"} {
		method, path, _ := strings.Cut(route, " ")
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(method, path, nil))
		if answer.Code != http.StatusNotFound || !strings.Contains(answer.Body.String(), "unknown_route") {
			t.Errorf("%s: %d %s", route, answer.Code, answer.Body)
		}
	}
}
