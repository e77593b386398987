// Package waves_test runs contracts that were written for Waves Enterprise in real containers.
package waves_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
)

// ledger is a stack as one test uses it.
type ledger struct {
	*stacktest.Stack
	t *testing.T
}

func start(t *testing.T, options ...stacktest.Option) ledger {
	needs.Docker(t)
	patient := stacktest.WithEnv("INDENTURE_STARTUP_TIMEOUT=2m", "INDENTURE_EXECUTION_TIMEOUT=30s",
		"INDENTURE_MAX_ATTEMPTS=2")
	return ledger{stacktest.Dev(t, append([]stacktest.Option{patient}, options...)...), t}
}

func (l ledger) in(t *testing.T) ledger { return ledger{l.Stack, t} }

func (l ledger) admin() *stacktest.Client { return stacktest.NewClient(l.t, l.URL, l.Admin.Key) }

// run runs a command that must succeed, and print all the texts.
func (l ledger) run(line string, texts ...string) {
	l.t.Helper()
	l.command(true, line, texts)
}

// refused runs a command that must fail, and print all the texts.
func (l ledger) refused(line string, texts ...string) {
	l.t.Helper()
	l.command(false, line, texts)
}

func (l ledger) command(succeeds bool, line string, texts []string) {
	l.t.Helper()
	output, err := l.Command(strings.Fields(line)...).CombinedOutput()
	if succeeds != (err == nil) {
		l.t.Fatalf("indenture %s: %v\n%s", line, err, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			l.t.Errorf("indenture %s did not print %q:\n%s", line, text, output)
		}
	}
}

// holds checks a contract's state against JSON by key.
func (l ledger) holds(contract string, want map[string]string) {
	l.t.Helper()
	for key, value := range want {
		body := l.admin().Get("/v1/state/" + contract + "/" + key).Want(http.StatusOK).Body
		if !strings.Contains(string(body), `"value":`+value+",") {
			l.t.Errorf("%s/%s is %s, want %s", contract, key, body, value)
		}
	}
}

// texts makes string params of NAME=TEXT pairs.
func texts(pairs ...string) []map[string]string {
	params := make([]map[string]string, len(pairs))
	for i, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		params[i] = map[string]string{"key": key, "type": "string", "value": value}
	}
	return params
}

func goFolder(t *testing.T) string {
	return filepath.Join(needs.Root(t), "internal", "testkit", "wavescontract", "cmd")
}

// pythonFolder returns the Python contract with its stubs, and the flag that names its base image.
func pythonFolder(t *testing.T) string {
	t.Helper()
	needs.PythonModule(t, "grpc_tools")
	base, folder := testimage.PythonGRPC(t), t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/python")); err != nil {
		t.Fatal(err)
	}
	mustRun(t, "/usr/bin/python3", "-m", "grpc_tools.protoc", "--python_out="+folder, "--grpc_python_out="+folder,
		"--proto_path="+filepath.Join(needs.Root(t), "internal", "wavespb"), "waves.proto")
	return fmt.Sprintf("%s --build-arg BASE_IMAGE=%s", folder, base)
}

func mustRun(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return strings.TrimSpace(string(output))
}
