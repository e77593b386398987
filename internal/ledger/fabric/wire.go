package fabric

import (
	"encoding/binary"
	"errors"
	"slices"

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

// message is an encoded message. Its methods give zeros after a fault, which err then holds.
type message struct {
	encoded []byte
	err     *error
}

func readMessage(encoded []byte, err *error) message { return message{encoded, err} }

// visit calls a function for each field of a number, and checks the form of all others.
func (m message) visit(wanted protowire.Number, found func(field)) {
	for b := m.encoded; len(b) > 0; {
		number, kind, tagBytes := protowire.ConsumeTag(b)
		var f field
		size := -1
		switch {
		case tagBytes < 0:
		case kind == protowire.VarintType:
			f.integer, size = protowire.ConsumeVarint(b[tagBytes:])
		case kind == protowire.BytesType:
			f.bytes, size = protowire.ConsumeBytes(b[tagBytes:])
			f.isBytes = true
		}
		if size < 0 {
			*m.err = errWire
			return
		}
		if b = b[tagBytes+size:]; number == wanted {
			found(f)
		}
	}
}

// one refuses a field that is given twice, since readers do not agree on what that means.
func (m message) one(number protowire.Number, isBytes bool) (only field) {
	seen := false
	m.visit(number, func(f field) {
		if seen || f.isBytes != isBytes {
			f, *m.err = field{}, errWire
		}
		only, seen = f, true
	})
	return only
}

func (m message) integer(number protowire.Number) uint64 { return m.one(number, false).integer }
func (m message) bytes(number protowire.Number) []byte   { return m.one(number, true).bytes }
func (m message) text(number protowire.Number) string    { return string(m.bytes(number)) }
func (m message) inner(number protowire.Number) message  { return message{m.bytes(number), m.err} }

func (m message) has(number protowire.Number) (found bool) {
	m.visit(number, func(field) { found = true })
	return found
}

func (m message) list(number protowire.Number) (list [][]byte) {
	m.visit(number, func(f field) {
		if list = append(list, f.bytes); !f.isBytes {
			*m.err = errWire
		}
	})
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
	w = slices.Grow(w, protowire.SizeTag(number)+protowire.SizeBytes(len(value)))
	return protowire.AppendBytes(protowire.AppendTag(w, number, protowire.BytesType), value)
}

// inner writes a message in place, which spares copying it once for each message around it.
func (w wire) inner(number protowire.Number, fill func(wire) wire) wire {
	const usualLengthBytes = 2
	before := len(w)
	w = protowire.AppendTag(w, number, protowire.BytesType)
	start := len(w) + usualLengthBytes
	w = fill(append(w, make([]byte, usualLengthBytes)...))
	if len(w) == start {
		return w[:before]
	}
	var length [binary.MaxVarintLen64]byte
	return slices.Replace(w, start-usualLengthBytes, start, protowire.AppendVarint(length[:0], uint64(len(w)-start))...)
}
