package indenture

import (
	"bytes"
	"encoding/json"
	"sync"
)

type encoder struct {
	buffer bytes.Buffer
	json   *json.Encoder
}

var encoders = sync.Pool{New: func() any {
	e := new(encoder)
	e.json = json.NewEncoder(&e.buffer)
	e.json.SetEscapeHTML(false)
	return e
}}

// marshal is json.Marshal, but leaves <, > and & as they are.
func marshal(value any) ([]byte, error) {
	if amount, isDecimal := value.(Decimal); isDecimal {
		text, err := amount.MarshalText()
		return append(append(append(make([]byte, 0, len(text)+2), '"'), text...), '"'), err
	}
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.buffer.Reset()
	if err := e.json.Encode(value); err != nil {
		return nil, err
	}
	return bytes.Clone(bytes.TrimSuffix(e.buffer.Bytes(), []byte("\n"))), nil
}

func appendString(b []byte, text string) []byte {
	if isPlain(text) {
		return append(append(append(b, '"'), text...), '"')
	}
	quoted, _ := marshal(text) // a string always encodes
	return append(b, quoted...)
}
