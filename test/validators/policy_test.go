package validators

import (
	"crypto/ed25519"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// voters returns those whose good signatures, stored with a call's block, cover its result.
func voters(t *testing.T, admin *stacktest.Client, call *stacktest.Response) map[string]bool {
	t.Helper()
	info, err := admin.Ledger().Info(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var block ledger.Block
	var receipt ledger.Receipt
	admin.Get("/v1/blocks/" + call.Field("block_num")).Want(200).Decode(&block)
	call.Decode(&receipt)
	found, digest := map[string]bool{}, receipt.ResultDigest()
	for _, vote := range block.Votes {
		for _, v := range info.Validators {
			if strings.Contains(string(vote.Results), string(digest[:])) &&
				ed25519.Verify(v.PublicKey, vote.Statement(info.ID), vote.Signatures[v.Name]) {
				found[v.Name] = true
			}
		}
	}
	return found
}

func testVotes(t *testing.T, s *set) {
	admin := adminOf(t, s.Stack)
	for contract, policy := range map[string]string{"token": "majority", "exchange": "majority", "open": "any"} {
		equal(t, contract, admin.Get("/v1/contracts/"+contract).Field("policy"), policy)
	}
	equal(t, "votes on an any call", len(voters(t, admin, pay(admin, "open"))), 0)
	if got := voters(t, admin, pay(admin, "named")); len(got) < 3 || !got["v4"] {
		t.Errorf("named has the votes of %v", got)
	}
	call := admin.Post("/v1/calls/token/transfer?wait=60s&until=irreversible", payment).Want(200)
	if got := voters(t, admin, call); len(got) < 3 {
		t.Errorf("token has the votes of %v", got)
	}
	info := admin.Get("/v1/ledger")
	equal(t, "irreversible", info.Field("irreversible"), call.Field("block_num"))

	proof, keys := filepath.Join(t.TempDir(), "proof.json"), filepath.Join(t.TempDir(), "keys.json")
	if err := os.WriteFile(keys, info.Body, 0o600); err != nil {
		t.Fatal(err)
	}
	s.MustRun("proof", call.Field("id"), proof)
	holds(t, s.MustRun("proof", "verify", proof, "--keys", keys), "The proof holds", "the executor, v")
}

func testGovernance(t *testing.T, s *set) {
	admin := adminOf(t, s.Stack)
	for _, action := range []ledger.Action{
		system.Accounts("grant_role", system.Role{Account: "alice", Role: ledger.RoleAdmin}),
		system.Accounts("revoke_role", system.Role{Account: "v1", Role: ledger.RoleValidator}),
		system.Accounts("add_key", system.AddKey{
			Account: "admin", Key: ledger.PublicKeyCredential(make([]byte, ed25519.PublicKeySize)),
		}),
		system.Contracts("update", system.UpdateContract{
			Name: "token", Definition: system.Definition{Policy: ledger.PolicyAny},
		}),
	} {
		equal(t, action.Action, admin.Call(action.Contract, action.Action, []byte(action.Args)).Want(403).Field("code"),
			"signature_required")
	}
	admin.CreateAccount("bob")
	id := stacktest.Field([]byte(s.MustRun("account", "grant", "bob", ledger.RoleDeveloper, "--json")),
		"transaction_id")
	granted := admin.Get("/v1/transactions/" + id).Want(200)
	if got := voters(t, admin, granted); len(got) < 3 || granted.Field("auth") != "signature" {
		t.Errorf("the grant has the votes of %v: %s", got, granted.Body)
	}
}

func testTerms(t *testing.T, s *set) {
	holds(t, deployToken(t, s.Stack, "unmet",
		system.Definition{Policy: ledger.PolicyMajorityWithOneOf, Validators: []string{"alice"}}), "policy_unmeetable")
	if err := deployToken(t, s.Stack, "strict",
		system.Definition{Policy: ledger.PolicyMajority, SignedOnly: new(true)}); err != nil {
		t.Fatal(err)
	}
	args := jsonx.Raw(`{"symbol":"EUR","decimals":0}`)
	equal(t, "with an API key", adminOf(t, s.Stack).Call("strict", "create", []byte(args)).Want(403).Field("code"),
		"signature_required")
	if _, err := s.AdminSigner().Execute(t.Context(), "strict", "create", args); err != nil {
		t.Error(err)
	}
}

func testReads(t *testing.T, s *set) {
	admin := adminOf(t, s.Stack)
	id := admin.Post("/v1/locks/door/set?wait=60s", `{"value":"shut"}`).Want(200).Field("id")
	awaitSameState(t, admin, s.members["v1"].URL)
	own := admin.At(s.members["v1"].URL)
	equal(t, "the lock", own.Get("/v1/locks/door").Want(200).Field("lock_value"), "shut")
	holds(t, own.Get("/v1/transactions/"+id+"/proof?irreversible=true&wait=60s").Want(200).Field("checkpoint"), "\n— v")
	for _, path := range []string{"/v1/calls/open/transfer", "/v1/locks/door/commit", "/v1/coordinations"} {
		equal(t, path, own.Post(path, `{}`).Want(403).Field("code"), "replica")
	}

	// What a validator holds is enough to make the ledger anew.
	export := filepath.Join(t.TempDir(), "ledger.tar")
	s.MustRun("export", export, "--no-images", "--url", s.members["v1"].URL)
	holds(t, s.MustRun("import", export, "--no-images", "--database-url", pgtest.URL(t)), "cosigned")
}

func testSlow(t *testing.T, s *set) {
	admin := adminOf(t, s.Stack)
	s.withheld.Store(true)
	defer s.withheld.Store(false)
	// An executor that waited for v3 would do so for at least ten seconds.
	call := admin.Post("/v1/calls/token/transfer?wait=9s", payment).Want(200)
	equal(t, "v3 voted", voters(t, admin, call)["v3"], false)
}

func testCoordination(t *testing.T, s *set) {
	admin := adminOf(t, s.Stack)
	id := admin.Post("/v1/coordinations",
		`{"propose":true,"timeout":"60s","participants":[{"name":"local","changes":[{"key":"paid","value":true}]},
		{"name":"local","contract":"token","changes":[{"from":"admin","to":"alice","amount":"1","symbol":"EUR"}]}]}`).
		Want(201).Field("id")
	admin.Call("token", "hold", `{"global_id":"`+id+`","coordinator":"sys","to":"alice","amount":"1","symbol":"EUR"}`).
		Want(200)
	commit := admin.Post("/v1/coordinations/"+id+"/start?wait=60s", nil).Want(200).Field("participants.1.transaction")
	if got := voters(t, admin, admin.Get("/v1/transactions/"+commit).Want(200)); len(got) < 3 {
		t.Errorf("the commit has the votes of %v", got)
	}
}

func testOutage(t *testing.T, s *set) {
	admin := adminOf(t, s.Stack)
	s.members["v4"].Kill()
	admin.Post("/v1/calls/token/transfer?wait=60s&until=irreversible", payment).Want(200)
	named := payLater(t, admin, "named", "with one of [v4]")
	// A transaction must satisfy every policy that it meets.
	both := admin.Post("/v1/transactions?wait=0s", `{"actions":[{"contract":"open","action":"transfer","args":`+payment+
		`},{"contract":"named","action":"transfer","args":`+payment+`}]}`).Want(202).Field("id")
	pay(admin, "token")

	s.members["v2"].Freeze()
	guarded := payLater(t, admin, "token", "can have those of [v1 v3]")
	holds(t, admin.Get("/v1/transactions/"+named).Field("detail"), "can have those of [v1 v3]")
	holds(t, string(admin.Get("/v1/pending").Body), guarded, named, both)
	equal(t, "v2 is present", admin.Get("/v1/validators").Field("items.1.present"), "false")
	expired := outcomeOf(t, admin, sendShortLived(t, s))
	holds(t, expired.Field("status")+" "+expired.Field("error"), "aborted", `"expired"`, "awaiting_quorum")

	open := pay(admin, "open")
	block, path := open.Field("block_num"), "/v1/transactions/"+open.Field("id")
	commits := admin.Events("type=CommitBlock&from_block=" + block)
	equal(t, "reason", admin.Get(path+"?until=irreversible&wait=200ms").Field("reason"), "awaiting_finality")
	equal(t, "its proof", admin.Get(path+"/proof?irreversible=true&wait=0s").Want(409).Field("code"),
		"not_irreversible")
	select {
	case early := <-commits.Messages:
		t.Fatalf("two of four made a block irreversible: %s", early.Data)
	default:
	}

	s.members["v2"].Thaw()
	equal(t, "the first CommitBlock", commits.Next().Field("block_num"), block)
	equal(t, "token", outcomeOf(t, admin, guarded).Field("status"), "executed")
	for _, id := range []string{named, both} {
		equal(t, "without v4", admin.Get("/v1/transactions/"+id).Field("status"), "pending")
	}
	s.members["v4"].Restart()
	for _, id := range []string{named, both} {
		equal(t, "with v4", outcomeOf(t, admin, id).Field("status"), "executed")
	}
	for _, member := range s.members {
		awaitSameState(t, admin, member.URL)
	}
}

// sendShortLived sends a guarded call with the shortest life that this machine can still admit.
func sendShortLived(t *testing.T, s *set) (id string) {
	admin, signer := adminOf(t, s.Stack), s.AdminSigner()
	claims := ledger.Claims{Ledger: admin.Get("/v1/ledger").Field("id"), Sender: "admin",
		Actions: []ledger.Action{{Contract: "token", Action: "transfer", Args: jsonx.Raw(payment)}}}
	for life := 2 * time.Second; ; life *= 2 {
		claims.Nonce, claims.Exp = ledger.NewNonce(), float64(time.Now().Add(life).Unix())
		answer := admin.Post("/v1/transactions?wait=0s", ledger.Sign(claims, signer.Key.(ed25519.PrivateKey)).Body)
		if answer.Status != http.StatusBadRequest || answer.Field("code") != "expired" {
			return answer.Field("id")
		}
	}
}

func testMembership(t *testing.T, s *set) {
	admin := adminOf(t, s.Stack)
	s.EnrolValidators("v5")
	v5 := s.ServeValidator("v5")
	v5.AwaitLog(`"catching up"`)
	awaitSameState(t, admin, v5.URL)

	s.MustRun("validators", "remove", "v1")
	s.members["v2"].Kill()
	equal(t, "v5 voted", voters(t, admin, pay(admin, "token"))["v5"], true)
	warned, err := s.Command("validators", "remove", "v2").CombinedOutput()
	equal(t, "removing v2", err, nil)
	holds(t, string(warned), "a set of 3 can lose no validator")
	// Without the role it goes on as a replica.
	awaitSameState(t, admin, s.members["v1"].URL)

	s.members["v3"].Kill()
	s.members["v4"].Kill()
	stuck := payLater(t, admin, "token", "2 of 3")
	holds(t, s.MustRun("validators", "recover", "v1="+s.ValidatorKeyFile("v1"), "v5="+s.ValidatorKeyFile("v5"),
		"--keys-dir", s.Dir), "executed")
	equal(t, "the call that waited", outcomeOf(t, admin, stuck).Field("status"), "executed")
	admin.Post("/v1/calls/token/transfer?wait=60s&until=irreversible", payment).Want(200)
	holds(t, string(admin.Get("/v1/transactions?account=sys&limit=1").Body), "validators_recovered")
	awaitSameState(t, admin, v5.URL)
}
