package rest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// change is a request as one action of a built-in contract.
type change struct {
	action ledger.Action
	// body tells requests apart under an idempotency key. The action cannot, since it may hold a
	// new key's hash, or that of an image whose tag has moved since.
	body []byte
	// apiKey is the secret whose hash the action adds.
	apiKey   string
	warnings []string

	status   int
	location string
	// answer is called once the action has executed. The change it gets has no apiKey if an earlier
	// request made the transaction.
	answer func(change, *ledger.Result) (any, error)
}

// apply answers a request with the outcome of the change that plan makes of it. A plan that refuses
// for a cause that may be newer than the request's first try returns the change too, less its action.
func (s *server) apply(w http.ResponseWriter, r *http.Request, plan func() (change, error)) {
	planned, err := plan()
	switch {
	case err != nil && planned.answer != nil && mayRepeat(r):
		s.replay(w, r, planned, err)
	case err != nil:
		httpx.Error(w, r, err)
	case isPrepare(r):
		s.prepare(w, r, planned)
	default:
		answer, err := s.submit(r, planned)
		respond(w, r, planned, answer, err)
	}
}

func mayRepeat(r *http.Request) bool {
	return r.Header.Get(client.IdempotencyKeyHeader) != "" && !isPrepare(r)
}

// replay answers with the outcome of an earlier request under the same key, or else with refusal.
func (s *server) replay(w http.ResponseWriter, r *http.Request, planned change, refusal error) {
	// The executor looks for a repeat first, and then turns an unknown action away without a trace.
	planned.action = system.Accounts("(repeat)", struct{}{})
	answer, err := s.submit(r, planned)
	if failure, ok := errors.AsType[*problem.Problem](err); ok && !failure.Replayed && !problem.IsTemporary(err) {
		err = refusal
	}
	respond(w, r, planned, answer, err)
}

func isPrepare(r *http.Request) bool {
	prepare, _ := strconv.ParseBool(r.URL.Query().Get("prepare")) // the generated server has checked it
	return prepare
}

func (s *server) prepare(w http.ResponseWriter, r *http.Request, planned change) {
	info, err := s.Ledger.Info(r.Context())
	sender := cmp.Or(r.URL.Query().Get("for"), auth.From(r.Context()).Account)
	w.Header().Set("Cache-Control", "no-store")
	httpx.Respond(w, r, http.StatusOK, struct {
		Claims   ledger.Claims `json:"claims"`
		APIKey   string        `json:"api_key,omitzero"`
		Warnings []string      `json:"warnings,omitempty"`
	}{ledger.Claims{
		Ledger: info.ID, Sender: sender, Nonce: ledger.NewNonce(),
		Exp: float64(s.Now().Add(ledger.DefaultLifetime).Unix()), Actions: []ledger.Action{planned.action},
	}, planned.apiKey, planned.warnings}, err)
}

func (s *server) submit(r *http.Request, planned change) (*client.Answer, error) {
	caller, key := s.Ledger.As(auth.Bearer(r)), r.Header.Get(client.IdempotencyKeyHeader)
	submission := client.Submission{
		Actions: []ledger.Action{planned.action}, IdempotencyKey: key, Wait: r.URL.Query().Get("wait"),
		// The key is not stored, and salts the fingerprint: a body may be a payload's bare hash.
		Fingerprint: fingerprint(fmt.Sprintf("v2 %q", key), r, jsonx.Canonical(planned.body)),
	}
	answer, err := caller.Submit(r.Context(), submission)
	if refusal, ok := errors.AsType[*problem.Problem](err); ok && refusal.Code == "idempotency_key_reused" {
		submission.Fingerprint = fingerprint("v1", r, planned.body) // what release 1 stored
		return caller.Submit(r.Context(), submission)
	}
	return answer, err
}

func fingerprint(form string, r *http.Request, body []byte) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "indenture/registry/%s\n%s %q\n%s", form, r.Method, r.URL.Path, body))
	return hex.EncodeToString(sum[:])
}

func respond(w http.ResponseWriter, r *http.Request, planned change, answer *client.Answer, err error) {
	if failure, ok := errors.AsType[*problem.Problem](err); ok && failure.Replayed {
		w.Header().Set(client.ReplayedHeader, "true")
	}
	if err != nil {
		httpx.Error(w, r, withRemedy(err))
		return
	}
	if answer.Replayed {
		planned.apiKey = ""
		w.Header().Set(client.ReplayedHeader, "true")
	}
	w.Header().Set("Cache-Control", "no-store")
	if answer.Status == ledger.StatusPending {
		w.Header().Set("Location", "/v1/transactions/"+answer.ID.String())
		httpx.JSON(w, http.StatusAccepted, struct {
			ID     ledger.Hash   `json:"id"`
			Status ledger.Status `json:"status"`
			Reason string        `json:"reason"`
			APIKey string        `json:"api_key,omitzero"`
		}{answer.ID, answer.Status, answer.Reason, planned.apiKey})
		return
	}
	if planned.location != "" {
		w.Header().Set("Location", planned.location)
	}
	body, err := planned.answer(planned, &answer.Result)
	httpx.Respond(w, r, max(planned.status, http.StatusOK), body, err)
}

func withRemedy(err error) error {
	if refusal, ok := errors.AsType[*problem.Problem](err); ok && refusal.Code == "signature_required" {
		refusal.Detail += "; use the indenture command, or repeat the request with ?prepare=true and sign its claims"
	}
	return err
}

// returned decodes the record that an action gave as its result.
func returned[Record any](name string, result *ledger.Result) (stored[Record], error) {
	found, err := decodeStored[Record](name, result.Result, result.BlockNum)
	found.transactionID = result.ID
	return found, err
}

// written decodes the record that a transaction wrote under key.
func written[Record any](name string, key ledger.Key, result *ledger.Result) (stored[Record], error) {
	value := jsonx.Raw("null")
	for _, write := range result.Writes {
		if write.Key == key && write.Value != nil {
			value = write.Value
		}
	}
	found, err := decodeStored[Record](name, value, result.BlockNum)
	found.transactionID = result.ID
	return found, err
}
