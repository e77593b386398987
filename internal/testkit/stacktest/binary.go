package stacktest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/filelock"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/overlay"
)

const buildPatience = 20 * time.Minute

// shared is the command as the checkout has it.
var shared struct {
	sync.Once
	path string
	err  error
}

// Binary returns the path of the indenture command, built from this checkout. All test packages
// share one file, which go build leaves alone while it is current.
func Binary(t testing.TB) string {
	t.Helper()
	root := needs.Root(t)
	shared.Do(func() {
		shared.path = filepath.Join(root, "bin", "test", "indenture")
		shared.err = build(root, shared.path)
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.path
}

// PatchedBinary builds the command with patches, for WithBinary.
func PatchedBinary(t testing.TB, patches ...overlay.Patch) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "indenture")
	if err := build(needs.Root(t), path, overlay.Flag(t, patches...)); err != nil {
		t.Fatal(err)
	}
	return path
}

func build(root, path string, flags ...string) error {
	if err := os.MkdirAll(filepath.Join(root, "bin", "test"), 0o755); err != nil {
		return err
	}
	lock, err := filelock.Acquire(context.Background(), filepath.Join(root, "bin", "test.lock"), buildPatience)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	// Without debug tables it links, hashes and loads into the engine faster. Without the profile it
	// shares the tests' compiled packages.
	args := slices.Concat([]string{"build", "-pgo=off", "-ldflags=-s -w", "-o", path}, flags,
		[]string{"./cmd/indenture"})
	command := exec.Command("go", args...)
	command.Dir, command.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

var goCache = sync.OnceValue(func() string {
	output, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(output))
})

// Environment is that of a user who has indenture on the PATH, has set nothing for it, and sees only
// the devs that were started with this same environment.
func Environment(t testing.TB) []string {
	t.Helper()
	return environment(t, Binary(t))
}

func environment(t testing.TB, binary string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "INDENTURE_") && !strings.HasPrefix(entry, "INDENTURE_POSTGRES_BIN=")
	})
	return append(env, "XDG_CACHE_HOME="+t.TempDir(), "GOCACHE="+goCache(),
		"PATH="+filepath.Dir(binary)+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

// Checkout returns a copy of the files that a clone of this checkout would have once they are committed.
func Checkout(t testing.TB) string {
	t.Helper()
	root, folder := needs.Root(t), t.TempDir()
	listed, err := exec.Command(needs.Program(t, "git"), "-C", root, "ls-files", "-z", "--cached", "--others",
		"--exclude-standard").Output()
	if err != nil {
		t.Fatalf("git ls-files: %v", err)
	}
	for name := range strings.SplitSeq(strings.TrimRight(string(listed), "\x00"), "\x00") {
		info, err := os.Stat(filepath.Join(root, name))
		if err != nil {
			continue // deleted, and not committed yet
		}
		content, err := os.ReadFile(filepath.Join(root, name))
		target := filepath.Join(folder, name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o755),
			os.WriteFile(target, content, info.Mode())); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
