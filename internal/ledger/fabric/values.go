package fabric

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

const base64Tag = "base64:"

// StoredValue returns a chaincode's value as the ledger holds it. A JSON object or array stays itself if the ledger
// would keep every byte of it. Other text becomes a string, and the rest a string that begins with "base64:". An empty
// value gives nil, which deletes. The result may share memory with the value.
func StoredValue(value []byte) jsonx.Raw {
	switch {
	case len(value) == 0:
		return nil
	case isKeptAsItIs(value):
		return value
	case isText(value) && !bytes.HasPrefix(value, []byte(base64Tag)):
		return jsonx.AppendString(make([]byte, 0, len(value)+2), string(value))
	}
	return append(base64.StdEncoding.AppendEncode([]byte(`"`+base64Tag), value), '"')
}

func isKeptAsItIs(value jsonx.Raw) bool {
	if value[0] != '{' && value[0] != '[' || !value.IsValid() {
		return false
	}
	tidied := value
	if bytes.ContainsAny(value, " \t\r\n") {
		tidied = value.Clone() // Tidy works in place
	}
	tidied, err := jsonx.Tidy(tidied)
	return err == nil && bytes.Equal(tidied, value)
}

// ValueOf undoes StoredValue. What another protocol has stored is read as its JSON, or as the text of a string. The
// result may share memory with the stored value.
func ValueOf(stored jsonx.Raw) []byte {
	if jsonx.IsNull(stored) {
		return nil
	}
	if stored[0] != '"' {
		return stored
	}
	text, ok := unquote(stored)
	if !ok {
		return stored
	}
	if encoded, tagged := bytes.CutPrefix(text, []byte(base64Tag)); tagged {
		if value, err := base64.StdEncoding.AppendDecode(nil, encoded); err == nil {
			return value
		}
	}
	return text
}

// isText reports whether bytes are UTF-8 whose only control characters are white space.
func isText(b []byte) bool {
	for _, c := range b {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			return false
		}
	}
	return utf8.Valid(b)
}

// Bytes are an argument or a payload. In JSON they are a string if they are text, and otherwise {"base64": "..."}.
type Bytes []byte

// AppendJSON adds the bytes' JSON to b.
func (v Bytes) AppendJSON(b []byte) []byte {
	if isText(v) {
		return jsonx.AppendString(b, string(v))
	}
	return append(base64.StdEncoding.AppendEncode(append(b, `{"base64":"`...), v), `"}`...)
}

// MarshalJSON implements json.Marshaler.
func (v Bytes) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

var errNoBytes = errors.New(`chaincode takes strings, and {"base64": "..."} for bytes that are no text; ` +
	`put a number or JSON in quotes`)

// UnmarshalJSON implements json.Unmarshaler.
func (v *Bytes) UnmarshalJSON(data []byte) error {
	var text string
	if jsonx.Raw(data).Kind() == '"' {
		err := jsonx.Unmarshal(data, &text)
		*v = Bytes(text)
		return err
	}
	var tagged struct {
		Base64 *string `json:"base64"`
	}
	if jsonx.UnmarshalStrict(data, &tagged) != nil || tagged.Base64 == nil {
		return errNoBytes
	}
	decoded, err := base64.StdEncoding.DecodeString(*tagged.Base64)
	if err != nil {
		return fmt.Errorf("base64 must be in the standard alphabet, with padding: %w", err)
	}
	*v = decoded
	return nil
}
