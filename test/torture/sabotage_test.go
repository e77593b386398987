//go:build linux && full

package torture

import (
	"math/rand/v2"
	"testing"

	"github.com/indenture/indenture/internal/sabotage"
)

func TestChecksCatchAMissingGuard(t *testing.T) {
	for guard, want := range map[sabotage.Guard]struct {
		check  string
		faults int
		strike func(*world, *rand.Rand) bool
	}{
		sabotage.ReadValidation: {serial, 4, (*world).killContainer},
		sabotage.Fence:          {realTime, 4, (*world).depose},
		sabotage.StoredIntent:   {copies, 4, (*world).killCopierWhileSending},
	} {
		t.Run(string(guard), func(t *testing.T) {
			w := newWorld(t, 0, guard) // validators would catch a stale read first, and halt
			load, random := w.startLoad(1), rand.New(rand.NewPCG(1, 0))
			for range want.faults {
				load.awaitEveryKind()
				want.strike(w, random)
			}
			load.awaitEveryKind()
			load.stop()
			found := w.check(load)
			if len(found.of(want.check)) == 0 {
				t.Fatalf("the check %q noticed nothing; the others found %q", want.check, found)
			}
			t.Logf("caught: %s", found.of(want.check)[0])
		})
	}
}
