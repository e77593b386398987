package sim

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/machine"
)

// administer changes contracts and validators, for as long as there are faults.
func (w *world) administer() {
	w.repeatWhileFaulty(3*time.Second, func() {
		update := system.UpdateContract{Name: pick(w.loop, contractNames...), Enable: true}
		switch {
		case w.model.disabled[update.Name] || w.chance(0.4):
			update.Definition = w.anyPolicy()
			w.execute(system.Contracts("update", update))
		case w.hasValidators && w.chance(0.7):
			w.changeValidators()
		default:
			w.execute(system.Contracts("disable", system.DisableContract{Name: update.Name}))
			w.outside.sleep(0, time.Second)
			w.execute(system.Contracts("update", update))
		}
	})
}

// changeValidators removes and appoints the last one several times at once, so that changes share a batch.
func (w *world) changeValidators() {
	role := system.Role{Account: validatorNames[len(validatorNames)-1], Role: ledger.RoleValidator}
	changes := machine.NewGroup(w.outside)
	for range 1 + w.IntN(4) {
		changes.Go(func() { w.execute(system.Accounts(pick(w.loop, "revoke_role", "grant_role"), role)) })
	}
	changes.Wait()
}

func (w *world) raiseRules() {
	if w.firstRules == ledger.NewestRules {
		return
	}
	w.outside.sleep(0, 4*time.Second)
	upgrade := system.Ledger("upgrade", system.Upgrade{Rules: ledger.NewestRules})
	claims := w.claims(ledger.SystemAccount, time.Hour, upgrade)
	w.send(&request{signed: ledger.Sign(claims, executorKey), patience: time.Minute})
}

// execute sends actions of the built-in contracts, and returns the receipt if it gets one.
func (w *world) execute(actions ...ledger.Action) *ledger.Receipt {
	r := &request{signed: ledger.Sign(w.claims(admin, time.Hour, actions...), adminKey), patience: time.Minute}
	w.send(r)
	return r.receipt
}

func (w *world) mustExecute(actions ...ledger.Action) {
	if receipt := w.execute(actions...); receipt == nil || receipt.Error != nil {
		w.fail(Soundness, "setting up with %s ended with %+v", actions[0].Action, receipt)
	}
}
