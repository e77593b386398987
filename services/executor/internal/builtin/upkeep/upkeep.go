// Package upkeep is the built-in contract sys.ledger: what the ledger records about itself, and the quotas.
package upkeep

import (
	_ "embed"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

//go:embed abi.json
var abi []byte

// New returns the contract.
func New() *contract.Builtin {
	return &contract.Builtin{Name: ledger.LedgerContract, ABI: abi, Actions: map[string]contract.Handler{
		"upgrade":     contract.Typed(upgrade),
		"resume":      contract.Typed(resume),
		"set_quota":   contract.Typed(setQuota),
		"reset_quota": contract.Typed(resetQuota),
	}}
}

// upgrade needs the validators' quorum, and each agrees only with rules that it knows.
func upgrade(c *contract.Context, args system.Upgrade) error {
	if c.Auth != ledger.AuthGenesis && !c.SignedByLedger(ledger.ExecutorKeyID) {
		return ledger.Refuse("ledger_key_required", c.Action)
	}
	current := ledger.FirstRules
	if _, err := c.Get(ledger.RulesKey, &current); err != nil {
		return err
	}
	if args.Rules <= current {
		return ledger.Refuse("invalid_rules", current, args.Rules)
	}
	// This is no refusal: a later release would give another result, and the receipt must not depend on that.
	if err := args.Rules.Check(); err != nil {
		return err
	}
	c.Put(ledger.RulesKey, args.Rules)
	c.Emit("rules_upgraded", args)
	return c.Govern()
}
