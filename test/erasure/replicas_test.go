//go:build full

package erasure

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

type object = map[string]any

func connect(t *testing.T, url string) *pgx.Conn {
	conn := must(pgx.Connect(t.Context(), url))
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

// Bob's replica is live, cy's is down during the erasure, and dee's has lost sight of the records before it.
func TestALongErasureReachesEveryReplica(t *testing.T) {
	needs.Docker(t)
	stack := stacktest.Services(t)
	stack.Deploy("test/erasure/testdata/crm")
	admin, ann := stack.Admin, stack.Admin.CreateAccount("ann")
	nodes, databases := map[string]*stacktest.Process{}, map[string]string{"the ledger": stack.Postgres.URL()}
	for _, name := range []string{"bob", "cy", "dee"} {
		file := filepath.Join(t.TempDir(), "key.pem")
		admin.CreateAccount(name)
		stack.MustRun("keygen", file)
		stack.MustRun("account", "add-key", name, "--public-key", file)
		databases[name] = pgtest.URL(t)
		nodes[name] = stack.Serve("validator", "--account", name, "--key-file", file, "--database-url", databases[name],
			"--executor-url", stack.URL, "--ledger-id", admin.Get("/v1/ledger").Field("id"))
		nodes[name].AwaitReady()
	}
	ann.Post("/v1/groups", `{"name":"club","members":["bob","cy","dee"]}`).Want(http.StatusCreated)
	save := func(id, name string) {
		ann.Call("crm", "save", object{"id": id, "name": name, "partner": "group:club"}).Want(http.StatusOK)
	}
	const secret, revisions = "Quixwell Zabrowny", 230
	for i := range revisions {
		save("deleted", fmt.Sprint(secret, i))
	}
	save("replaced", secret)
	conns := map[string]*pgx.Conn{}
	for name, url := range databases {
		conns[name] = connect(t, url)
		stacktest.Eventually(t, name+" has both records in its reports", func() bool {
			var count int
			err := conns[name].QueryRow(t.Context(), `SELECT count(*) FROM reports_sealed.crm_contacts
WHERE name IN ($1, $2)`, secret, fmt.Sprint(secret, revisions-1)).Scan(&count)
			return err == nil && count == 2
		})
	}

	ann.Do(http.MethodDelete, "/v1/groups/club/members/dee", nil).Want(http.StatusOK)
	nodes["cy"].Stop()
	save("replaced", "Kept Person")
	ann.Call("crm", "remove", `{"id":"deleted"}`).Want(http.StatusOK)
	stack.MustRun("erase", "crm", "contact:deleted")
	stack.MustRun("erase", "crm", "contact:replaced")
	var purges struct {
		Items []jsonx.Raw `json:"items"`
	}
	admin.Get("/v1/transactions?contract=sys.erasure&action=purge").Decode(&purges)
	if len(purges.Items) < 5 {
		t.Errorf("%d purges, so none was cut at its limit", len(purges.Items))
	}
	nodes["cy"].Restart()

	var left []string
	defer func() { t.Log("the tables that last held the secret:", left) }()
	for name, conn := range conns {
		stacktest.Eventually(t, "the erasure reaches "+name, func() bool {
			left = holders(t, conn, secret, "contact:deleted")
			return len(left) == 0
		})
		stack.MustRun("verify", "--database-url", databases[name])
	}
	stacktest.Eventually(t, "cy has the new value", func() bool {
		return slices.Contains(holders(t, conns["cy"], "Kept Person"), "executor.state")
	})
}
