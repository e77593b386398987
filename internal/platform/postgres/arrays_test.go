package postgres

import (
	"bytes"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
)

func TestArraysAreEncodedAsPgxDoes(t *testing.T) {
	usual, direct := pgtype.NewMap(), pgtype.NewMap()
	encodeArraysDirectly(direct)
	many := slices.Repeat([][]byte{make([]byte, 4000)}, 200)
	for oid, values := range map[uint32][]any{
		pgtype.ByteaArrayOID: {[][]byte(nil), [][]byte{}, [][]byte{nil, {}, {1}}, many},
		pgtype.TextArrayOID:  {[]string(nil), []string{}, []string{"", "é", "NULL"}, []*string{nil}},
		pgtype.Int8ArrayOID:  {[]int64(nil), []int64{}, []int64{-1, 1 << 40}, []int{3}},
	} {
		for _, value := range values {
			for _, format := range []int16{pgtype.BinaryFormatCode, pgtype.TextFormatCode} {
				want, _ := usual.Encode(oid, format, value, []byte{7})
				got, err := direct.Encode(oid, format, value, []byte{7})
				if err != nil || !bytes.Equal(got, want) || (got == nil) != (want == nil) {
					t.Errorf("a %T in format %d gives %.40x (%v), want %.40x", value, format, got, err, want)
				}
			}
		}
	}
	allocations := func(types *pgtype.Map) float64 {
		return testing.AllocsPerRun(2, func() {
			_, _ = types.Encode(pgtype.ByteaArrayOID, pgtype.BinaryFormatCode, many, nil)
		})
	}
	if saved := allocations(usual) - allocations(direct); saved < 10 {
		t.Errorf("it saves %v allocations", saved)
	}
}
