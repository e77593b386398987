package contract

import (
	"crypto/sha256"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestDigestIsAsDocumented(t *testing.T) {
	found, missing := ledger.Hash{2}, ledger.Hash{1}
	reads := Reads{
		Values: map[ledger.Key]jsonx.Raw{
			{Contract: "b", Key: "a"}: nil, {Contract: "a", Key: "é"}: jsonx.Raw(`1.0`),
		},
		Ranges: []ledger.Range{
			{Contract: "a", Start: "x"}, {Contract: "a", End: "z"}, {Contract: "a", Start: "x"},
		},
		Transactions: map[ledger.Hash]bool{found: true, missing: false},
	}
	const length = "\x00\x00\x00"
	want := "indenture/reads/v1\n" +
		"k" + length + "\x01a" + length + "\x02é" + length + "\x031.0" +
		"k" + length + "\x01b" + length + "\x01a" + length + "\x00" +
		"r" + length + "\x01a" + length + "\x00" + length + "\x01z" +
		"r" + length + "\x01a" + length + "\x01x" + length + "\x00" +
		"u" + length + "\x20" + string(missing[:]) +
		"t" + length + "\x20" + string(found[:])
	if got := reads.Digest(); got != sha256.Sum256([]byte(want)) {
		t.Errorf("the digest is %s", got)
	}
}
