package validators_test

import (
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// Compose enrols its four before it starts any, also on a ledger that has validators of its own.
func TestSeveralEnrolledBesideASetBeginAsReplicas(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t)
	stack.AddValidators("own")
	stack.EnrolValidators("v1", "v2", "v3", "v4")
	wantSize := func(want int) {
		t.Helper()
		if info, err := stack.AdminSigner().Client.Info(t.Context()); err != nil || len(info.Validators) != want {
			t.Fatalf("want %d validators: %+v, %v", want, info, err)
		}
	}
	wantSize(1)
	stack.ServeValidator("v1").AwaitReady()
	stack.MustRun("validators", "add", "v1")
	wantSize(2)
}
