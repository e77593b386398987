// Package testport reserves loopback ports for tests that restart a server on the same address.
package testport

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/indenture/indenture/internal/platform/filelock"
)

// These lie below the ports that the kernel hands out, so no stray connection takes one while its
// server is down.
const (
	first = 21000
	count = 2000
)

// Reserve returns a free port that no other test, in any process, gets until this one ends.
func Reserve(t testing.TB) int {
	t.Helper()
	folder := filepath.Join(os.TempDir(), fmt.Sprintf("indenture-test-%d", os.Geteuid()), "ports")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, offset := range rand.Perm(count) {
		port := strconv.Itoa(first + offset)
		lock, err := filelock.Acquire(t.Context(), filepath.Join(folder, port), 0)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = lock.Close() })
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return first + offset
		}
	}
	t.Fatalf("no port is free from %d to %d", first, first+count)
	return 0
}

// Address is Reserve as host and port.
func Address(t testing.TB) string {
	t.Helper()
	return "127.0.0.1:" + strconv.Itoa(Reserve(t))
}
