package share

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestABodyIsHeldOnlyByItsHolderAndUntilItsRefund(t *testing.T) {
	bodies := NewBodies(NewUsage(nil), 1000, 2)
	metered, refund := bodies.Meter(httptest.NewRequest(http.MethodPost, "/", strings.NewReader("large")), "alice")
	if _, err := io.ReadAll(metered.Body); err != nil || !bodies.Holds("alice") || bodies.Holds("bob") {
		t.Errorf("alice holds: %t; bob holds: %t; %v", bodies.Holds("alice"), bodies.Holds("bob"), err)
	}
	if refund(); bodies.Holds("alice") {
		t.Error("it is still held")
	}
}
