package client

import (
	"bytes"
	"encoding/json"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Decode is encoding/json's Unmarshal, except that a number in an interface becomes a json.Number and so keeps its
// digits. Nothing at all counts as null.
func Decode(value []byte, out any) error {
	if len(value) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	return decoder.Decode(out)
}

// encodeArgs takes nil, of any type, for no args.
func encodeArgs(args any) (jsonx.Raw, error) {
	encoded, err := encode(args)
	if jsonx.IsNull(encoded) {
		encoded = jsonx.Raw("{}")
	}
	return encoded, err
}

// encode follows encoding/json, whose tags an application's types have.
func encode(value any) (jsonx.Raw, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes()), err
}
