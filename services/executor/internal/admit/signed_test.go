package admit_test

import "testing"

func TestOthersUncheckedBatchesRefuseNoTransaction(t *testing.T) {
	r := newRig(t)
	defer r.Expect(100_000)()
	if got := codeOf(r.send(signed(r.claims("1"), "alice"))[0].Err); got != "admitted" {
		t.Error(got)
	}
}
