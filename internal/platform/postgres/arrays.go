package postgres

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
)

// presizeByteArrays has pgx make room for a [][]byte at once. Its buffer otherwise grows by a quarter at a time,
// which for bulk writes leaves five times their size in garbage.
func presizeByteArrays(types *pgtype.Map) {
	usual, _ := types.TypeForOID(pgtype.ByteaArrayOID)
	types.RegisterType(&pgtype.Type{Name: usual.Name, OID: usual.OID, Codec: presizingCodec{usual.Codec}})
}

type presizingCodec struct{ pgtype.Codec }

func (c presizingCodec) PlanEncode(types *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if _, isBytes := value.([][]byte); isBytes {
		return presizingPlan{types.PlanEncode(oid, format, pgtype.FlatArray[[]byte]{})}
	}
	return c.Codec.PlanEncode(types, oid, format, value)
}

type presizingPlan struct{ flat pgtype.EncodePlan }

func (p presizingPlan) Encode(value any, buffer []byte) ([]byte, error) {
	const headerBytes, lengthBytes = 20, 4
	elements, _ := value.([][]byte)
	size := headerBytes
	for _, element := range elements {
		size += lengthBytes + len(element)
	}
	return p.flat.Encode(pgtype.FlatArray[[]byte](elements), slices.Grow(buffer, size))
}
