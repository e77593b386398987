package check

import (
	"context"
	"errors"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Reason says why a sealed transaction was not run again.
type Reason string

// The reasons.
const (
	PartsHidden Reason = "hidden"       // the node was not given all of its parts, or of the state that it read
	PartsErased Reason = "erased"       // some of its parts are erased
	ReadErased  Reason = "reads_erased" // it may have read what has been erased since
)

// checkSealed runs a sealed transaction again if the node has all that this takes. Otherwise it checks what the leaf
// shows, and leaves the rest to the votes of those who can see it.
func (p *pass) checkSealed(ctx context.Context, entry *chain.Entry, voted *VotedCall) error {
	receipt := entry.Receipt
	if err := p.checkSealedForm(entry); err != nil {
		return err
	}
	if err := p.noteHidden(ctx, entry); err != nil {
		return err
	}
	needed, err := p.requirementOfLeaf(ctx, entry)
	if err == nil {
		err = p.checkQuorum(entry, voted, needed)
	}
	if err != nil {
		return err
	}
	reason := p.cannotRerun(receipt)
	if reason == "" {
		err := p.checkByRerun(ctx, entry, voted)
		_, wrong := errors.AsType[*Fault](err)
		// An erased index entry leaves no trace in the state, so a run that misses it just differs.
		if !errors.Is(err, ledger.ErrErased) && (!wrong || !p.erasedTouches(receipt)) {
			return err
		}
		reason = ReadErased
	}
	if receipt.Status != ledger.StatusAborted {
		p.skipped = append(p.skipped, Skipped{p.block.Num, receipt.ID, reason})
	}
	if entry.Transaction.Body != "" {
		if err := p.checkOnceSigned(ctx, entry); err != nil {
			return err
		}
	}
	if err := p.checkWriters(entry); err != nil {
		return err
	}
	return p.checkTime(ctx, entry, &contract.Reads{})
}

// Skipped is a sealed transaction that was checked without running it again.
type Skipped struct {
	BlockNum int64       `json:"block_num"`
	ID       ledger.Hash `json:"id"`
	Reason   Reason      `json:"reason"`
}

func (p *pass) cannotRerun(receipt *ledger.Receipt) Reason {
	switch {
	case receipt.Parts.HasHidden(),
		slices.ContainsFunc(receipt.SealedBy, func(name string) bool { return p.gaps[name].Stale }):
		return PartsHidden
	case !receipt.Parts.Whole():
		return PartsErased
	}
	return ""
}

// erasedTouches also looks at the block so far, which joins Erased only once it has passed.
func (p *pass) erasedTouches(receipt *ledger.Receipt) bool {
	return p.Erased.touches(receipt.SealedBy) ||
		slices.ContainsFunc(p.entries[:p.view.size-p.block.First], func(earlier chain.Entry) bool {
			return len(erasedIn(earlier.Receipt.Parts)) > 0
		})
}

func (p *pass) checkSealedForm(entry *chain.Entry) error {
	receipt := entry.Receipt
	switch {
	case !p.rules.Has(ledger.SealedParts) || receipt.Rules != p.rules:
		return p.fault(entry, "it cannot be sealed under version %d of the rules", receipt.Rules)
	case len(ledger.Purges(receipt)) > 0:
		return p.fault(entry, "a purge cannot be sealed")
	case receipt.Parts.Whole() && entry.Transaction.Body == "":
		return p.fault(entry, "the transaction is neither beside its receipt nor among its parts")
	case len(receipt.Actions) == 0:
		return p.fault(entry, "it has no actions")
	}
	for _, name := range receipt.SealedBy {
		if err := ledger.CheckName(name); err != nil {
			return p.fault(entry, "sealed_by: %v", err)
		}
	}
	return nil
}

// requirementOfLeaf is what the policies ask of a sealed transaction, as far as anybody can tell.
func (p *pass) requirementOfLeaf(ctx context.Context, entry *chain.Entry) (*ledger.Requirement, error) {
	receipt, needed := entry.Receipt, &ledger.Requirement{}
	if receipt.Status == ledger.StatusAborted {
		return needed, nil
	}
	executed := receipt.Status == ledger.StatusExecuted
	if executed && slices.ContainsFunc(receipt.Actions, func(action ledger.Trace) bool { return action.Version == 0 }) {
		return nil, p.fault(entry, "it was executed, and one of its actions did not run")
	}
	if err := p.addPolicies(ctx, entry, needed); err != nil {
		return nil, err
	}
	needed.Majority = needed.Majority || executed && ledger.RunsBuiltin(receipt.Actions)
	for _, name := range system.AffectedWithoutRunning(receipt) {
		affected, err := p.recordAfter(ctx, receipt, name)
		if err != nil {
			return nil, err
		}
		needed.Add(affected)
	}
	for _, name := range ledger.Sealers(receipt.SealedBy) {
		sealer, err := p.recordAfter(ctx, receipt, name)
		if err != nil {
			return nil, err
		}
		needed.AddSealer(sealer)
	}
	return needed, nil
}

// recordAfter returns a contract's record as a transaction leaves it. One that is missing asks for the whole set's
// votes, and names nobody.
func (p *pass) recordAfter(ctx context.Context, receipt *ledger.Receipt, name string) (*ledger.Contract, error) {
	record, key := &ledger.Contract{Name: name}, ledger.ContractKey(name)
	if i := slices.IndexFunc(receipt.Writes, func(write ledger.Write) bool { return write.Key == key }); i >= 0 {
		_ = jsonx.Unmarshal(receipt.Writes[i].Value, record) // the whole set must have voted for that write
		return record, nil
	}
	_, err := p.view.decode(ctx, key, record)
	return record, err
}

// checkWriters makes sure that each write is of a contract whose policy has been asked.
func (p *pass) checkWriters(entry *chain.Entry) error {
	receipt := entry.Receipt
	for i, write := range receipt.Writes {
		if i > 0 && receipt.Writes[i-1].Compare(write.Key) >= 0 {
			return p.fault(entry, "its writes are not in order")
		}
		if !receipt.MayHaveWritten(write) {
			return p.fault(entry, "it writes a key of %s, which none of its actions can", write.Owner())
		}
	}
	return nil
}
