package proof

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/textfile"
)

// Keys are those whose signatures a checkpoint must bear. One of Ledger and Executor is enough.
type Keys struct {
	Ledger string
	// Executor is the first key, after which the ledger is named.
	Executor ed25519.PublicKey
	// Succession holds the executor's keys as far as they are known. Open checks it against the ledger's id.
	Succession ledger.ExecutorKeys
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

func (k Keys) ledgerID() string {
	if k.Ledger != "" {
		return k.Ledger
	}
	return ledger.ID(k.Executor)
}

// Learn adds the keys that a stranger names after the known ones. It does not take their word for when each took over.
func (k Keys) Learn(named ledger.ExecutorKeys) (Keys, error) {
	known := slices.Clone(k.Succession)
	for i, key := range named {
		if i >= len(known) {
			known = append(known, ledger.ExecutorKey{PublicKey: key.PublicKey, Handover: key.Handover})
		} else if !known[i].PublicKey.Equal(key.PublicKey) {
			return k, fmt.Errorf("it names another key %d of the executor than ledger %s has", i+1, k.ledgerID())
		}
	}
	k.Succession = known
	return k, nil
}

// Open checks the signatures of a checkpoint, which an editor or a shell may have saved.
func (k Keys) Open(checkpoint string) (Signed, error) {
	checkpoint = string(textfile.Decode([]byte(checkpoint)))
	checkpoint = strings.TrimSpace(strings.ReplaceAll(checkpoint, "\r\n", "\n")) + "\n"
	origin, _, _ := strings.Cut(checkpoint, "\n")
	if id := k.ledgerID(); origin != ledger.Origin(id) {
		return Signed{}, fmt.Errorf("not a checkpoint of ledger %.64s: it begins with %.64q", id, origin)
	}
	signed, err := k.openWithAnyKey(checkpoint)
	if needed := ledger.Finality(len(k.Validators)); err == nil && len(signed.Cosigners) < needed {
		err = fmt.Errorf("%w: it needs %d of %d, and has %v", ErrNotCosigned, needed, len(k.Validators),
			signed.Cosigners)
	}
	return signed, err
}

func (k Keys) openWithAnyKey(checkpoint string) (signed Signed, err error) {
	keys := k.Succession
	switch {
	case len(keys) == 0 && k.Executor == nil:
		return signed, errors.New("no key of the executor is known")
	case len(keys) == 0:
		keys = ledger.ExecutorKeys{{PublicKey: k.Executor}}
	}
	if err := keys.Check(k.ledgerID()); err != nil {
		return signed, err
	}
	for i, key := range slices.Backward(keys) {
		signed.Checkpoint, signed.Cosigners, err = ledger.OpenCheckpoint(checkpoint, k.ledgerID(), key.PublicKey,
			k.Validators)
		if err == nil && !keys.MaySign(i, signed.BlockNum) {
			return signed, fmt.Errorf("key %d of the executor signed block %d, which was not its to sign", i+1,
				signed.BlockNum)
		}
		if err == nil {
			break
		}
	}
	return signed, err
}
