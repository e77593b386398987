package abi

import (
	"math/big"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

var argsOptions = json.JoinOptions(
	json.RejectUnknownMembers(true),
	json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFunc(unmarshalWhole[int]), json.UnmarshalFunc(unmarshalWhole[int64]),
		json.UnmarshalFunc(unmarshalWhole[uint64]),
	)),
)

// UnmarshalArgs is jsonx.UnmarshalStrict for what an ABI has admitted. To JSON Schema 2.0 and 2e0 are integers, so
// they fit an integer here too. A jsonx.Raw keeps its bytes.
func UnmarshalArgs(args jsonx.Raw, out any) error { return json.Unmarshal(args, out, argsOptions) }

func unmarshalWhole[Integer any](encoded []byte, out *Integer) error {
	if jsontext.Value(encoded).Kind() == '0' && checkNumber(string(encoded)) == nil {
		if number, _ := new(big.Rat).SetString(string(encoded)); number.IsInt() {
			encoded = []byte(number.Num().String())
		}
	}
	return json.Unmarshal(encoded, out)
}
