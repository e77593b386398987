package cli_test

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

func callsAndState(term *terminal) {
	const transfer, balance = "call token transfer to=admin symbol=EUR", "state token balance:EUR:alice"
	alice := term.account("alice")
	term.run("call token create symbol=EUR decimals:=0").says("status executed", "sender admin (api_key)")
	issued := term.json("call token issue to=alice amount=100 symbol=EUR").has("status", "executed", "type", "105")

	alice.json(transfer+" amount=40 --dry-run").has("status", "executed", "writes.1.value", "60",
		"actions.0.events.0.event", "balance")
	alice.run(transfer + " amount=40 --dry-run").says(`write token/balance:EUR:alice = "60"`)
	alice.fails("insufficient_funds", transfer+" amount=400 --dry-run")
	alice.json("transactions --account alice").has("id", "")

	sent := alice.json(transfer + " amount=30 --idempotency-key once").field("id")
	alice.json(transfer+" amount=30 --idempotency-key once").has("id", sent)
	refused := alice.fails("insufficient_funds", transfer+" amount=71 --json").has("status", "422", "code",
		"insufficient_funds").field("id")

	alice.run(balance).says(`"70"`)
	alice.json(balance+" --at-block "+issued.field("block_num")).has("value", "100")
	alice.json(balance+" --history").has("value", "70 100", "id", sent+" "+issued.field("id"))
	alice.run(balance+" --history --limit 1").says("BLOCK TIME TRANSACTION VALUE", sent, "there may be more")
	alice.json("state token --prefix balance:EUR:").has("key", "balance:EUR:admin balance:EUR:alice", "value", "30 70")
	alice.fails("balance:EUR:bob", "state token balance:EUR:bob --json").has("status", "404")
	alice.json("query token balance account=alice symbol=EUR").has("result", "70")
	alice.fails("query", "query token transfer to=admin symbol=EUR amount=1")

	alice.json("transactions --account alice").has("id", refused+" "+sent, "status", "failed executed")
	alice.run("transactions --contract token --limit 1").says("alice token transfer failed " + refused)
	alice.run("transactions "+refused).says("status failed", "error insufficient_funds")
	alice.fails("unauthenticated", balance+" --api-key ind1_alice_00")
}

func args(term *terminal) {
	const set, want = "call sys.accounts set_data", `{"key":"größe","value":{"n":9007199254740993}}`
	const file = "{\n\t\"key\": \"größe\",\n\t\"value\": {\"n\": 9007199254740993}\n}\n"
	term.json(set, "key=größe", `value:={"n": 9007199254740993}`).has("actions.0.args", want)
	for _, text := range saved(file) {
		term.json(set, "@"+term.write("mes données.json", text)).has("actions.0.args", want)
		term.typing(text).json(set, "-").has("actions.0.args", want)
	}
	term.json(set, "key=a=b", "value=12").has("actions.0.args", `{"key":"a=b","value":"12"}`)
	term.run("state sys.accounts data:admin:größe").says(`{"n":9007199254740993}`)

	term.run(set, "key=\x1b[2J", "value=\u202e\x1b[2J").says(`\u001b[2J = "\u202e\u001b[2J"`)
	term.fails("UTF-8", set, "@"+term.write("latin1.json", "{\"key\":\"gr\xf6\xdfe\",\"value\":1}"))
	term.fails("UTF-8", set, "key=gr\xf6\xdfe", "value=1")
	term.fails("not usable JSON", set, "{key:k,value:1}")
	term.fails("single quotes", set, `{"key":`, `"k"}`)
	term.fails("given twice", set, "key=a", "key=b")
	term.fails("no such file", set, "@missing.json")
}

func signing(term *terminal) {
	const set = "call sys.accounts set_data key=k value:=1"
	term.json(set+" --sign").has("auth", "signature", "sender", "admin")
	first := term.json(set + " --sign --idempotency-key signed").field("id")
	term.json(set+" --sign --idempotency-key signed").has("id", first)

	made := term.json("keygen sid.pem")
	if info, err := os.Stat(filepath.Join(term.dir, "sid.pem")); err != nil || info.Mode().Perm() != 0o600 {
		term.Errorf("others can read the private key: %v %v", info, err)
	}
	term.fails("never overwritten", "keygen sid.pem")
	term.run("keygen sid.pem --show").says(made.field("public_key"))
	term.json("account create sid --no-api-key --public-key", made.field("public_key")).has("api_key", "")

	// With only a signing key, or with another account's API key beside it, all is done as sid.
	sid := term.with("INDENTURE_ACCOUNT=sid", "INDENTURE_SIGNING_KEY=sid.pem")
	for _, sid := range []*terminal{sid, sid.with("INDENTURE_KEY=" + term.stack.Admin.Key)} {
		sid.json(set).has("auth", "signature", "sender", "sid", "key_id", made.field("key_id"))
		sid.json(set+" --dry-run").has("sender", "sid")
		sid.json("account show").has("name", "sid")
		sid.json("subscription create sids --webhook https://hooks.example/ --paused").has("owner", "sid")
		sid.run("subscription delete sids")
		sid.json("lock set sids taken").has("sender", "sid")
		sid.run("lock rollback sids taken")
	}
	sid.run("group create signers")
	sid.run("group get signers " + sid.typing("only signed").run("group put signers -").stdout).says("only signed")

	term.fails("name your account", set+" --signing-key sid.pem") // and not as admin
	term.fails("not a key of account admin", set+" --sign --signing-key sid.pem --api-key "+term.stack.Admin.Key)
	term.account("keyless").fails("--signing-key", set+" --sign")
}

func keyFiles(term *terminal) {
	public := term.json("keygen kay.pem").field("public_key")
	for _, text := range saved(term.read("kay.pem")) {
		term.json("keygen --show", term.write("clé privée.pem", text)).has("public_key", public)
	}
	for _, text := range saved(public + "\n") {
		term.json("account add-key admin --id saved --public-key", term.write("clé.pub", text))
		term.run("account show").says("saved (" + public + ")")
		term.run("account revoke-key admin saved")
	}
	for _, text := range saved(term.stack.Admin.Key + "\n") {
		term.with("INDENTURE_KEY_FILE="+term.write("api.key", text)).json("account show").has("name", "admin")
	}
	term.fails("not a PEM file", "keygen --show api.key")
	if printed := term.fails("Ed25519", "account add-key admin --public-key api.key"); strings.Contains(printed.stderr,
		term.stack.Admin.Key) {
		term.Error("a secret that was given by mistake is repeated")
	}
}

func waiting(term *terminal) {
	term.run("contract create slow", unruly.Image(term, unruly.SDK).Reference)
	id := term.json("call slow hang --wait 1ms").has("status", "pending").field("id")
	stacktest.Eventually(term, "the call runs", func() bool {
		return term.json("transactions --pending --contract slow").has("id", id).field("reason") != "queued"
	})
	term.run("transactions --pending").says("ID SENDER CONTRACT REASON", id+" admin slow")
	term.run("transactions " + id).says("status pending reason")
}
