package rest

import (
	"net/http"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/admit"
)

const (
	maxIdempotencyKeyBytes = 255
)

// options are how a caller wants to be answered.
type options struct {
	// signed holds the transactions of a request that brings its own, and bearer is that request's key, if any.
	signed []string
	bearer string

	deadline     time.Time
	irreversible bool
	repeat       admit.Idempotency
}

func readOptions(r *http.Request, wait time.Duration) (o options, err error) {
	o.repeat = admit.Idempotency{Key: r.Header.Get(client.IdempotencyKeyHeader),
		Fingerprint: r.Header.Get(client.FingerprintHeader)}
	if len(o.repeat.Key) > maxIdempotencyKeyBytes {
		return o, problem.Invalid("an Idempotency-Key has at most %d bytes", maxIdempotencyKeyBytes)
	}
	if r.URL.RawQuery != "" {
		query := r.URL.Query()
		wait, err = httpx.Wait(new(query.Get("wait")), wait)
		if err != nil {
			return o, err
		}
		until := query.Get("until")
		o.irreversible = until == "irreversible"
		if !o.irreversible && until != "" && until != "durable" {
			return o, problem.Invalid("until is durable or irreversible, not %.80q", until)
		}
	}
	o.deadline = time.Now().Add(wait)
	return o, nil
}
