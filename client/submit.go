package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Headers of an idempotent write.
const (
	IdempotencyKeyHeader = "Idempotency-Key"
	FingerprintHeader    = "Idempotency-Fingerprint"
	ReplayedHeader       = "Idempotent-Replayed"
)

// Submission is one transaction: Signed if that is set, or else Actions under the client's API key.
type Submission struct {
	Actions        []ledger.Action
	Signed         string
	IdempotencyKey string
	// Fingerprint stands for the request where the same request does not give the same actions, as
	// when they hold the hash of a new API key.
	Fingerprint string
	// Wait is a duration such as "30s". Empty means the default.
	Wait string
	// Irreversible also waits for the validators' cosignatures.
	Irreversible bool
}

// Answer is an executed or a pending transaction.
type Answer struct {
	ledger.Result
	// Replayed is set when an earlier request under the idempotency key made the transaction.
	Replayed bool `json:"-"`
}

// Submit sends a transaction. One that failed or was aborted comes back as a problem with its id.
func (c *Client) Submit(ctx context.Context, submission Submission) (*Answer, error) {
	body := []byte(submission.Signed)
	if submission.Signed == "" {
		var err error
		body, err = jsonx.Marshal(map[string]any{"actions": submission.Actions})
		if err != nil {
			return nil, err
		}
	}
	header := http.Header{}
	if submission.IdempotencyKey != "" {
		header.Set(IdempotencyKeyHeader, submission.IdempotencyKey)
		header.Set(FingerprintHeader, submission.Fingerprint)
	}
	query := url.Values{}
	if submission.Wait != "" {
		query.Set("wait", submission.Wait)
	}
	if submission.Irreversible {
		query.Set("until", "irreversible")
	}
	response, err := c.Open(ctx, http.MethodPost, "/v1/transactions?"+query.Encode(), header, body)
	if err != nil {
		return nil, err
	}
	answer := &Answer{Replayed: response.Header.Get(ReplayedHeader) == "true"}
	return answer, decode(response, &answer.Result)
}

// Call submits one action under the client's API key.
func (c *Client) Call(ctx context.Context, contract, action string, args any) (*Answer, error) {
	encoded, err := jsonx.Marshal(args)
	if err != nil {
		return nil, err
	}
	return c.Submit(ctx, Submission{Actions: []ledger.Action{{Contract: contract, Action: action, Args: encoded}}})
}

// Query runs a read-only action and decodes its result into out.
func (c *Client) Query(ctx context.Context, contract, action string, args, out any) error {
	answer := struct {
		Result any `json:"result"`
	}{out}
	return c.Do(ctx, http.MethodPost, "/v1/queries/"+url.PathEscape(contract)+"/"+url.PathEscape(action), args, &answer)
}

// Transaction returns the outcome of a transaction, after waiting as long as wait if it is pending.
func (c *Client) Transaction(ctx context.Context, id ledger.Hash, wait string) (*ledger.Result, error) {
	var result ledger.Result
	path := "/v1/transactions/" + id.String()
	if wait != "" {
		path += "?wait=" + url.QueryEscape(wait)
	}
	return &result, c.Do(ctx, http.MethodGet, path, nil, &result)
}
