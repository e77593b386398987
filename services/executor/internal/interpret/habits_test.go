package interpret

import (
	"slices"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestHabitsFollowTheArgsOfAnArray(t *testing.T) {
	keysOf := func(from, to string) []string { // as chaincode's are stored: a plain key, and a composite one
		return []string{"k:" + from, "k:\x01\x01paid\x01\x01" + to + "\x01\x01"}
	}
	argsOf := func(from, to string) jsonx.Raw { return jsonx.MustMarshal([]string{from, to, "5"}) }
	var h habits
	for _, call := range [][2]string{{"ann", "bob"}, {"cy", "dee"}} {
		var used []template
		for _, key := range keysOf(call[0], call[1]) {
			texts := textsOf("org1", argsOf(call[0], call[1]))
			used = append(used, templateOf(ledger.Key{Contract: "bank", Key: key}, true, texts))
		}
		h.learn("Transfer", used)
	}
	var likely []string
	for _, key := range h.likelyKeys("org1", &ledger.Action{Action: "Transfer", Args: argsOf("eve", "fay")}) {
		likely = append(likely, key.Key.Key)
	}
	if want := keysOf("eve", "fay"); !slices.Equal(likely, want) {
		t.Errorf("got %q, want %q", likely, want)
	}
}
