package cli_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

func sharedControl(term *terminal) {
	amy, ben, cat := term.account("amy"), term.account("ben"), term.account("cat")
	term.fails("go together", "account create vault --controller amy")
	term.run("account create vault --controller amy,ben,cat --threshold 2 --role contract_developer")
	term.run("account show vault").says("2 of amy, ben, cat")
	term.stack.Admin.CreateToken("SHR", "100", "vault")

	amy.fails("only sends a transaction", "account list --for vault")
	id := amy.json("call token transfer to=cat amount=30 symbol=SHR --for vault").has("status", "open").field("id")
	ben.run("proposal list").says(id, "1 of 2", "token/transfer")
	ben.run("proposal show "+id).says(`"amount":"30"`, "amy")
	ben.run("proposal dry-run "+id).says("executed", `balance:SHR:vault = "70"`)
	term.fails("not_controller", "proposal dry-run "+id)
	amy.run("proposal withdraw " + id).says("0 of 2")
	ben.json("proposal approve "+id).has("status", "open")
	cat.json("proposal approve "+id).has("status", "executed")
	if balance := term.stack.Admin.State("token", "balance:SHR:cat"); !strings.Contains(balance, "30") {
		term.Errorf("cat has %s", balance)
	}
	ben.json("proposal list").has("id", "")
	ben.json("proposal list --status executed").has("id", id)

	// A contract moves to an account that vault controls with dan, and is updated from two levels below.
	dan := term.account("dan")
	term.run("account create pact --controller vault,dan --threshold 2 --role contract_developer")
	standin.Create(term.stack.Admin, "shared", `{"abi":1}`)
	term.run("contract offer shared pact")
	outer := dan.json("contract accept shared --for pact").field("id")
	amy.json("proposal list").has("id", outer)
	term.json("proposal list").has("id", "")
	amy.fails("--for", "proposal approve "+outer)
	ben.run("proposal approve " + amy.json("proposal approve "+outer+" --for vault").field("id"))
	term.json("contract show shared").has("owner", "pact")
	dan.fails("--for pact", "contract update shared --signed-only")
	inner := amy.json("contract update shared --signed-only --for pact").has("account", "vault").field("id")
	outer = ben.json("proposal approve "+inner).has("status", "executed", "outer.0.status", "open").field("outer.0.id")
	dan.json("proposal list").has("id", outer)
	dan.json("proposal approve "+outer).has("status", "executed")
	term.json("contract show shared").has("version", "2", "signed_only", "true")

	freed := amy.json("account end-control vault --for vault")
	ben.run("proposal approve " + freed.field("id"))
	term.with("INDENTURE_KEY="+freed.field("api_key")).json("account show").has("name", "vault")
}

func privateProposal(term *terminal) {
	const amount, remark = "7391.26", "for the kestrel"
	eve, fay, gus := term.account("eve"), term.account("fay"), term.account("gus")
	minter := term.account("minter")
	term.run("account create purse --controller eve,fay --threshold 2")
	minter.run("call token create symbol=HUSH decimals:=2 private:=true")
	minter.run("call token issue to=purse amount=10000 symbol=HUSH")
	transfer := func(action string) string {
		return `[{"contract":"token","action":"` + action + `","args":{"to":"minter","symbol":"HUSH","amount":"` +
			amount + `"}}]`
	}
	eve.fails("unknown_action", "proposal create purse", transfer("transfr"))
	id := eve.json("proposal create purse", transfer("transfer"), "--description", remark).
		has("private", "true").field("id")
	fay.run("proposal show "+id).says(amount, remark)
	fay.run("proposal dry-run " + id).says("2608.74")
	gus.run("proposal show " + id).says("sealed")
	run := fay.json("proposal approve "+id).has("status", "executed").field("transaction_id")
	eve.run("state token balance:HUSH:purse").says("2608.74")
	eve.run("transactions " + run).says(amount)
	eve.run("proposal show "+id).says("executed", amount, remark)

	for _, outsider := range []*terminal{gus, term} {
		for _, command := range []string{
			"proposal show " + id, "proposal list --account purse --status all", "transactions", "transactions " + id,
			"transactions " + run, "state sys.proposals",
		} {
			seen := outsider.json(command).stdout
			if strings.Contains(seen, amount) || strings.Contains(seen, remark) || strings.Contains(seen, "2608.74") {
				term.Errorf("indenture %s shows an outsider %s", command, seen)
			}
		}
	}
}

// The manual has a confidential contract's owner under shared control, and only the owner can erase.
func erasureByProposal(term *terminal) {
	const key = "contact:wilhelmina"
	ida, jon, kim := term.account("ida"), term.account("jon"), term.account("kim", "--role", "auditor")
	term.run("account create desk --controller ida,jon --threshold 2 --role contract_developer")
	term.run("account create board --controller desk --threshold 1 --role contract_developer")
	for _, owner := range []string{"desk", "board"} {
		name := "crm-" + owner
		standin.Create(term.stack.Admin, name, `{"abi":1,"private":true}`)
		term.run("contract offer " + name + " " + owner)
		jon.run("proposal approve " + ida.json("contract accept "+name+" --for "+owner).field("id"))

		id := ida.json("erase "+name+" "+key+" --for "+owner).has("private", "true").field("id")
		jon.run("proposal show " + id).says(key)
		block := jon.json("proposal approve "+id).has("status", "executed").field("block_num")
		term.run("events --event erasure_done --limit 1 --from-block " + block)
		for _, command := range []string{"proposal show " + id, "transactions", "state sys.proposals"} {
			if seen := kim.json(command).stdout; strings.Contains(seen, key) {
				term.Errorf("after an erasure for %s, indenture %s shows %s", owner, command, seen)
			}
		}
	}
	ida.fails("--for desk", "erase crm-desk "+key)
}

func organisations(term *terminal) {
	term.run("organisation create acme")
	ann := term.account("acme.ann", "--organisation", "acme", "--organisation-role", "admin")
	term.json("org show acme").has("self_governed", "true")
	joe := ann.account("acme.joe", "--organisation", "acme")
	ann.run("organisation grant acme.joe approver --until 2040-01-31")
	joe.run("account show").says("acme", "approver until 2040-01-31")
	term.fails("governs itself", "account add-key acme.joe")

	old := term.account("veteran")
	ann.json("organisation add-member acme veteran").has("status", "invited")
	old.json("organisation add-member acme veteran").has("status", "member")
	joe.json("organisation members acme").has("name", "acme.ann acme.joe veteran")
	ann.run("organisation revoke acme.joe approver")
	ann.run("account add-key acme.joe --oidc-issuer https://id.example --oidc-subject joe")
	joe.run("account show").says("joe at https://id.example")
}

func limitedKeys(term *terminal) {
	lena := term.account("lena")
	term.stack.Admin.CreateToken("LIM", "100", "lena")
	narrow := lena.json("account add-key lena --id till --scope token/transfer --expires 2040-01-31")
	rotated := lena.json("account rotate-key lena till --id till2")
	till := term.with("INDENTURE_KEY=" + rotated.field("api_key"))
	till.run("account show").says("until 2040-01-31", "only token/transfer")
	till.run("call token transfer to=admin amount=1 symbol=LIM")
	till.fails("out_of_scope", "call token burn amount=1 symbol=LIM")
	term.with("INDENTURE_KEY="+narrow.field("api_key")).fails("not valid", "account show")

	// A stream ends by itself when its key expires.
	for life := time.Second; ; life *= 2 {
		added := term.stack.Admin.Post("/v1/accounts/lena/keys", map[string]any{"expires": time.Now().Add(life)})
		stream, err := stacktest.NewClient(term.T, term.stack.URL, added.Field("api_key")).Ledger().
			Open(term.Context(), http.MethodGet, "/v1/events?contract=none", nil, nil)
		if err == nil {
			timeout := time.AfterFunc(life+stacktest.Patience, func() { _ = stream.Body.Close() })
			_, err = io.Copy(io.Discard, stream.Body)
			if _ = stream.Body.Close(); !timeout.Stop() {
				term.Errorf("the stream outlasted its key: %v", err)
			}
			return
		}
		if life > stacktest.Patience {
			term.Fatal(err)
		}
	}
}

func p256Keys(term *terminal) {
	term.run("keygen --p256 paul.pem")
	term.run("account create paul --public-key paul.pem --no-api-key")
	paul := term.with("INDENTURE_ACCOUNT=paul", "INDENTURE_SIGNING_KEY=paul.pem")
	paul.json("account show").has("keys.0.algorithm", "ES256")
	paul.json("call token create symbol=PAUL decimals:=2").has("auth", "signature", "sender", "paul")
	term.fails("Ed25519", "validators add paul2 paul.pem")
}

// keyInAnHSM runs the program that docs/guides/keys.md shows.
func keyInAnHSM(term *terminal) {
	needs.Program(term, "softhsm2-util")
	needs.Program(term, "pkcs11-tool")
	const module = "/usr/lib/softhsm/libsofthsm2.so"
	if _, err := os.Stat(module); err != nil {
		term.Skip(err)
	}
	term.write("softhsm.conf", "directories.tokendir = "+term.dir+"\n")
	term = term.with("SOFTHSM2_CONF="+filepath.Join(term.dir, "softhsm.conf"), "HSM_MODULE="+module, "HSM_PIN=1234")
	for _, line := range []string{
		"softhsm2-util --init-token --free --label ledger --pin 1234 --so-pin 5678",
		"pkcs11-tool --module " + module + " --pin 1234 --keypairgen --key-type EC:prime256v1 --id 01",
	} {
		words := strings.Fields(line)
		command := exec.Command(words[0], words[1:]...)
		command.Env = append(os.Environ(), term.env...)
		if printed, err := command.CombinedOutput(); err != nil {
			term.Fatalf("%s: %v\n%s", line, err, printed)
		}
	}
	_, script, _ := strings.Cut(term.read(filepath.Join(needs.Root(term), "docs/guides/keys.md")), "#!/bin/sh")
	script, _, _ = strings.Cut(script, "```")
	key := "command:./" + term.write("hsm", "#!/bin/sh"+script)

	term.run("account create hank --no-api-key --public-key " + key)
	hank := term.with("INDENTURE_ACCOUNT=hank", "INDENTURE_SIGNING_KEY="+key)
	hank.json("call token create symbol=HANK decimals:=2").has("auth", "signature", "sender", "hank")
	hank.with("HSM_PIN=0000").fails("./hsm sign", "account show")
}
