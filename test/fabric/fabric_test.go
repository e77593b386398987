// Package fabric_test runs chaincode that was written for Hyperledger Fabric in real containers.
package fabric_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// Folders of chaincode, from the top of the checkout.
const (
	assetsFolder = "examples/fabric/assets"
	dialFolder   = "internal/testkit/fabriccontract/cmd"
	serverFolder = "internal/testkit/fabriccontract/server"
)

// world is a stack as one test uses it.
type world struct {
	*stacktest.Stack
	t *testing.T
}

func start(t *testing.T, options ...stacktest.Option) world {
	needs.Docker(t)
	patient := stacktest.WithEnv("INDENTURE_STARTUP_TIMEOUT=2m", "INDENTURE_EXECUTION_TIMEOUT=30s",
		"INDENTURE_MAX_ATTEMPTS=2")
	return world{stacktest.Dev(t, append([]stacktest.Option{patient}, options...)...), t}
}

// folder returns the whole path of one in the checkout.
func (w world) folder(path string) string { return filepath.Join(needs.Root(w.t), path) }

// deploy makes a contract of a folder in the checkout.
func (w world) deploy(folder, name string, flags ...string) {
	w.t.Helper()
	w.Deploy(folder, append([]string{"--name", name, "--protocol", "fabric"}, flags...)...)
}

// run runs a command that must succeed, and print all the texts. Its words have no spaces.
func (w world) run(line string, texts ...string) {
	w.t.Helper()
	w.command(true, line, texts)
}

// refused runs a command that must fail, and print all the texts.
func (w world) refused(line string, texts ...string) {
	w.t.Helper()
	w.command(false, line, texts)
}

func (w world) command(succeeds bool, line string, texts []string) {
	w.t.Helper()
	output, err := w.Command(strings.Fields(line)...).CombinedOutput()
	if succeeds != (err == nil) {
		w.t.Fatalf("indenture %s: %v\n%s", line, err, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			w.t.Errorf("indenture %s did not print %q:\n%s", line, text, output)
		}
	}
}

// query returns a function's payload.
func (w world) query(client *stacktest.Client, contract, function string, args ...string) string {
	w.t.Helper()
	return client.Post("/v1/queries/"+contract+"/"+function, append([]string{}, args...)).
		Want(http.StatusOK).Field("result")
}

func (w world) equal(what, got, want string) {
	w.t.Helper()
	if got != want {
		w.t.Errorf("%s is %s, want %s", what, got, want)
	}
}
