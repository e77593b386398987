package docker

import (
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
)

func TestTheEngineIsThatOfTheDockerCommand(t *testing.T) {
	program, folder := needs.Program(t, "docker"), t.TempDir()
	t.Setenv("DOCKER_CONFIG", folder)
	for _, name := range []string{"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CERT_PATH"} {
		t.Setenv(name, "")
	}
	dockerContext := func(args ...string) string {
		output, err := exec.Command(program, append([]string{"context"}, args...)...).Output()
		if err != nil {
			t.Fatalf("docker context %s: %v", args, err)
		}
		return strings.TrimSpace(string(output))
	}
	want := func(address string) {
		t.Helper()
		theirs := dockerContext("inspect", "--format", "{{.Endpoints.docker.Host}}")
		if ours := open(t).Address(); ours != address || theirs != address {
			t.Errorf("the client has %s and the docker command %s, not %s", ours, theirs, address)
		}
	}
	standIn := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer standIn.Close()
	authority, remote := filepath.Join(folder, "ca.pem"), "tcp://"+standIn.Listener.Addr().String()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: standIn.Certificate().Raw})
	if err := os.WriteFile(authority, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	dockerContext("create", "rootless", "--docker", "host=unix://"+folder+"/rootless")
	dockerContext("create", "remote", "--docker", "host="+remote+",ca="+authority)
	dockerContext("create", "shell", "--docker", "host=ssh://engine.invalid")

	dockerContext("use", "rootless")
	want("unix://" + folder + "/rootless")
	t.Setenv("DOCKER_CONTEXT", "remote")
	want(remote)
	if err := open(t).Ping(t.Context()); err != nil {
		t.Errorf("with the context's certificate: %v", err)
	}
	for name, cause := range map[string]string{"shell": "only unix:// and tcp://", "gone": "docker context ls"} {
		t.Setenv("DOCKER_CONTEXT", name)
		if err := open(t).Ping(t.Context()); !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	t.Setenv("DOCKER_CONTEXT", "")
	t.Setenv("DOCKER_HOST", "unix://"+folder+"/named")
	want("unix://" + folder + "/named")
}
