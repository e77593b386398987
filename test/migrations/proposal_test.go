//go:build full

package migrations

import (
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestAnUpgradeThatMigratesNeedsItsOwnersControllers(t *testing.T) {
	b := newBook(t, stacktest.Dev(t), 500)
	bea := b.Admin.CreateAccount("bea")
	b.MustRun("account", "create", "pact", "--controller", "admin,bea", "--threshold", "2", "--role",
		"contract_developer")
	b.MustRun("contract", "offer", "book", "pact")
	approveNewest := func(approver *stacktest.Client) {
		id := approver.Get("/v1/proposals?status=open&approver=" + approver.Name).Field("items.0.id")
		b.want("its dry run", approver.Post("/v1/proposals/"+id+"/dry-run", nil).Field("status"), "executed")
		answer := approver.Post("/v1/proposals/"+id+"/approve", nil).Want(http.StatusOK)
		b.want("its status", answer.Field("status"), "executed")
	}
	b.MustRun("contract", "accept", "book", "--for", "pact")
	approveNewest(bea)

	flags := []string{"--abi", b.abi("scale", indexed), "--migrate", "scale"}
	b.update(false, "--for pact", flags...)
	command := b.Command(append([]string{"contract", "update", "book", "--for", "pact", "--api-key", bea.Key},
		flags...)...)
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "rehearsed") {
		t.Fatalf("%v: %s", err, output)
	}
	b.wantScaled(1)
	approveNewest(b.Admin)
	b.MustRun("contract", "progress", "book", "--wait")
	b.wantScaled(10)
	b.MustRun("verify", "--execute")
}
