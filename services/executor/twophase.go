package executor

import (
	"context"
	"net/http"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/twophase/coordinator"
)

// asLedger lets the coordinator send as the system account. The executor's key signs, so that
// validators can check the sender as they do any other.
func (k *keys) asLedger(admitter *admit.Admitter) coordinator.Local {
	return func(ctx context.Context, action ledger.Action) (*ledger.Receipt, error) {
		key, err := k.newest(admitter.Chain.Tip().ExecutorKeys)
		if err != nil {
			return nil, err
		}
		signed := ledger.Sign(ledger.Claims{
			Ledger: admitter.Chain.ID, Sender: ledger.SystemAccount, Nonce: ledger.NewNonce(),
			Actions: []ledger.Action{action},
			Exp:     float64(admitter.Engine.Now().Add(ledger.DefaultLifetime).Unix()),
		}, key)
		admissions, err := admitter.Signed(ctx, []string{signed.Body}, false, admit.Idempotency{})
		if err != nil {
			return nil, err
		}
		if admissions[0].Err != nil {
			return nil, admissions[0].Err
		}
		admitter.Engine.Await(ctx, admissions[0].Job)
		if outcome := admissions[0].Job.Outcome(); outcome != nil {
			return outcome.Receipt, nil
		}
		return nil, problem.New(http.StatusAccepted, "pending", "transaction %s is still pending", signed.ID)
	}
}
