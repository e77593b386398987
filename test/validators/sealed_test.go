//go:build full

package validators

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const (
	canary     = "canary-4711"
	bobsKey    = "balance:CHF:bob"
	exitsWrong = 3
)

// sealedSet is a ledger with four validators and bob's replica, on which alice holds a private token.
type sealedSet struct {
	*stacktest.Stack
	t         *testing.T
	nodes     map[string]*stacktest.Process
	databases map[string]string
	clients   map[string]*stacktest.Client
	folder    string
	// paid is the transfer that has the canary in its memo.
	paid string
}

func TestSealedPartsBesideValidators(t *testing.T) {
	t.Parallel()
	s := &sealedSet{
		t: t, nodes: map[string]*stacktest.Process{}, clients: map[string]*stacktest.Client{}, folder: t.TempDir(),
		databases: map[string]string{"executor": pgtest.URL(t)},
	}
	s.Stack = stacktest.Dev(t, stacktest.WithArgs("--database-url", s.databases["executor"]))
	for _, name := range []string{"alice", "bob", "carol", "eve"} {
		s.clients[name] = s.Admin.CreateAccount(name)
	}
	s.MustRun("account", "grant", "eve", ledger.RoleAuditor)
	s.MustRun("keygen", filepath.Join(s.folder, "bob.pem"))
	s.MustRun("account", "add-key", "bob", "--public-key", filepath.Join(s.folder, "bob.pem"))
	s.EnrolValidators(names...)
	for _, name := range names {
		s.serve(name)
	}
	s.serve("bob", "--key-file", filepath.Join(s.folder, "bob.pem"))

	// Each step goes on from the one before.
	for _, step := range []func(){
		s.nobodyNamed, s.threeOfFour, s.pendingAcrossARestart, s.membersReplica, s.namedLater, s.proofsAndNewKey,
		s.erasure, s.exports, s.changesBySQL,
	} {
		if step(); t.Failed() {
			return
		}
	}
}

func (s *sealedSet) serve(name string, args ...string) {
	s.databases[name] = pgtest.URL(s.t)
	s.nodes[name] = s.ServeValidator(name, append(args, "--database-url", s.databases[name])...)
}

func (s *sealedSet) transfer(from, to, memo string) *stacktest.Response {
	return s.clients[from].Post("/v1/calls/token/transfer?until=irreversible&wait=60s",
		map[string]string{"to": to, "amount": "7", "symbol": "CHF", "memo": memo})
}

func (s *sealedSet) sql(database, query string, into ...any) {
	s.t.Helper()
	conn := must(pgx.Connect(s.t.Context(), database))
	defer func() { _ = conn.Close(s.t.Context()) }()
	var err error
	if len(into) == 0 {
		_, err = conn.Exec(s.t.Context(), query)
	} else {
		err = conn.QueryRow(s.t.Context(), query).Scan(into...)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// sealedKeys lists those that a node's state holds.
func (s *sealedSet) sealedKeys(database string) (keys string) {
	s.sql(database, `SELECT coalesce(string_agg(key, ' ' ORDER BY key), '') FROM executor.state WHERE value LIKE '~%'`,
		&keys)
	return keys
}

// ask repeats a request to a node until that has the executor's newest block and gives the status.
func (s *sealedSet) ask(reader, node, path string, status int) (answer *stacktest.Response) {
	s.t.Helper()
	there, head := s.clients[reader].At(s.nodes[node].URL), number(s.Admin.Get("/v1/ledger").Field("head.block_num"))
	stacktest.Eventually(s.t, fmt.Sprint(node, " answers ", path, " with ", status), func() bool {
		shown, err := there.Try(http.MethodGet, "/v1/ledger", nil)
		if err != nil || shown.Status != http.StatusOK || number(shown.Field("head.block_num")) < head {
			return false
		}
		answer, err = there.Try(http.MethodGet, path, nil)
		return err == nil && answer.Status == status
	})
	return answer
}

// allThatIsHeld is the payment as an auditor reads it from a node.
func (s *sealedSet) allThatIsHeld(node string) string {
	return string(s.ask("eve", node, "/v1/transactions/"+s.paid, http.StatusOK).Body)
}

func (s *sealedSet) verify(database string, more ...string) jsonx.Raw {
	s.t.Helper()
	return jsonx.Raw(s.MustRun(append([]string{"verify", "--json", "--database-url", database}, more...)...))
}

func (s *sealedSet) runAs(account string, args ...string) string {
	s.t.Helper()
	return s.MustRun(append(args, "--api-key", s.clients[account].Key)...)
}

func (s *sealedSet) nobodyNamed() {
	refused := s.Admin.Call("token", "create", `{"symbol":"CHF","decimals":0,"private":true}`)
	equal(s.t, "the code", refused.Field("code"), "sealing_unvalidated")
	holds(s.t, refused.Field("detail"), "token", "--sealed-validators")
	s.Admin.CreateToken("EUR", "10", "alice")
	mistyped := s.clients["alice"].Call("token", "transfer", `{"to":"bob","amount":"1","symbol":"EUE"}`)
	equal(s.t, "a mistyped symbol", mistyped.Field("code"), "unknown_symbol")
}

func (s *sealedSet) threeOfFour() {
	s.MustRun("contract", "update", "token", "--sealed-validators", "v1,v2,v3")
	holds(s.t, s.Admin.Get("/v1/contracts/token").Field("sealed_validators"), "v3")
	s.Admin.Call("token", "create", `{"symbol":"CHF","decimals":0,"private":true}`).Want(200)
	s.Admin.Call("token", "issue", `{"symbol":"CHF","to":"alice","amount":"100"}`).Want(200)
	s.MustRun("call", "token", "issue", "symbol=CHF", "to=carol", "amount=5", "--sign")

	// Without v1, the payment is irreversible only if v4 cosigns.
	s.nodes["v1"].Stop()
	s.paid = s.transfer("alice", "bob", canary).Want(200).Field("id")
	s.nodes["v1"].Restart()
	holds(s.t, s.allThatIsHeld("v1"), canary)

	var parts int
	s.sql(s.databases["v4"], `SELECT count(*) FROM executor.parts`, &parts)
	if held := s.allThatIsHeld("v4") + s.nodes["v4"].Log(); parts > 0 || strings.Contains(held, canary) {
		s.t.Errorf("v4 has %d rows of parts, and shows %s", parts, held)
	}
	equal(s.t, "v4's sealed keys", s.sealedKeys(s.databases["v4"]), "")
	equal(s.t, "what v4 lacks", stacktest.Field(s.verify(s.databases["v4"]), "lacking"), `["token"]`)
}

// pendingAcrossARestart has a signed call wait for votes. Validators must come to its blind id after that too.
func (s *sealedSet) pendingAcrossARestart() {
	s.nodes["v1"].Stop()
	s.nodes["v2"].Stop()
	const args = `{"symbol":"CHF","to":"carol","amount":"1","memo":"` + canary + `"}`
	signed := ledger.Sign(ledger.Claims{
		Ledger: s.Admin.Get("/v1/ledger").Field("id"), Sender: "admin", Nonce: "waits",
		Exp:     float64(time.Now().Add(time.Hour).Unix()),
		Actions: []ledger.Action{{Contract: "token", Action: "issue", Args: jsonx.Raw(args)}},
	}, must(keyfile.ReadKey[ed25519.PrivateKey](filepath.Join(s.Dir, "admin.pem"))))
	id := s.Admin.Post("/v1/transactions?wait=0s", signed.Body).Want(http.StatusAccepted).Field("id")
	s.Dev.Restart()
	hidden := func(status string) bool {
		answer := s.clients["bob"].Get("/v1/transactions/" + id)
		if shown := string(answer.Body) + string(s.clients["bob"].Get("/v1/pending").Body); id == signed.ID.String() ||
			strings.Contains(shown, canary) {
			s.t.Fatalf("an outsider sees %s", shown)
		}
		return answer.Field("status") == status
	}
	equal(s.t, "it is pending", hidden("pending"), true)
	s.nodes["v1"].Restart()
	s.nodes["v2"].Restart()
	stacktest.Eventually(s.t, "it is executed", func() bool { return hidden("executed") })
	holds(s.t, string(s.clients["carol"].Get("/v1/transactions/"+id).Body), canary)
}

func (s *sealedSet) membersReplica() {
	s.transfer("alice", "carol", "not for bob").Want(200)
	equal(s.t, "bob's balance", s.ask("bob", "bob", "/v1/state/token/"+bobsKey, 200).Field("value"), "7")
	s.ask("carol", "bob", "/v1/state/token/"+bobsKey, http.StatusNotFound)
	equal(s.t, "the replica's sealed keys", s.sealedKeys(s.databases["bob"]), bobsKey)
	holds(s.t, s.allThatIsHeld("bob"), canary)
	s.verify(s.databases["bob"])

	s.MustRun("account", "grant", "bob", ledger.RoleAuditor)
	s.ask("eve", "bob", "/v1/state/token/balance:CHF:carol", 200)
	equal(s.t, "an auditor's sealed keys", s.sealedKeys(s.databases["bob"]), s.sealedKeys(s.databases["executor"]))
	s.MustRun("account", "revoke", "bob", ledger.RoleAuditor)
}

func (s *sealedSet) namedLater() {
	s.MustRun("contract", "update", "token", "--sealed-validators", "v2,v3,v4")
	s.nodes["v4"].AwaitLog("fetched sealed parts")
	equal(s.t, "what v4 lacks", stacktest.Field(s.verify(s.databases["v4"]), "lacking"), "")

	// Without v2, the payment needs v4's vote, and the cosignature of v1, who now sees nothing.
	s.nodes["v2"].Stop()
	id := s.transfer("alice", "bob", "after-v1").Want(200).Field("id")
	if held := string(s.ask("eve", "v1", "/v1/transactions/"+id, 200).Body); strings.Contains(held, "after-v1") {
		s.t.Errorf("v1 still sees %s", held)
	}
}

func (s *sealedSet) proofsAndNewKey() {
	id, before := s.Admin.Get("/v1/ledger").Field("id"), filepath.Join(s.folder, "before.json")
	s.runAs("bob", "proof", s.paid, before, "--reveal", "key:token/"+bobsKey)
	s.clients["carol"].Get("/v1/transactions/" + s.paid + "/proof?reveal=args").Want(http.StatusNotFound)
	s.MustRun("checkpoint", filepath.Join(s.folder, "checkpoint"))

	s.MustRun("executor-key", "replace", "--keys-dir", s.Dir)
	if err := os.Remove(filepath.Join(s.Dir, "executor.pem")); err != nil {
		s.t.Fatal(err)
	}
	s.transfer("alice", "bob", "under the new key").Want(200)
	s.Dev.Restart()
	after := filepath.Join(s.folder, "after.json")
	s.runAs("alice", "proof", s.transfer("alice", "bob", "shown").Want(200).Field("id"), after, "--reveal", "args")
	holds(s.t, s.MustRun("proof", "verify", after, "--ledger-id", id), "The proof holds", "shown")
	shown := s.MustRun("proof", "verify", before, "--ledger-id", id, "--json")
	if holds(s.t, shown, bobsKey); strings.Contains(shown, canary) || strings.Contains(shown, "CHF:alice") {
		s.t.Errorf("the proof shows more than it was to: %s", shown)
	}
	holds(s.t, s.MustRun("checkpoint", filepath.Join(s.folder, "checkpoint")), "goes on from")
	equal(s.t, "the ledger's id", s.Admin.Get("/v1/ledger").Field("id"), id)
}

// erasure finds v2 still stopped. It then meets the later payments only as erased.
func (s *sealedSet) erasure() {
	s.nodes["bob"].Stop()
	s.MustRun("erase", "token", bobsKey)
	s.nodes["v2"].Restart()
	s.nodes["bob"].Restart()
	s.nodes["v3"].Stop()
	s.transfer("bob", "carol", "on v2's vote").Want(200)
	s.nodes["v3"].Restart()
	for name := range s.nodes {
		if held := s.allThatIsHeld(name); strings.Contains(held, canary) {
			s.t.Errorf("%s still has %s", name, held)
		}
		// v1 left the panel while this was bob's newest balance.
		var held int
		s.sql(s.databases[name], `SELECT count(*) FROM executor.state WHERE value = '~admin,bob "7"'`, &held)
		equal(s.t, "the erased balances that "+name+" holds", held, 0)
		s.verify(s.databases[name])
	}
	report := s.verify(s.databases["executor"], "--execute", "--bundled", "processes", "--execution-timeout", "1m",
		"--checkpoint", filepath.Join(s.folder, "checkpoint"))
	holds(s.t, stacktest.Field(report, "not_run_again"), s.paid)
	equal(s.t, "what is hidden", stacktest.Field(report, "hidden"), "")
	s.MustRun("proof", "verify", filepath.Join(s.folder, "before.json"), "--ledger-id",
		s.Admin.Get("/v1/ledger").Field("id"))
	s.runAs("alice", "proof", s.paid, filepath.Join(s.folder, "other.json"), "--reveal", "key:token/balance:CHF:alice")
}

func (s *sealedSet) exports() {
	copied, file := pgtest.URL(s.t), filepath.Join(s.folder, "export.tar")
	holds(s.t, s.runAs("carol", "export", file, "--no-images"), "Sealed parts of token are not held")
	s.MustRun("import", file, "--no-images", "--database-url", copied)
	equal(s.t, "the sealed keys of carol's export", s.sealedKeys(copied), "balance:CHF:carol")
	s.verify(copied)

	backup, restored := filepath.Join(s.folder, "backup.tar"), pgtest.URL(s.t)
	keys := filepath.Join(s.folder, "keys")
	s.MustRun("backup", backup, "--no-images", "--database-url", s.databases["executor"], "--keys-dir", s.Dir,
		"--copier-keys-dir", s.Dir)
	s.MustRun("restore", backup, "--no-images", "--database-url", restored, "--keys-dir", keys,
		"--copier-keys-dir", keys)
	equal(s.t, "the sealed keys of a backup", s.sealedKeys(restored), s.sealedKeys(s.databases["executor"]))

	for _, name := range []string{"admin.pem", "recovery.pem"} {
		_ = os.Remove(filepath.Join(keys, name)) // or the executor would refuse to start for that
	}
	executor := s.Serve("executor", "--database-url", copied, "--keys-dir", keys, "--service-token", canary+canary)
	holds(s.t, fmt.Sprint(executor.Wait(), executor.Log()), "lacks sealed parts of token")

	s.transfer("alice", "carol", "after the first export").Want(200)
	s.runAs("eve", "export", file+".all", "--no-images")
	s.MustRun("import", file+".all", "--no-images", "--database-url", copied)
	equal(s.t, "the sealed keys of an auditor's export", s.sealedKeys(copied), s.sealedKeys(s.databases["executor"]))
	equal(s.t, "what it lacks", stacktest.Field(s.verify(copied), "lacking"), "")
	s.databases["copied"], s.databases["restored"] = copied, restored
}

func (s *sealedSet) changesBySQL() {
	const enrich = `UPDATE executor.state SET value = split_part(value, ' ', 1) || ' "999"' WHERE key = '` +
		bobsKey + `'`
	const damage = `UPDATE executor.parts SET packed = overlay(packed PLACING 'xx' FROM length(packed) - 8)`
	const newest = ` WHERE first = (SELECT max(first) FROM executor.parts)`
	for name, test := range map[string]struct{ change, says string }{
		"restored": {`DELETE FROM executor.parts` + newest, "lacks its sealed parts"},
		"copied":   {damage + newest, "parts"},
		"executor": {enrich, bobsKey},
	} {
		s.sql(s.databases[name], test.change)
		command := s.Command("verify", "--database-url", s.databases[name])
		output, _ := command.CombinedOutput() // the status is checked
		equal(s.t, "the status of verify", command.ProcessState.ExitCode(), exitsWrong)
		holds(s.t, string(output), test.says)
	}

	// The executor now runs on a forged balance.
	s.Dev.Restart()
	forged := s.transfer("bob", "carol", "forged")
	equal(s.t, "a forged result", forged.Field("code"), "validators_disagree")
	s.transfer("alice", "carol", "honest").Want(200)
}
