//go:build linux && full

package torture

import (
	"math/rand/v2"
	"testing"

	"github.com/indenture/indenture/internal/testkit/overlay"
)

func TestChecksCatchAMissingGuard(t *testing.T) {
	const strikes = 3
	for guard, want := range map[string]struct {
		without []overlay.Patch
		check   string
		strike  func(*world, *rand.Rand) bool
		examine func(*world, *load) findings
	}{
		"read-validation": {noReadValidation, serial, (*world).last, (*world).checkOrder},
		"fence":           {noFence, realTime, (*world).depose, (*world).checkOrder},
		"stored-intent":   {noStoredIntent, copies, (*world).killCopierWhileSending, (*world).checkOnlyCopies},
	} {
		t.Run(guard, func(t *testing.T) {
			w := newWorld(t, 0, want.without...) // validators might notice first, and halt
			load, random := w.startLoad(1), rand.New(rand.NewPCG(1, 0))
			load.awaitEveryKind()
			for range strikes {
				before := load.answers("state read")
				w.await("the load goes on", func() bool { return load.answers("state read") > before+40 })
				want.strike(w, random)
			}
			load.stop()
			found := want.examine(w, load)
			if len(found.of(want.check)) == 0 {
				t.Fatalf("the check %q noticed nothing; the others found %q", want.check, found)
			}
			t.Logf("caught: %s", found.of(want.check)[0])
		})
	}
}

// checkOrder needs no rest, so it also works on a ledger that does not recover.
func (w *world) checkOrder(load *load) (found findings) {
	west := w.read(w.west.Admin)
	load.west.check(west, replay(west, w.editions, &found), &found)
	return found
}

func (w *world) checkOnlyCopies(*load) (found findings) {
	w.awaitRest()
	w.checkCopies(&found)
	return found
}
