package admit_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/indenture/indenture/services/executor/internal/admit"
)

func TestConcurrentRequestsGetTheVerdictsThatTheyGetAlone(t *testing.T) {
	// A bad signature makes its sender's later requests stay apart, so only the first of them form groups.
	for range 10 {
		r, start := newRig(t), make(chan struct{})
		var clients sync.WaitGroup
		for i := range 60 {
			key := []string{"alice", "alice", "second", "reader", "mallory"}[i%5]
			want := []string{"admitted", "admitted", "admitted", "read_only_key", "invalid_signature"}[i%5]
			body := signed(r.claims(fmt.Sprint(i)), key)
			clients.Go(func() {
				<-start
				admissions, err := r.Signed(t.Context(), []string{body}, false, admit.Idempotency{})
				if err != nil || codeOf(admissions[0].Err) != want {
					t.Errorf("signed by %s: %+v, %v, want %s", key, admissions, err, want)
				}
			})
		}
		close(start)
		clients.Wait()
	}
}
