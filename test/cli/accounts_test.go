package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func accounts(term *terminal) {
	old := term.account("bea", "--role", "contract_developer")
	id := old.json("account show").has("name", "bea", "roles", `["contract_developer"]`).field("keys.0.id")
	bea := term.with("INDENTURE_KEY=" + old.json("account rotate-key bea "+id+" --id new").field("api_key"))
	old.fails("unauthenticated", "account show")
	reader := term.with("INDENTURE_KEY=" + bea.json("account add-key bea --read-only --id screen").field("api_key"))
	reader.fails("read_only_key", "account set-data k 1")
	reader.run("account show").says("key new (API key)", "key screen (API key, read-only)")
	bea.run("account revoke-key bea screen")
	bea.fails("has no key with that id", "account revoke-key bea screen")

	bea.fails("missing_role", "account grant bea admin")
	term.fails("--until is empty", "account grant bea admin --until", "")
	term.fails("until must be", "account grant bea admin --until 1900000000000")
	term.run("account grant bea admin --until 2140-01-31")
	term.run("account show bea").says("role admin until 2140-01-31T00:00:00Z")
	term.json("account list --role admin").has("name", "admin bea")
	term.fails("last_admin", "account revoke admin admin")
	term.run("account revoke bea admin")
	term.run("account list BEA").says("NAME KEYS ROLES bea 1 contract_developer")

	bea.run("account set-data", "a/é", `{"level": 2}`)
	term.run("account data bea a/é").says(`{"level":2}`)
	term.json("account data bea --prefix a").has("key", "a/é")
	bea.run("account delete-data a/é")
	term.fails("unknown_data_entry", "account data bea a/é")
}

func groups(term *terminal) {
	const payload = "\xff\xfeany\r\nbytes\x00"
	owner, member := term.account("gina"), term.account("max")
	owner.json("group create deal").has("owners", `["gina"]`)
	hash := owner.json("group put deal", term.write("payload", payload)).field("hash")
	member.fails("not_member", "group get deal "+hash)
	member.fails("not_member", "group put deal payload")
	owner.run("group add-member deal max").says("members gina, max")
	if got := member.run("group get deal " + hash).stdout; got != payload {
		term.Errorf("got the payload %q", got)
	}
	member.json("group list --member max").has("name", "deal")
	owner.run("group add-owner deal max")
	member.run("group remove-owner deal gina")
	member.run("group remove-member deal gina")
	term.run("group show deal").says("owners max members max")
	member.run("group erase deal " + hash)
	member.fails("item_erased", "group get deal "+hash)
	term.json("group items deal").has("hash", hash, "erased", "true")
}

func lostAdminKey(term *terminal) {
	old := stacktest.NewClient(term, term.stack.URL, term.stack.Admin.Key)
	term.must(os.Remove(filepath.Join(term.stack.Dir, "admin.key")))
	term.fails("reset-admin", "account show")
	reset := term.json("account reset-admin")
	old.Get("/v1/ledger").Want(http.StatusUnauthorized)
	if saved := term.read(filepath.Join(term.stack.Dir, "admin.key")); strings.TrimSpace(saved) != reset.field(
		"api_key") {
		term.Error("admin.key does not hold the new key")
	}
	term.run("transactions "+reset.field("transaction_id")).says("sender sys (signature)", "admin_reset")

	// An operator's folder, which lacks the recovery key.
	term.write("keys/executor.pem", term.read(filepath.Join(term.stack.Dir, "executor.pem")))
	lost := term.account("second", "--role", "admin")
	found := term.with("INDENTURE_KEY=" + term.json("account reset-admin second --keys-dir keys").field("api_key"))
	lost.fails("unauthenticated", "account show")
	found.run("account create third")
	term.fails("not_admin", "account reset-admin third")
	term.run("keygen other/executor.pem")
	term.fails("ledger", "account reset-admin second --keys-dir other")
}

func validators(term *terminal) {
	term.run("keygen v1.pem")
	term.run("validators add v1 v1.pem").says("warning: a set of 1 can lose no validator")
	term.fails("recovery_key_required", "account reset-admin --keys-dir",
		filepath.Dir(term.write("keys/executor.pem", term.read(filepath.Join(term.stack.Dir, "executor.pem")))))
	term.account("from-api-key").fails("--signing-key", "account add-key from-api-key --public-key v1.pem")

	public := term.json("keygen v2.pem").field("public_key")
	term.run("validators recover v2=" + public)
	term.json("validators").has("validators.0.name", "v2", "validators.0.public_key", public, "validators.1", "",
		"quorum", "1", "can_lose", "0")
}
