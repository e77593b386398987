//go:build full

package manual

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/testkit/manualtest"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const tutorial = "docs/start/tutorial.md"

func tutorialPath(t *testing.T) string {
	for _, program := range []string{"jq", "patch", "psql", "node", "tsc"} {
		needs.Program(t, program)
	}
	needs.Docker(t)
	return manualtest.WithDocker(t, `exec "$docker" "$@"`)
}

func TestTheTutorialRunsFromOneCommand(t *testing.T) {
	env := append(stacktest.Environment(t), tutorialPath(t))
	blocks := manualtest.LeftTo(t, tutorial, t.Name())
	blocks[0].Verb, blocks[0].Text = "prints", "Every step did what the tutorial says"
	manualtest.Terminal{Dir: needs.Root(t), Env: env}.Run(t, blocks...)
}

// The page shows each secret hidden from one request. This looks for each in all that each reader can export or follow.
func TestTheTutorialKeepsItsSecretsAmongValidators(t *testing.T) {
	path := tutorialPath(t)
	stack := stacktest.Dev(t, stacktest.InContainers(), stacktest.WithArgs("--validators", "4"))
	dir := t.TempDir()
	if err := os.Symlink(stack.Dir, filepath.Join(dir, devdir.DefaultName)); err != nil {
		t.Fatal(err)
	}
	manualtest.Terminal{
		Dir: dir, Env: slices.Concat(stack.Env, []string{path, "INDENTURE_URL=" + stack.URL}),
	}.Run(t, manualtest.Blocks(t, tutorial)...)
	as := func(reader string, args ...string) string {
		if reader != "admin" {
			args = append(args, "--as", reader, "--signing-key", filepath.Join(dir, "keys", reader+".pem"))
		}
		return stack.MustRun(args...)
	}

	for _, reader := range strings.Fields("buyer.cleo supplier.sam north.nia south.sol mint admin auditor") {
		seen := as(reader, "export", "-", "--no-images") +
			as(reader, "events", "--from-block", "1", "--writes", "--no-follow", "--json") +
			as(reader, "transactions", "--limit", "0", "--json")
		for secret, readers := range map[string]string{
			`"price":"9853.17"`:  "supplier.sam north.nia auditor",
			`"9853.17"`:          "supplier.sam north.nia mint auditor",
			`"9791.43"`:          "supplier.sam south.sol auditor",
			`"20146.83"`:         "north.nia mint auditor",
			`"12000"`:            "buyer.cleo mint auditor",
			`invoice:supplier:1`: "buyer.cleo supplier.sam north.nia south.sol auditor",
			`"payee":"north"`:    "buyer.cleo supplier.sam north.nia auditor",
			`"state":"paid"`:     "buyer.cleo supplier.sam north.nia auditor",
			`supplier:2`:         "buyer.cleo supplier.sam auditor",
			`Quillfeather`:       "",
			`contact:supplier`:   "",
		} {
			if want := slices.Contains(strings.Fields(readers), reader); strings.Contains(seen, secret) != want {
				t.Errorf("that %s sees %s should be %t", reader, secret, want)
			}
		}
	}

	var invoice struct {
		Value struct {
			Due time.Time `json:"due"`
		} `json:"value"`
	}
	var settled struct {
		Items []struct {
			Sender string    `json:"sender"`
			Time   time.Time `json:"time"`
		} `json:"items"`
	}
	key := stacktest.Field([]byte(as("auditor", "account", "add-key", "auditor", "--json")), "api_key")
	auditor := stacktest.NewClient(t, stack.URL, key)
	auditor.Get("/v1/state/trade/invoice:supplier:1").Want(http.StatusOK).Decode(&invoice)
	auditor.Get("/v1/transactions?contract=trade&action=settle&status=executed").Want(http.StatusOK).Decode(&settled)
	if paid := settled.Items; len(paid) != 1 || paid[0].Sender != "trade" || paid[0].Time.Before(invoice.Value.Due) {
		t.Errorf("an invoice that was due at %s was settled by %+v", invoice.Value.Due, paid)
	}
	for account, want := range map[string]string{"buyer": "8000", "trade": "2000", "south": "20000"} {
		if got := auditor.Get("/v1/state/token/balance:EUR:" + account).Field("value"); got != want {
			t.Errorf("%s has %s, want %s", account, got, want)
		}
	}
}
