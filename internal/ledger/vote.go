package ledger

import (
	"crypto/sha256"
	"fmt"
)

// Vote is validators' agreement with a batch of guarded results.
type Vote struct {
	Version int `json:"v"`
	// Block is the committed block on which the batch was run.
	Block int64 `json:"block_num"`
	// Results holds a ResultDigest for each call that the signers agree with, back to back.
	Results []byte `json:"results"`
	// Signatures maps a validator's name to its Ed25519 signature of Statement.
	Signatures map[string][]byte `json:"signatures"`
}

// Statement returns the bytes that a validator signs.
func (v *Vote) Statement(ledgerID string) []byte {
	return fmt.Appendf(nil, "indenture/vote/v%d\n%s\n%d\n%x\n", v.Version, ledgerID, v.Block, sha256.Sum256(v.Results))
}

// ResultDigest binds all of a receipt that a re-run must repeat: everything but the time it took.
func (r *Receipt) ResultDigest() Hash {
	repeatable := *r
	repeatable.CPUMicros = 0
	return sha256.Sum256(repeatable.Append(append(make([]byte, 0, 1536), "indenture/result/v1\n"...)))
}
