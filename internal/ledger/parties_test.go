package ledger_test

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestWhoIsNamedInArgs(t *testing.T) {
	for args, want := range map[string]string{
		`{"to":"bob","amount":"12.5","symbol":"USD","memo":"for rent"}`: "bob",
		`{"to":"alice"}`: "", // the sender
		`{"legs":[{"payee":"bob"},{"payee":"acme.pay-1"}],"n":5}`: "bob acme.pay-1",
		`{"to":"1001","amount":"1002"}`:                           "1001",
		`{"to":"\u0062ob"}`:                                       "bob",
		`{"memo":"say \"bob\"","x":"\\","y":"carol"}`:             "carol",
		`{"bob":true,"x":"","y":"-bob"}`:                          "",
		`"bob"`:                                                   "bob",
		`"` + strings.Repeat("a", ledger.MaxNameBytes+1) + `"`:    "",
	} {
		receipt := ledger.Receipt{Sender: "alice", Actions: []ledger.Trace{{Sender: "alice", Args: jsonx.Raw(args)}}}
		var named []string
		receipt.EachNamed(func(name []byte) { named = append(named, string(name)) })
		if got := strings.Join(named, " "); got != want {
			t.Errorf("%s names %q, want %q", args, got, want)
		}
	}
}
