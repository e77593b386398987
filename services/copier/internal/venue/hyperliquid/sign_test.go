package hyperliquid

import (
	"bytes"
	"encoding/hex"
	"os"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

func recording(t *testing.T, name string) []byte {
	content, err := os.ReadFile(needs.Shared(t, "hyperliquid/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// ordered is a JSON object that keeps the order of its members, as names and values in turn.
type ordered []any

func (o ordered) EncodeMsgpack(encoder *msgpack.Encoder) error {
	if err := encoder.EncodeMapLen(len(o) / 2); err != nil {
		return err
	}
	return encoder.EncodeMulti(o...)
}

func readOrdered(t *testing.T, decoder *jsontext.Decoder) any {
	token, err := decoder.ReadToken()
	if err != nil {
		t.Fatal(err)
	}
	switch kind := token.Kind(); kind {
	case '{', '[':
		items := []any{}
		for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
			items = append(items, readOrdered(t, decoder))
		}
		if _, _ = decoder.ReadToken(); kind == '{' {
			return ordered(items)
		}
		return items
	case '0':
		number, _ := strconv.ParseInt(token.String(), 10, 64)
		return number
	case '"':
		return token.String()
	case 'n':
		return nil
	}
	return token.Bool()
}

type vector struct {
	Name     string    `json:"name"`
	Network  string    `json:"network"`
	Action   jsonx.Raw `json:"action"`
	Nonce    int64     `json:"nonce"`
	Vault    string    `json:"vaultAddress"`
	Expires  int64     `json:"expiresAfter"`
	Hash     string    `json:"expectedConnectionId"`
	Expected Signature `json:"expected"`
}

// hash uses the copier's own type for every action that it can express.
func (v *vector) hash(t *testing.T) (hash []byte, own bool) {
	var action any = new(Action)
	own = jsonx.UnmarshalStrict(v.Action, action) == nil && len(action.(*Action).Orders) > 0
	if !own {
		action = readOrdered(t, jsontext.NewDecoder(bytes.NewReader(v.Action)))
	}
	var vault []byte
	if v.Vault != "" {
		vault, _ = decodeHex(v.Vault, addressBytes)
	}
	hash, err := ActionHash(action, v.Nonce, vault, v.Expires)
	if err != nil {
		t.Fatal(err)
	}
	return hash, own
}

func TestAllSigningVectorsMatch(t *testing.T) {
	var vectors struct {
		Key        string   `json:"privateKey"`
		Address    string   `json:"signerAddress"`
		Signatures []vector `json:"signatures"`
		Hashes     []vector `json:"actionHashes"`
	}
	if err := jsonx.Unmarshal(recording(t, "signing_vectors.json"), &vectors); err != nil {
		t.Fatal(err)
	}
	key, err := parseKey(vectors.Key)
	if err != nil || Address(key.PubKey()) != vectors.Address {
		t.Fatalf("the key's address: %v", err)
	}
	owned := 0
	for _, v := range vectors.Signatures {
		hash, own := v.hash(t)
		if got := sign(key, Digest(hash, v.Network == "testnet")); got != v.Expected {
			t.Errorf("%s on %s: got %v, want %v", v.Name, v.Network, got, v.Expected)
		}
		if own {
			owned++
		}
	}
	for _, v := range vectors.Hashes {
		if hash, _ := v.hash(t); "0x"+hex.EncodeToString(hash) != v.Hash {
			t.Errorf("%s: got %x, want %s", v.Name, hash, v.Hash)
		}
	}
	if len(vectors.Signatures) != 14 || len(vectors.Hashes) != 1 || owned < 4 {
		t.Errorf("checked %d signatures, %d of the copier's own orders, and %d hashes", len(vectors.Signatures), owned,
			len(vectors.Hashes))
	}
}

func TestOnlyAFinalReplySettlesAnOrder(t *testing.T) {
	order := &rules.Order{Size: decimal.Int(100)}
	for _, c := range []struct {
		file           string
		first, refused bool
	}{
		{"exchange_error_minValue.json", true, true},
		{"exchange_err_unknownSigner.json", true, true},
		{"exchange_err_unknownSigner.json", false, false}, // the first sending may have traded
		{"exchange_resting.json", true, false},
		{"exchange_resting_cloid.json", true, false},
	} {
		if outcome, err := readOutcome(recording(t, c.file), order, c.first); (err == nil) != c.refused ||
			(outcome.Refusal != "") != c.refused {
			t.Errorf("%+v: got %+v, %v", c, outcome, err)
		}
	}
}

func TestRecordedRepliesAreRead(t *testing.T) {
	var account state
	err := jsonx.Unmarshal(recording(t, "clearinghouseState_2023.json"), &account)
	if err != nil || account.holdings()["BTC"].Size.String() != "-0.00785" || account.Margin.Value.Sign() <= 0 {
		t.Errorf("state: %+v, %v", account, err)
	}
	var status statusReply
	if err := jsonx.Unmarshal(recording(t, "orderStatus_filled.json"), &status); err != nil ||
		status.Order.Order.OID != 37907159219 || status.Order.Order.Size.String() != "0.0025" {
		t.Errorf("status: %+v, %v", status, err)
	}
	for _, name := range []string{"BTC", "CASHCAT", "xyz-CL"} {
		var series []bookReply
		if err := jsonx.Unmarshal(recording(t, "l2Book_2026_series_"+name+".json"), &series); err != nil ||
			len(series) == 0 {
			t.Fatal(name, err)
		}
		for _, reply := range series {
			if book, err := reply.book(); err != nil || !book.Best(rules.Sell).Less(book.Best(rules.Buy)) {
				t.Errorf("a book of %s is crossed or unread: %v", name, err)
			}
		}
	}
}
