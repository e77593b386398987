package erasure

import (
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// eraseWhatAProposalWrote saves a name through two levels of proposals, and another through one that runs at once.
func eraseWhatAProposalWrote(t *testing.T, stack *stacktest.Stack, conn *pgx.Conn) {
	pia, quin := stack.Admin.CreateAccount("pia"), stack.Admin.CreateAccount("quin")
	stack.MustRun("account", "create", "firm", "--controller", "pia,quin", "--threshold", "2")
	stack.MustRun("account", "create", "venture", "--controller", "firm,quin", "--threshold", "2")
	stack.MustRun("account", "create", "solo", "--controller", "pia", "--threshold", "1")
	proposal := func(account, contract, action, args string) string {
		return `{"account":"` + account + `","actions":[{"contract":"` + contract + `","action":"` + action +
			`","args":` + args + `}]}`
	}
	approveNewest := func(account string) {
		id := quin.Get("/v1/proposals?status=open&account=" + account).Field("items.0.id")
		quin.Post("/v1/proposals/"+id+"/approve", nil).Want(http.StatusOK)
	}
	names := []string{"Ysolde Quarrington", "Barnaby Threlkeld"}
	save := proposal("venture", "crm", "save", `{"id":"71","name":"`+names[0]+`","partner":"bob"}`)
	pia.Post("/v1/proposals", proposal("firm", "sys.proposals", "propose", save)).Want(http.StatusCreated)
	approveNewest("firm")
	approveNewest("venture")
	pia.Post("/v1/proposals", proposal("solo", "crm", "save", `{"id":"72","name":"`+names[1]+`","partner":"bob"}`)).
		Want(http.StatusCreated)
	for i, id := range []string{"71", "72"} {
		if len(holders(t, conn, names[i])) == 0 {
			t.Fatalf("the search does not find %q before it is erased", names[i])
		}
		stack.Admin.Call("crm", "remove", `{"id":"`+id+`"}`).Want(http.StatusOK)
		stack.MustRun("erase", "crm", "contact:"+id)
	}
	stacktest.Eventually(t, "the erasure of the proposals", func() bool { return len(holders(t, conn, names...)) == 0 })
}
