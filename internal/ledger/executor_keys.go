package ledger

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
)

// MaxExecutorKeys bounds how often the key can be replaced, since every proof carries all of them.
const MaxExecutorKeys = 256

// ExecutorKeysKey locates the ExecutorKeys. It is absent until the first key has been replaced.
var ExecutorKeysKey = Key{AccountsContract, "executor_keys"}

// ExecutorKey is one of the keys that have signed a ledger's blocks.
type ExecutorKey struct {
	PublicKey ed25519.PublicKey `json:"public_key"`
	// Handover is the signature by which the key before this one names it. The first has none.
	Handover []byte `json:"handover,omitzero"`
	// FromBlock is the first block that it signs. No signature covers it, and the state leaves it out.
	FromBlock int64 `json:"from_block,omitzero"`
}

// ExecutorKeys are a ledger's, oldest first. The id is a hash of the first, and each names the next, so the
// id alone is enough to check them all.
type ExecutorKeys []ExecutorKey

// HandOver returns the entry for the key that follows the one at a place, counted from 1.
func HandOver(ledgerID string, place int, from ed25519.PrivateKey, to ed25519.PublicKey) ExecutorKey {
	return ExecutorKey{PublicKey: to, Handover: ed25519.Sign(from, handover(ledgerID, place+1, to))}
}

func handover(ledgerID string, place int, key ed25519.PublicKey) []byte {
	return fmt.Appendf(nil, "indenture/executor-key/v1\n%s\n%d\n%x\n", ledgerID, place, []byte(key))
}

// Check says why these are not the keys of a ledger.
func (keys ExecutorKeys) Check(ledgerID string) error {
	if len(keys) == 0 || len(keys) > MaxExecutorKeys {
		return fmt.Errorf("a ledger has 1 to %d keys of its executor, not %d", MaxExecutorKeys, len(keys))
	}
	if slices.ContainsFunc(keys, func(key ExecutorKey) bool { return len(key.PublicKey) != ed25519.PublicKeySize }) {
		return errors.New("an executor's key has 32 bytes")
	}
	if id := ID(keys[0].PublicKey); id != ledgerID {
		return fmt.Errorf("the executor's first key is that of ledger %s, not of %.64s", id, ledgerID)
	}
	for i := 1; i < len(keys); i++ {
		if !ed25519.Verify(keys[i-1].PublicKey, handover(ledgerID, i+1, keys[i].PublicKey), keys[i].Handover) {
			return fmt.Errorf("key %d of the executor did not hand over to key %d", i, i+1)
		}
	}
	return nil
}

// Newest returns the key that signs the next block, or nil if the list is empty.
func (keys ExecutorKeys) Newest() ed25519.PublicKey {
	if len(keys) == 0 {
		return nil
	}
	return keys[len(keys)-1].PublicKey
}

// MaySign reports whether the key at an index may sign a block, as far as the list says when each took over.
func (keys ExecutorKeys) MaySign(index int, blockNum int64) bool {
	retired := index+1 < len(keys) && keys[index+1].FromBlock != 0 && blockNum >= keys[index+1].FromBlock
	return blockNum >= keys[index].FromBlock && !retired
}
