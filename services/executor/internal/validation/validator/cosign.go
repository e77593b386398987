package validator

import (
	"context"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

const (
	// finalityPause gathers the blocks of a busy ledger into fewer requests and commits.
	finalityPause = 20 * time.Millisecond
	// repeatAfter is when a cosignature is sent again, for an executor that has restarted.
	repeatAfter = time.Second
)

// cosignAlways signs only blocks that are in the validator's own database, which holds one block of
// each size for good. So it cannot sign two different checkpoints of one size.
func (v *Validator) cosignAlways(ctx context.Context) error {
	cosigner, err := ledger.NewCosigner(v.Account, v.Key)
	if err != nil {
		return err
	}
	for sent := int64(0); ; {
		tip, isMember := v.awaitMembership(ctx)
		if !isMember {
			return ctx.Err()
		}
		head := tip.Head.Num
		// Validators run at different speeds, and finality needs the same block from each.
		from := max(sent+1, v.executorIrreversible.Load()+1, tip.ValidatorsSince, head-quorum.MaxCosignatures+1)
		if sent == 0 {
			from = head // so that the executor knows how far this one has come
		}
		// The executor could otherwise keep a result from being checked by calling its parts erased.
		if from <= head && !v.awaitsPurge.Load() {
			if err := v.cosign(ctx, cosigner, from, head); err != nil {
				sleep.For(ctx, retryPause)
				continue
			}
			sent = head
			sleep.For(ctx, finalityPause)
		}
		select {
		case <-tip.Moved:
		case <-ctx.Done():
		case <-time.After(repeatAfter):
			sent = 0
		}
	}
}

func (v *Validator) cosign(ctx context.Context, cosigner ledger.Cosigner, from, to int64) error {
	var lines quorum.Cosignatures
	for num := from; num <= to; num++ {
		block, err := v.Chain.Header(ctx, num)
		if err != nil {
			return err
		}
		line, err := cosigner.Cosign(block.Header.Checkpoint())
		if err != nil {
			return err
		}
		lines.Items = append(lines.Items, quorum.Cosignature{BlockNum: num, Line: line})
	}
	return v.ask(ctx, http.MethodPost, "/v1/cosignatures", lines, nil)
}

// finalizeAlways makes blocks irreversible here, on the cosignatures and not on the executor's word.
func (v *Validator) finalizeAlways(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case note := <-v.cosigned:
			for {
				err := v.finalize(ctx, note)
				if superseded := len(v.cosigned) > 0; err == nil || superseded || ctx.Err() != nil {
					break
				}
				sleep.For(ctx, repeatAfter)
			}
			sleep.For(ctx, finalityPause)
		}
	}
}

// finalize fails only where it is worth trying again.
func (v *Validator) finalize(ctx context.Context, note string) error {
	keys, err := v.Chain.ExecutorKeys(ctx)
	if err != nil || len(keys) == 0 {
		return err
	}
	tip := v.Chain.Tip()
	signed, err := proof.Keys{Ledger: v.Chain.ID, Succession: keys, Validators: tip.Validators}.Open(note)
	if err != nil || len(tip.Validators) == 0 || signed.BlockNum < tip.ValidatorsSince ||
		signed.BlockNum <= tip.Irreversible {
		return nil // it may be of an earlier set, and then a later one will do
	}
	block, err := v.Chain.Header(ctx, signed.BlockNum)
	if err != nil || block == nil || block.Header.Checkpoint() != signed.Checkpoint {
		return err
	}
	return v.Chain.Finalize(ctx, chain.Cosigned{BlockNum: signed.BlockNum, Checkpoint: note})
}
