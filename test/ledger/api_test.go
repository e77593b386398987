package ledger_test

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// world is a ledger on which alice, who has two public keys, holds 1000 EUR.
type world struct {
	*stacktest.Stack
	id   string
	keys [2]ed25519.PrivateKey
}

func (w *world) admin(t *testing.T) *stacktest.Client {
	return stacktest.NewClient(t, w.URL, w.Admin.Key)
}
func (w *world) stranger(t *testing.T) *stacktest.Client { return stacktest.NewClient(t, w.URL, "") }

func (w *world) claims(amount string) ledger.Claims {
	return ledger.Claims{Ledger: w.id, Sender: "alice", Nonce: ledger.NewNonce(), Exp: float64(time.Now().Unix() + 600),
		Actions: []ledger.Action{
			{Contract: "token", Action: "transfer",
				Args: jsonx.Raw(`{"to":"admin","amount":"` + amount + `","symbol":"EUR"}`)},
		}}
}

func (w *world) signed(amount string) string { return ledger.Sign(w.claims(amount), w.keys[0]).Body }

func wantFields(t *testing.T, response *stacktest.Response, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := response.Field(pairs[i]); got != pairs[i+1] {
			t.Errorf("%s is %q, want %q: %.600s", pairs[i], got, pairs[i+1], response.Body)
		}
	}
}

func TestAPI(t *testing.T) {
	w := &world{Stack: stacktest.Dev(t)}
	w.id = w.Admin.Get("/v1/ledger").Field("id")
	alice := system.CreateAccount{Name: "alice"}
	for i := range w.keys {
		w.keys[i], _ = keyfile.NewEd25519()
		alice.Keys = append(alice.Keys, ledger.PublicKeyCredential(keyfile.Public(w.keys[i])))
	}
	w.Admin.Call(ledger.AccountsContract, "create", alice).Want(http.StatusOK)
	w.Admin.CreateToken("EUR", "1000", "alice", "admin")

	t.Run("a signed transaction runs once, in each form of body", w.testSigned)
	t.Run("one bad transaction of a batch fails alone", w.testBatch)
	t.Run("a repeated request gets the first one's outcome", w.testIdempotency)
	t.Run("a repeat may be in other words", w.testRepeatInOtherWords)
	t.Run("claims that would be misread are refused", w.testClaims)
	t.Run("a token for writing sends no transaction", w.testWriteToken)
	t.Run("several actions are all or nothing", w.testAtomic)
	t.Run("the past can be read", w.testPast)
	t.Run("dry runs and queries store nothing", w.testDryRun)
	t.Run("an access token reads and does not write", w.testAccessToken)
}

func (w *world) testSigned(t *testing.T) {
	for _, form := range []string{"%s", "%s\r\n", `"%s"`, `{"transaction":"%s"}`} {
		tx := ledger.Sign(w.claims("1"), w.keys[1])
		body := fmt.Sprintf(form, tx.Body)
		wantFields(t, w.stranger(t).Post("/v1/transactions?wait=60s", body).Want(http.StatusOK), "id", tx.ID.String(),
			"auth", "signature", "type", "105", "transaction_type", "104")
		wantFields(t, w.stranger(t).Post("/v1/transactions", body).Want(http.StatusConflict), "code", "nonce_used",
			"id", tx.ID.String())
		wantFields(t, w.admin(t).Get("/v1/transactions/"+strings.ToUpper(tx.ID.String())).Want(http.StatusOK), "status",
			"executed", "transaction", tx.Body)
	}
}

func (w *world) testBatch(t *testing.T) {
	_, other, _ := ed25519.GenerateKey(nil)
	twice, expired, elsewhere := w.signed("1"), w.claims("1"), w.claims("1")
	expired.Exp, elsewhere.Ledger = 1, "another"
	cases := [][2]string{
		{twice, ""}, {twice, "nonce_used"}, {"rubbish", "malformed_transaction"},
		{ledger.Sign(w.claims("1"), other).Body, "invalid_signature"},
		{ledger.Vouch(w.claims("1")).Body, "invalid_signature"}, {ledger.Sign(expired, w.keys[0]).Body, "expired"},
		{ledger.Sign(elsewhere, w.keys[0]).Body, "wrong_ledger"}, {w.signed("lots"), "invalid_args"},
		{w.signed("99999"), "insufficient_funds"},
		{ledger.Sign(w.claims("1"), w.keys[1]).Body, ""},
	}
	var lines string
	for _, c := range cases {
		lines += c[0] + "\r\n"
	}
	response := w.stranger(t).Post("/v1/transactions?wait=60s&brief=true", lines).Want(http.StatusOK)
	for i, c := range cases {
		wantFields(t, response, fmt.Sprintf("items.%d.code", i), c[1])
		if c[1] == "" {
			wantFields(t, response, fmt.Sprintf("items.%d.status", i), "executed")
		}
	}
}

func (w *world) testIdempotency(t *testing.T) {
	admin, args := w.admin(t), `{"to":"alice","amount":"7","symbol":"EUR"}`
	before, _ := strconv.Atoi(admin.State("token", "balance:EUR:alice"))
	ids := make([]string, 16)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() {
			if response, err := admin.Try(http.MethodPost, "/v1/calls/token/transfer?wait=60s", args, "Idempotency-Key",
				"pay-1"); err == nil && response.Status == http.StatusOK {
				ids[i] = response.Field("id")
			}
		})
	}
	group.Wait()
	later := admin.Call("token", "transfer", strings.ReplaceAll(args, ",", ",\r\n  "), "Idempotency-Key", "pay-1").
		Want(http.StatusOK)
	for _, id := range ids {
		wantFields(t, later, "id", id)
	}
	if after := admin.State("token", "balance:EUR:alice"); after != strconv.Itoa(before+7) ||
		later.Header.Get("Idempotent-Replayed") != "true" {
		t.Errorf("alice went from %d to %s, and the repeat has the headers %v", before, after, later.Header)
	}
	reused := admin.Call("token", "transfer", strings.Replace(args, "7", "8", 1), "Idempotency-Key", "pay-1").
		Want(http.StatusUnprocessableEntity)
	wantFields(t, reused, "code", "idempotency_key_reused")

	// The key is alice's own, and holds even if she signs again.
	first := w.stranger(t).Post("/v1/transactions?wait=60s", w.signed("2"), "Idempotency-Key", "pay-1").
		Want(http.StatusOK)
	wantFields(t, w.stranger(t).Post("/v1/transactions", w.signed("2"), "Idempotency-Key", "pay-1").Want(http.StatusOK),
		"id", first.Field("id"))
}

func (w *world) testAtomic(t *testing.T) {
	admin := w.admin(t)
	before := admin.State("token", "balance:EUR:alice")
	pay := `{"contract":"token","action":"transfer","args":{"to":"alice","amount":"%d","symbol":"EUR"}}`
	body := fmt.Sprintf(`{"actions":[`+pay+`,`+pay+`]}`, 1, 99999)
	wantFields(t, admin.Post("/v1/transactions?wait=60s", body).Want(http.StatusUnprocessableEntity), "code",
		"insufficient_funds", "receipt.status", "failed", "receipt.writes", "[]")
	w.stranger(t).Post("/v1/transactions", body).Want(http.StatusUnauthorized)
	if after := admin.State("token", "balance:EUR:alice"); after != before {
		t.Errorf("alice went from %s to %s", before, after)
	}
}

func (w *world) testPast(t *testing.T) {
	const name, big = "a/b 100% é", "9007199254740993"
	admin, path := w.admin(t), "sys.accounts/"+url.PathEscape("data:admin:"+name)
	set := admin.Call(ledger.AccountsContract, "set_data", system.Data{Key: name, Value: jsonx.Raw(big)}).
		Want(http.StatusOK)
	deleted := admin.Call(ledger.AccountsContract, "delete_data", system.Data{Key: name}).Want(http.StatusOK)

	admin.Get("/v1/state/" + path).Want(http.StatusNotFound)
	wantFields(t, admin.Get("/v1/state/"+path+"?at_block="+set.Field("block_num")).Want(http.StatusOK), "value", big,
		"block_num", set.Field("block_num"))
	wantFields(t, admin.Get("/v1/state/sys.accounts?prefix=data:admin:&at_block="+set.Field("block_num")),
		"items.0.value", big, "next", "null")
	wantFields(t, admin.Get("/v1/state/sys.accounts?prefix=data:admin:"), "items", "[]")
	newest := admin.Get("/v1/history/" + path + "?limit=1")
	wantFields(t, newest, "items.0.value", "null", "items.0.id", deleted.Field("id"))
	wantFields(t, admin.Get("/v1/history/"+path+"?limit=1&cursor="+newest.Field("next")), "items.0.value", big, "next",
		"null")
	for _, query := range []string{
		"", "&account=admin", "&contract=sys.accounts", "&contract=sys.accounts&account=admin",
	} {
		page := admin.Get("/v1/transactions?limit=1" + query)
		wantFields(t, page, "items.0.id", deleted.Field("id"))
		wantFields(t, admin.Get("/v1/transactions?limit=1&cursor="+page.Field("next")+query), "items.0.id",
			set.Field("id"))
	}
	wantFields(t, admin.Get("/v1/transactions?account=alic"), "items", "[]")
	wantFields(t, admin.Get("/v1/blocks?limit=2"), "items.0.block_num", deleted.Field("block_num"), "items.0.previous",
		admin.Get("/v1/blocks/"+set.Field("block_num")).Field("id"))
	wantFields(t, admin.Get("/v1/blocks/999999").Want(http.StatusNotFound), "code", "unknown_block")
	wantFields(t, admin.Get("/v1/state/tokn/x").Want(http.StatusNotFound), "code", "unknown_contract")
}

func (w *world) testDryRun(t *testing.T) {
	admin := w.admin(t)
	head := admin.Get("/v1/ledger").Field("head.id")
	wantFields(t,
		admin.Post("/v1/dry-runs/token/transfer", `{"to":"alice","amount":"1","symbol":"EUR"}`).Want(http.StatusOK),
		"status", "executed", "writes.1.key", "balance:EUR:alice", "actions.0.events.0.event", "balance")
	wantFields(t, admin.Post("/v1/queries/token/supply", `{"symbol":"EUR"}`).Want(http.StatusOK), "result", "2000")
	wantFields(t, admin.Post("/v1/queries/token/burn", `{"amount":"1","symbol":"EUR"}`).Want(http.StatusBadRequest),
		"code", "not_a_query")
	wantFields(t, admin.Get("/v1/ledger"), "head.id", head)
}

func (w *world) testAccessToken(t *testing.T) {
	as := func(account string, shift time.Duration) *stacktest.Client {
		return stacktest.NewClient(t, w.URL,
			auth.AccessTokens(w.id, account, w.keys[1], func() time.Time { return time.Now().Add(shift) })())
	}
	wantFields(t, as("alice", 0).Get("/v1/whoami").Want(http.StatusOK), "account", "alice")
	wantFields(t, as("alice", 0).Call("token", "transfer", w.claims("1").Actions[0].Args).Want(http.StatusForbidden),
		"code", "read_only_key")
	for _, client := range []*stacktest.Client{
		as("admin", 0), as("alice", -time.Hour), as("alice", time.Hour), stacktest.NewClient(t, w.URL, w.signed("1")),
	} {
		client.Get("/v1/whoami").Want(http.StatusUnauthorized)
	}
}
