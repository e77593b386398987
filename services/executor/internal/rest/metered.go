package rest

import (
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/indenture/indenture/internal/platform/problem"
)

// meteredBody charges a shared budget for a body's bytes as they arrive, since anyone may send one.
// The first are free, so that large bodies cannot shut out single transactions.
type meteredBody struct {
	io.ReadCloser
	budget        *semaphore.Weighted
	read, charged int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	if due := b.read - smallBodyBytes - b.charged; due > 0 {
		if !b.budget.TryAcquire(due) {
			return 0, problem.New(http.StatusTooManyRequests, "overloaded",
				"too many batches are being read and checked; try again")
		}
		b.charged += due
	}
	return n, err
}

func (b *meteredBody) refund() { b.budget.Release(b.charged) }
