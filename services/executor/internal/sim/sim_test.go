package sim

import (
	"runtime"
	"strings"
	"testing"
)

// shortRun is as many faults as take a few seconds.
const shortRun = 12_000

func mustRun(t *testing.T, seed uint64, faults int) Totals {
	t.Helper()
	totals, err := Run(seed, faults, func(Totals) {})
	if err != nil {
		t.Fatal(err)
	}
	return totals
}

func TestThePromisesHoldUnderEveryKindOfFault(t *testing.T) {
	totals := mustRun(t, 1, shortRun)
	for kind, count := range totals.Faults {
		if count == 0 {
			t.Errorf("there were no %s", faultTable[kind].plural)
		}
	}
	t.Logf("%d transactions in %d worlds:\n%s", totals.Transactions, totals.Worlds, totals.Faults)
}

func TestASeedGivesTheSameDigestOnAnyNumberOfCores(t *testing.T) {
	first := mustRun(t, 2, shortRun/6)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if again := mustRun(t, 2, shortRun/6); again != first {
		t.Errorf("one run gave %+v, and the next %+v", first, again)
	}
}

func TestWatchingAWorldChangesNothingAndAnotherSeedDoes(t *testing.T) {
	var story strings.Builder
	watched, err := RunWorld(3, 0, &story)
	if err != nil || !strings.Contains(story.String(), "block 1:") {
		t.Fatalf("the world ended with %v, and told:\n%s", err, &story)
	}
	unwatched, _ := RunWorld(3, 0, nil)
	other, _ := RunWorld(4, 0, nil)
	if watched != unwatched || other.Digest == watched.Digest {
		t.Errorf("watched: %x, unwatched: %x, another seed: %x", watched.Digest, unwatched.Digest, other.Digest)
	}
}

// In this world admission took a call for private on a ledger whose rules can seal nothing.
func TestNothingIsSealedUnderTheFirstRules(t *testing.T) {
	if _, err := RunWorld(11, 5021, nil); err != nil {
		t.Fatal(err)
	}
}
