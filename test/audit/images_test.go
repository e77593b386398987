//go:build full

package audit

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/indenture/indenture/internal/app/bundled"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestAnExportAndABackupCarryEveryVersionsImage(t *testing.T) {
	needs.Docker(t)
	stack, folder := stacktest.Dev(t), scratch(t, "counter")
	stack.MustRun("init", folder, "--lang", "go")
	abi := filepath.Join(folder, "abi.json")
	var images []string
	forget := func() { _ = exec.Command("docker", append([]string{"image", "rm", "--force"}, images...)...).Run() }
	t.Cleanup(forget)
	for range 2 {
		// No other test has these images, so this one may remove them.
		write(t, abi, bytes.Replace(read(t, abi), []byte(`"description": "`), []byte(`"description": "`+rand.Text()),
			1))
		stack.Deploy(folder)
		stack.Admin.Call("counter", "add", `{"amount":1}`).Want(200)
		images = append(images, stack.Admin.Get("/v1/contracts/counter").Field("image"))
	}
	all := fmt.Sprint(`"images":`, len(bundled.Contracts)+len(images))
	export, url := scratch(t, "ledger.tar"), pgtest.URL(t)
	ends(t, stack.Command("export", export, "--json"), 0, all)
	backup := scratch(t, "backup.tar")
	ends(t, stack.Command("backup", backup, "--json"), 0, all)

	stack.Dev.Restart() // ends the containers
	forget()
	ends(t, stack.Command("verify", "--execute"), unchecked, "could not be run again")
	ends(t, stack.Command("export", export), unchecked, "counter version 1", "--skip-missing")
	ends(t, stack.Command("export", scratch(t, "partial.tar"), "--skip-missing"), 0,
		"without the image of counter version 2")

	restored := t.TempDir()
	ends(t, stack.Command("restore", backup, "--data", restored, "--json"), 0, all)
	ends(t, stack.Command("verify", "--data", restored, "--execute", "--bundled", "containers",
		"--execution-timeout", "1m"), 0, "Verified")
	forget()

	ends(t, stack.Command("import", export, "--database-url", url, "--json"), 0, all)
	ends(t, stack.Command("verify", "--database-url", url, "--execute", "--bundled", "containers",
		"--execution-timeout", "1m"), 0, "Verified")
	if count := stack.Admin.Call("counter", "add", `{"amount":1}`).Want(200).Field("result"); count != "3" {
		t.Errorf("the count is %s", count)
	}
}
