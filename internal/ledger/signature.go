package ledger

import (
	"crypto/ed25519"

	voi "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// signatureRule is the one acceptance rule for senders' signatures. It is the cofactored equation,
// under which checking one signature and checking a batch always agree. With any other rule a
// crafted signature could pass on the executor and fail on a validator.
var signatureRule = &voi.Options{Verify: voi.VerifyOptionsDefault}

// signatureBatchSize is where a batch's gain has levelled off. One bad signature makes its batch be
// checked one by one.
const signatureBatchSize = 1024

// VerifySignatures reports for each transaction whether the key at its index signed it.
func VerifySignatures(transactions []*Transaction, keys []ed25519.PublicKey) []bool {
	valid := make([]bool, 0, len(transactions))
	if len(transactions) == 1 {
		tx, key := transactions[0], voi.PublicKey(keys[0])
		return append(valid, len(key) == voi.PublicKeySize &&
			voi.VerifyWithOptions(key, tx.SignedBytes(), tx.Signature, signatureRule))
	}
	batch := voi.NewBatchVerifierWithCapacity(min(len(transactions), signatureBatchSize))
	for start := 0; start < len(transactions); start += signatureBatchSize {
		batch.Reset().ForceNoPublicKeyExpansion()
		for i := start; i < min(start+signatureBatchSize, len(transactions)); i++ {
			batch.AddWithOptions(voi.PublicKey(keys[i]), transactions[i].SignedBytes(), transactions[i].Signature,
				signatureRule)
		}
		_, each := batch.Verify(nil)
		valid = append(valid, each...)
	}
	return valid
}
