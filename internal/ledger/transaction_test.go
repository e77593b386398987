package ledger_test

import (
	"bytes"
	"crypto/ed25519"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

const usualHeader = `{"alg":"EdDSA"}`

// variants are edits of the usual header and payload. A refusal names the cause; "" is none.
var variants = []struct{ old, new, cause string }{
	{`"EdDSA"`, `"Ed25519", "typ": "JWT"`, ""},
	{`"EdDSA"`, `"HS256"`, "alg must be EdDSA"},
	{`"EdDSA"`, `"none"`, "alg must be EdDSA"},
	{`"EdDSA"`, `"EdDSA","crit":["b64"]`, "crit"},
	{`"EdDSA"`, `"none","alg":"EdDSA"`, "duplicate"},
	{`"v":1,`, "\r\n \"iat\": 5,", ""},
	{`"v":1`, `"v":2`, "format 2"},
	{`"n-1"`, `17`, ""},
	{`"n-1"`, `""`, "nonce"},
	{`n-1`, strings.Repeat("n", ledger.MaxNonceBytes), ""},
	{`n-1`, strings.Repeat("n", ledger.MaxNonceBytes+1), "nonce"},
	{`1767355200`, `1767355200.5`, ""},
	{`"exp":1767355200,`, ``, "exp"},
	{`"alice"`, `"Alice"`, "sender"},
	{`"alice"`, `"alice","sender":"admin"`, "duplicate"},
	{`"to":"böb"`, `"to":"böb","t\u006f":"eve"`, "duplicate"},
	{`böb`, "b\xf6b", "UTF-8"},
	{`9007199254740993`, strings.Repeat("[", jsonx.MaxDepth-1) + strings.Repeat("]", jsonx.MaxDepth-1), ""},
	{`9007199254740993`, strings.Repeat("[", jsonx.MaxDepth) + strings.Repeat("]", jsonx.MaxDepth), "nested"},
	{`"actions":[`, `"actions":[],"rest":[`, "1 to 256 actions"},
}

func TestParseTransaction(t *testing.T) {
	for _, v := range variants {
		_, err := ledger.ParseTransaction(jws(strings.Replace(usualHeader, v.old, v.new, 1),
			strings.Replace(payload, v.old, v.new, 1)))
		if (err == nil) != (v.cause == "") || err != nil && !strings.Contains(err.Error(), v.cause) {
			t.Errorf("with %.60s: %v, want %q", v.new, err, v.cause)
		}
	}
}

func FuzzParseTransaction(f *testing.F) {
	f.Add(ledger.Sign(claims, key).Body)
	f.Add(ledger.Vouch(claims).Body)
	f.Add("..")
	f.Fuzz(checkParsing)
}

// FuzzClaims reaches behind the base64, which few changes to a whole transaction survive.
func FuzzClaims(f *testing.F) {
	for _, v := range variants {
		f.Add(strings.Replace(usualHeader, v.old, v.new, 1), strings.Replace(payload, v.old, v.new, 1))
	}
	signature := encode(make([]byte, ed25519.SignatureSize))
	f.Fuzz(func(t *testing.T, header, payload string) {
		checkParsing(t, encode([]byte(header))+"."+encode([]byte(payload))+"."+signature)
	})
}

// checkParsing wants what is accepted to be safe in a receipt, which copies args as they are.
func checkParsing(t *testing.T, body string) {
	tx, err := ledger.ParseTransaction(body)
	if err != nil {
		return
	}
	equal(t, tx.ID, hashOf(body[:strings.LastIndexByte(body, '.')]))
	_, _ = tx.Type(), tx.ScheduleKey()
	for _, action := range tx.Actions {
		if tidy, err := jsonx.Normalize(action.Args.Clone()); err != nil || !bytes.Equal(tidy, action.Args) {
			t.Errorf("the args %q were accepted: %v", action.Args, err)
		}
	}
}

func FuzzOpenCheckpoint(f *testing.F) {
	f.Add(header.Checkpoint().Text())
	f.Add(strings.Replace(header.Checkpoint().Text(), "\n10\n", "\n+010\n", 1))
	f.Fuzz(func(t *testing.T, text string) {
		if opened, _, err := ledger.OpenCheckpoint(signNote(text), ledger.ID(public), public, nil); err == nil {
			equal(t, opened.Text(), text)
		}
	})
}
