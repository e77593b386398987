package admit

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Signed submits transactions that their senders have signed. It fails only where all are refused
// for want of room or of Postgres. In a batch, each one's idempotency key ends in "#" and its index.
func (ad *Admitter) Signed(ctx context.Context, bodies []string, batch bool, repeat Idempotency) ([]Admission, error) {
	done := ad.pace(ctx, len(bodies))
	defer done()
	admissions, asked := make([]Admission, len(bodies)), false
	for i, body := range bodies {
		tx, err := ad.parse(body)
		if err != nil {
			admissions[i].Err = err
			continue
		}
		if !asked {
			// Ask for room first, because checking signatures costs the most. Others' batches do not count
			// here: they are not yet proven, and may be for other contracts.
			asked = true
			if err := ad.Engine.Room(tx.Actions[0].Contract, len(bodies)); err != nil {
				return nil, err
			}
		}
		own := repeat
		if batch && own.Key != "" {
			own.Key = fmt.Sprintf("%s#%d", own.Key, i)
		}
		admissions[i] = Admission{ID: tx.ID, Job: &engine.Job{
			Request: interpret.Request{Transaction: tx, Auth: ledger.AuthSignature}, Idempotency: own.of(tx),
		}}
	}
	if err := ad.signatures.check(ctx, ad.Chain, admissions, ad.Engine.Now()); err != nil {
		return nil, err
	}
	view := ad.Chain.State.Durable()
	defer view.Close()
	ad.enter(ctx, view, admissions, repeat)
	return admissions, nil
}

// Expect counts transactions toward an overload from when they have been read until done is called.
func (ad *Admitter) Expect(count int) (done func()) {
	ad.checking.Add(int64(count))
	return func() { ad.checking.Add(-int64(count)) }
}

// IsOverloaded reports whether a batch of about count transactions is not worth reading.
func (ad *Admitter) IsOverloaded(count int) bool {
	return ad.Engine.Backlog()+int(ad.checking.Load())+count > engine.MaxPendingPerContract
}

func (ad *Admitter) parse(body string) (*ledger.Transaction, error) {
	tx, err := ledger.ParseTransaction(body)
	switch {
	case err != nil:
		return nil, problem.New(http.StatusBadRequest, "malformed_transaction", "%v", jsonx.Explain(err))
	case !tx.Proves(ledger.AuthSignature):
		return nil, problem.New(http.StatusUnauthorized, "invalid_signature",
			"the transaction has no signature; its alg must be EdDSA or ES256")
	case tx.Ledger != ad.Chain.ID:
		return nil, problem.New(http.StatusBadRequest, "wrong_ledger",
			"the transaction is signed for ledger %.80q; GET /v1/ledger shows this one's id", tx.Ledger)
	}
	return tx, nil
}

// signer is an admission with its sender's public keys that are yet to be tried.
type signer struct {
	*Admission
	keys []ledger.Credential
}

// checkSignatures finds the key that signed each transaction. Every sender's first key is tried in
// one batch, then the second of those that are left, and so on. It tells failed of each try that fails.
func checkSignatures(
	ctx context.Context, current *state.State, admissions []*Admission, now time.Time, failed func(*Admission),
) error {
	signers, err := loadSigners(ctx, current, admissions)
	for err == nil && len(signers) > 0 {
		transactions, keys := make([]*ledger.Transaction, 0, len(signers)), make([][]byte, 0, len(signers))
		trying := signers[:0]
		for _, s := range signers {
			for len(s.keys) > 0 && ledger.AlgorithmOf(s.keys[0].PublicKey) != s.Job.Algorithm() {
				s.keys = s.keys[1:]
			}
			if len(s.keys) == 0 {
				// An unknown sender gets the same answer, since strangers may learn nothing.
				s.Err = problem.New(http.StatusUnauthorized, "invalid_signature",
					"the signature is not by a public key of the account %q", s.Job.Sender)
				continue
			}
			trying, transactions, keys = append(trying, s), append(transactions, s.Job.Transaction),
				append(keys, s.keys[0].PublicKey)
		}
		signers = trying[:0]
		for i, valid := range ledger.VerifySignatures(transactions, keys) {
			switch s := trying[i]; {
			case !valid:
				failed(s.Admission)
				signers = append(signers, signer{s.Admission, s.keys[1:]})
			case !s.keys[0].Authorizes(ledger.AuthSignature):
				s.Err = problem.New(http.StatusForbidden, "read_only_key", "this key is read-only")
			default:
				s.Job.KeyID = s.keys[0].ID
				s.Err = asProblem(interpret.CheckLimits(&s.keys[0], s.Job.Transaction, now))
			}
		}
	}
	return err
}

func loadSigners(ctx context.Context, current *state.State, admissions []*Admission) ([]signer, error) {
	signers, keys := make([]signer, len(admissions)), make([]ledger.Key, len(admissions))
	for i, a := range admissions {
		keys[i] = ledger.AccountKey(a.Job.Sender)
	}
	view := current.Durable()
	defer view.Close()
	records, err := view.ManyVersions(ctx, keys...)
	if err != nil {
		return nil, err
	}
	for i, record := range records {
		account, err := ledger.DecodeAccount(record.Value)
		if err != nil {
			return nil, err
		}
		signers[i], admissions[i].Job.Account = signer{admissions[i], account.Keys}, record.Value
	}
	return signers, nil
}
