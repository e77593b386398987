package admit

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

// dedupLocks lets one request at a time look up a dedup key and submit the job that has it.
type dedupLocks struct {
	mu   sync.Mutex
	held map[chain.DedupKey]chan struct{}
}

// lock waits until it can hold all the keys at once, so that two batches cannot deadlock.
func (l *dedupLocks) lock(ctx context.Context, keys []chain.DedupKey) (release func(), err error) {
	for {
		l.mu.Lock()
		busy := slices.IndexFunc(keys, func(key chain.DedupKey) bool { return l.held[key] != nil })
		if busy < 0 {
			break
		}
		released := l.held[keys[busy]]
		l.mu.Unlock()
		select {
		case <-released:
		case <-ctx.Done():
			return func() {}, ctx.Err()
		}
	}
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[chain.DedupKey]chan struct{}{}
	}
	released := make(chan struct{})
	for _, key := range keys {
		l.held[key] = released
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, key := range keys {
			delete(l.held, key)
		}
		close(released)
	}, nil
}

// deduplicate refuses nonces that were used, and points repeated requests at their first. Until
// release, nobody else can use the keys of the rest.
func (ad *Admitter) deduplicate(
	ctx context.Context, admissions []Admission, repeat Idempotency,
) (release func(), err error) {
	var nonces, scopes []chain.DedupKey
	for _, a := range admissions {
		if a.Err == nil && a.Job.Signature != nil {
			nonces = append(nonces, a.Job.NonceKey())
		}
		if a.Err == nil && a.Job.Idempotency != nil {
			scopes = append(scopes, a.Job.Idempotency.Scope)
		}
	}
	keys := slices.Concat(nonces, scopes)
	if len(keys) == 0 {
		return func() {}, nil
	}
	release, err = ad.locks.lock(ctx, keys)
	if err != nil {
		return release, err
	}
	// In this order: a job leaves the engine only once Postgres has it.
	pending := ad.Engine.FindByDedupKeys(keys)
	durable, err := ad.Chain.Store.FindByDedupKeys(ctx, nonces, scopes)
	if err != nil {
		return release, err
	}
	findOriginal := func(key chain.DedupKey) (chain.Original, *engine.Job, bool) {
		if job := pending[key]; job != nil {
			found := chain.Original{ID: job.ID}
			if job.Idempotency != nil {
				found.Request = job.Idempotency.Request
			}
			return found, job, true
		}
		found, exists := durable[key]
		return found, nil, exists
	}
	for i := range admissions {
		a := &admissions[i]
		if a.Err != nil {
			continue
		}
		var nonce chain.DedupKey
		if a.Job.Signature != nil {
			nonce, nonces = nonces[0], nonces[1:]
		}
		if key := a.Job.Idempotency; key != nil {
			if first, job, repeated := findOriginal(key.Scope); repeated {
				*a = ad.answerRepeat(ctx, a.Job, first, job, repeat)
				continue
			}
		}
		if a.Job.Signature == nil {
			continue
		}
		if first, _, used := findOriginal(nonce); used {
			refusal := problem.New(http.StatusConflict, "nonce_used",
				"this is a replay: %s has used the nonce %.80q before", a.Job.Sender, a.Job.Nonce)
			refusal.ID, a.Err = first.ID.String(), refusal
		} else {
			pending[nonce] = a.Job // against a second use within the batch
		}
	}
	return release, nil
}

// answerRepeat points a request at the first transaction under its key, or refuses it if it means
// something else. pending is the first one's job, unless that is durable.
func (ad *Admitter) answerRepeat(
	ctx context.Context, again *engine.Job, first chain.Original, pending *engine.Job, repeat Idempotency,
) Admission {
	same := first.Request == again.Idempotency.Request
	// Only a repeat in other words pays for comparing meanings.
	if !same && repeat.Fingerprint == "" {
		actions, err := ad.actionsOf(ctx, first.ID, pending)
		if err != nil {
			return Admission{Err: err}
		}
		same = bytes.Equal(jsonx.Canonical(jsonx.MustMarshal(actions)),
			jsonx.Canonical(jsonx.MustMarshal(again.Actions)))
	}
	if same {
		return Admission{ID: first.ID, Job: pending, Replayed: true}
	}
	refusal := problem.New(http.StatusUnprocessableEntity, "idempotency_key_reused",
		"this Idempotency-Key was used for another request, which made transaction %s; "+
			"see what that did before you send again",
		first.ID)
	refusal.ID = first.ID.String()
	return Admission{Err: refusal}
}

func (ad *Admitter) actionsOf(ctx context.Context, id ledger.Hash, pending *engine.Job) ([]ledger.Action, error) {
	if pending != nil {
		return pending.Actions, nil
	}
	found, err := ad.Chain.Store.Transaction(ctx, id)
	if err != nil || found == nil {
		return nil, err
	}
	tx, _, err := found.Entry().Open()
	if err != nil {
		return nil, err
	}
	return tx.Actions, nil
}
