package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"time"
)

// maxRoundTransfers bounds what is signed beforehand and held in memory for an ordinary round.
const maxRoundTransfers = 250_000

// workload is one way of sending transfers.
type workload struct {
	name string
	// warmUp is how many transfers to send before the first round, which also show how many fill one.
	warmUp int
	// prepare makes transfers ready, and returns what sends them. Only that is timed.
	prepare func(count int) func(ctx context.Context) (tally, error)
	// check, if there is one, compares what the workload has left on the ledger with what was sent.
	check func(ctx context.Context) error

	perSecond float64
}

// tally is what a driver saw. Any transfer that is not executed in the end is an error.
type tally struct {
	refused    int // with 429, and sent again
	medianCall time.Duration
}

// measure runs each round's pgbench just before its workloads, since a machine's speed drifts.
func (r *run) measure(ctx context.Context, s *stack, workloads []*workload) error {
	for _, w := range workloads {
		if _, err := r.round(ctx, s, w, w.warmUp, ""); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	for number := 1; number <= r.Rounds; number++ {
		var many float64
		for _, w := range workloads {
			var err error
			if w.name != latency && many == 0 {
				many, err = r.yardstick.perSecond(ctx, pgbenchClients, r.Duration)
				if err != nil {
					return err
				}
			}
			var profile string
			if number == r.Rounds {
				profile = r.profilePath(w.name)
			}
			round, err := r.round(ctx, s, w, r.roundSize(w), profile)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			round.Pgbench, round.Ratio = many, round.PerSecond/many
			if w.name == latency {
				round.Pgbench, err = r.yardstick.perSecond(ctx, 1, r.Duration)
				if err != nil {
					return err
				}
				round.Ratio = round.MedianMillis / 1000 * round.Pgbench
			}
			r.say("round %d: %s", number, round.line(w.name, ", "))
			r.report.add(w.name, round)
		}
	}
	return nil
}

func (r *run) roundSize(w *workload) int {
	return min(max(int(w.perSecond*r.Duration.Seconds()), w.warmUp), maxRoundTransfers)
}

// profilePath is empty unless profiles were asked for.
func (r *run) profilePath(workload string) string {
	if r.Profile == "" {
		return ""
	}
	return filepath.Join(r.Profile, workload+".pprof")
}

// round ends when every transfer is irreversible and indexed, and the events service has it.
func (r *run) round(ctx context.Context, s *stack, w *workload, count int, profile string) (round Round, err error) {
	send := w.prepare(count)
	storedBefore, err := s.storedBytes(ctx)
	if err != nil {
		return round, err
	}
	profiled := s.profile(ctx, profile, r.Duration)
	cpuBefore, started := s.cpuSeconds(), time.Now()
	seen, err := send(ctx)
	if err == nil {
		err = s.awaitFollowers(ctx)
	}
	took, cpu := time.Since(started), s.cpuSeconds()
	if err == nil {
		err = profiled()
	}
	if err == nil && w.check != nil {
		err = w.check(ctx)
	}
	if err != nil {
		return round, err
	}
	stored, err := s.storedBytes(ctx)
	w.perSecond = float64(count) / took.Seconds()
	return Round{
		Transfers: count, PerSecond: w.perSecond, Refused: seen.refused, MedianMillis: seen.medianCall.Seconds() * 1000,
		StoredBytes: (stored - storedBefore) / int64(count), CPUMicros: cpu.microsEach(cpuBefore, count),
	}, err
}
