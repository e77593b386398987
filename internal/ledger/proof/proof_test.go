package proof_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"testing"

	independent "github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

func key(seed byte) ed25519.PrivateKey { return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, 32)) }

var executor = proof.Keys{Executor: keyfile.Public(key(0))}

// logOf returns the leaves, the checkpoint after each, and the stored hashes.
func logOf(size int) (leaves [][]byte, checkpoints []ledger.Checkpoint, hashes tlog.HashReaderFunc) {
	var log ledger.Log
	var stored []byte
	for i := range size {
		leaves = append(leaves, (&ledger.Receipt{Rules: ledger.NewestRules, SizeBytes: i}).Append(nil))
		stored = log.Append(stored, leaves[i])
		checkpoints = append(checkpoints, ledger.Checkpoint{
			Ledger: ledger.ID(executor.Executor), Size: log.Size(), Root: log.Root(), BlockNum: log.Size(),
		})
	}
	return leaves, checkpoints, func(indexes []int64) (found []tlog.Hash, err error) {
		for _, index := range indexes {
			found = append(found, tlog.Hash(stored[32*index:]))
		}
		return found, nil
	}
}

func TestEveryProofOfASmallLogVerifiesHereAndElsewhere(t *testing.T) {
	leaves, checkpoints, hashes := logOf(19)
	for _, newer := range checkpoints {
		for index, older := range checkpoints[:newer.Size] {
			path, err := proof.InclusionPath(int64(index), newer.Size, hashes)
			included := proof.Inclusion{
				Leaf: leaves[index], Index: int64(index), Path: path, Checkpoint: newer.Sign(key(0)),
			}
			_, _, verifyErr := included.Verify(executor)
			err = errors.Join(err, verifyErr, independent.VerifyInclusion(
				rfc6962.DefaultHasher, uint64(index), uint64(newer.Size), rfc6962.DefaultHasher.HashLeaf(leaves[index]),
				path, newer.Root[:]))

			path, pathErr := proof.ConsistencyPath(older.Size, newer.Size, hashes)
			consistent := proof.Consistency{Path: path}
			err = errors.Join(err, pathErr, consistent.Verify(older, newer), independent.VerifyConsistency(
				rfc6962.DefaultHasher, uint64(older.Size), uint64(newer.Size), path, older.Root[:],
				newer.Root[:]))
			if err != nil {
				t.Fatalf("leaf %d of %d: %v", index, newer.Size, err)
			}

			included.Leaf, older.Root = leaves[(index+1)%len(leaves)], ledger.Hash{}
			if _, _, err := included.Verify(executor); err == nil || consistent.Verify(older, newer) == nil {
				t.Fatalf("a wrong proof of leaf %d of %d passed", index, newer.Size)
			}
		}
	}
}

func TestGivenValidatorsMustHaveCosigned(t *testing.T) {
	_, checkpoints, _ := logOf(1)
	keys, text := executor, checkpoints[0].Sign(key(0))
	var lines []string
	for i := range byte(4) {
		name := fmt.Sprint("v", i)
		cosigner, _ := ledger.NewCosigner(name, key(i+1))
		line, _ := cosigner.Cosign(checkpoints[0])
		lines = append(lines, line)
		keys.Validators = append(keys.Validators, ledger.Validator{Name: name, PublicKey: keyfile.Public(key(i + 1))})
	}
	if _, err := keys.Open(text + lines[0] + lines[1] + lines[1]); !errors.Is(err, proof.ErrNotCosigned) {
		t.Errorf("two cosigners, one of them twice: %v", err)
	}
	if signed, err := keys.Open(text + lines[0] + lines[1] + lines[3]); err != nil || len(signed.Cosigners) != 3 {
		t.Errorf("three cosigners: %v, %v", signed, err)
	}
	if _, err := keys.Open(checkpoints[0].Sign(key(9)) + lines[0] + lines[1] + lines[3]); err == nil {
		t.Error("a checkpoint passed without the executor's signature")
	}
}
