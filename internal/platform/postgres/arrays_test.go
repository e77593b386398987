package postgres

import (
	"bytes"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
)

func TestPresizedArraysAreEncodedAsUsual(t *testing.T) {
	usual, presized := pgtype.NewMap(), pgtype.NewMap()
	presizeByteArrays(presized)
	many := slices.Repeat([][]byte{make([]byte, 4000)}, 200)
	for _, value := range [][][]byte{nil, {}, {nil, {}, {1}}, many} {
		for _, format := range []int16{pgtype.BinaryFormatCode, pgtype.TextFormatCode} {
			want, _ := usual.Encode(pgtype.ByteaArrayOID, format, value, []byte{7})
			got, err := presized.Encode(pgtype.ByteaArrayOID, format, value, []byte{7})
			if err != nil || !bytes.Equal(got, want) || (got == nil) != (want == nil) {
				t.Errorf("%d elements in format %d give %.40x (%v), want %.40x", len(value), format, got, err, want)
			}
		}
	}
	allocations := func(types *pgtype.Map) float64 {
		return testing.AllocsPerRun(2, func() {
			_, _ = types.Encode(pgtype.ByteaArrayOID, pgtype.BinaryFormatCode, many, nil)
		})
	}
	if saved := allocations(usual) - allocations(presized); saved < 10 {
		t.Errorf("presizing saves %v allocations", saved)
	}
}
