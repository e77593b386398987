package ledger_test

import (
	"crypto/ed25519"
	"crypto/sha512"
	"slices"
	"testing"

	"github.com/oasisprotocol/curve25519-voi/curve"
	"github.com/oasisprotocol/curve25519-voi/curve/scalar"

	"github.com/indenture/indenture/internal/ledger"
)

// craft signs with the secret a and the nonce r, and adds a point of small order to the commitment.
func craft(message []byte, a, r uint64, torsion *curve.EdwardsPoint) (ed25519.PublicKey, []byte) {
	secret, nonce := scalar.NewFromUint64(a), scalar.NewFromUint64(r)
	times := func(n *scalar.Scalar) *curve.EdwardsPoint {
		return curve.NewEdwardsPoint().MulBasepoint(curve.ED25519_BASEPOINT_TABLE, n)
	}
	public := must(times(secret).MarshalBinary())
	commitment := must(curve.NewEdwardsPoint().Add(times(nonce), torsion).MarshalBinary())
	digest := sha512.Sum512(slices.Concat(commitment, public, message))
	s := must(scalar.NewFromBytesModOrderWide(digest[:]))
	return public, append(commitment, must(s.Add(s.Mul(s, secret), nonce).MarshalBinary())...)
}

// unreduced adds the group's order to a signature's scalar.
func unreduced(signature []byte) []byte {
	signature = slices.Clone(signature)
	carry := 0
	for i, b := range must(ledger.ParseHash("edd3f55c1a631258d69cf7a2def9de1400000000000000000000000000000010")) {
		carry += int(signature[32+i]) + int(b)
		signature[32+i], carry = byte(carry), carry>>8
	}
	return signature
}

func TestBatchAndSingleChecksAgree(t *testing.T) {
	good := ledger.Sign(claims, key)
	var (
		names        []string
		transactions []*ledger.Transaction
		keys         []ed25519.PublicKey
		want         []bool
	)
	add := func(name string, valid bool) func(ed25519.PublicKey, []byte) {
		return func(key ed25519.PublicKey, signature []byte) {
			names, keys, want = append(names, name), append(keys, key), append(want, valid)
			transactions = append(transactions, &ledger.Transaction{Body: good.Body, Signature: signature})
		}
	}
	message, none, orderEight := good.SignedBytes(), curve.EIGHT_TORSION[0], curve.EIGHT_TORSION[1]
	for range 1022 { // so that the rest falls into two batches
		add("ordinary", true)(public, good.Signature)
	}
	add("crafted and sound", true)(craft(message, 5, 7, none))
	add("valid only by the cofactored equation", true)(craft(message, 5, 7, orderEight))
	add("of another message", false)(craft([]byte("other"), 5, 7, none))
	add("a key of small order", false)(craft(message, 0, 7, none))
	add("a commitment of small order", true)(craft(message, 5, 0, orderEight))
	add("a scalar that is not reduced", false)(public, unreduced(good.Signature))
	add("a key that begins as a good one does", false)(append([]byte{public[0]}, make([]byte, 31)...), good.Signature)
	add("a key that is no point", false)(append([]byte{2}, make([]byte, 31)...), good.Signature)
	add("a key that is not reduced", false)(append(append([]byte{0xf0}, slices.Repeat([]byte{0xff}, 30)...), 0x7f),
		good.Signature)
	add("a short key", false)(public[:31], good.Signature)
	add("no key", false)(nil, good.Signature)
	add("no signature", false)(public, nil)

	all := ledger.VerifySignatures(transactions, keys)
	for i := 1021; i < len(names); i++ {
		alone := ledger.VerifySignatures(transactions[i:i+1], keys[i:i+1])[0]
		// A key that is repeated takes another path.
		repeated := ledger.VerifySignatures(slices.Repeat(transactions[i:i+1], 8), slices.Repeat(keys[i:i+1], 8))
		if slices.Contains(repeated, !want[i]) {
			t.Errorf("%s: %v when repeated, want %t", names[i], repeated, want[i])
		}
		paired := ledger.VerifySignatures([]*ledger.Transaction{good, transactions[i]},
			[]ed25519.PublicKey{public, keys[i]})
		if alone != want[i] || !slices.Equal(paired, []bool{true, want[i]}) {
			t.Errorf("%s: %t alone and %v beside a good one, want %t", names[i], alone, paired, want[i])
		}
	}
	if !slices.Equal(all, want) {
		t.Errorf("all together: %v", all[1022:])
	}
}
