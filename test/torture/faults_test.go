//go:build linux

package torture

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/testkit/line"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/test/torture/clock"
)

// ambushPatience is how long a fault waits for its moment. If that does not come, it is tried again later.
const ambushPatience = 5 * time.Second

// kind is one way to hurt the system.
type kind struct {
	name   string
	weight int
	// lethal kinds end a service, and with it whatever it has leaked.
	lethal bool
	// strike injects the fault and undoes it, without waiting for the product to recover. It reports
	// false if its target was in another fault's hands, or its moment did not come.
	strike func(*world, *rand.Rand) bool
}

const fullDisk = "full disk"

var kinds = []kind{
	{"kill", 16, true, (*world).kill},
	{"kill the copier as it sends", 3, true, (*world).killCopierWhileSending},
	{"freeze", 18, false, (*world).freeze},
	{"depose", 2, false, (*world).depose},
	{"Postgres crash", 3, false, (*world).crashPostgres},
	{"promotion", 1, false, (*world).promote},
	{"cut commit", 18, false, (*world).cutCommit},
	{fullDisk, 3, false, (*world).fillDisk},
	{"killed container", 5, false, (*world).killContainer},
	{"unreachable engine", 5, false, (*world).cutEngine},
	{"partition", 12, false, (*world).partition},
	{"clock step", 14, false, (*world).stepClock},
}

func (w *world) possible() []kind {
	if w.database.primary.ownDisk {
		return kinds
	}
	w.t.Log("no disk is filled: mounting a private filesystem needs root")
	return slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return k.name == fullDisk })
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

// last lets a fault go on for a while: mostly briefly, and now and then for longer than a lease.
func (w *world) last(random *rand.Rand) bool {
	most := time.Second
	if random.IntN(6) == 0 {
		most = 4 * time.Second
	}
	sleep.For(w.t.Context(), between(random, 100*time.Millisecond, most))
	return true
}

// alone runs a fault unless another has its target.
func (w *world) alone(target any, fault func() bool) bool {
	if _, taken := w.targets.LoadOrStore(target, true); taken {
		return false
	}
	defer w.targets.Delete(target)
	return fault()
}

func (w *world) succeeds(err error) bool {
	if err != nil {
		w.t.Error(err)
	}
	return true
}

func (w *world) kill(random *rand.Rand) bool {
	victim := pick(random, w.processes())
	return w.alone(victim, func() bool {
		w.wantRunning(victim)
		victim.Kill()
		w.last(random)
		return w.revive(victim)
	})
}

func (w *world) wantRunning(process *stacktest.Process) {
	if !process.Running() {
		w.t.Errorf("%s ended by itself", process.Name)
	}
}

// revive starts a process as a supervisor would: again and again until it has opened its database.
func (w *world) revive(process *stacktest.Process) bool {
	client := &http.Client{Timeout: ambushPatience, Transport: &http.Transport{DisableKeepAlives: true}}
	for deadline := time.Now().Add(stacktest.Patience); time.Now().Before(deadline); sleep.For(w.t.Context(),
		pollInterval) {
		if !process.Running() {
			process.Start(w.t)
		}
		if response, err := client.Get(process.URL + "/readyz"); err == nil {
			body, _ := io.ReadAll(response.Body)
			if _ = response.Body.Close(); !strings.Contains(string(body), "still starting") {
				return true
			}
		}
	}
	w.t.Errorf("%s does not start", process.Name)
	return true
}

// ambush reports whether a trap was sprung in time.
func (w *world) ambush(on *line.Line, pattern string, at line.Moment, blow func()) bool {
	sprung := make(chan struct{})
	trap := &line.Trap{Pattern: pattern, At: at, Spring: func() { blow(); close(sprung) }}
	on.Set(trap)
	select {
	case <-sprung:
	case <-time.After(ambushPatience):
		if on.Disarm(trap) {
			return false
		}
		<-sprung
	}
	return true
}

func (w *world) killCopierWhileSending(*rand.Rand) bool {
	copier := w.west.Copier
	return w.alone(copier, func() bool {
		return w.ambush(w.copierLine, "POST /v1/transactions", line.BeforeAnswer, copier.Kill) && w.revive(copier)
	})
}

func (w *world) freeze(random *rand.Rand) bool {
	victim := pick(random, w.processes())
	return w.alone(victim, func() bool {
		victim.Freeze()
		defer victim.Thaw()
		return w.last(random)
	})
}

// depose freezes the active executor until the other has moved the ledger on, and wakes it to a queue
// of reads that it must not answer from memory.
func (w *world) depose(*rand.Rand) bool {
	return w.alone("the lease", w.deposeHolder) // two at once would freeze both, and wait for each other
}

func (w *world) deposeHolder() bool {
	var holder string
	if !w.alone(w.database, func() bool {
		return w.database.primary.scan("SELECT url FROM executor.lease", &holder) == nil
	}) {
		return false
	}
	active, standby := w.executors[0], w.executors[1]
	if holder == standby.URL {
		active, standby = standby, active
	}
	return w.alone(active, func() bool {
		active.Freeze()
		var readers sync.WaitGroup
		defer readers.Wait()
		defer active.Thaw()
		ctx, cancel := context.WithTimeout(w.t.Context(), 6*ambushPatience)
		defer cancel()
		// This needs no votes, which the validators behind the frozen executor could not give.
		alice, door := w.accounts["alice"].At(standby.URL), object{"key": "door"}
		for ctx.Err() == nil && w.load.west.call(ctx, alice, ledger.LocksContract, "get", door) == nil {
			sleep.For(ctx, pollInterval)
		}
		for range 16 {
			readers.Go(func() { w.load.west.read(w.t.Context(), w.west.Admin.At(active.URL), head) })
		}
		sleep.For(ctx, 3*pollInterval) // for the reads to reach its socket
		return ctx.Err() == nil
	})
}

func (w *world) crashPostgres(*rand.Rand) bool {
	return w.alone(w.database, func() bool {
		w.database.primary.Crash()
		return w.succeeds(w.database.restart())
	})
}

func (w *world) promote(*rand.Rand) bool {
	return w.alone(w.database, func() bool { return w.succeeds(w.database.promote()) })
}

// cutCommit cuts the connection on which a block's receipts are on their way to Postgres.
func (w *world) cutCommit(random *rand.Rand) bool {
	at := pick(random, []line.Moment{line.BeforeRequest, line.AfterRequest, line.BeforeAnswer})
	const signatures = "\n\n— " // of the block's checkpoint, which is not packed
	return w.alone(w.database.line, func() bool { return w.ambush(w.database.line, signatures, at, func() {}) })
}

func (w *world) fillDisk(random *rand.Rand) bool {
	return w.alone(w.database, func() bool {
		free, err := w.database.fill()
		if err != nil {
			return w.succeeds(err)
		}
		sleep.For(w.t.Context(), between(random, time.Second, 2*time.Second))
		return w.succeeds(free()) && w.succeeds(w.database.revive())
	})
}

func (w *world) killContainer(random *rand.Rand) bool {
	running := w.containers()
	return len(running) > 0 && exec.Command("docker", "kill", pick(random, running).ID).Run() == nil
}

// cutEngine also kills a container, so that the executor needs the engine while it is away.
func (w *world) cutEngine(random *rand.Rand) bool {
	return w.alone(w.engineLine, func() bool {
		w.engineLine.Cut()
		defer w.engineLine.Mend()
		if random.IntN(2) == 0 {
			w.killContainer(random)
		}
		return w.last(random)
	})
}

func (w *world) partition(random *rand.Rand) bool {
	link := pick(random, w.validatorLines)
	return w.alone(link, func() bool {
		pick(random, []func(){link.Cut, link.Stall})()
		defer link.Mend()
		return w.last(random)
	})
}

// stepClock steps one process's clock, and later steps it back.
func (w *world) stepClock(random *rand.Rand) bool {
	victim, furthest := pick(random, w.processes()), 2*time.Minute
	if slices.Contains(w.executors, victim) || victim == w.east.Dev {
		furthest = 5 * time.Second // the ledger's time never goes back, so it stands still for as long afterwards
	}
	file, step := filepath.Join(victim.Dir, clock.File), between(random, 0, furthest)
	if random.IntN(2) == 0 {
		step = -between(random, 0, 2*time.Minute)
	}
	return w.alone(file, func() bool {
		w.succeeds(os.WriteFile(file, []byte(step.String()), 0o600))
		sleep.For(w.t.Context(), 2*pollInterval) // for the process to read it
		w.last(random)
		return w.succeeds(os.WriteFile(file, []byte("0s"), 0o600))
	})
}
