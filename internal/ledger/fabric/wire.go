package fabric

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// Fabric's messages are read and written here by their field numbers. Signatures cover their bytes, and generated
// code does not promise the same bytes in every release.

var errWire = errors.New("it is not the protobuf message that Fabric defines")

// field is one of a message's fields: an integer, or else bytes.
type field struct {
	integer uint64
	bytes   []byte
	isBytes bool
}

// message is a decoded message. Its methods give zeros after a fault, which err then holds.
type message struct {
	fields [9][]field // by number; no message that is read here has a higher one
	err    *error
}

func readMessage(b []byte, err *error) *message {
	m := &message{err: err}
	for len(b) > 0 {
		number, kind, tagBytes := protowire.ConsumeTag(b)
		if tagBytes < 0 {
			*err = errWire
			break
		}
		var f field
		size := -1
		switch b = b[tagBytes:]; kind {
		case protowire.VarintType:
			f.integer, size = protowire.ConsumeVarint(b)
		case protowire.BytesType:
			f.bytes, size = protowire.ConsumeBytes(b)
			f.isBytes = true
		}
		if size < 0 {
			*err = errWire
			break
		}
		if b = b[size:]; int(number) < len(m.fields) {
			m.fields[number] = append(m.fields[number], f)
		}
	}
	return m
}

// one refuses a field that is given twice, since readers do not agree on what that means.
func (m *message) one(number int, isBytes bool) field {
	switch found := m.fields[number]; {
	case len(found) == 1 && found[0].isBytes == isBytes:
		return found[0]
	case len(found) > 0:
		*m.err = errWire
	}
	return field{}
}

func (m *message) integer(number int) uint64 { return m.one(number, false).integer }
func (m *message) bytes(number int) []byte   { return m.one(number, true).bytes }
func (m *message) text(number int) string    { return string(m.bytes(number)) }
func (m *message) inner(number int) *message { return readMessage(m.bytes(number), m.err) }
func (m *message) has(number int) bool       { return len(m.fields[number]) > 0 }

func (m *message) list(number int) [][]byte {
	list := make([][]byte, len(m.fields[number]))
	for i, f := range m.fields[number] {
		if list[i] = f.bytes; !f.isBytes {
			*m.err = errWire
		}
	}
	return list
}

// wire is a message that is being written. As in proto3, a field that is zero or empty is left out.
type wire []byte

func (w wire) integer(number protowire.Number, value uint64) wire {
	if value == 0 {
		return w
	}
	return protowire.AppendVarint(protowire.AppendTag(w, number, protowire.VarintType), value)
}

func (w wire) bytes(number protowire.Number, value []byte) wire {
	if len(value) == 0 {
		return w
	}
	return w.element(number, value)
}

func (w wire) text(number protowire.Number, value string) wire { return w.bytes(number, []byte(value)) }

// element writes even an empty value, as a list needs.
func (w wire) element(number protowire.Number, value []byte) wire {
	return protowire.AppendBytes(protowire.AppendTag(w, number, protowire.BytesType), value)
}
