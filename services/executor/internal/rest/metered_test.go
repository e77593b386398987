package rest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/sync/semaphore"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

func TestLargeBodiesShareABudgetAndSmallOnesNeedNone(t *testing.T) {
	budget := semaphore.NewWeighted(100)
	read := func(size int) (*meteredBody, int) {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat("x", size)))
		body := &meteredBody{ReadCloser: r.Body, budget: budget}
		r.Body = body
		_, err := httpx.Body(httptest.NewRecorder(), r, maxBatchBytes)
		return body, problem.StatusOf(err)
	}
	first, fitting := read(smallBodyBytes + 100)
	_, over := read(smallBodyBytes + 1)
	_, small := read(smallBodyBytes)
	first.refund()
	_, later := read(smallBodyBytes + 100)
	if fitting != 0 || over != http.StatusTooManyRequests || small != 0 || later != 0 {
		t.Errorf("refusals: %d within the budget, %d past it, %d when small, %d after a refund", fitting, over, small,
			later)
	}
}
