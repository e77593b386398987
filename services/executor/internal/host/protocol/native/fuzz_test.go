package native

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

func FuzzMessage(f *testing.F) {
	for _, member := range []string{
		`"get":[{"key":"a"},{"contract":"token","key":""}]`,
		`"range":{"prefix":"a","start":"b","end":"c","after":"d","limit":1}`,
		`"transaction":"00"`,
		`"success":{"writes":{"a":null,"é":{"b":[-1]}},"events":[{"event":"e","args":{}},{}],"notify":[]},"used":[]`,
		`"success":{"deletes":["b"],"inline":[{"contract":"c","action":"a","args":null}],"result":null},"used":["a"]`,
		`"error":{"kind":"refusal","code":"a\u0000","message":"` + strings.Repeat("é", ledger.MaxMessageBytes) + `"}`,
		`"error":{"kind":"fatal"},"used":["a"]`,
		`"success":{"Governed":true,"Construct":{},"governed":true,"construct":{}}`,
		`"success":{"writes":{"a":1,"a":2}}`, `"get":[],"success":{}`,
		`"success":{"writes":{"a":[1]},"deletes":["b"],"events":[{"event":"e"}],"notify":["c"],` +
			`"inline":[{"contract":"c","action":"a"}],` +
			`"cancel":["n"],"schedule":[{"name":"n","at":"2040-01-01T00:00:00Z","contract":"c","action":"a"}],` +
			`"result":1}`,
	} {
		f.Add([]byte(`{"token":"aaaaaaaaaaaaaaaaaaaa0",` + member + `}`))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var m, plain, decoded message
		if plain.readPlain(line) && (jsonx.Unmarshal(line, &decoded) != nil || !reflect.DeepEqual(plain, decoded)) {
			t.Errorf("%q is %+v by the shortcut, and %+v by the library", line, plain, decoded)
		}
		var answer []byte
		if err := m.decode(line); err != nil {
			answer = appendRejection(nil, &protocol.Rejection{Code: protocol.CodeViolation, Message: err.Error()})
		} else if !m.isRead() {
			outcome := m.outcome()
			if outcome.Governed || outcome.Construct != nil {
				t.Error("a container has an effect that is for built-in contracts alone")
			}
			if refusal := outcome.Refusal; refusal != nil {
				text := refusal.Code + refusal.Message
				tooLong := len(text) > maxCodeBytes+ledger.MaxMessageBytes
				if !utf8.ValidString(text) || strings.Contains(text, "\x00") || tooLong {
					t.Errorf("the refusal cannot be stored: %q", text)
				}
			}
			return
		} else if m.Range != nil && m.Range.Limit < 0 {
			return // the ledger's reader refuses it, and this one does not
		} else if found, err := read(t.Context(), hosttest.NewSession(), "unruly", &m); err != nil {
			return
		} else {
			answer = found.append(nil)
		}
		if !jsonx.Raw(answer).IsValid() || bytes.IndexByte(answer, '\n') != len(answer)-1 {
			t.Errorf("the answer is not one line of JSON: %q", answer)
		}
	})
}
