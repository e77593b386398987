package startup

import (
	"crypto/rand"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestAnExecutorWithValidatorsHoldsNoKeyThatReplacesThem(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	s := stacktest.Dev(t, stacktest.WithArgs("--database-url", database))
	s.Dev.Stop()
	executor := s.Serve("executor", "--database-url", database, "--keys-dir", s.Dir, "--service-token", rand.Text())
	executor.AwaitReady()
	key, safe := filepath.Join(t.TempDir(), "v1.pem"), t.TempDir()
	s.MustRun("keygen", key)
	add := []string{"validators", "add", "v1", key, "--url", executor.URL}
	if output, err := s.Command(add...).CombinedOutput(); err == nil || !strings.Contains(string(output),
		"indenture take-keys") {
		t.Fatalf("got %v: %s", err, output)
	}

	s.MustRun("take-keys", safe, "--keys-dir", s.Dir)
	s.MustRun(append(add, "--signing-key", filepath.Join(safe, "admin.pem"))...)
	executor.Restart()
	s.MustRun("validators", "recover", "v2="+key, "--url", executor.URL, "--keys-dir", s.Dir, "--recovery-key",
		filepath.Join(safe, "recovery.pem"))

	// The keys come back while it runs, and are then there at its start, as under release 1.
	s.MustRun("take-keys", s.Dir, "--keys-dir", safe)
	for start := 1; start <= 2; start++ {
		if start > 1 {
			executor.Start(t)
		}
		if executor.Wait() != 1 || strings.Count(executor.Log(), "holds admin.pem") != start {
			t.Fatal("the executor went on with the keys")
		}
	}
}
