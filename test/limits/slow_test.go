//go:build full

package limits_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// TestSlowClients waits out the real time-outs, of up to 45 seconds.
func TestSlowClients(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t)
	// This answer is larger than the buffers between the ledger and its reader.
	for i := range 8 {
		actions := listOf(15, func(key string) ledger.Action { return setData(fmt.Sprint(i, key), text(64*kib)) })
		stack.Admin.Post("/v1/transactions?wait=60s", object{"actions": actions}).Want(http.StatusOK)
	}
	deaf := begin(t, stack, "GET /v1/transactions?limit=1000 HTTP/1.1\r\nHost: ledger\r\nAuthorization: Bearer "+
		stack.Admin.Key+"\r\n\r\n")
	unread, err := http.ReadResponse(bufio.NewReader(deaf), nil)
	if err != nil {
		t.Fatal(err)
	}

	var inHeaders, inBody, refused []net.Conn
	for _, path := range []string{
		"/v1/transactions", "/v1/calls/token/transfer", "/v1/accounts", "/v1/subscriptions", "/v1/follows",
	} {
		start, rest := "POST "+path+" HTTP/1.1\r\nHost: ledger\r\nContent-Length: 100000\r\n", "\r\n{"
		for range 40 {
			inHeaders = append(inHeaders, begin(t, stack, start))
			inBody = append(inBody, begin(t, stack, start+"Authorization: Bearer "+stack.Admin.Key+"\r\n"+rest))
			refused = append(refused, begin(t, stack, start+rest))
		}
	}
	stack.Admin.CreateAccount("prompt")
	stack.Admin.CreateToken("EUR", "1", "prompt")

	for _, conn := range inBody {
		if status := statusOn(t, conn); status != http.StatusRequestTimeout {
			t.Fatalf("a body that never ends got %d", status)
		}
	}
	for _, conns := range [][]net.Conn{inHeaders, inBody, refused} {
		for _, conn := range conns {
			if _, err := io.Copy(io.Discard, conn); err != nil {
				t.Fatalf("a silent client's connection was not closed: %v", err)
			}
		}
	}
	if got, err := io.Copy(io.Discard, unread.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a client that read nothing meanwhile got %d of %d bytes: %v", got, unread.ContentLength, err)
	}
}
