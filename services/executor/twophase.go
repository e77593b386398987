package executor

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/internal/auth"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/internal/service"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/coordinator"
	"github.com/indenture/indenture/services/executor/internal/lockview"
	"github.com/indenture/indenture/services/executor/internal/rest"
	"github.com/indenture/indenture/services/executor/internal/twophase"
)

// twoPhaseRoutes adds the routes of locks and coordinations. A replica has no coordinator.
func twoPhaseRoutes(router chi.Router, env service.Env, server *rest.Server, coordinations *coordinator.Coordinator) {
	if coordinations != nil {
		env.Metrics.MustRegister(lockview.Metrics{Store: server.Store, Now: env.Now}) // so that a lock alerts once
	}
	parts := twophase.Parts{Store: server.Store, Coordinator: coordinations, Send: server.Send, Now: env.Now}
	twophase.Routes(router.With(auth.Require(server.Keys)), parts)
}

// asLedger lets the coordinator send as the system account. The executor's key signs, so that
// validators can check the sender as they do any other.
func (k keys) asLedger(desk *admit.Desk) coordinator.Local {
	return func(ctx context.Context, action ledger.Action) (*ledger.Receipt, error) {
		signed := ledger.Sign(ledger.Claims{
			Ledger: desk.Chain.ID, Sender: ledger.SystemAccount, Nonce: ledger.NewNonce(), Actions: []ledger.Action{action},
			Exp: float64(desk.Engine.Now().Add(ledger.DefaultLifetime).Unix()),
		}, k.executor)
		admissions, err := desk.Signed(ctx, []string{signed.Body}, false, admit.Idempotency{})
		if err != nil {
			return nil, err
		}
		if admissions[0].Err != nil {
			return nil, admissions[0].Err
		}
		desk.Engine.Await(ctx, admissions[0].Job)
		if outcome := admissions[0].Job.Outcome(); outcome != nil {
			return outcome.Receipt, nil
		}
		return nil, problem.New(http.StatusAccepted, "pending", "transaction %s is still pending", signed.ID)
	}
}
