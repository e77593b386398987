package admit

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

// holds lets one request at a time look up a mark and submit the job that bears it.
type holds struct {
	mu   sync.Mutex
	held map[chain.DedupKey]chan struct{}
}

// take waits until it can hold all the marks at once, so that two batches cannot deadlock.
func (h *holds) take(ctx context.Context, marks []chain.DedupKey) (release func(), err error) {
	for {
		h.mu.Lock()
		busy := slices.IndexFunc(marks, func(mark chain.DedupKey) bool { return h.held[mark] != nil })
		if busy < 0 {
			break
		}
		released := h.held[marks[busy]]
		h.mu.Unlock()
		select {
		case <-released:
		case <-ctx.Done():
			return func() {}, ctx.Err()
		}
	}
	defer h.mu.Unlock()
	if h.held == nil {
		h.held = map[chain.DedupKey]chan struct{}{}
	}
	released := make(chan struct{})
	for _, mark := range marks {
		h.held[mark] = released
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, mark := range marks {
			delete(h.held, mark)
		}
		close(released)
	}, nil
}

// sortOutRepeats refuses nonces that were used, and points repeated requests at their first. Until
// release, nobody else can use the marks of the rest.
func (d *Desk) sortOutRepeats(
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
	marks := slices.Concat(nonces, scopes)
	if len(marks) == 0 {
		return func() {}, nil
	}
	if release, err = d.holds.take(ctx, marks); err != nil {
		return release, err
	}
	// In this order: a job leaves the engine only once Postgres has it.
	pending := d.Engine.FindByDedupKeys(marks)
	durable, err := d.Chain.Store.FindByDedupKeys(ctx, nonces, scopes)
	if err != nil {
		return release, err
	}
	bearer := func(mark chain.DedupKey) (chain.Original, *engine.Job, bool) {
		if job := pending[mark]; job != nil {
			found := chain.Original{ID: job.ID}
			if job.Idempotency != nil {
				found.Request = job.Idempotency.Request
			}
			return found, job, true
		}
		found, exists := durable[mark]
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
			if first, job, repeated := bearer(key.Scope); repeated {
				*a = d.answerRepeat(ctx, a.Job, first, job, repeat)
				continue
			}
		}
		if a.Job.Signature == nil {
			continue
		}
		if first, _, used := bearer(nonce); used {
			refusal := problem.New(http.StatusConflict, "nonce_used", "this is a replay: %s has used the nonce %.80q before", a.Job.Sender, a.Job.Nonce)
			refusal.ID, a.Err = first.ID.String(), refusal
		} else {
			pending[nonce] = a.Job // against a second use within the batch
		}
	}
	return release, nil
}

// answerRepeat points a request at the first transaction under its key, or refuses it if it means
// something else. pending is the first one's job, unless that is durable.
func (d *Desk) answerRepeat(
	ctx context.Context, again *engine.Job, first chain.Original, pending *engine.Job, repeat Idempotency,
) Admission {
	same := first.Request == again.Idempotency.Request
	// Only a repeat in other words pays for comparing meanings.
	if !same && repeat.Fingerprint == "" {
		actions, err := d.actionsOf(ctx, first.ID, pending)
		if err != nil {
			return Admission{Err: err}
		}
		same = bytes.Equal(jsonx.Canonical(jsonx.MustMarshal(actions)), jsonx.Canonical(jsonx.MustMarshal(again.Actions)))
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

func (d *Desk) actionsOf(ctx context.Context, id ledger.Hash, pending *engine.Job) ([]ledger.Action, error) {
	if pending != nil {
		return pending.Actions, nil
	}
	found, err := d.Chain.Store.Transaction(ctx, id)
	if err != nil || found == nil {
		return nil, err
	}
	tx, err := ledger.ParseTransaction(found.Body)
	if err != nil {
		return nil, err
	}
	return tx.Actions, nil
}
