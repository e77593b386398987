package startup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestTheShellCompletesCommandsAndFlags(t *testing.T) {
	t.Parallel()
	env, binary := stacktest.Environment(t), stacktest.Binary(t)
	if output, err := run(t, env, "bash", "-ec",
		`eval "$(indenture completion bash)"; complete -p indenture`); err != nil {
		t.Errorf("bash did not take the script: %v\n%s", err, output)
	}
	for line, want := range map[string]string{
		"indenture doc": "doctor", "indenture serve ex": "executor", "indenture dev --bund": "--bundled",
	} {
		if output, err := run(t, append(slices.Clone(env), "COMP_LINE="+line), binary); err != nil ||
			strings.TrimSpace(output) != want {
			t.Errorf("%q was completed with %q, %v", line, output, err)
		}
	}
}

func TestAMissingPostgresComesWithItsRemedy(t *testing.T) {
	t.Parallel()
	env := append(stacktest.Environment(t), "INDENTURE_POSTGRES_BIN="+t.TempDir())
	for _, args := range [][]string{{"doctor"}, {"dev", "--listen", "0", "--bundled", "processes"}} {
		if output, err := run(t, env, stacktest.Binary(t), args...); err == nil ||
			!strings.Contains(output, "apt-get install postgresql") {
			t.Errorf("%s gave %v:\n%s", args[0], err, output)
		}
	}
}

func TestMakeSaysWhatToInstallWhereItCannot(t *testing.T) {
	t.Parallel()
	mac := t.TempDir()
	if err := os.WriteFile(filepath.Join(mac, "uname"), []byte("#!/bin/sh\necho Darwin\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	script := filepath.Join(needs.Root(t), "scripts", "install-packages")
	output, err := run(t, []string{"PATH=" + mac}, needs.Program(t, "bash"), script, "lint")
	if err == nil || !strings.Contains(output, "brew install") || !strings.Contains(output, "shellcheck") {
		t.Errorf("got %v:\n%s", err, output)
	}
}
