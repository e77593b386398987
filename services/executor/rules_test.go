package executor_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stored returns the URL of a database that holds a chain's blocks.
func stored(t *testing.T, source *checktest.Chain) string {
	ctx, url := t.Context(), pgtest.URL(t)
	db, err := pgstore.Open(ctx, url)
	must(t, err)
	defer db.Close()
	_, err = db.HoldLease(ctx, "", time.Hour)
	must(t, err)
	copied, err := chain.Open(ctx, db, source.ID, 1<<20)
	must(t, err)
	checker := check.Following(copied,
		check.Config{Executor: keyfile.Public(checktest.Key("executor")), Interpreter: source.Interpreter})
	for _, block := range source.Blocks {
		checked, err := checker.Check(ctx, block)
		must(t, err)
		must(t, check.Commit(ctx, copied, checked))
	}
	must(t, db.ReleaseLease(ctx))
	return url
}

func TestTheRulesAreRaisedOnceEnoughValidatorsKnowThem(t *testing.T) {
	source := checktest.NewUnder(t, ledger.FirstRules)
	const outdatedKey = "ind1_v4_00"
	source.Commit(source.Signed("admin", system.Accounts("create", system.CreateAccount{
		Name: "v4", Keys: []ledger.Credential{checktest.Credential("v4"), ledger.APIKeyCredential(outdatedKey)},
		Roles: []ledger.Grant{{Role: ledger.RoleValidator}},
	})))
	source.Commit(source.Signed("admin", checktest.Validator("v1"), checktest.Validator("v2"),
		checktest.Validator("v3")), "v4")
	keys := t.TempDir()
	for _, name := range []string{"executor", "v1", "v2", "v3"} {
		must(t, keyfile.WriteKey(filepath.Join(keys, name+".pem"), checktest.Key(name)))
	}
	must(t, os.WriteFile(filepath.Join(keys, "admin.key"), []byte(checktest.AdminAPIKey), 0o600))

	serviceToken := strings.Repeat("t", 64)
	stack := stacktest.Empty(t, stacktest.WithEnv("INDENTURE_SERVICE_TOKEN="+serviceToken))
	executor := stack.Serve("executor", "--database-url", stored(t, source), "--keys-dir", keys)
	executor.AwaitReady()
	admin, outdated := stacktest.NewClient(t, executor.URL, checktest.AdminAPIKey), stacktest.NewClient(t, executor.URL,
		outdatedKey)
	rules := func() string { return admin.Get("/v1/ledger").Want(http.StatusOK).Field("rules") }
	refusal := func() *stacktest.Response {
		return admin.Call("sys.accounts", "delete_data", `{"key":"none"}`).Want(http.StatusNotFound)
	}
	serve := func(name string) {
		stack.Serve("validator", "--account", name, "--key-file", filepath.Join(keys, name+".pem"), "--ledger-id",
			source.ID,
			"--database-url", pgtest.URL(t), "--executor-url", executor.URL).AwaitReady()
	}

	serve("v1")
	serve("v2")
	stacktest.Eventually(t, "three validators are there, of which two know the new rules", func() bool {
		outdated.Get("/v1/ballots").Want(http.StatusOK)
		list := admin.Get("/v1/validators").Want(http.StatusOK)
		return list.Field("items.0.rules")+list.Field("items.1.rules")+list.Field("items.3.rules") == "221"
	})
	if before := refusal(); rules() != "1" || before.Field("receipt.v") != "1" ||
		admin.Get("/v1/pending").Field("items") != "[]" {
		t.Fatalf("the rules were raised too early: %s", before.Body)
	}

	serve("v3")
	stacktest.Eventually(t, "the rules are raised", func() bool { return rules() == fmt.Sprint(ledger.NewestRules) })
	after := admin.Get("/v1/transactions/" + refusal().Field("id") + "?until=irreversible&wait=60s").Want(http.StatusOK)
	if after.Field("v") != rules() || after.Field("error.http_status") != "404" ||
		!strings.Contains(after.Field("error.message"), "no data entry") {
		t.Errorf("a refusal under the new rules: %s", after.Body)
	}
	if told := outdated.Get("/v1/stream?bodies=true").Want(http.StatusConflict); !strings.Contains(told.Field("detail"),
		"upgrade") {
		t.Errorf("a validator that lacks them is told: %s", told.Body)
	}
	// A replica has no role to be known by. This is the very request of release 1's.
	tokens := auth.AccessTokens(source.ID, "admin", checktest.Key("admin"), time.Now)
	for _, credential := range []string{tokens(), serviceToken} {
		replica := stacktest.NewClient(t, executor.URL, credential)
		replica.Get("/v1/stream?from_block=1&bodies=true&prefix=").Want(http.StatusConflict)
		current, errHeard := client.New(executor.URL, credential), errors.New("a block came")
		err := current.Follow(t.Context(), client.Stream{Bodies: true, From: 1},
			func(ledger.Update) error { return errHeard })
		current.Close()
		if !errors.Is(err, errHeard) {
			t.Errorf("an export of this release gets %v", err)
		}
	}
}
