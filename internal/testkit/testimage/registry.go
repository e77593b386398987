package testimage

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/indenture/indenture/internal/platform/childproc"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/testport"
)

const registrySettings = `
version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: %q}}
auth: {htpasswd: {realm: test, path: %q}}
http: {addr: %q}
`

// Registry is a private image registry on loopback.
type Registry struct {
	Address, Password string
	// DockerConfig is a folder for DOCKER_CONFIG, as `docker login` would leave it.
	DockerConfig string
}

// NewRegistry runs Debian's docker-registry until the test ends.
func NewRegistry(t testing.TB) Registry {
	t.Helper()
	program, folder := needs.Program(t, "docker-registry"), t.TempDir()
	r := Registry{Address: testport.Address(t), Password: "pä:ss " + rand.Text(), DockerConfig: folder}
	hash, err := bcrypt.GenerateFromPassword([]byte(r.Password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"htpasswd": fmt.Sprintf("team:%s\n", hash),
		"registry.yml": fmt.Sprintf(registrySettings, filepath.Join(folder, "images"),
			filepath.Join(folder, "htpasswd"), r.Address),
		"config.json": fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, r.Address,
			base64.StdEncoding.EncodeToString([]byte("team:"+r.Password))),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server := exec.CommandContext(t.Context(), program, "serve", filepath.Join(folder, "registry.yml"))
	server.SysProcAttr = childproc.Tied(syscall.SIGKILL)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		response, err := http.Get("http://" + r.Address + "/v2/")
		if err == nil {
			_ = response.Body.Close()
			return r
		}
		if time.Now().After(deadline) {
			t.Fatalf("docker-registry did not start: %v", err)
		}
	}
}
