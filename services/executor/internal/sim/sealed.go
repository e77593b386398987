package sim

import (
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// privateAction runs the same program as the others, on keys of its own. All three contracts are in its audience, so
// the model need not know what is sealed.
const privateAction = "private"

var confidentialABI = jsonx.Raw(`{"abi":1,
"actions":{"hinted":{"reads":["{other}"],"writes":["{key}"]},"blind":{},
"private":{"writes":["{key}"],"private":{"audience":["a","b","c"]}}},
"notifications":[{"contract":"a","action":"hinted"},{"contract":"a","action":"blind"}]}`)

// panel is what a contract may name. It leaves out the validator that comes and goes.
var panel = validatorNames[:3]

// chooseSealing makes some worlds confidential.
func (w *world) chooseSealing() {
	w.confidential = w.firstRules == ledger.NewestRules && w.chance(0.4)
	if !w.confidential || !w.hasValidators {
		return
	}
	w.sealedValidators = map[string][]string{}
	for _, name := range contractNames {
		w.sealedValidators[name] = pick(w.loop, panel, panel, []string{ledger.EveryValidator})
	}
}

// maybeSeal turns some calls into private ones, and has some public ones read a sealed key.
func (w *world) maybeSeal(c *call) {
	if !w.confidential {
		return
	}
	sealedKey := func() string { return fmt.Sprint("s", w.IntN(w.keys)) }
	c.Private = w.chance(0.4)
	if c.Private {
		c.Script.Key = sealedKey()
	}
	if c.Script.Op == opMove && c.Private || c.Script.Op == opCopy && w.chance(0.3) {
		c.Script.Other = sealedKey()
	}
}

// isOutsider reports whether a contract's panel leaves a validator out.
func (w *world) isOutsider(validator, contract string) bool {
	record := ledger.Contract{SealedValidators: w.sealedValidators[contract]}
	return record.HasPanel() && !record.RevealsTo(validator)
}

// checkPartsShown fails the world if a validator is sent a part of a contract that does not name it.
func (w *world) checkPartsShown(validator string, block *ledger.Block) {
	for _, entry := range block.Entries {
		if len(entry.Parts) == 0 {
			continue
		}
		receipt := must(ledger.DecodeReceipt(entry.Receipt))
		outside := slices.ContainsFunc(receipt.SealedBy, func(name string) bool {
			return w.isOutsider(validator, name)
		})
		for _, part := range entry.Parts {
			owner := ledger.Key{Contract: part.Contract, Key: part.Name}.Owner()
			// A transaction that fails also seals the args of its public actions, and any contract's refusal.
			ownSecret := part.Kind != ledger.PartError &&
				(part.Kind != ledger.PartArgs || receipt.Actions[part.Action].Action == privateAction)
			hidden := ownSecret && w.isOutsider(validator, owner) || outside && part.Kind != ledger.PartWrite
			if part.IsOpen() && hidden {
				w.fail(Secrecy, "%s was sent the %s of transaction %s", validator, part.Kind, receipt.ID)
			}
		}
	}
}

// checkBallotShown does the same for the calls of a ballot.
func (w *world) checkBallotShown(validator string, ballot *quorum.Ballot) {
	for _, item := range ballot.Items {
		for _, action := range must(ledger.ParseTransaction(item.Body)).Actions {
			if action.Action == privateAction && w.isOutsider(validator, action.Contract) {
				w.fail(Secrecy, "%s was asked to vote on a private call of %s", validator, action.Contract)
			}
		}
	}
}
