// Simulate runs the simulator. See docs/internals/simulation.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/indenture/indenture/services/executor/internal/sim"
)

const progressInterval = 30 * time.Second

func main() {
	seed := flag.Uint64("seed", 1, "what every choice follows from")
	faults := flag.Int("faults", 1_000_000, "how many faults to inject, at least")
	world := flag.Int("world", -1, "run only this world, and print all that happens in it")
	flag.Parse()
	debug.SetGCPercent(800) // worlds are small and make much garbage

	totals, err := run(*seed, *faults, *world)
	if err != nil {
		fmt.Println(err)
		if violation, ok := errors.AsType[*sim.Violation](err); ok && *world < 0 {
			fmt.Printf("To see all that happened: make simulate SEED=%d WORLD=%d\n", violation.Seed, violation.World)
		}
		os.Exit(1)
	}
	fmt.Print(totals.Faults)
	fmt.Printf("seed %d passed: %d faults, %d transactions, %d blocks, %d worlds, %s simulated; digest %x\n", *seed,
		totals.Faults.Sum(), totals.Transactions, totals.Blocks, totals.Worlds, totals.Simulated.Round(time.Second),
		totals.Digest)
}

func run(seed uint64, faults, world int) (sim.Totals, error) {
	if world >= 0 {
		return sim.RunWorld(seed, world, os.Stdout)
	}
	lastReport := time.Now()
	return sim.Run(seed, faults, func(totals sim.Totals) {
		if time.Since(lastReport) >= progressInterval {
			lastReport = time.Now()
			fmt.Fprintf(os.Stderr, "%d of %d faults, in %d worlds\n", totals.Faults.Sum(), faults, totals.Worlds)
		}
	})
}
