// Package jsonx fixes how the product reads and writes JSON. Duplicate names and invalid UTF-8
// are refused, so no two readers can see different values, and users' values keep their bytes,
// so no number passes through a float.
package jsonx

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/internal/platform/textfile"
)

// Raw is one encoded JSON value.
type Raw = jsontext.Value

// MaxDepth bounds the nesting of a user's value.
const MaxDepth = 64

var (
	writeOptions  = json.JoinOptions(jsontext.PreserveRawStrings(true), json.Deterministic(true))
	strictOptions = json.RejectUnknownMembers(true)
)

// Marshal encodes v on one line, with map keys sorted.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, writeOptions) }

// MustMarshal is Marshal for values built by this program, where failing is a bug.
func MustMarshal(v any) Raw {
	encoded, err := Marshal(v)
	if err != nil {
		panic(fmt.Errorf("encode %T: %w", v, err))
	}
	return encoded
}

// Unmarshal decodes data and ignores members that v does not have.
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

// UnmarshalStrict decodes what a person wrote, where an unknown member is likely a typing error.
func UnmarshalStrict(data []byte, v any) error { return json.Unmarshal(data, v, strictOptions) }

// UnmarshalFile applies Unmarshal or UnmarshalStrict to text as an editor saved it. Its errors give a
// line and a column.
func UnmarshalFile(text []byte, v any, unmarshal func([]byte, any) error) error {
	text = textfile.Decode(text)
	return Locate(text, unmarshal(text, v))
}

// AppendString appends s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendString(dst []byte, s string) []byte {
	if plainPrefix(s) == len(s) {
		return append(append(append(dst, '"'), s...), '"')
	}
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}

// IsNull reports whether value is missing or null.
func IsNull(value Raw) bool { return len(value) == 0 || string(value) == "null" }

// Normalize checks bytes from outside and returns them as the ledger keeps them: without white
// space between tokens or a byte order mark. It may overwrite its argument.
func Normalize(data []byte) (Raw, error) {
	var value Raw
	if err := UnmarshalFile(data, &value, Unmarshal); err != nil {
		return nil, err
	}
	return Tidy(value)
}

// Tidy is Normalize for a value that Unmarshal has already checked.
func Tidy(value Raw) (Raw, error) {
	if bytes.ContainsAny(value, " \t\r\n") {
		if err := value.Compact(); err != nil {
			return nil, err
		}
	}
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= MaxDepth {
		return value, nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return nil, err
		}
		switch depth := decoder.StackDepth(); {
		case depth == 0:
			return value, nil
		case depth > MaxDepth:
			return nil, fmt.Errorf("JSON is nested deeper than %d levels", MaxDepth)
		}
	}
}
