//go:build linux

package torture

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// shortRun is the number of faults in the quick tests: one of each kind.
var shortRun = len(kinds)

func setting(t *testing.T, name string, otherwise int) int {
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(otherwise)))
	if err != nil || value < 0 {
		t.Fatalf("%s must be a whole number, not %q", name, os.Getenv(name))
	}
	return value
}

func TestPromisesHoldUnderFaults(t *testing.T) {
	seed, count := uint64(setting(t, "TORTURE_SEED", 1)), setting(t, "TORTURE_FAULTS", shortRun)
	t.Logf("seed %d, %d faults", seed, count)
	validators, slack := 1, looseSlack
	if count > shortRun {
		validators, slack = 3, tightSlack // a quorum of three outlasts the loss of one, and finality does not
	}
	w := newWorld(t, validators)
	baseline := w.measure()

	load, began := w.startLoad(seed), time.Now()
	injected := w.inject(plan(seed, count, w.possible()))
	t.Logf("injected in %s: %v", time.Since(began).Round(time.Second), injected)
	healed := time.Now()
	load.awaitEveryKind()
	t.Logf("every kind of request was answered again after %s", time.Since(healed).Round(100*time.Millisecond))
	load.stop()

	for _, found := range w.check(load) {
		t.Error(found)
	}
	w.verify()
	w.checkLeaks(baseline, slack)
}

// The checks, by the promise that each guards.
const (
	once     = "answered once"
	realTime = "real-time order"
	serial   = "serial model"
	unsplit  = "coordination"
	copies   = "copies"
)

// findings are the broken promises of a run, each beginning with the name of its check.
type findings []string

// maxFindings bounds those of one check, since one fault often has many consequences.
const maxFindings = 5

func (f *findings) add(check, format string, args ...any) {
	if len(f.of(check)) < maxFindings {
		*f = append(*f, fmt.Sprintf("%s: %.1500s", check, fmt.Sprintf(format, args...)))
	}
}

func (f findings) of(check string) (found []string) {
	for _, finding := range f {
		if strings.HasPrefix(finding, check+": ") {
			found = append(found, finding)
		}
	}
	return found
}

// check lets the ledgers come to rest, and compares them with what the load was told.
func (w *world) check(load *load) (found findings) {
	coordinations := w.finishCoordinations()
	w.awaitRest()
	west, east := w.read(w.accounts["auditor"]), w.read(w.east.Admin)
	w.t.Logf("%s; %d and %d transactions in %d and %d blocks", load.tally(), len(west.entries), len(east.entries),
		len(west.blocks), len(east.blocks))

	westModel, eastModel := replay(west, w.editions, &found), replay(east, nil, &found)
	westModel.compareState(w.accounts["auditor"], &found)
	eastModel.compareState(w.east.Admin, &found)
	load.west.check(west, westModel, &found)
	load.east.check(east, eastModel, &found)
	checkUpgrades(load, west, &found)
	w.checkCoordinations(coordinations, load, westModel, eastModel, &found)
	w.checkCopies(&found)
	w.checkSubscribers(west)
	return found
}
