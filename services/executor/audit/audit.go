// Package audit checks a stored ledger against its own blocks, and exports and backs up a ledger.
package audit

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

// cacheBytes bounds the state that is held in memory, whatever the ledger's size.
const cacheBytes = 32 << 20

// Fault says which block is wrong. One with no block is about a key of the state, or the whole.
type Fault = check.Fault

// Progress hears of each block that is done.
type Progress func(block, head int64)

// Report describes a ledger that was read to its end.
type Report struct {
	Ledger       string      `json:"ledger"`
	Blocks       int64       `json:"blocks"`
	Transactions int64       `json:"transactions"`
	Head         ledger.Hash `json:"head"`
	// Cosigned is the newest block that validators are shown to have made irreversible.
	Cosigned int64 `json:"cosigned_block,omitzero"`
	Images   int   `json:"images,omitzero"`
	// MissingImages name the contracts' versions whose images were left out.
	MissingImages []string `json:"missing_images,omitempty"`
	// Keys counts a backup's files of secrets.
	Keys int `json:"keys,omitzero"`
	// AsOf is when a restored backup was made, unless the ledger was retired for it.
	AsOf time.Time `json:"as_of,omitzero"`
	// Hidden counts the sealed transactions of which some parts are not held, and Lacking names their contracts.
	Hidden  int64    `json:"hidden,omitzero"`
	Lacking []string `json:"lacking,omitempty"`
	// Erased counts the transactions that were not run again because of an erasure. NotRunAgain has the first of them.
	Erased      int64           `json:"erased,omitzero"`
	NotRunAgain []check.Skipped `json:"not_run_again,omitempty"`
	// NotImported lists what lies beside a ledger, and so is in no export.
	NotImported []string `json:"not_imported,omitempty"`
}

func reportOn(head ledger.Header) *Report {
	return &Report{Ledger: head.Ledger, Blocks: head.Num, Transactions: head.Size, Head: head.Hash()}
}

// maxListed bounds Report.NotRunAgain.
const maxListed = 10_000

// skips gathers the sealed transactions that a checker has not run again.
type skips struct {
	hidden, erased int64
	listed         []check.Skipped
}

func (s *skips) add(skipped check.Skipped) {
	if skipped.Reason == check.PartsHidden {
		s.hidden++
		return
	}
	s.erased++
	if len(s.listed) < maxListed {
		s.listed = append(s.listed, skipped)
	}
}

func (s *skips) addTo(report *Report, gaps chain.Gaps) {
	report.Hidden, report.Lacking, report.Erased, report.NotRunAgain = s.hidden, gaps.Contracts(), s.erased, s.listed
}

func fault(block int64, format string, args ...any) error {
	return &Fault{Block: block, Reason: fmt.Sprintf(format, args...)}
}

// Expected is what the caller knows of a ledger from elsewhere. Without it a ledger that was cut
// short, or replaced as a whole, is as good as any.
type Expected struct {
	Ledger string
	// Checkpoints were saved earlier. The ledger must hold their blocks.
	Checkpoints []string
}

// executorKeys returns what opens the checkpoints of the ledger with that first key. Each block's own signature is
// checked against the key of its time, so the later keys need only be ones that were handed over to.
func executorKeys(first ed25519.PublicKey, later ledger.ExecutorKeys) (proof.Keys, error) {
	return proof.Keys{Ledger: ledger.ID(first), Executor: first}.Learn(later)
}

// anchors are the saved checkpoints whose blocks are yet to come.
type anchors []ledger.Checkpoint

func (e Expected) open(executor proof.Keys) (anchors, error) {
	if id := executor.Ledger; e.Ledger != "" && e.Ledger != id {
		return nil, fault(0, "this is ledger %s, not %s", id, e.Ledger)
	}
	var saved anchors
	for _, text := range e.Checkpoints {
		signed, err := executor.Open(text)
		if err != nil {
			return nil, fmt.Errorf("the saved checkpoint: %w", err)
		}
		saved = append(saved, signed.Checkpoint)
	}
	return saved, nil
}

func (a anchors) check(block *ledger.Block) error {
	for _, saved := range a {
		if saved.BlockNum == block.Num && saved != block.Header.Checkpoint() {
			return fault(block.Num, "its id is %s, but %s in the saved checkpoint: the executor has signed two "+
				"histories", block.ID, saved.BlockID)
		}
	}
	return nil
}

func (a anchors) checkEnd(head int64) error {
	if i := slices.IndexFunc(a, func(saved ledger.Checkpoint) bool { return saved.BlockNum > head }); i >= 0 {
		return fault(head+1, "it is missing: the ledger ends at block %d, but the saved checkpoint is of block %d",
			head, a[i].BlockNum)
	}
	return nil
}

// checkCosigned checks that a checkpoint is a block's, and makes it irreversible. Where the block
// changes the validators, either set will do.
func checkCosigned(text string, header *ledger.Header, keys proof.Keys, sets ...[]ledger.Validator) error {
	err := errors.New("there were no validators")
	for _, set := range sets {
		if len(set) == 0 {
			continue
		}
		var signed proof.Signed
		keys.Validators = set
		signed, err = keys.Open(text)
		if err == nil && signed.Checkpoint == header.Checkpoint() {
			return nil
		} else if err == nil {
			err = errors.New("it is of another block")
		}
	}
	return fault(header.Num, "its cosigned checkpoint: %v", err)
}
