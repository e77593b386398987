package sched

import (
	"fmt"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// BenchmarkStep takes jobs through every step from submission to their block. One op is one job.
func BenchmarkStep(b *testing.B) {
	for _, atOnce := range []int{1, 500} {
		b.Run(fmt.Sprint("batch=", atOnce), func(b *testing.B) {
			config := testConfig
			config.CheckInvariants = false
			s, now := New(config, ledger.NewestRules, false), time.Now()
			attempt := attemptThat(nil, keys([]string{"from", "to"})...)
			fresh, jobs := make([]Job, atOnce), make([]*Job, atOnce)
			for i := range jobs {
				jobs[i] = newJob("a", now, fmt.Sprint("from", i), fmt.Sprint("to", i))
				fresh[i] = *jobs[i]
			}
			calls := callsOf(&Batch{Jobs: jobs})
			b.ReportAllocs()
			b.ResetTimer()
			for done := 0; done < b.N; done += atOnce {
				for i := range jobs {
					*jobs[i] = fresh[i]
				}
				s.Step(Submitted{Jobs: jobs}, now)
				for len(s.batches) > 0 {
					batch := s.batches[0]
					s.Step(CallRequested{Batch: batch, Calls: calls[:len(batch.Jobs)]}, now)
					s.Step(CallEnded{Batch: batch, Ended: len(batch.Jobs)}, now)
					s.Step(Measured{Batch: batch, PerCall: 10 * time.Microsecond}, now)
					for _, job := range batch.Jobs {
						s.Step(AttemptEnded{Result: Result{Job: job, Attempt: attempt, ReadsHold: true}}, now)
					}
					s.Step(BatchEnded{Batch: batch}, now)
				}
				s.Step(BlockWanted{}, now)
				s.Step(BlockCommitted{}, now)
				s.Step(PendingWanted{}, now)
			}
		})
	}
}
