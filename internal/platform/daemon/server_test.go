package daemon_test

import (
	"log/slog"
	"net/http"
	"testing"

	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/socket"
)

// Without its socket a stream still works, at twice the cost, so no other test would notice.
func TestAHandlerCanReachItsSocket(t *testing.T) {
	listener, err := daemon.Endpoint{Listen: "0"}.Bind()
	if err != nil {
		t.Fatal(err)
	}
	handler := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if socket.Of(r) == nil {
			t.Error("there is no socket")
		}
	})
	defer listener.Serve(handler, slog.New(slog.DiscardHandler), func(err error) { t.Error(err) }).Stop()
	response, err := http.Get(listener.URL())
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
}
