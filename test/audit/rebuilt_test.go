package audit

import (
	"os"
	"syscall"
	"testing"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

// A child process leaves no image, so no later build can run the guarded calls of this one again.
func TestAnotherBuildRestoresADevWithValidators(t *testing.T) {
	t.Parallel()
	original := pgtest.URL(t)
	stack := stacktest.Dev(t, stacktest.WithArgs("--database-url", original, "--validators", "1"))
	stack.Admin.CreateToken("EUR", "5", "admin")
	stack.Dev.Stop()
	backup, data, restored := scratch(t, "backup.tar"), t.TempDir(), pgtest.URL(t)
	ends(t, stack.Command("backup", backup, "--move", "--no-images", "--data", stack.Dir, "--database-url", original),
		0)
	ends(t, stack.Command("restore", backup, "--no-images", "--data", data, "--database-url", restored), 0)

	rebuilt, program := scratch(t, "indenture"), read(t, stacktest.Binary(t))
	syscall.ForkLock.RLock() // a child that inherited the open file would keep it from being run
	err := os.WriteFile(rebuilt, append(program, 0), 0o755)
	syscall.ForkLock.RUnlock()
	if err != nil {
		t.Fatal(err)
	}
	address := testport.Address(t)
	moved := &stacktest.Process{Name: "the second dev", URL: "http://" + address, Env: stack.Env, Args: []string{
		rebuilt, "dev", "--data", data, "--database-url", restored, "--listen", address, "--bundled", "processes",
	}}
	moved.Start(t).AwaitReady()
	moved.AwaitLog("token: upgraded to version 2")
	stack.Admin.At(moved.URL).Call("token", "burn", `{"amount":"1","symbol":"EUR"}`).Want(200)
}
