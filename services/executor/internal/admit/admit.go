// Package admit decides what may become a transaction: who is asking, whether the request was made
// before, and whether it could succeed. What it refuses leaves no trace on the ledger.
package admit

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Admitter admits transactions to an engine. It is safe for concurrent use.
type Admitter struct {
	Chain       *chain.Chain
	Interpreter *interpret.Interpreter
	Engine      *engine.Engine
	// NewNonce makes the nonce of a transaction that the executor vouches for.
	NewNonce func() ledger.Nonce
	// Screen, if set, refuses actions that the rules allow but this executor cannot take.
	Screen func([]ledger.Action) error
	// Quota, if set, counts a new transaction whose sender is proven, or refuses it.
	Quota func(context.Context, *ledger.Transaction, time.Time) error

	locks      dedupLocks
	signatures signatureGroups
	// checking counts the signed transactions that are on their way to the engine.
	checking atomic.Int64
	// pastPace counts those of them that are in large batches which no longer wait.
	pastPace atomic.Int64
}

// Idempotency is what a request says of its repeats. Its zero value says nothing.
type Idempotency struct {
	Key string
	// Fingerprint, if set, is compared in place of the actions.
	Fingerprint string
}

// Admission is what became of one submitted transaction.
type Admission struct {
	// Err is set if it was refused.
	Err error
	ID  ledger.Hash
	// Job is nil if the transaction is an earlier one that is already durable.
	Job *engine.Job
	// Replayed says that an earlier request under the idempotency key made the transaction.
	Replayed bool
}

// Vouch submits actions for a caller whose API key is good.
func (ad *Admitter) Vouch(
	ctx context.Context, caller auth.Identity, actions []ledger.Action, repeat Idempotency,
) Admission {
	if err := caller.RequireSender(actions...); err != nil {
		return Admission{Err: err}
	}
	if caller.AccessToken {
		return Admission{Err: problem.New(http.StatusForbidden, "signature_required",
			"an access token sends no transaction; sign the transaction itself")}
	}
	request, err := vouched(ad.Chain.ID, caller, actions, ad.NewNonce(), ad.Engine.Now())
	if err != nil {
		return Admission{Err: err}
	}
	admissions := []Admission{
		{ID: request.ID, Job: &engine.Job{Request: request, Idempotency: repeat.of(request.Transaction)}},
	}
	view := ad.Chain.State.Durable()
	defer view.Close()
	ad.enter(ctx, view, admissions, repeat)
	return admissions[0]
}

// Unstored returns the request for a dry run or a query, which any key may make.
func Unstored(
	ctx context.Context, on *chain.Chain, interpreter *interpret.Interpreter, caller auth.Identity,
	actions []ledger.Action, nonce ledger.Nonce, now time.Time,
) (*interpret.Request, error) {
	if caller.Service {
		caller.Account = ledger.SystemAccount
	}
	request, err := vouched(on.ID, caller, actions, nonce, now)
	if err != nil {
		return nil, err
	}
	request.Unchecked = true
	view, tip := on.Durable()
	defer view.Close()
	return &request, asProblem(interpreter.Admit(ctx, view, tip.Rules, &request))
}

func vouched(
	ledgerID string, caller auth.Identity, actions []ledger.Action, nonce ledger.Nonce, now time.Time,
) (interpret.Request, error) {
	if err := ledger.NormalizeActions(actions); err != nil {
		return interpret.Request{}, problem.Invalid("%v", err)
	}
	tx := ledger.Vouch(ledger.Claims{
		Ledger: ledgerID, Sender: caller.Account, Nonce: nonce, Actions: actions,
		Exp: float64(now.Add(ledger.DefaultLifetime).Unix()),
	})
	if len(tx.Body) > ledger.MaxTransactionBytes {
		return interpret.Request{}, problem.New(http.StatusRequestEntityTooLarge, "body_too_large",
			"a transaction has at most %d bytes once encoded, and this one has %d", ledger.MaxTransactionBytes,
			len(tx.Body))
	}
	return interpret.Request{Transaction: tx, Auth: ledger.AuthAPIKey, KeyID: caller.KeyID}, nil
}

// enter takes the admissions whose senders are established the rest of the way.
func (ad *Admitter) enter(ctx context.Context, view *state.Snapshot, admissions []Admission, repeat Idempotency) {
	release, err := ad.deduplicate(ctx, admissions, repeat)
	defer release()
	var jobs []*engine.Job
	var places []int
	now := ad.Engine.Now()
	for i := range admissions {
		switch a := &admissions[i]; {
		case a.Err != nil || a.Replayed:
		case err != nil:
			a.Err = err
		case a.Job.Expired(now):
			a.Err = problem.New(http.StatusBadRequest, "expired",
				"the transaction expired at %.0f, and it is now %d (Unix seconds)", a.Job.Exp, now.Unix())
		default:
			a.Err = ad.check(ctx, view, &a.Job.Request, now)
			if a.Job.Private {
				a.Job.Blind()
				a.ID = a.Job.ID
			}
			if a.Err == nil && ad.Screen != nil {
				a.Err = ad.Screen(a.Job.Actions)
			}
			if a.Err == nil && ad.Quota != nil {
				a.Err = ad.Quota(ctx, a.Job.Transaction, now)
			}
			if a.Err == nil {
				jobs, places = append(jobs, a.Job), append(places, i)
			}
		}
	}
	for i, refusal := range ad.Engine.Submit(jobs...) {
		admissions[places[i]].Err = asProblem(refusal)
	}
}

func (ad *Admitter) check(ctx context.Context, view *state.Snapshot, request *interpret.Request, now time.Time) error {
	if request.Signature != nil {
		if err := checkClaims(request.Transaction, now); err != nil {
			return err
		}
	}
	return asProblem(ad.Interpreter.Admit(ctx, view, ad.Chain.Tip().Rules, request))
}

func (i Idempotency) of(tx *ledger.Transaction) *chain.Idempotency {
	if i.Key == "" {
		return nil
	}
	request := []byte("fingerprint\n" + i.Fingerprint)
	if i.Fingerprint == "" {
		request = jsonx.MustMarshal(tx.Actions)
	}
	scope := sha256.Sum256([]byte("indenture/idempotency-scope/v1\n" + tx.Sender + "\n" + i.Key))
	request = append([]byte("indenture/idempotency-request/v1\n"), request...)
	return &chain.Idempotency{Scope: chain.DedupKey(scope[:]), Request: sha256.Sum256(request)}
}

func asProblem(err error) error {
	if refusal, refused := errors.AsType[*ledger.Error](err); refused {
		return problem.New(refusal.HTTPStatus, refusal.Code, "%s", refusal.Message)
	}
	if errors.Is(err, engine.ErrStopped) {
		return problem.Unavailable("%v; try again", err)
	}
	return err
}
