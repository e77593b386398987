//go:build full

package waves

import (
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
)

func TestAFloodOfReadsEndsOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	r := hosttest.New(t, host.Config{ContractContainers: 1}, Protocol{}, processes(t))
	session := hosttest.NewSession()
	session.State["large"] = jsonx.MustMarshal(strings.Repeat("x", 200_000))
	calls := []contract.Call{
		callOf("flood", "key", "n", "times", maxRequests+5),
		callOf("flood", "key", "large", "times", maxAnswerBytes/200_000+5),
	}
	// Answers that were read must not count as unsent, however many there have been.
	for range maxUnsentBytes/maxAnswerBytes + 1 {
		calls = append(calls, callOf("flood", "key", "large", "times", maxAnswerBytes/200_000-1))
	}
	if err := r.Run(t.Context(), hosttest.Child(unruly.SDK), contract.Run{Calls: calls, Session: session}); err != nil {
		t.Fatal(err)
	}
	var ends []string
	for _, outcome := range session.Outcomes[:3] {
		ends = append(ends, fmt.Sprint(outcome.Refusal))
	}
	want := "limit_exceeded: the call made more than 20000 requests|" +
		"limit_exceeded: the call was answered with more than 33554432 bytes|<nil>"
	if got := strings.Join(ends, "|"); got != want || r.Starts() != 1 {
		t.Errorf("%s, in %d containers", got, r.Starts())
	}
}
