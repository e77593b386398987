// Package audit tests proofs, verify, export, import and backups through the API and the commands.
package audit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const (
	unchecked = 1
	wrong     = 3
)

// books is a dev that has made some payments and holds a lock.
type books struct {
	*stacktest.Stack
	aliceKey string
}

func newBooks(t *testing.T) *books {
	b := &books{Stack: stacktest.Dev(t)}
	b.aliceKey = b.Admin.CreateAccount("alice").Key
	b.Admin.CreateToken("EUR", "100", "alice")
	b.alice(t).Post("/v1/locks/door/set?wait=60s", `{"value":"shut"}`).Want(200)
	for range 5 {
		pay(b.alice(t))
	}
	return b
}

func (b *books) alice(t *testing.T) *stacktest.Client {
	return stacktest.NewClient(t, b.URL, b.aliceKey)
}

func pay(alice *stacktest.Client) *stacktest.Response {
	return alice.Call("token", "transfer", `{"to":"admin","amount":"1","symbol":"EUR","memo":"<é>"}`).Want(200)
}

func TestAudit(t *testing.T) {
	b := newBooks(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *books)
	}{
		{"proofs verify with another library", testIndependentProofs},
		{"what cannot be proved is refused", testRefusedProofs},
		{"a saved proof verifies offline", testSavedProof},
		{"verify catches changes made by SQL", testTampering},
		{"an export copies the ledger to another dev", testExport},
		{"a dump restores the ledger, and an export brings it up to date", testDump},
		{"a backup is restored whole or not at all", testRestore},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, b) })
	}
}

// ends runs a command, and checks its exit status and what it prints.
func ends(t *testing.T, command *exec.Cmd, status int, texts ...string) {
	t.Helper()
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		t.Fatalf("%q: %v, want status %d\n%s", command.Args[1:], err, status, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			t.Errorf("%q printed no %q:\n%s", command.Args[1:], text, output)
		}
	}
}

func write(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func scratch(t *testing.T, name string) string { return filepath.Join(t.TempDir(), name) }
