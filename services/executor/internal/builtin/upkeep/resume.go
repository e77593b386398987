package upkeep

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// resume records a restore or a loss. It asks for no quorum, since it grants nothing: a validator
// that has seen the lost blocks refuses the new history until its own operator accepts the loss.
func resume(c *contract.Context, args system.Resumption) error {
	if !c.SignedByLedger(ledger.ExecutorKeyID) {
		return ledger.Refuse("ledger_key_required", c.Action)
	}
	c.Put(args.Key(), args)
	if args.LostBlock == 0 {
		c.Emit("restored", args)
	} else {
		c.Emit("loss_accepted", args)
	}
	return nil
}
