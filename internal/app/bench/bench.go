// Package bench measures a ledger against pgbench on the same machine, in the same run. It starts
// `indenture dev` in a folder of its own and uses only the public API. docs/performance.md gives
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

// The workloads.
const (
	uniform  = "uniform"
	hot      = "hot"
	single   = "single"
	latency  = "latency"
	majority = "majority"
	overload = "overload"
	scale    = "scale"
)

const (
	hotAccounts     = 10
	singleClients   = 64
	validators      = 3
	scaleFactor     = 10
	pgbenchClients  = 16
	batchSize       = 1000
	batchClients    = 6
	overloadClients = 48 // three times what the executor takes for one contract
)

// Config says what to measure.
type Config struct {
	Workloads    []string      `default:"uniform,hot,single,latency,majority" enum:"uniform,hot,single,latency,majority,overload,scale" help:"What to measure: ${enum}."`
	Rounds       int           `default:"3" help:"Rounds of each workload. The median counts."`
	Duration     time.Duration `default:"6s" help:"About how long a round takes."`
	Accounts     int           `default:"100000" help:"Accounts to spread transfers over."`
	GrownCacheMB int           `default:"2048" help:"The ledger's --postgres-cache-mb for scale. The other workloads have its default."`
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

	if len(config.Contract) > 0 ||
		slices.ContainsFunc(config.Workloads, func(name string) bool { return name != majority }) {
		if err := r.onLedger(ctx, 0, r.withoutValidators); err != nil {
			return nil, err
		}
	}
	if r.wants(majority) {
		err = r.onLedger(ctx, validators, func(ctx context.Context, s *stack, b *bank) error {
			return r.measure(ctx, s, []*workload{b.signed(majority, r.Accounts, batchClients)})
		})
	}
	return r.report, err
}

func (r *run) wants(name string) bool { return slices.Contains(r.Workloads, name) }

func (r *run) say(format string, args ...any) { fmt.Fprintf(r.log, format+"\n", args...) }

// onLedger does work on a new ledger whose accounts hold tokens, and then checks every balance.
func (r *run) onLedger(
	ctx context.Context, validators int, work func(context.Context, *stack, *bank) error,
) (err error) {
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
	if err := work(ctx, s, b); err != nil {
		return err
	}
	return b.audit(ctx)
}

func (r *run) withoutValidators(ctx context.Context, s *stack, b *bank) error {
	var workloads []*workload
	for _, w := range []*workload{
		b.signed(uniform, r.Accounts, batchClients), b.signed(hot, hotAccounts, batchClients),
		b.vouched(single, singleClients), b.vouched(latency, 1), b.signed(overload, r.Accounts, overloadClients),
	} {
		if r.wants(w.name) || w.name == uniform && (r.wants(scale) || r.wants(overload)) {
			workloads = append(workloads, w)
		}
	}
	if err := r.measure(ctx, s, workloads); err != nil {
		return err
	}
	_, r.report.Memory.PeakMiB = s.memoryMiB()
	for _, folder := range r.Contract {
		if err := r.otherToken(ctx, b, folder); err != nil {
			return err
		}
	}
	if r.wants(scale) {
		return r.grow(ctx, s, b)
	}
	return nil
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
	if err := r.measure(ctx, b.stack, []*workload{b.signed(b.contract, r.Accounts, batchClients)}); err != nil {
		return err
	}
	return b.audit(ctx)
}

// grow measures again with ten times the accounts, and ten times the transactions that the ledger held.
func (r *run) grow(ctx context.Context, s *stack, b *bank) (err error) {
	growth := &Growth{PostgresCacheMB: r.GrownCacheMB}
	s.moreArgs = []string{fmt.Sprint("--postgres-cache-mb=", r.GrownCacheMB)} // from the restart on
	growth.Before, err = s.footprint(ctx)
	if err != nil {
		return err
	}
	r.say("growing to %d accounts and %d transactions", scaleFactor*r.Accounts, scaleFactor*growth.Before.Transactions)
	if err := b.open(ctx, scaleFactor*r.Accounts); err != nil {
		return err
	}
	w := b.signed(scale, scaleFactor*r.Accounts, batchClients)
	for {
		info, err := s.admin.Info(ctx)
		if err != nil {
			return err
		}
		missing := int(scaleFactor*growth.Before.Transactions - info.Head.Size)
		if missing <= 0 {
			break
		}
		if _, err := w.prepare(min(missing, maxRoundTransfers))(ctx); err != nil {
			return err
		}
	}
	if err := r.measure(ctx, s, []*workload{w}); err != nil {
		return err
	}
	growth.After, err = s.footprint(ctx)
	r.report.Growth = growth
	return err
}
