package check

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// AddGaps returns the gaps after a sealed receipt of which some parts are hidden. A validator is sent the writes of
// the contracts that name it even so.
func AddGaps(
	ctx context.Context, gaps chain.Gaps, blockNum int64, receipt *ledger.Receipt, seats *chain.Seats,
) (_ chain.Gaps, changed, owedAll bool, err error) {
	owedAll = true
	for _, name := range ledger.Sealers(receipt.SealedBy) {
		seated, err := seats.Has(ctx, name)
		if err != nil {
			return nil, false, false, err
		}
		if seated {
			continue
		}
		var added bool
		gaps, added = gaps.With(chain.Gap{Contract: name, BlockNum: blockNum, Stale: mayWrite(receipt, name)})
		changed, owedAll = changed || added, false
	}
	return gaps, changed, owedAll, nil
}

// mayWrite reports whether a transaction can have written a contract's data, going by its leaf.
func mayWrite(receipt *ledger.Receipt, name string) bool {
	if receipt.Auth == ledger.AuthSchedule && receipt.Sender == name {
		return true
	}
	return receipt.Status == ledger.StatusExecuted && (ledger.RunsBuiltin(receipt.Actions) ||
		slices.ContainsFunc(receipt.Actions, func(action ledger.Trace) bool { return action.Receiver == name }))
}

// noteHidden records what the node lacks, and refuses a block that withholds what the validator is owed. The executor
// could otherwise keep it from checking a result by calling that sealed.
func (p *pass) noteHidden(ctx context.Context, entry *chain.Entry) error {
	if !entry.Receipt.Parts.HasHidden() {
		return nil
	}
	gaps, changed, owedAll, err := AddGaps(ctx, p.gaps, p.block.Num, entry.Receipt, p.seats)
	if err != nil {
		return err
	}
	if owedAll {
		return p.fault(entry, "its sealed parts were withheld, though %v name this validator", entry.Receipt.SealedBy)
	}
	p.gaps, p.gapsChanged = gaps, p.gapsChanged || changed
	return nil
}

// WithoutStale hides the sealed values that may be out of date, so that a run meets them as a node without any
// parts does. Those of the built-in contracts are hidden only from a transaction that is not sealed.
func WithoutStale(view contract.Reader, gaps chain.Gaps, sealed bool) contract.Reader {
	if len(gaps) == 0 {
		return view
	}
	return contract.Hiding(view, func(key ledger.Key, value jsonx.Raw) bool {
		return ledger.IsSealedValue(value) && (gaps[key.Owner()].Stale || !sealed && ledger.IsSystemName(key.Owner()))
	})
}
