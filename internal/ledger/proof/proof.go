// Package proof makes and checks RFC 6962 proofs about a ledger's log of receipts. Checking needs
// only public keys.
package proof

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/textfile"
)

// Inclusion shows that a receipt, with its events and writes, is in the log of a checkpoint.
type Inclusion struct {
	Leaf       []byte   `json:"leaf"`
	Index      int64    `json:"index"`
	Path       [][]byte `json:"path"`
	Checkpoint string   `json:"checkpoint"`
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

// Keys are those whose signatures a checkpoint must bear.
type Keys struct {
	Executor ed25519.PublicKey
	// Validators may be empty. Of any that are given, more than two thirds must have cosigned.
	Validators []ledger.Validator
}

// Signed is a checkpoint whose signatures are good.
type Signed struct {
	ledger.Checkpoint
	Cosigners []string
}

// ErrNotCosigned means that a checkpoint bears the executor's signature, but too few of the validators'.
var ErrNotCosigned = errors.New("too few validators have cosigned the checkpoint")

// Open checks the signatures of a checkpoint, which an editor or a shell may have saved.
func (k Keys) Open(checkpoint string) (Signed, error) {
	checkpoint = strings.TrimSpace(strings.ReplaceAll(string(textfile.Decode([]byte(checkpoint))), "\r\n", "\n")) + "\n"
	origin, _, _ := strings.Cut(checkpoint, "\n")
	if id := ledger.ID(k.Executor); origin != ledger.Origin(id) {
		return Signed{}, fmt.Errorf("not a checkpoint of ledger %s: it begins with %.64q", id, origin)
	}
	opened, cosigners, err := ledger.OpenCheckpoint(checkpoint, k.Executor, k.Validators)
	if needed := ledger.Finality(len(k.Validators)); err == nil && len(cosigners) < needed {
		err = fmt.Errorf("%w: it needs %d of %d, and has %v", ErrNotCosigned, needed, len(k.Validators), cosigners)
	}
	return Signed{opened, cosigners}, err
}

// Verify returns the receipt that is proved, and the checkpoint that it is proved against.
func (p *Inclusion) Verify(keys Keys) (*ledger.Receipt, Signed, error) {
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
	receipt, err := ledger.DecodeReceipt(p.Leaf)
	return receipt, signed, err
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
