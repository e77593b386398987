package wavesid

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
)

func TestBase58(t *testing.T) {
	for raw, text := range map[string]string{
		"": "", "\x00": "1", "\x00\x00\x39": "11z", "Hello World!": "2NEpo7TZRRrLZSi2U",
	} {
		if got := Encode([]byte(raw)); got != text || !bytes.Equal(Decode(text), []byte(raw)) {
			t.Errorf("%q is %s, and %s is %q", raw, got, text, Decode(text))
		}
	}
	for _, text := range []string{"0", "a0a", "aяa", "a a", strings.Repeat("z", 1000)} {
		if Decode(text) != nil {
			t.Errorf("%q was decoded", text)
		}
	}
}

func TestEveryNameMapsBackUnderItsOwnKindAlone(t *testing.T) {
	random, kinds := rand.New(rand.NewPCG(1, 2)), []Kind{Address, PublicKey, Contract, Group}
	for range 2000 {
		letters := make([]byte, 1+random.IntN(64))
		for i := range letters {
			letters[i] = nameDigits[random.IntN(len(nameDigits))]
		}
		name, kind := string(letters), kinds[random.IntN(len(kinds))]
		if ledger.CheckName(name) != nil {
			continue
		}
		id := Decode(kind.Of(name))
		if len(name) <= 30 && len(id) != kind.size {
			t.Fatalf("%s takes %d bytes", name, len(id))
		}
		for _, other := range kinds {
			if got, ok := other.NameOfBytes(id); ok != (other == kind) || ok && got != name {
				t.Fatalf("%s came back as %q, %t", name, got, ok)
			}
		}
		id[random.IntN(len(id))] ^= 1
		if got, ok := kind.NameOfBytes(id); ok {
			t.Fatalf("%s with a wrong bit is %s", name, got)
		}
	}
}

func TestSymbolsMapBack(t *testing.T) {
	for _, symbol := range []string{"A", "EUR", "a.b-c_d", strings.Repeat("z", AssetSize)} {
		for _, id := range []string{symbol, Asset(symbol)} {
			if got, ok := Symbol(id); !ok || got != symbol {
				t.Errorf("%s came back as %q", id, got)
			}
		}
	}
}

// Contracts store these, so no release may spell them otherwise. They were computed apart from this
// package, as docs/reference/formats.md describes them.
func TestTheSpellingIsFixed(t *testing.T) {
	got := strings.Join([]string{
		Address.Of("alice"), PublicKey.Of("alice"), Contract.Of("shop"), Group.Of("deal"), Asset("EUR"),
		NewAsset([]byte("id"), 257), Signature(ledger.Hash{1}, 2),
	}, "\n")
	const want = `3HPCSwj4nbMTG4bsW42arYFYq6tsDh4LLUJ
63maV9RL2i8Ydt259qyV9Vu9QjNoxFdzo4AXrW4arnnQ
5WYKKBcet2AqNM4H5oquz5wKLereJepk87gCxXPHE9nj
5n9wuAWzTN9h17YB7puhZnvENh7j8TENTauCbUndJ5yS
5feb9w8FEaEUas5TdNfikUU8TojNHqKniTAhGD4mZ14s
5cc5TGyNLs9KEGR5doU6wDYpVjrb3KzAdv5VzF3yiqkp
2AFv15MNPuA84RmU66xw2uMzGipcVxNpzAffoacGVvjFue3CBmf633fAWuiP9cwL9C3z3CJiGgRSFjJfeEcA6QZ`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
