package ledger

import (
	"reflect"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/mutate"
)

func FuzzTheShortcutsAgreeWithTheLibrary(f *testing.F) {
	usualClaims := jsonx.MustMarshal(Claims{Version: 1, Ledger: "l", Sender: "s", Nonce: "n", Exp: 1.8e9,
		Actions: []Action{{Contract: "c", Action: "a", Args: jsonx.Raw(`{"to":"é"}`)}}})
	usualAccount := jsonx.MustMarshal(Account{Version: 1,
		Keys: []Credential{APIKeyCredential("key"), PublicKeyCredential(make([]byte, 32))}})
	if _, plain := readPlainAccount(usualAccount); !plain || !new(Claims).readPlain(usualClaims) {
		f.Fatal("a shortcut is not taken")
	}
	seeds := []string{
		string(usualClaims), string(usualAccount), `{"sender":"a","sender":"b"}`, `{"Sender":"a"}`, `{"nonce":1}`,
		`{"exp":1.5}`, `{"exp":1e9}`, `{"v":01}`, `{"actions":[]}`, `{"actions":[{"args":null,"version":2}]}`,
		`{"actions":[{"args":null}]}`, `{"actions":[{"args":{"a":1,"a":2}}]}`, `{"v":1}x`, `{"keys":[]}`,
		`{"keys":[{"public_key":""}]}`, `{"keys":[{"public_key":"AA"}]}`, `{"keys":[{"public_key":"AB=="}]}`,
		`{"keys":[{"id":"a","read_only":true}]}`, `{"keys":[],"roles":[{"role":"admin"}]}`,
	}
	agree := func(t testing.TB, data []byte) {
		var plain, decoded Claims
		if plain.readPlain(data) &&
			(jsonx.UnmarshalStrict(data, &decoded) != nil || !reflect.DeepEqual(plain, decoded)) {
			t.Errorf("%q gives the claims %+v, and %+v by the library", data, plain, decoded)
		}
		var want Account
		got, ok := readPlainAccount(data)
		if ok && (jsonx.Unmarshal(data, &want) != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("%q gives the account %+v, and %+v by the library", data, got, want)
		}
	}
	for data := range mutate.JSON(seeds, 100_000) {
		agree(f, data)
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { agree(t, data) })
}
