package erase

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const maxPreviewItems = 1000

// Preview says what a request would erase, as far as one viewer may know.
type Preview struct {
	// Transactions would lose parts. They are the newest, and More is set if there are further ones.
	Transactions []Place `json:"transactions"`
	More         bool    `json:"more"`
	// KeepsValue is set if the key has a value now. Public counts its past values that were never sealed.
	KeepsValue bool `json:"keeps_value"`
	Public     int  `json:"public"`
}

// Place finds a transaction.
type Place struct {
	ID       ledger.Hash `json:"id"`
	BlockNum int64       `json:"block_num"`
}

var errEnough = errors.New("the preview is full")

// Look makes the preview. To a viewer outside its audience, a key has never had a value.
func Look(
	ctx context.Context, store chain.Store, viewer ledger.Viewer, request system.ErasureRequest,
) (Preview, error) {
	var preview Preview
	if request.Key == "" {
		found, err := store.Transaction(ctx, request.Transaction)
		if err != nil || found == nil {
			return preview, err
		}
		receipt, err := ledger.DecodeReceipt(found.Leaf)
		if err == nil && slices.Contains(receipt.SealedBy, request.Contract) {
			preview.Transactions = []Place{{receipt.ID, found.BlockNum}}
		}
		return preview, err
	}
	key, newest := ledger.Key{Contract: request.Contract, Key: request.Key}, true
	err := eachRevision(ctx, store, key, math.MaxInt64, func(revision chain.Revision) error {
		write, shows := viewer.Write(revision.Write())
		if !shows {
			return nil
		}
		if write.Audience != "" && write.Value == nil && !write.Erased {
			// A deletion has no value to lose, so it counts while its transaction is whole.
			found, err := store.Transaction(ctx, revision.ID)
			if err != nil || found == nil {
				return err
			}
			write.Erased = !found.Parts.Whole()
		}
		switch {
		case newest && write.Value != nil:
			preview.KeepsValue = true
		case write.Audience == "" && write.Value != nil:
			preview.Public++
		case write.Audience == "" || write.Erased:
		case len(preview.Transactions) == maxPreviewItems:
			return errEnough
		default:
			preview.Transactions = append(preview.Transactions, Place{revision.ID, revision.BlockNum})
		}
		newest = false
		return nil
	})
	if preview.More = errors.Is(err, errEnough); preview.More {
		return preview, nil
	}
	return preview, err
}
