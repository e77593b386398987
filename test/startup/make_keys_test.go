package startup

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestKeysThatWereMadeBeforehandBeginALedgerOnlyWhenTold(t *testing.T) {
	t.Parallel()
	s, folder := stacktest.Empty(t), t.TempDir()
	for _, isNew := range []bool{true, false} {
		output, err := exec.Command(stacktest.Binary(t), "make-keys", folder).CombinedOutput()
		if isNew != (err == nil) {
			t.Fatalf("the folder is new: %t; got %v: %s", isNew, err, output)
		}
	}
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(content))
	}
	keys := filepath.Join(folder, "executor")
	before, _ := os.ReadDir(keys)
	executor := s.Serve("executor", "--database-url", pgtest.URL(t), "--keys-dir", keys,
		"--checkpoint-dir", t.TempDir(), "--service-token", read("services/service.token"))
	if executor.Wait() != 1 || !strings.Contains(executor.Log(), "--new-ledger") {
		t.Fatal("the executor began a ledger unasked")
	}

	executor.Args = append(executor.Args, "--new-ledger")
	executor.Start(t).AwaitReady()
	if _, err := stacktest.NewClient(t, executor.URL, "").Ledger().Authenticate(t.Context(),
		read("owner/admin.key")); err != nil {
		t.Error(err)
	}
	if after, _ := os.ReadDir(keys); len(after) != len(before) {
		t.Errorf("the executor wrote to its keys: %v, and then %v", before, after)
	}
}
