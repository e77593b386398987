// Package overlay builds the project with bugs planted in it, so that a test can show that they are
// caught. The source stays as it is: the compiler is given patched copies, with `go build -overlay`.
package overlay

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Patch replaces one piece of text in a source file.
type Patch struct {
	// File is relative to the module's root, with forward slashes.
	File string
	// Old must occur exactly once, so that a patch that has gone out of date fails its test.
	Old, New string
}

// Build compiles a main package with the patches, and returns the path of the binary. The package's
// path is relative to the module's root, as in "./cmd/indenture".
func Build(t testing.TB, pkg string, patches ...Patch) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(pkg))
	build := exec.CommandContext(t.Context(), "go", "build", Flag(t, patches...), "-o", binary, pkg)
	build.Dir = moduleRoot(t)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s with patches: %v\n%s", pkg, err, output)
	}
	return binary
}

// Flag returns the flag that makes a go command see the patches, for as long as the test runs.
func Flag(t testing.TB, patches ...Patch) string {
	t.Helper()
	path, err := write(moduleRoot(t), t.TempDir(), patches)
	if err != nil {
		t.Fatal(err)
	}
	return "-overlay=" + path
}

// write puts patched copies into dir, and returns the path of the file that lists them.
func write(root, dir string, patches []Patch) (string, error) {
	copies := map[string]string{}
	for i, patch := range patches {
		original := filepath.Join(root, filepath.FromSlash(patch.File))
		current, patchedBefore := copies[original]
		if !patchedBefore {
			current = original
		}
		source, err := os.ReadFile(current)
		if err != nil {
			return "", fmt.Errorf("a patch no longer applies: %w", err)
		}
		if count := strings.Count(string(source), patch.Old); count != 1 {
			return "", fmt.Errorf("a patch no longer applies: %s has %q %d times, not once",
				patch.File, patch.Old, count)
		}
		copies[original] = filepath.Join(dir, fmt.Sprintf("%d-%s", i, filepath.Base(original)))
		patched := strings.Replace(string(source), patch.Old, patch.New, 1)
		if err := os.WriteFile(copies[original], []byte(patched), 0o600); err != nil {
			return "", err
		}
	}
	list, err := json.Marshal(map[string]any{"Replace": copies})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, list, 0o600)
}

func moduleRoot(t testing.TB) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatalf("finding the module: %v", err)
	}
	return filepath.Dir(strings.TrimSpace(string(output)))
}
