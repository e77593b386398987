// Package proof makes and checks RFC 6962 proofs about a ledger's log of receipts. Checking needs
// only public keys.
package proof

import (
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/internal/ledger"
)

// Inclusion shows that a receipt, with its events and writes, is in the log of a checkpoint.
type Inclusion struct {
	Leaf       []byte   `json:"leaf"`
	Index      int64    `json:"index"`
	Path       [][]byte `json:"path"`
	Checkpoint string   `json:"checkpoint"`
	// ExecutorKeys let the proof be checked from the ledger's id alone.
	ExecutorKeys ledger.ExecutorKeys `json:"executor_keys,omitempty"`
	// Parts, if there are any, reveal some of what a sealed leaf leaves out.
	Parts []Part `json:"parts,omitempty"`
}

// Consistency shows that the log of To receipts begins with the log of From receipts.
type Consistency struct {
	From int64    `json:"from"`
	To   int64    `json:"to"`
	Path [][]byte `json:"path"`
	// Checkpoint is that of size To, unless the caller chose the size.
	Checkpoint string `json:"checkpoint,omitzero"`
}

// InclusionPath returns the audit path of a leaf in the log of that size.
func InclusionPath(index, size int64, log tlog.HashReader) ([][]byte, error) {
	path, err := tlog.ProveRecord(size, index, log)
	return toBytes(path), err
}

// ConsistencyPath returns the path between two sizes of the log.
func ConsistencyPath(from, to int64, log tlog.HashReader) ([][]byte, error) {
	path, err := tlog.ProveTree(to, from, log)
	return toBytes(path), err
}

// Verify returns the receipt that is proved, with the parts that are revealed, and its checkpoint.
func (p *Inclusion) Verify(keys Keys) (*ledger.Receipt, Signed, error) {
	keys, err := keys.Learn(p.ExecutorKeys)
	if err != nil {
		return nil, Signed{}, err
	}
	signed, err := keys.Open(p.Checkpoint)
	if err != nil {
		return nil, signed, err
	}
	path, err := toHashes(p.Path)
	if err != nil {
		return nil, signed, err
	}
	if tlog.CheckRecord(path, signed.Size, tlog.Hash(signed.Root), p.Index, tlog.RecordHash(p.Leaf)) != nil {
		return nil, signed, fmt.Errorf("the receipt is not at position %d of the log that was signed for block %d",
			p.Index, signed.BlockNum)
	}
	receipt, err := ledger.OpenReceipt(p.Leaf, p.parts())
	if err != nil {
		return nil, signed, err
	}
	for i := range receipt.Parts {
		if part := &receipt.Parts[i]; !receipt.MayHold(part) {
			return nil, signed, fmt.Errorf("no action of the receipt can have made the revealed %s of %.80q",
				part.Kind, part.Contract)
		}
	}
	return receipt, signed, nil
}

// Verify checks that the newer checkpoint's log begins with the older one's.
func (p *Consistency) Verify(older, newer ledger.Checkpoint) error {
	path, err := toHashes(p.Path)
	if err != nil {
		return err
	}
	if tlog.CheckTree(path, newer.Size, tlog.Hash(newer.Root), older.Size, tlog.Hash(older.Root)) != nil ||
		older.Size == newer.Size && older != newer {
		return fmt.Errorf("the log signed for block %d does not go on from the log signed for block %d", newer.BlockNum,
			older.BlockNum)
	}
	return nil
}

func toBytes(hashes []tlog.Hash) [][]byte {
	path := make([][]byte, len(hashes))
	for i := range hashes {
		path[i] = hashes[i][:]
	}
	return path
}

func toHashes(path [][]byte) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(path))
	for i, hash := range path {
		if len(hash) != tlog.HashSize {
			return nil, fmt.Errorf("hash %d of the path has %d bytes, not %d", i, len(hash), tlog.HashSize)
		}
		hashes[i] = tlog.Hash(hash)
	}
	return hashes, nil
}
