package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// checkTransaction checks one entry on the view, apart from a signature, which it only queues.
func (p *pass) checkTransaction(ctx context.Context, entry *chain.Entry, voted *VotedCall) error {
	height := entry.Receipt.Height
	if height < 0 || height >= p.block.Num || height > 0 && p.rules == ledger.FirstRules {
		return p.fault(entry, "it cannot have been shown block %d", height)
	}
	if p.view.size < p.block.Size-1 && entry.Receipt.EndsBlock() {
		return p.fault(entry, "it changes the validators, the rules or the executor's key, and does not end its block")
	}
	if err := p.checkClient(ctx, entry, voted); err != nil {
		return err
	}
	if entry.Receipt.IsSealed() {
		return p.checkSealed(ctx, entry, voted)
	}
	return p.checkByRerun(ctx, entry, voted)
}

func (p *pass) checkByRerun(ctx context.Context, entry *chain.Entry, voted *VotedCall) error {
	reads, needed, err := p.establish(ctx, entry, voted)
	if err != nil {
		return err
	}
	if err := p.checkQuorum(entry, voted, needed); err != nil {
		return err
	}
	err = p.checkTime(ctx, entry, reads)
	if _, wrong := errors.AsType[*Fault](err); !wrong || !p.rules.Has(ledger.ReadsWithoutPrefetch) {
		return err
	}
	// That counted all that a call may have used of what it was sent, and the executor may have sent it less.
	// The verdict is that of a run without prefetch, so that all checkers come to the same.
	attempt, err := p.rerun(ctx, entry, interpret.RequestOf(entry.Transaction, entry.Receipt), true)
	if err != nil {
		return err
	}
	return p.checkTime(ctx, entry, &attempt.Reads)
}

// establish shows that the receipt is what its transaction gives, and returns what that rests on.
func (p *pass) establish(
	ctx context.Context, entry *chain.Entry, voted *VotedCall,
) (*contract.Reads, *ledger.Requirement, error) {
	if voted != nil && voted.Rules == p.rules {
		if holds, err := p.view.holds(ctx, voted.Reads); err != nil || holds {
			return voted.Reads, &voted.Requirement, err
		}
	}
	request := interpret.RequestOf(entry.Transaction, entry.Receipt)
	if entry.Receipt.Status == ledger.StatusAborted {
		if err := p.checkOnceSigned(ctx, entry); err != nil {
			return nil, nil, err
		}
		return &contract.Reads{}, &ledger.Requirement{}, p.checkEffectless(ctx, entry, request)
	}
	if err := p.queueSignature(ctx, entry, request); err != nil {
		return nil, nil, err
	}
	attempt, err := p.rerun(ctx, entry, request, false)
	return &attempt.Reads, &attempt.Requirement, err
}

// rerun runs a transaction again. If bare is set, its calls must ask for every value.
func (p *pass) rerun(
	ctx context.Context, entry *chain.Entry, request *interpret.Request, bare bool,
) (*interpret.Attempt, error) {
	attempt, replayed, err := p.replay(ctx, entry, request, bare, p.runs)
	if _, wrong := errors.AsType[*Fault](err); wrong && replayed.Ran && replayed.PlayedBack {
		// A guarded contract may have read what an unguarded one wrote and then overwrote, which no
		// receipt shows. The validators who voted ran both.
		attempt, _, err = p.replay(ctx, entry, request, bare, func(*ledger.Contract) bool { return true })
	}
	if errors.Is(err, interpret.ErrNoRecord) {
		err = p.checkEffectless(ctx, entry, request)
		if err == nil {
			err = p.addPolicies(ctx, entry, &attempt.Requirement)
		}
	}
	return attempt, err
}

func (p *pass) viewFor(entry *chain.Entry) contract.Reader {
	return WithoutStale(&p.view, p.gaps, entry.Receipt.IsSealed())
}

func (p *pass) runs(target *ledger.Contract) bool {
	return p.config.Containers != nil && (p.config.RunAll || target.Policy != ledger.PolicyAny)
}

func (p *pass) replay(
	ctx context.Context, entry *chain.Entry, request *interpret.Request, bare bool, runs func(*ledger.Contract) bool,
) (*interpret.Attempt, interpret.Replayed, error) {
	attempt := p.config.Interpreter.Attempt(p.viewFor(entry), p.rules, request, entry.Receipt.Time)
	if bare {
		attempt.PrefetchNothing()
	}
	// At least block 1 is shown, so a receipt that lacks its height differs.
	attempt.Blocks = contract.Blocks{Height: max(1, entry.Receipt.Height), Source: &p.headers}
	replayed, err := attempt.Replay(ctx, entry.Receipt, p.config.Containers, runs)
	if replayed.PlayedBack {
		attempt.Receipt.Reads = entry.Receipt.Reads
	}
	attempt.Excuse(entry.Receipt)
	return attempt, replayed, p.compare(entry, attempt, err, "when it is run again")
}

// checkEffectless checks a receipt whose cause cannot be repeated.
func (p *pass) checkEffectless(ctx context.Context, entry *chain.Entry, request *interpret.Request) error {
	attempt := p.config.Interpreter.Attempt(p.viewFor(entry), p.rules, request, entry.Receipt.Time)
	return p.compare(entry, attempt, attempt.Effectless(ctx, entry.Receipt), "in a receipt without effects")
}

func (p *pass) compare(entry *chain.Entry, attempt *interpret.Attempt, err error, where string) error {
	if errors.Is(err, interpret.ErrNotScheduled) {
		return p.fault(entry, "%v", err)
	}
	if held, isHeld := errors.AsType[*interpret.Held](err); isHeld {
		return p.fault(entry, "the scheduled action should have been held: %v", held)
	}
	if waits, isWait := errors.AsType[*interpret.Waits](err); isWait {
		return p.fault(entry, "it should have waited: %v", waits)
	}
	if errors.Is(err, ledger.ErrUnknownRules) {
		return p.fault(entry, "its receipt does not name the rules that it asks for")
	}
	if err != nil {
		return fmt.Errorf("block %d, transaction %s could not be run again: %w", p.block.Num, entry.Receipt.ID, err)
	}
	attempt.Receipt.CPUMicros = entry.Receipt.CPUMicros
	p.scratch = attempt.Receipt.Append(p.scratch[:0])
	if bytes.Equal(p.scratch, entry.Leaf) {
		return nil
	}
	// Playing back may have tidied the decoded receipt's values in place.
	recorded, err := ledger.DecodeReceipt(entry.Leaf)
	if err != nil {
		return err
	}
	return p.fault(entry, "%s", Differ(recorded, &attempt.Receipt).Between("in the block", where))
}

// addPolicies adds what is asked by the contracts that a transaction says it ran.
func (p *pass) addPolicies(ctx context.Context, entry *chain.Entry, needed *ledger.Requirement) error {
	redefined := false
	for _, action := range entry.Receipt.Actions {
		redefined = redefined || action.Receiver == ledger.ContractsContract
		if action.Version == 0 || ledger.IsSystemName(action.Receiver) {
			continue
		}
		var record ledger.Contract
		if _, err := p.view.decode(ctx, ledger.ContractKey(action.Receiver), &record); err != nil {
			return err
		}
		if record.Version == action.Version {
			needed.Add(&record)
		} else if !redefined {
			return p.fault(entry, "it ran version %d of %s, which was at version %d", action.Version, action.Receiver,
				record.Version)
		}
	}
	return nil
}
