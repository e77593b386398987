package postgres

import (
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
)

// encodeArraysDirectly replaces pgx's encoding of the arrays that bulk writes use. That one allocates for each
// element, and grows its buffer by a quarter at a time, which leaves five times their size in garbage.
func encodeArraysDirectly(types *pgtype.Map) {
	register := func(oid uint32, wrap func(pgtype.Codec) pgtype.Codec) {
		usual, _ := types.TypeForOID(oid)
		types.RegisterType(&pgtype.Type{Name: usual.Name, OID: oid, Codec: wrap(usual.Codec)})
	}
	register(pgtype.ByteaArrayOID, arrayCodecOf(pgtype.ByteaOID, func(b []byte) int {
		if b == nil {
			return nullLength
		}
		return len(b)
	}, func(to, b []byte) []byte { return append(to, b...) }))
	register(pgtype.TextArrayOID, arrayCodecOf(pgtype.TextOID, func(s string) int { return len(s) },
		func(to []byte, s string) []byte { return append(to, s...) }))
	register(pgtype.Int8ArrayOID, arrayCodecOf(pgtype.Int8OID, func(int64) int { return 8 },
		func(to []byte, n int64) []byte { return binary.BigEndian.AppendUint64(to, uint64(n)) }))
}

const nullLength = -1

// arrayCodec encodes a []T, and leaves all else to the usual codec.
type arrayCodec[T any] struct {
	pgtype.Codec
	elementOID uint32
	length     func(T) int
	append     func([]byte, T) []byte
}

func arrayCodecOf[T any](oid uint32, length func(T) int, add func([]byte, T) []byte) func(pgtype.Codec) pgtype.Codec {
	return func(usual pgtype.Codec) pgtype.Codec { return &arrayCodec[T]{usual, oid, length, add} }
}

func (c *arrayCodec[T]) PlanEncode(types *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if _, fits := value.([]T); fits && format == pgtype.BinaryFormatCode {
		return c
	}
	return c.Codec.PlanEncode(types, oid, format, value)
}

// Encode writes Postgres's binary form of an array with one dimension.
func (c *arrayCodec[T]) Encode(value any, b []byte) ([]byte, error) {
	const headerBytes, lengthBytes = 20, 4
	elements, _ := value.([]T)
	if elements == nil {
		return nil, nil
	}
	size, hasNull := headerBytes, uint32(0)
	for _, element := range elements {
		length := c.length(element)
		if length == nullLength {
			length, hasNull = 0, 1
		}
		size += lengthBytes + length
	}
	b = slices.Grow(b, size)
	const dimensions, firstIndex = 1, 1
	for _, word := range []uint32{dimensions, hasNull, c.elementOID, uint32(len(elements)), firstIndex} {
		b = binary.BigEndian.AppendUint32(b, word)
	}
	for _, element := range elements {
		b = c.append(binary.BigEndian.AppendUint32(b, uint32(c.length(element))), element)
	}
	return b, nil
}
