package httpx_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

func TestWait(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": time.Second, "0": 0, "500ms": 500 * time.Millisecond, "2.5": 2500 * time.Millisecond, "120s": time.Minute,
		"2h": time.Minute,
	} {
		if got, err := httpx.Wait(&text, time.Second); err != nil || got != want {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"soon", "-1s", "NaN", "1e30"} {
		if _, err := httpx.Wait(&text, time.Second); problem.StatusOf(err) != http.StatusBadRequest {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
