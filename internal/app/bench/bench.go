// Package bench measures a ledger against pgbench on the same machine, in the same run. It starts
// `indenture dev` in a folder of its own and uses only the public API. docs/internals/performance.md gives
// the method.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	validators     = 3
	pgbenchClients = 16
)

// Config says what to measure.
type Config struct {
	Workloads    []string      `default:"uniform,hot,single,signed,latency,majority" enum:"uniform,hot,single,signed,latency,private,sequence,inline,exchange,majority,majority-hot,pairs,reads,overload,scale" help:"What to measure: ${enum}."`
	Rounds       int           `default:"3" help:"Rounds of each workload. The median counts."`
	Duration     time.Duration `default:"6s" help:"About how long a round takes."`
	Accounts     int           `default:"100000" help:"Accounts to spread transfers over."`
	GrownCacheMB int           `placeholder:"MB" help:"The grown ledger's --postgres-cache-mb in scale (default: that of dev)."`
	Contract     []string      `type:"existingdir" placeholder:"DIR" help:"Also run uniform on the token in this folder, such as one from indenture init --example token-python."`
	Data         string        `type:"existingdir" placeholder:"DIR" help:"Where to put the ledger and pgbench's database, which decides the disk (default: the temporary folder)."`
	Profile      string        `type:"existingdir" placeholder:"DIR" help:"Save a CPU profile of the services there, for each workload. It costs a little speed."`
}

// run is one use of the benchmark.
type run struct {
	Config
	dir       string
	log       io.Writer
	yardstick *yardstick
	report    *Report
}

// Run measures, and says on log how far it has come. It leaves nothing behind.
func Run(ctx context.Context, config Config, log io.Writer) (_ *Report, err error) {
	if config.Rounds < 1 || config.Duration < time.Second || config.Accounts < singleClients {
		return nil, fmt.Errorf("it takes at least 1 round of 1s and %d accounts", singleClients)
	}
	r := &run{Config: config, log: log, report: newReport(config)}
	r.dir, err = os.MkdirTemp(config.Data, "indenture-bench-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.dir)) }()
	r.say("preparing pgbench")
	r.yardstick, err = startYardstick(ctx, filepath.Join(r.dir, "pgbench"))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.yardstick.Stop()) }()

	if len(config.Contract) > 0 || slices.ContainsFunc(config.Workloads, needsNoValidators) {
		if err := r.onLedger(ctx, 0, r.withoutValidators); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(config.Workloads, needsValidators) {
		err = r.onLedger(ctx, validators, r.measureWanted)
	}
	return r.report, err
}

func (r *run) wants(name string) bool { return slices.Contains(r.Workloads, name) }

func (r *run) say(format string, args ...any) { fmt.Fprintf(r.log, format+"\n", args...) }

// onLedger does work on a new ledger whose accounts hold tokens, and then checks every balance.
func (r *run) onLedger(ctx context.Context, validators int, work func(context.Context, *bank) error) (err error) {
	r.say("starting a ledger with %d validators, and opening %d accounts", validators, r.Accounts)
	s, err := startStack(ctx, filepath.Join(r.dir, fmt.Sprint("ledger-", validators)), validators)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop()) }()
	if validators == 0 {
		r.report.Memory.IdleMiB, _ = s.memoryMiB()
	}
	b := &bank{stack: s, contract: "token"}
	if err := b.open(ctx, r.Accounts); err != nil {
		return err
	}
	if err := work(ctx, b); err != nil {
		return err
	}
	return b.audit(ctx)
}

// measureWanted measures those of the table's workloads that were asked for and fit this ledger.
func (r *run) measureWanted(ctx context.Context, b *bank) error {
	var workloads []*workload
	for _, entry := range table {
		wanted := r.wants(entry.name) || entry.name == uniform && r.wants(scale)
		if !wanted || entry.validated != (b.validators > 0) {
			continue
		}
		w, err := entry.setUp(ctx, b)
		if err != nil {
			return fmt.Errorf("%s: %w", entry.name, err)
		}
		w.name = entry.name
		workloads = append(workloads, w)
	}
	return r.measure(ctx, b.stack, workloads)
}

func (r *run) withoutValidators(ctx context.Context, b *bank) error {
	if err := r.measureWanted(ctx, b); err != nil {
		return err
	}
	for _, folder := range r.Contract {
		if err := r.otherToken(ctx, b, folder); err != nil {
			return err
		}
	}
	for _, step := range []struct {
		name    string
		measure func(context.Context, *bank) error
	}{{reads, r.measureReads}, {scale, r.measureGrowth}, {overload, r.measureOverload}} {
		r.notePeak(b.stack) // before scale restarts the ledger
		if !r.wants(step.name) {
			continue
		}
		if err := step.measure(ctx, b); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	r.notePeak(b.stack)
	return nil
}

func (r *run) notePeak(s *stack) {
	_, peak := s.memoryMiB()
	r.report.Memory.PeakMiB = max(r.report.Memory.PeakMiB, peak)
}

func (r *run) otherToken(ctx context.Context, first *bank, folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	b := &bank{stack: first.stack, contract: filepath.Base(folder), keys: first.keys}
	r.say("deploying %s", b.contract)
	if err := b.deploy(folder, b.contract); err != nil {
		return err
	}
	if err := b.open(ctx, r.Accounts); err != nil {
		return err
	}
	w := b.batched(b.transfers(r.Accounts, 1), batchClients)
	w.name = b.contract
	if err := r.measure(ctx, b.stack, []*workload{w}); err != nil {
		return err
	}
	return b.audit(ctx)
}
