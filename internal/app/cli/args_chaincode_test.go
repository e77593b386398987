package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/chaincode/probe"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestWordsBecomeAChaincodesArgs(t *testing.T) {
	file := filepath.Join(t.TempDir(), "bytes")
	if err := os.WriteFile(file, []byte{0xff, 0}, 0o600); err != nil {
		t.Fatal(err)
	}
	words := func(action string, args ...string) Invocation { return Invocation{Action: action, Args: args} }
	for _, c := range []struct {
		Invocation
		want string
	}{
		{words("All"), `All []`},
		{words("Read", "5"), `Read ["5"]`},
		{words("Put", "a=b", "", "[1]", "@c"), `Put ["a=b","","[1]","@c"]`},
		{words("Put", `{"id": 1}`), `Put ["{\"id\": 1}"]`},
		{words("Put", ` ["a", {"base64":"/w=="}]`), `Put ["a",{"base64":"/w=="}]`},
		{words("Put", `{"args":["a"],"init":true}`), `Put {"args":["a"],"init":true}`},
		{words("Put", `["a", 5]`), "arg 2"},
		{words("übertragen", "a"), `_ ["übertragen","a"]`},
		{words("_", "Read", "a"), `Read ["a"]`},
		{Invocation{Action: "Bid", Transient: []string{"b=x=1,2", "a=@" + file}},
			`Bid {"args":[],"transient":{"a":{"base64":"/wA="},"b":"x=1,2"}}`},
		{Invocation{Action: "Bid", Transient: []string{"a=secret", "a=secret"}}, "a is given twice"},
		{Invocation{Action: "Bid", Transient: []string{`{"a":"secret=="}`}}, "NAME=TEXT"},
	} {
		action, err := c.chaincodeAction()
		if err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret")) ||
			err == nil && action.Action+" "+string(action.Args) != c.want {
			t.Errorf("%+v: got %s %s, %v; want %s", c.Invocation, action.Action, action.Args, err, c.want)
		}
	}
}

func TestAnyMetadataGivesAnABIThatTheLedgerTakes(t *testing.T) {
	for _, parameters := range []int{0, 3, 40} {
		functions := []probe.Function{{Name: "init"}, {Name: "größe"}, {Name: "Cars:Read", Evaluate: true}}
		for i := range 1_000 {
			function := probe.Function{Name: fmt.Sprint("F", i)}
			for j := range parameters {
				function.Parameters = append(function.Parameters, probe.Parameter{Name: fmt.Sprint(i, j), Type: "any"})
			}
			functions = append(functions, function)
		}
		document := chaincodeABI{Version: abi.Version, Fabric: fabric.Definition{Channel: "c", Chaincode: "cc"}}
		document.list(functions)
		parsed, err := abi.CheckV2(jsonx.MustMarshal(document))
		if err != nil {
			t.Fatalf("with %d parameters: %v", parameters, err)
		}
		if document.Actions["init"] != nil || document.Actions["F0"] == nil || !parsed.Action("Cars:Read").Query {
			t.Errorf("it lists %v", parsed.ActionNames())
		}
	}
}
