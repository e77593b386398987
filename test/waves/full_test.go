//go:build full

package waves_test

import (
	"crypto/rand"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
)

// ownPython is pythonFolder for an image that no other test has, so that this one may remove it.
func ownPython(t *testing.T) string {
	return pythonFolder(t) + " --build-arg LOG_FILE=" + rand.Text()
}

func TestFourValidatorsAgreeOnEveryUpdate(t *testing.T) {
	t.Parallel()
	l := start(t)
	validators := l.AddValidators("v1", "v2", "v3", "v4")
	l.run("deploy "+goFolder(t)+" --name counter --protocol waves", "majority")
	l.count("counter", 2)
	for _, validator := range validators {
		stacktest.Eventually(t, validator.Name+" has the count", func() bool {
			return l.Admin.At(validator.URL).State("counter", "n") == "128"
		})
	}
	l.run("verify --execute --bundled processes --data "+l.Dir, "Verified")
}

func TestAnImageWithNoLabelsIsPulledAndExported(t *testing.T) {
	t.Parallel()
	registry := testimage.NewRegistry(t)
	l := start(t, stacktest.WithEnv("DOCKER_CONFIG="+registry.DockerConfig))
	l.run("deploy " + ownPython(t) + " --name diary --protocol waves --scratch --push " + registry.Address + "/diary")
	hash := l.admin().Get("/v1/contracts/diary").Want(http.StatusOK).Field("image_hash")
	forget := func() {
		l.Dev.Restart() // ends the containers
		mustRun(t, "docker", "image", "rm", "--force", hash)
	}
	t.Cleanup(func() { mustRun(t, "docker", "image", "rm", "--force", hash) })

	forget()
	l.run("call diary call action=add key=n")
	export, backup := filepath.Join(t.TempDir(), "ledger.tar"), filepath.Join(t.TempDir(), "backup.tar")
	l.run("export " + export)
	l.run("backup " + backup)

	// The registry is closed to the commands from here on.
	l.Env = append(l.Env, "DOCKER_CONFIG="+t.TempDir())
	forget()
	restored := t.TempDir()
	l.run("restore " + backup + " --data " + restored)
	l.run("verify --execute --bundled processes --data "+restored, "Verified")
	forget()
	database := pgtest.URL(t)
	l.run("import " + export + " --database-url " + database)
	l.run("verify --execute --bundled processes --database-url "+database, "Verified")
}

func TestNothingOutlivesAKilledExecutor(t *testing.T) {
	t.Parallel()
	l := start(t)
	l.run("deploy " + pythonFolder(t) + " --name diary --protocol waves --scratch --build-arg FOLDER=/app")
	label := "--filter=label=io.indenture.ledger=" + l.admin().Get("/v1/ledger").Field("id")
	held := func() []string {
		return strings.Fields(mustRun(t, "docker", "ps", "--all", "--quiet", label) + " " +
			mustRun(t, "docker", "volume", "ls", "--quiet", label))
	}
	l.Dev.Kill()
	if left := held(); len(left) != 3 {
		t.Errorf("want the container, the launcher and the original folder; the engine has %v", left)
	}
	l.Dev.Restart()
	stacktest.Eventually(t, "the remains are gone", func() bool { return len(held()) == 0 })
	l.run("call diary call action=add key=n")
	l.Dev.Stop()
	if left := held(); len(left) > 0 {
		t.Errorf("left after a stop: %v", left)
	}
}
