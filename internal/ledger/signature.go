package ledger

import (
	"crypto/ed25519"
	"sync"

	voi "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// signatureRule is the one acceptance rule for Ed25519 signatures. It is the cofactored equation,
// under which checking one signature and checking a batch always agree. With any other rule a
// crafted signature could pass on the executor and fail on a validator.
var signatureRule = &voi.Options{Verify: voi.VerifyOptionsDefault}

// signatureBatchSize is where a batch's gain has levelled off. One bad signature makes its batch be
// checked one by one.
const signatureBatchSize = 1024

// expandAfter is how often in a row a key must come before expanding it pays.
const expandAfter = 3

// verifier is what one check of many signatures leaves to the next.
type verifier struct {
	batch voi.BatchVerifier
	// message is scratch space: the batch hashes a message at once, and keeps none.
	message []byte
	// recent holds the last key that began with each byte. Unpacking a key is a quarter of a check.
	recent [256]recentKey
}

type recentKey struct {
	key      [ed25519.PublicKeySize]byte
	uses     int
	expanded *voi.ExpandedPublicKey
}

var verifiers = sync.Pool{New: func() any { return new(verifier) }}

// VerifySignatures reports for each transaction whether the key at its index signed it.
func VerifySignatures[Key ~[]byte](transactions []*Transaction, keys []Key) []bool {
	valid := make([]bool, len(transactions))
	if len(transactions) == 1 {
		valid[0] = transactions[0].IsSignedWith(keys[0])
		return valid
	}
	batched := func(i int) bool { return !transactions[i].es256 && AlgorithmOf(keys[i]) == EdDSA }
	v := verifiers.Get().(*verifier)
	defer verifiers.Put(v)
	for start := 0; start < len(transactions); start += signatureBatchSize {
		v.batch.Reset().ForceNoPublicKeyExpansion()
		end := min(start+signatureBatchSize, len(transactions))
		for i := start; i < end; i++ {
			if batched(i) {
				v.add(transactions[i], ed25519.PublicKey(keys[i]))
			}
		}
		_, each := v.batch.Verify(nil)
		for i := start; i < end; i++ {
			if batched(i) {
				valid[i], each = each[0], each[1:]
			} else {
				valid[i] = transactions[i].IsSignedWith(keys[i])
			}
		}
	}
	return valid
}

func (v *verifier) add(tx *Transaction, key ed25519.PublicKey) {
	v.message = tx.appendSigned(v.message[:0])
	if expanded := v.expanded(key); expanded != nil {
		v.batch.AddExpandedWithOptions(expanded, v.message, tx.Signature, signatureRule)
	} else {
		v.batch.AddWithOptions(voi.PublicKey(key), v.message, tx.Signature, signatureRule)
	}
}

// expanded returns nil unless a key keeps coming.
func (v *verifier) expanded(key ed25519.PublicKey) *voi.ExpandedPublicKey {
	recent := &v.recent[key[0]]
	if whole := [ed25519.PublicKeySize]byte(key); recent.key != whole {
		*recent = recentKey{key: whole}
	}
	recent.uses++
	if recent.uses == expandAfter {
		recent.expanded, _ = voi.NewExpandedPublicKey(voi.PublicKey(key)) // nil for a key that the batch will refuse
	}
	return recent.expanded
}
