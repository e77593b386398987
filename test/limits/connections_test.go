package limits_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func openStreams(w *world) {
	w.streams("/v1/events", maxStreams)
	w.streams("/v1/stream?from_block=1&prefix=none", 64)
	w.streams("/v1/logs/puppet?follow=true", 64)
}

// streams opens as many as the limit allows, and leaves them open until the subtest ends.
func (w *world) streams(path string, limit int) {
	client := w.admin.Ledger()
	open := func() (*http.Response, error) { return client.Open(w.Context(), http.MethodGet, path, nil, nil) }
	var last *http.Response
	for range limit {
		var err error
		last, err = open()
		if err != nil {
			w.Fatalf("%s: %v", path, err)
		}
	}
	if _, err := open(); problem.StatusOf(err) != http.StatusTooManyRequests {
		w.Errorf("%s, past %d: %v", path, limit, err)
	}
	w.admin.Call("puppet", "echo", nil).Want(http.StatusOK)
	_ = last.Body.Close()
	stacktest.Eventually(w, "a closed stream of "+path+" makes room", func() bool {
		_, err := open()
		return err == nil
	})
}

// begin sends the start of a request on a connection of its own.
func begin(t *testing.T, stack *stacktest.Stack, start string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(stack.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(stacktest.Patience))
	if _, err := io.WriteString(conn, start); err != nil {
		t.Fatal(err)
	}
	return conn
}

func statusOn(t *testing.T, conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode
}

func TestCallers(t *testing.T) {
	t.Parallel()
	const rate = 25 // above what dev itself needs to start
	stack := stacktest.Dev(t, stacktest.WithEnv(fmt.Sprint("INDENTURE_KEY_RATE=", rate)))

	t.Run("headers", func(t *testing.T) {
		// Go's server allows 4 KiB above the limit for its buffer.
		for size, want := range map[int]int{63 * kib: http.StatusOK, 69 * kib: http.StatusRequestHeaderFieldsTooLarge} {
			if got := statusOn(t, begin(t, stack,
				"GET /healthz HTTP/1.1\r\nHost: ledger\r\nCookie: "+letters(size)+"\r\n\r\n")); got != want {
				t.Errorf("%d bytes: got %d, want %d", size, got, want)
			}
		}
	})

	t.Run("requests of one key", func(t *testing.T) {
		account := func(name string) *stacktest.Client {
			key := ledger.NewAPIKey(name)
			args := system.CreateAccount{Name: name, Keys: []ledger.Credential{ledger.APIKeyCredential(key)}}
			stacktest.Eventually(t, "admin may ask", func() bool {
				return stack.Admin.Call(ledger.AccountsContract, "create", args).Status == http.StatusOK
			})
			return stacktest.NewClient(t, stack.URL, key)
		}
		calm := account("calm")
		for i, path := range []string{"/v1/ledger", "/v1/accounts", "/v1/subscriptions", "/v1/follows"} {
			eager := account(fmt.Sprint("eager", i))
			if refused := burst(eager, path, rate); refused != 0 {
				t.Errorf("%s: %d of one second's requests were refused", path, refused)
			}
			stacktest.Eventually(t, "the key is held back at "+path, func() bool {
				return burst(eager, path, 4*rate) > 0
			})
			calm.Get(path).Want(http.StatusOK)
		}
	})
}

// burst sends requests all at once, and counts those that are told to come back later.
func burst(client *stacktest.Client, path string, count int) int64 {
	var group sync.WaitGroup
	var refused atomic.Int64
	for range count {
		group.Go(func() {
			if response, err := client.Try(http.MethodGet, path, nil); err == nil &&
				response.Field("code") == "rate_limited" && response.Header.Get("Retry-After") != "" {
				refused.Add(1)
			}
		})
	}
	group.Wait()
	return refused.Load()
}
