package ledger_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func (w *world) testRepeatInOtherWords(t *testing.T) {
	wanda := w.admin(t).CreateAccount("wanda")
	set := func(args string) *stacktest.Response {
		return wanda.Call(ledger.AccountsContract, "set_data", args, "Idempotency-Key", "words")
	}
	id := set(`{"key":"é","value":{"a":1,"b":9007199254740992}}`).Want(http.StatusOK).Field("id")
	wantFields(t, set(`{"value":{"b":9007199254740992.0,"a":1e0},"key":"\u00e9"}`).Want(http.StatusOK), "id", id)
	other := set(`{"key":"é","value":{"a":1,"b":9007199254740993}}`).Want(http.StatusUnprocessableEntity)
	wantFields(t, other, "code", "idempotency_key_reused", "id", id)
}

func (w *world) testClaims(t *testing.T) {
	now, encode := time.Now().Unix(), base64.RawURLEncoding.EncodeToString
	for more, want := range map[string]string{
		fmt.Sprintf(`}],"exp":%d`, (now+600)*1000):                            "milliseconds",
		fmt.Sprintf(`}],"exp":%d`, (now-600)*1e9):                             "milliseconds",
		fmt.Sprintf(`}],"exp":%d,"nbf":%d`, now+7200, now+3600):               "send it then",
		fmt.Sprintf(`}],"exp":%d,"dry_run":true`, now+600):                    "dry_run",
		fmt.Sprintf(`,"at_version":7}],"exp":%d`, now+600):                    "the nearest is version",
		fmt.Sprintf(`}],"exp":%d,"iat":%d,"nbf":%[2]d,"jti":"j"`, 2*now, now): "",
	} {
		claims := fmt.Sprintf(`{"ledger":%q,"sender":"alice","nonce":%q,`, w.id, ledger.NewNonce()) +
			`"actions":[{"contract":"sys.accounts","action":"set_data","args":{"key":"k","value":1}` + more + "}"
		body := encode([]byte(`{"alg":"EdDSA"}`)) + "." + encode([]byte(claims))
		answer := w.stranger(t).Post("/v1/transactions?wait=60s",
			body+"."+encode(ed25519.Sign(w.keys[0], []byte(body))))
		if (answer.Status == http.StatusOK) != (want == "") || !strings.Contains(answer.Field("detail"), want) {
			t.Errorf("%s: got %d %.300s", more, answer.Status, answer.Body)
		}
	}
	inMilliseconds := func() time.Time { return time.Unix(now*1000, 0) }
	token := auth.AccessTokens(w.id, "alice", w.keys[0], inMilliseconds)()
	refusal := stacktest.NewClient(t, w.URL, token).Get("/v1/whoami").Want(http.StatusUnauthorized)
	if !strings.Contains(refusal.Field("detail"), "milliseconds") {
		t.Errorf("an access token: got %s", refusal.Body)
	}
}

func (w *world) testWriteToken(t *testing.T) {
	const hook = `{"name":"signed","sink":{"type":"webhook","url":"https://hooks.example/"},"paused":true}`
	client := func(key ed25519.PrivateKey, shift time.Duration) *stacktest.Client {
		now := func() time.Time { return time.Now().Add(shift) }
		return stacktest.NewClient(t, w.URL, auth.WriteTokens(w.id, "alice", key, now)())
	}
	public, readOnly, _ := ed25519.GenerateKey(nil)
	w.admin(t).Post("/v1/accounts/alice/keys", map[string]any{"public_key": public,
		"read_only": true}).Want(http.StatusCreated)
	wantFields(t, client(readOnly, 0).Post("/v1/subscriptions", hook), "code", "read_only_key")
	client(w.keys[0], auth.MaxWriteLifetime).Post("/v1/subscriptions", hook).Want(http.StatusUnauthorized)

	alice := client(w.keys[0], 0)
	wantFields(t, alice.Post("/v1/subscriptions", hook).Want(http.StatusCreated), "owner", "alice")
	wantFields(t, alice.Call("token", "transfer", `{"to":"admin","amount":"1","symbol":"EUR"}`), "code",
		"signature_required")
	wantFields(t, alice.Post("/v1/accounts/alice/keys", `{}`), "code", "signature_required")
}
