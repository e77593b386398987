package mango

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
)

func TestValuesSortAsInCouchDB(t *testing.T) {
	ascending := strings.Fields(`null false true -1e300 -2 -0.5 0 1e-9 1 2 3.0 10 1e300
		"" "\t" "_" "-" "," "." "@" "~" "$" "0" "10" "9" "a" "A" "á" "aa" "b" "B" "ba" "bb" "ss" "ß" "st" "z"
		"ω" "и" "й" "가" "각" "一" "二" "\ufff0" "\uffff"
		[] [null] ["a"] ["b"] ["b","c"] ["b","c","a"] ["b","d"] {} {"a":1} {"a":2} {"b":1} {"b":2} {"b":2,"c":2}`)
	var before []byte
	for _, text := range ascending {
		value, _ := decode([]byte(text))
		ordered := appendOrdered(nil, value)
		if bytes.Compare(before, ordered) >= 0 {
			t.Errorf("%s sorts too early", text)
		}
		before = ordered
	}
	if !bytes.Equal(appendOrdered(nil, json.Number("-0.0")), appendOrdered(nil, json.Number("0"))) {
		t.Error("minus zero is not zero")
	}
}

// Stored indexes hold these bytes. A change needs a new version of the rules.
func TestEntriesNeverChange(t *testing.T) {
	digest, index := sha256.New(), by("s", "v")
	digest.Write([]byte(index.ID()))
	indexer, _ := index.Compile()
	for first := rune(0); first < 0x33000; first += 32 {
		var text []rune
		for c := range rune(32) {
			text = append(text, first+c)
		}
		value := fmt.Appendf(nil, `{"s":%s,"v":[%d.5,null,true,{"a":-1}]}`, encode(string(text)), first)
		digest.Write(indexer.Entry(NewDocument(string(text[:1]), value)))
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)[:8]); got != "d9e66571312d7fad" {
		t.Errorf("the digest is %s", got)
	}
}

// Node has ICU too. These characters have kept their order since Unicode 6.2.
func TestRandomTextsCompareAsInICU(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("aAbBeEéÉèlL·sßæÆ0 9_-.$€\x00\x01\t" +
		"иИй\u0306ωΩάאبकเกあ가각一二😀\ufff0")
	pairs := make([][2]string, 20_000)
	for i := range pairs {
		text := make([]rune, 1+random.IntN(4))
		for j := range text {
			text[j] = alphabet[random.IntN(len(alphabet))]
		}
		pairs[i][0] = string(text)
		text[random.IntN(len(text))] = alphabet[random.IntN(len(alphabet))]
		pairs[i][1] = string(text[:len(text)-random.IntN(2)])
	}
	node := exec.CommandContext(t.Context(), needs.Program(t, "node"), "-e", `
		const { compare } = new Intl.Collator("en"), pairs = JSON.parse(require("fs").readFileSync(0));
		console.log(JSON.stringify(pairs.map(([a, b]) => compare(a, b))))`)
	node.Stdin = bytes.NewReader(encode(pairs))
	output, err := node.Output()
	var orders []int
	if err != nil || json.Unmarshal(output, &orders) != nil {
		t.Fatal(err)
	}
	for i, pair := range pairs {
		a, b := appendSortKey(nil, pair[0]), appendSortKey(nil, pair[1])
		if got := bytes.Compare(a, b); got != orders[i] {
			t.Fatalf("%+q: got %d, and ICU %d", pair, got, orders[i])
		}
		if whole := appendSortKey(nil, pair[0]+pair[1]); !bytes.HasPrefix(whole, appendSortPrefix(nil, pair[0])) {
			t.Fatalf("%+q: the first's prefix does not begin the key of both", pair)
		}
	}
}
