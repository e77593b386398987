package daemon

import (
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"time"
)

func TestAtTheLimitTheLongestIdleConnectionMakesWay(t *testing.T) {
	tracked := newConnections(3)
	open := func(states ...http.ConnState) (peer net.Conn) {
		conn, peer := net.Pipe()
		for _, state := range append([]http.ConnState{http.StateNew}, states...) {
			tracked.track(conn, state)
		}
		return peer
	}
	open(http.StateActive, http.StateHijacked)
	open(http.StateActive, http.StateIdle, http.StateClosed)
	open(http.StateActive)
	idle, silent := open(http.StateActive, http.StateIdle), open()
	for _, next := range []net.Conn{idle, silent} {
		open(http.StateActive)
		_ = next.SetDeadline(time.Now().Add(time.Minute))
		if _, err := next.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || len(tracked.open) != 3 {
			t.Fatalf("got %v, with %d connections", err, len(tracked.open))
		}
	}
	if open(); len(tracked.open) != 4 {
		t.Error("a connection with a request under way was closed")
	}
}
