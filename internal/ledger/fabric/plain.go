package fabric

// These shortcuts are on every call's path. Each gives the general path's result, or gives up.

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// unquote returns the text of a JSON string.
func unquote(quoted []byte) (text []byte, ok bool) {
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return text, err == nil
}

// plainInput takes an array of strings without white space or escapes.
func plainInput(action string, args jsonx.Raw) (in Input, ok bool) {
	if action == GenericAction || args.Kind() != '[' {
		return in, false
	}
	in.Args = append(make([][]byte, 0, 6), []byte(action))
	p := jsonx.NewPlain(args)
	for range p.Elements() {
		in.Args = append(in.Args, bytes.Clone(p.Text()))
	}
	return in, p.Done()
}

// plainEvent takes what OnLedger makes of a payload that is text.
func plainEvent(args jsonx.Raw) *Event {
	members, opened := bytes.CutPrefix(args, []byte(`{"name":`))
	members, closed := bytes.CutSuffix(members, []byte(`}`))
	quotedName, quotedPayload, _ := bytes.Cut(members, []byte(`,"payload":`))
	if !opened || !closed {
		return nil
	}
	name, nameOK := unquote(quotedName)
	payload, payloadOK := unquote(quotedPayload)
	if !nameOK || !payloadOK {
		return nil
	}
	return &Event{Name: string(name), Payload: payload}
}
