package contract

import (
	"math"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Newest is the bound at which a key's history begins.
const Newest = math.MaxInt64

// Revision is a public write to a key, or its deletion. Sealed writes are no part of a key's history, since only
// some nodes know of them.
type Revision struct {
	Position int64
	// Value is nil for a deletion.
	Value jsonx.Raw
	// Receipt is the writer's public leaf, without its actions, writes and result. Those may be large.
	Receipt *ledger.Receipt
	// LeafBytes is the size of the whole leaf.
	LeafBytes int
}

// AppendRevision adds what the leaf at a position shows of a key, if anything.
func AppendRevision(revisions []Revision, key ledger.Key, position int64, leaf []byte) ([]Revision, error) {
	receipt, err := ledger.DecodeReceipt(leaf)
	if err != nil {
		return nil, err
	}
	at, found := slices.BinarySearchFunc(receipt.Writes, key, ledger.Write.Compare)
	if !found {
		return revisions, nil
	}
	revision := Revision{Position: position, Receipt: receipt, LeafBytes: len(leaf)}
	if value := receipt.Writes[at].Value; !jsonx.IsNull(value) {
		revision.Value = value
	}
	receipt.Actions, receipt.Writes, receipt.Result = nil, nil, nil
	return append(revisions, revision), nil
}

// LastPosition returns the position of the first of some revisions, which is the newest, or else -1.
func LastPosition(revisions []Revision) int64 {
	if len(revisions) == 0 {
		return -1
	}
	return revisions[0].Position
}
