package fabric_test

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func randomText(random *rand.Rand, pieces ...string) string {
	var text strings.Builder
	for range random.IntN(6) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestKeysComeBackAndKeepTheirOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"\x00", "\x01", "\x02", "a", "é", "\U0010FFFF"}
	for range 20_000 {
		key := randomText(random, pieces...) + "a"
		start, end := randomText(random, pieces...), randomText(random, pieces...)
		stored, err := fabric.StoredKey(fabric.StatePrefix, key)
		if err != nil || ledger.CheckKey(stored) != nil || fabric.KeyOf(fabric.StatePrefix, stored) != key {
			t.Fatalf("%q is stored as %q: %v", key, stored, err)
		}
		keys := fabric.StoredRange("c", fabric.StatePrefix, start, end)
		if want := key >= start && (end == "" || key < end); keys.Contains(stored) != want {
			t.Fatalf("%q in [%q, %q) should be %t", key, start, end, want)
		}
		if keys.Contains(fabric.InitializedKey) {
			t.Fatalf("[%q, %q) shows the adapter's own key", start, end)
		}
	}
}

func TestALongKeyIsRefusedAndALongBoundIsNot(t *testing.T) {
	longest := strings.Repeat("a", ledger.MaxChaincodeKeyBytes-len(fabric.StatePrefix))
	stored, err := fabric.StoredKey(fabric.StatePrefix, longest)
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{longest + "a", longest[1:] + "\x00", "\xff"} {
		if _, err := fabric.StoredKey(fabric.StatePrefix, key); err == nil {
			t.Errorf("a key of %d bytes that ends in %q was taken", len(key), key[len(key)-1:])
		}
	}
	for _, beyond := range []string{longest + longest, longest[1:] + "é"} {
		from, to := fabric.StoredRange("c", fabric.StatePrefix, beyond, ""), fabric.StoredRange("c", "k:", "", beyond)
		if from.Contains(stored) || !to.Contains(stored) || !utf8.ValidString(strings.TrimSuffix(to.End, "\xff")) {
			t.Errorf("a bound was cut to one that ends in %q", to.End[len(to.End)-4:])
		}
	}
}

func TestValuesHaveFixedForms(t *testing.T) {
	deep := strings.Repeat("[", jsonx.MaxDepth+1) + strings.Repeat("]", jsonx.MaxDepth+1)
	for value, want := range map[string]string{
		``:                    ``,
		`{"b":1.0,"a":"x y"}`: `{"b":1.0,"a":"x y"}`,
		`[1]`:                 `[1]`,
		`{"a": 1}`:            `"{\"a\": 1}"`,
		"{}\n":                `"{}\n"`,
		`{"a":1,"a":2}`:       `"{\"a\":1,\"a\":2}"`,
		`null`:                `"null"`,
		`100`:                 `"100"`,
		`"quoted"`:            `"\"quoted\""`,
		"\x00":                `"base64:AA=="`,
		"\xff":                `"base64:/w=="`,
		`base64:AA==`:         `"base64:YmFzZTY0OkFBPT0="`,
		deep:                  `"` + deep + `"`,
	} {
		if got := fabric.StoredValue([]byte(value)); string(got) != want {
			t.Errorf("%q is stored as %s, not %s", value, got, want)
		}
	}
}

func TestEveryValueComesBackFromAReceipt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{
		"{", "}", "[", "]", `"a":`, `"\u0041"`, `"\ud800"`, "1e2", " ", ",", "null", "base64:", "\x00", "\xff", "\u2028",
	}
	for range 20_000 {
		value := randomText(random, pieces...)
		if random.IntN(2) == 0 {
			value = "[" + value + "]"
		}
		given := []byte(value)
		stored := fabric.StoredValue(given)
		tidied, err := jsonx.Tidy(bytes.Clone(stored))
		if err != nil || string(given) != value {
			t.Fatalf("%q became %q: %v", value, given, err)
		}
		leaf := (&ledger.Receipt{Rules: ledger.NewestRules, Writes: []ledger.Write{{Value: tidied}}}).Append(nil)
		receipt, err := ledger.DecodeReceipt(leaf)
		if err != nil || string(fabric.ValueOf(receipt.Writes[0].Value)) != value {
			t.Fatalf("%q does not come back from %s: %v", value, leaf, err)
		}
	}
}

func TestAnInputComesBackFromItsAction(t *testing.T) {
	split := func(text string) [][]byte { return bytes.Split([]byte(text), []byte("|")) }
	for want, in := range map[string]fabric.Input{
		`Create ["a","",{"base64":"/w=="}]`: {Args: split("Create|a||\xff")},
		`Desk:Who []`:                       {Args: split("Desk:Who")},
		`_ []`:                              {Args: [][]byte{}},
		`_ ["a b","c"]`:                     {Args: split("a b|c")},
		`_ ["sys.import"]`:                  {Args: split("sys.import")},
		`init {"args":[],"init":true}`:      {Args: split("init"), Init: true},
		`f {"args":[],"transient":{"a":"1","b":{"base64":"AA=="}}}`: {
			Args: split("f"), Transient: map[string][]byte{"b": {0}, "a": []byte("1")},
		},
	} {
		action := in.Action("cc")
		back, err := fabric.ParseInput(action.Action, action.Args)
		if got := action.Action + " " + string(action.Args); got != want || err != nil || !reflect.DeepEqual(back, in) {
			t.Errorf("got %s, want %s; read back %v, %v", got, want, back, err)
		}
		if fabric.MayHaveTransient(action.Args) != (in.Transient != nil) {
			t.Errorf("%s: wrongly public or private", want)
		}
	}
}

func TestMistakenArgsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for args, want := range map[string]string{
		`["a",5]`:                        "arg 2: chaincode takes strings",
		`[null]`:                         "arg 1",
		`[{"ID":"secret"}]`:              "in quotes",
		`[{"base64":"secret!"}]`:         "standard alphabet",
		`"secret"`:                       "an array of strings",
		`{"Transient":{"a":"secret"}}`:   "an array of strings",
		`{"transient":{"a":["secret"]}}`: "transient: chaincode takes strings",
	} {
		_, err := fabric.ParseInput("f", jsonx.Raw(args))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", args, err)
		}
	}
	if _, err := fabric.ParseInput(fabric.GenericAction, jsonx.Raw(`["Transfer"]`)); err == nil {
		t.Error("the generic action stood in for a named one")
	}
	if !fabric.MayHaveTransient(jsonx.Raw(`{"Transient":{"a":"secret"}}`)) {
		t.Error("a misspelt member would be public")
	}
}

func TestAnErrorsMessageComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5_000 {
		message := randomText(random, "\x00", "␀", "␛", "a", "(no message)")
		refusal := (&fabric.Ending{Response: fabric.Response{Status: fabric.StatusError, Message: message}}).Refusal()
		back, _ := fabric.ResponseOfRefusal(refusal)
		if back.Message != message || refusal.Message == "" || strings.Contains(refusal.Message, "\x00") {
			t.Fatalf("%q is stored as %q, and comes back as %q", message, refusal.Message, back.Message)
		}
	}
}

func TestResponsesComeBackAndDiffer(t *testing.T) {
	digests := map[ledger.Hash]bool{}
	for want, response := range map[string]fabric.Response{
		``:                  {Status: 200},
		`"ab"`:              {Status: 200, Payload: []byte("ab")},
		`"{\"status\":1}"`:  {Status: 200, Payload: []byte(`{"status":1}`)},
		`{"base64":"/w=="}`: {Status: 200, Payload: []byte{0xff}},
		`{"status":200,"message":"a","payload":"b"}`: {Status: 200, Message: "a", Payload: []byte("b")},
		`{"status":0,"message":"","payload":"ab"}`:   {Payload: []byte("ab")},
	} {
		back, err := fabric.ResponseOf(response.Result())
		if string(response.Result()) != want || err != nil || !reflect.DeepEqual(back, response) {
			t.Errorf("%+v is %s, and comes back as %+v: %v", response, response.Result(), back, err)
		}
		if digests[response.Digest()] {
			t.Errorf("%+v has another's digest", response)
		}
		digests[response.Digest()] = true
	}
	codes := map[int32]string{500: "chaincode_error", 400: "chaincode_error_400", 0: "chaincode_error_0"}
	for status, code := range codes {
		ending := fabric.Ending{Response: fabric.Response{Status: status, Message: "no"}}
		back, ok := fabric.ResponseOfRefusal(ending.Refusal())
		if ending.Refusal().Code != code || !ok || !reflect.DeepEqual(back, ending.Response) {
			t.Errorf("status %d: %v comes back as %+v", status, ending.Refusal(), back)
		}
	}
	if refusal := (&fabric.Ending{Response: fabric.Response{Status: 399}}).Refusal(); refusal != nil {
		t.Errorf("status 399 is refused: %v", refusal)
	}
	event := &fabric.Event{Name: `a "b"`, Payload: []byte{0}}
	if back := fabric.EventOf(event.OnLedger()); !reflect.DeepEqual(back, event) {
		t.Errorf("the event comes back as %+v", back)
	}
}
