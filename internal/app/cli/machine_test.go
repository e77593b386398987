package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

func TestDoctorWarnsOfALimitThatTheEngineCannotEnforce(t *testing.T) {
	for cpu, want := range map[bool]string{true: statusOK, false: statusWarning} {
		standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"Os":"linux","MemoryLimit":true,"PidsLimit":true,"CpuCfsQuota":%t}`, cpu)
		}))
		t.Setenv("DOCKER_HOST", "tcp://"+standIn.Listener.Addr().String())
		t.Setenv("DOCKER_CERT_PATH", "")
		found := checkEngine(t.Context())
		if found.Status != want || strings.HasSuffix(found.Detail, "cannot limit cpu") == cpu {
			t.Errorf("with the controller %t: %+v", cpu, found)
		}
		standIn.Close()
	}
}

func TestComposesNATSTakesLargeMessagesAfterAnUpgrade(t *testing.T) {
	command := ComposeSecretsCmd{Services: t.TempDir(), NATS: t.TempDir()}
	for name, content := range map[string]string{"nats.token": "KEPT", "nats.conf": `authorization {token: "KEPT"}`} {
		if err := os.WriteFile(filepath.Join(command.NATS, name), []byte(content), sharedMode); err != nil {
			t.Fatal(err)
		}
	}
	if err := command.Run(); err != nil {
		t.Fatal(err)
	}
	options, err := server.ProcessConfigFile(filepath.Join(command.NATS, "nats.conf"))
	if err != nil || options.MaxPayload != 8<<20 || options.Authorization != "KEPT" {
		t.Errorf("got %+v, %v", options, err)
	}
}
