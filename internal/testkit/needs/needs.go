// Package needs lets a test say what it needs of the machine. Where that is missing the test is
// skipped with the reason. In CI, which sets INDENTURE_TEST_REQUIRE to what its machine has, it fails.
package needs

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// requireVariable lists, with commas, which of docker, programs and shared must be there.
	requireVariable = "INDENTURE_TEST_REQUIRE"
	// skipLogVariable names a file that collects the skips, which go test shows only with -v.
	skipLogVariable = "INDENTURE_TEST_SKIP_LOG"
)

var engineError = sync.OnceValue(func() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if output, err := exec.CommandContext(ctx, "docker", "version", "--format", "{{.Server.Os}}").
		CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}
	return nil
})

// HasDocker reports whether an engine answers, for a test that can do without.
func HasDocker() bool { return engineError() == nil }

// Docker needs an engine that answers, and the docker command.
func Docker(t testing.TB) {
	t.Helper()
	if err := engineError(); err != nil {
		missing(t, "docker", "a Docker engine (%v)", err)
	}
}

// Program needs an installed program, and returns its path.
func Program(t testing.TB, name string) string {
	t.Helper()
	// An ordinary user's PATH lacks /usr/sbin, where Debian puts nginx.
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	missing(t, "programs", "the program %s", name)
	return ""
}

// PythonModule needs a module that Debian installs for its own Python, and returns its file or folder.
func PythonModule(t testing.TB, name string) string {
	t.Helper()
	path := "/usr/lib/python3/dist-packages/" + name
	if _, err := os.Stat(path); err != nil {
		missing(t, "programs", "the Python module %s", path)
	}
	return path
}

// Shared needs a file or folder of outside data, which is kept in the folder shared beside the
// checkout or in INDENTURE_TEST_SHARED, and returns its path.
func Shared(t testing.TB, relative string) string {
	t.Helper()
	folder := os.Getenv("INDENTURE_TEST_SHARED")
	if folder == "" {
		folder = filepath.Join(Root(t), "..", "shared")
	}
	path := filepath.Join(folder, relative)
	if _, err := os.Stat(path); err != nil {
		missing(t, "shared", "the outside data %s", relative)
	}
	return path
}

// A test may change its folder later.
var startFolder, _ = os.Getwd()

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	for folder := startFolder; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "api", "openapi.yaml")); err == nil {
			return folder
		}
	}
	t.Fatalf("%s is not inside the checkout", startFolder)
	return ""
}

func missing(t testing.TB, kind, format string, args ...any) {
	t.Helper()
	reason := "needs " + fmt.Sprintf(format, args...)
	if slices.Contains(strings.Split(os.Getenv(requireVariable), ","), kind) {
		t.Fatalf("%s, and %s includes %s", reason, requireVariable, kind)
	}
	if log, err := os.OpenFile(os.Getenv(skipLogVariable), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = fmt.Fprintf(log, "skipped %s: %s\n", t.Name(), reason)
		_ = log.Close()
	}
	t.Skip(reason)
}
