package interpret

import (
	"context"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxHistoryBytes bounds the receipts that a transaction's histories decode. A small value may be in a large one.
const maxHistoryBytes = 8 * ledger.MaxReadBytes

// History implements contract.Reader. Each revision counts as one read.
func (r reader) History(ctx context.Context, key ledger.Key, before int64, limit int) ([]contract.Revision, error) {
	if limit < 1 || limit > ledger.MaxRangeItems {
		return nil, r.refuse(ledger.Refuse("limit_exceeded/page", limit, ledger.MaxRangeItems))
	}
	// Reading the key too lets a call that keeps going stale reserve it.
	if _, err := r.Get(ctx, key); err != nil {
		return nil, err
	}
	var revisions []contract.Revision
	for len(revisions) < limit { // in parts, so that large values meet the limit before they fill memory
		wanted := min(limit-len(revisions), valuesPerLoad)
		part, err := r.view.History(ctx, key, before, wanted)
		if err == nil {
			err = r.noteHistory(ctx, key, before, part)
		}
		if err != nil {
			return nil, r.refuse(err)
		}
		revisions = append(revisions, part...)
		if len(part) < wanted {
			break
		}
		before = part[wanted-1].Position
	}
	return revisions, nil
}

// noteHistory counts a page of a key's history as read.
func (a *Attempt) noteHistory(ctx context.Context, key ledger.Key, before int64, page []contract.Revision) (err error) {
	if _, noted := a.Reads.Histories[key]; !noted {
		newest := page
		if before != contract.Newest {
			if newest, err = a.view.History(ctx, key, contract.Newest, 1); err != nil {
				return err
			}
		}
		if a.Reads.Histories == nil {
			a.Reads.Histories = map[ledger.Key]int64{}
		}
		a.Reads.Histories[key] = contract.LastPosition(newest)
	}
	a.budget.revisions += len(page)
	for _, revision := range page {
		a.budget.readBytes += len(revision.Value)
		a.budget.historyBytes += revision.LeafBytes
	}
	if a.budget.historyBytes > maxHistoryBytes {
		return ledger.Refuse("limit_exceeded/history_bytes", maxHistoryBytes)
	}
	return a.checkReads()
}

// noteDeletion keeps chaincode's deletion of an absent key in that key's history, as a peer does. Only the world state
// has histories, and its keys are public.
func (a *Attempt) noteDeletion(key ledger.Key) {
	if !strings.HasPrefix(key.Key, fabric.StatePrefix) {
		return
	}
	if a.inHistory == nil {
		a.inHistory = map[ledger.Key]bool{}
	}
	a.inHistory[key] = true
}
