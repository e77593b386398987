package waves

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"

	"github.com/indenture/indenture/contracts/token"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/internal/testkit/wavescontract"
	indenture "github.com/indenture/indenture/sdk/go"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/protocoltest"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/process"
)

// The test program also serves as both contracts.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "as-waves":
		wavescontract.Main()
	case "as-token":
		indenture.Main(token.Contract)
	default:
		os.Exit(m.Run())
	}
}

var wavesImage, tokenImage = "sha256:" + strings.Repeat("1", 64), "sha256:" + strings.Repeat("2", 64)

func processes(t testing.TB) runtime.Runtime {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	waves := []string{program, "as-waves"}
	return process.Runtime{Sockets: runtime.NewSockets("", hosttest.NewOwner()), Commands: map[string][]string{
		unruly.SDK: waves, unruly.Plain: waves, wavesImage: waves, tokenImage: {program, "as-token"},
	}}
}

// params spells an action, and then keys and values, as a call's args.
func params(action string, pairs ...any) string {
	list := []param{{Key: "action", Type: "string", Value: jsonx.MustMarshal(action)}}
	for i := 0; i < len(pairs); i += 2 {
		p := param{Key: pairs[i].(string), Type: "string", Value: jsonx.MustMarshal(pairs[i+1])}
		switch value := pairs[i+1].(type) {
		case int:
			p.Type = "integer"
		case bool:
			p.Type = "boolean"
		case []byte:
			p.Type, p.Value = "binary", jsonx.MustMarshal("base64:"+base64.StdEncoding.EncodeToString(value))
		}
		list = append(list, p)
	}
	return string(jsonx.MustMarshal(list))
}

func callOf(action string, pairs ...any) contract.Call {
	return hosttest.Call("call", params(action, pairs...))
}

func TestSuite(t *testing.T) {
	t.Parallel()
	protocoltest.Run(t, protocoltest.Subject{
		Protocol: Protocol{}, Runtime: processes, BareErrors: true,
		Call: func(action, args string) contract.Call {
			var members struct {
				Key  string `json:"key"`
				Text string `json:"text"`
			}
			if err := jsonx.Unmarshal([]byte(args), &members); err != nil || action == ledger.ConstructorAction {
				return hosttest.Call(action, args)
			}
			return callOf(action, "key", members.Key, "text", members.Text)
		},
		Read:   callOf("flood", "key", "n", "times", 1),
		Refuse: func(message string) contract.Call { return callOf("refuse", "message", message) },
		Breaches: map[string]contract.Call{
			"another transaction's id": callOf("wrong_id"),
			"a wrong token":            callOf("wrong_token"),
			"no protocol buffer":       callOf("garble", "bytes", []byte{0xff}, "times", 1),
			"text that is not UTF-8":   callOf("garble", "bytes", []byte{0x0a, 1, 0xff}, "times", 1),
			"too many items":           callOf("garble", "bytes", []byte{0x12, 0}, "times", maxFields+1),
			"an oversized message":     callOf("garble", "bytes", make([]byte, 1024), "times", maxMessageBytes/1024+1),
			"a flood of wrong tokens":  callOf("flood", "key", "n", "times", 10_000, "token", "x"),
		},
	})
}
