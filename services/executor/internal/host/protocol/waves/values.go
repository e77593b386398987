package waves

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/wavespb"
)

// The state holds an integer, a boolean and a string as JSON does, so that other contracts can read them.
// Bytes are an object.
const binaryOpening, binaryClosing = `{"base64":"`, `"}`

// encodeValue returns nil for an entry without a value.
func encodeValue(entry *wavespb.Entry) jsonx.Raw {
	switch value := entry.GetValue().(type) {
	case *wavespb.Entry_Integer:
		return strconv.AppendInt(nil, value.Integer, 10)
	case *wavespb.Entry_Boolean:
		return strconv.AppendBool(nil, value.Boolean)
	case *wavespb.Entry_Text:
		return jsonx.AppendString(nil, value.Text)
	case *wavespb.Entry_Binary:
		return append(base64.StdEncoding.AppendEncode([]byte(binaryOpening), value.Binary), binaryClosing...)
	}
	return nil
}

// decodeValue gives a value of any other shape, which a native contract or an account wrote, as its JSON text.
func decodeValue(key string, stored jsonx.Raw) *wavespb.Entry {
	text := string(stored)
	switch text[0] {
	case 't', 'f':
		return &wavespb.Entry{Key: key, Value: &wavespb.Entry_Boolean{Boolean: text[0] == 't'}}
	case '"':
		_ = jsonx.Unmarshal(stored, &text) // the ledger stores only valid JSON
	case '{':
		encoded, opens := strings.CutPrefix(text, binaryOpening)
		if b, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, binaryClosing)); opens && err == nil {
			return &wavespb.Entry{Key: key, Value: &wavespb.Entry_Binary{Binary: b}}
		}
	default:
		if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
			return &wavespb.Entry{Key: key, Value: &wavespb.Entry_Integer{Integer: integer}}
		}
	}
	return &wavespb.Entry{Key: key, Value: &wavespb.Entry_Text{Text: text}}
}

// param is an entry as the node's REST API spells it.
type param struct {
	Key   string    `json:"key"`
	Type  string    `json:"type"`
	Value jsonx.Raw `json:"value"`
}

// parseParams reads args that have passed the ABI.
func parseParams(args jsonx.Raw) ([]*wavespb.Entry, error) {
	var call struct {
		Params []param `json:"params"`
	}
	into := any(&call)
	if args.Kind() == '[' {
		into = &call.Params
	}
	if err := jsonx.Unmarshal(args, into); err != nil {
		return nil, ledger.Refuse("invalid_args/form", jsonx.Explain(err))
	}
	entries := make([]*wavespb.Entry, len(call.Params))
	for i, p := range call.Params {
		entries[i] = p.entry()
		if entries[i] == nil {
			return nil, ledger.Refuse("invalid_args/param", p.Key, p.Type)
		}
	}
	return entries, nil
}

// entry returns nil if the value is not of the type.
func (p param) entry() *wavespb.Entry {
	var text string
	isText := p.Value.Kind() == '"' && jsonx.Unmarshal(p.Value, &text) == nil
	entry := &wavespb.Entry{Key: p.Key}
	var err error
	switch {
	case p.Type == "string" && isText:
		entry.Value = &wavespb.Entry_Text{Text: text}
	case p.Type == "binary" && isText:
		value := &wavespb.Entry_Binary{}
		digits := strings.TrimRight(strings.TrimPrefix(text, "base64:"), "=")
		value.Binary, err = base64.RawStdEncoding.DecodeString(digits)
		entry.Value = value
	case p.Type == "boolean":
		value := &wavespb.Entry_Boolean{}
		entry.Value, err = value, jsonx.Unmarshal(p.Value, &value.Boolean)
	case p.Type == "integer" && isText: // from a client whose numbers are floats
		value := &wavespb.Entry_Integer{}
		value.Integer, err = strconv.ParseInt(text, 10, 64)
		entry.Value = value
	case p.Type == "integer":
		value := &wavespb.Entry_Integer{}
		entry.Value, err = value, abi.UnmarshalArgs(p.Value, &value.Integer)
	}
	if err != nil || entry.Value == nil {
		return nil
	}
	return entry
}
