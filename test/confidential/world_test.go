package confidential_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

type object = map[string]any

// world is separate services behind a gateway. Alice deals with bob, and with a group in which carol is. Eve is an
// outsider, and audrey an auditor. Admin owns the contracts.
type world struct {
	*stacktest.Stack
	canaries
	t                              *testing.T
	alice, bob, carol, eve, audrey *stacktest.Client
	keys                           map[string]ed25519.PrivateKey
	natsAddress, folder            string

	// ids are the transactions that hold secrets, by name.
	ids map[string]string
	// last is a public transaction after all of them, and head its block.
	last, head, coordination, proposal string
	// live has what each account was sent while the secrets were planted.
	live map[string]*stacktest.Feed
	// whilePending is what outsiders were told between the attempts of a failing call.
	whilePending []byte
	// more is where else a test wants the sweep to look.
	more struct {
		contracts, keys []string
		probes          map[string][]probe
	}
}

func newWorld(t *testing.T, options ...stacktest.Option) *world {
	needs.Docker(t)
	w := &world{
		t: t, natsAddress: testport.Address(t), folder: t.TempDir(), keys: map[string]ed25519.PrivateKey{},
		ids: map[string]string{}, live: map[string]*stacktest.Feed{},
	}
	w.Stack = stacktest.Services(t, append(options, stacktest.WithEnv(
		"INDENTURE_LOG_LEVEL=debug", "INDENTURE_WEBHOOK_ALLOW=127.0.0.1", "INDENTURE_NATS_LISTEN="+w.natsAddress,
		"INDENTURE_NATS_DIR="+w.path("nats"), "INDENTURE_FEED_FILES=file="+w.path("feed.jsonl")))...)
	w.alice, w.bob, w.carol, w.eve, w.audrey = w.account("alice"), w.account("bob"), w.account("carol"),
		w.account("eve"), w.account("audrey")
	w.Admin.Do(http.MethodPut, "/v1/accounts/audrey/roles/auditor", nil).Want(http.StatusOK)
	w.alice.Post("/v1/groups", `{"name":"club","members":["carol"]}`).Want(http.StatusCreated)
	w.Deploy("test/confidential/testdata/vault")
	for _, reader := range []*stacktest.Client{w.eve, w.Admin, w.bob} {
		w.live[reader.Name] = reader.Events("writes=true")
	}
	w.plant()
	w.plantTokens()
	w.plantProposal()
	w.mark()
	return w
}

// mark ends the planting with a public transaction.
func (w *world) mark() {
	marker := w.eve.Call("vault", "post", object{"key": "~last", "text": "public"}).Want(http.StatusOK)
	w.last, w.head = marker.Field("id"), marker.Field("block_num")
}

func (w *world) path(name string) string { return filepath.Join(w.folder, name) }

// account makes one with an API key and a signing key.
func (w *world) account(name string) *stacktest.Client {
	made := w.Admin.CreateAccount(name)
	w.MustRun("keygen", w.path(name+".pem"))
	w.keys[name] = must(keyfile.ReadKey[ed25519.PrivateKey](w.path(name + ".pem")))
	public := hex.EncodeToString(w.keys[name].Public().(ed25519.PublicKey))
	made.Post("/v1/accounts/"+name+"/keys", object{"public_key": public}).Want(http.StatusCreated)
	return made
}

// deal returns the args of put, each a secret whose name begins with the deal's.
func (w *world) deal(name, to string) object {
	args := object{"to": to}
	for _, member := range []string{"key", "text", "note", "event", "result"} {
		args[member] = w.get(name + " " + member)
	}
	return args
}

func (w *world) send(name, contract, action string, args object, status int) {
	w.t.Helper()
	w.ids[name] = w.alice.Call(contract, action, args, "Idempotency-Key", name).Want(status).Field("id")
}

func (w *world) sign(nonce, action string, args object) *ledger.Transaction {
	return ledger.Sign(ledger.Claims{
		Ledger: w.Admin.Get("/v1/ledger").Field("id"), Sender: "alice", Nonce: ledger.Nonce(nonce),
		Exp:     float64(time.Now().Add(time.Hour).Unix()),
		Actions: []ledger.Action{{Contract: "vault", Action: action, Args: jsonx.MustMarshal(args)}},
	}, w.keys["alice"])
}

func (w *world) plant() {
	// Public keys lie on both sides of the sealed ones.
	w.eve.Call("vault", "post", object{"key": "0first", "text": "public"}).Want(http.StatusOK)
	w.send("deal", "vault", "put", w.deal("deal", "bob"), http.StatusOK)
	w.send("club", "vault", "put", w.deal("club", "group:club"), http.StatusOK)
	w.send("gone", "vault", "put", w.deal("gone", "bob"), http.StatusOK)
	w.send("removal", "vault", "remove", object{"key": w.get("gone key")}, http.StatusOK)
	w.send("later", "vault", "later", object{"key": w.get("schedule name"), "text": w.get("schedule args")},
		http.StatusOK)
	w.send("refused", "vault", "refuse", object{"code": w.get("refusal code"), "text": w.get("refusal text")},
		http.StatusUnprocessableEntity)
	w.send("aborted", "vault", "break", object{"code": w.get("abort code"), "text": w.get("abort text")},
		http.StatusFailedDependency)

	// Whoever guesses all of this transaction but its signature could compute these hashes.
	args := w.deal("signed", "bob")
	signed := w.sign("1", "put", args)
	w.ids["signed"] = w.alice.Post("/v1/transactions?wait=60s", signed.Body).Want(http.StatusOK).Field("id")
	w.add("guess of the id", signed.ID[:])
	value := jsonx.MustMarshal(struct {
		To   string `json:"to"`
		Text string `json:"text"`
	}{"bob", w.get("signed text")})
	for name, guess := range map[string]string{
		"args": string(jsonx.MustMarshal(args)), "value": string(value), "key": "deal:" + w.get("signed key"),
		"result": `"` + w.get("signed result") + `"`,
	} {
		hash := sha256.Sum256([]byte(guess))
		w.add("guess of the "+name, hash[:])
	}

	stalled := object{"code": w.get("stall code"), "text": w.get("stall text")}
	w.ids["pending"] = w.alice.Post("/v1/calls/vault/stall?wait=0s", stalled).Want(http.StatusAccepted).Field("id")
	stacktest.Eventually(w.t, "the call has failed once", func() bool {
		return w.alice.Get("/v1/transactions/"+w.ids["pending"]).Field("attempts") != "0"
	})
	for _, target := range []string{"/v1/pending", "/v1/breakers", "/v1/transactions/" + w.ids["pending"]} {
		w.whilePending = append(append(w.whilePending, w.eve.Get(target).Body...), w.Admin.Get(target).Body...)
	}
}

func (w *world) plantTokens() {
	const paid, held = "7361504829.17", "2940183756.43"
	w.add("paid amount", []byte(paid))
	w.add("held amount", []byte(held))
	w.send("create", "token", "create", object{"symbol": "PRIV", "decimals": 2, "private": true}, http.StatusOK)
	w.send("issue", "token", "issue", object{"to": "alice", "amount": "99999999999", "symbol": "PRIV"}, http.StatusOK)
	w.send("payment", "token", "transfer",
		object{"to": "bob", "amount": paid, "symbol": "PRIV", "memo": w.get("memo")}, http.StatusOK)
	change := object{"from": "alice", "to": "bob", "amount": held, "symbol": "PRIV"}
	legs := []object{{"name": "local", "contract": "token", "changes": []object{change}}}
	w.coordination = w.alice.Post("/v1/coordinations", object{"propose": true, "participants": legs}).
		Want(http.StatusCreated).Field("id")
	// Nobody has held the tokens, so this one is refused.
	w.alice.Post("/v1/coordinations?wait=60s", object{"participants": legs}).Want(http.StatusConflict)
}

func (w *world) plantProposal() {
	w.Admin.Post("/v1/accounts", `{"name":"joint","control":{"threshold":2,"accounts":["alice","bob"]}}`).
		Want(http.StatusCreated)
	action := object{"contract": "vault", "action": "put", "args": w.deal("proposed", "bob")}
	w.proposal = w.alice.Post("/v1/proposals", object{"account": "joint", "actions": []object{action}}).
		Want(http.StatusCreated).Field("id")
}

// replica starts one for an account, and returns its address and database once it has the secrets' blocks.
func (w *world) replica(of *stacktest.Client) (process *stacktest.Process, databaseURL string) {
	databaseURL = pgtest.URL(w.t)
	process = w.Serve("validator", "--account", of.Name, "--key-file", w.path(of.Name+".pem"),
		"--database-url", databaseURL, "--executor-url", w.URL, "--ledger-id", of.Get("/v1/ledger").Field("id"))
	process.AwaitReady()
	stacktest.Eventually(w.t, fmt.Sprint(of.Name, "'s replica has caught up"), func() bool {
		answer, err := of.At(process.URL).Try(http.MethodGet, "/v1/transactions/"+w.last, nil)
		return err == nil && answer.Status == http.StatusOK
	})
	return process, databaseURL
}

// run gives all that a command prints for an account.
func (w *world) run(as *stacktest.Client, args ...string) []byte {
	command := w.Command(args...)
	for i, setting := range command.Env {
		if strings.HasPrefix(setting, "INDENTURE_SIGNING_KEY=") && as != w.Admin {
			command.Env[i] = "INDENTURE_KEY=" + as.Key
		}
	}
	output, err := command.CombinedOutput()
	if err != nil {
		w.t.Fatalf("indenture %q as %s: %v\n%.2000s", args, as.Name, err, output)
	}
	return output
}

// untilLast returns a stream's messages up to the last transaction's.
func (w *world) untilLast(feed *stacktest.Feed) (text []byte) {
	for {
		message := feed.Next()
		text = append(text, message.Data...)
		if message.Type == "ApplyTrx" && message.Field("id") == w.last {
			return text
		}
	}
}
