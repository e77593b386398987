package sched

import (
	"encoding/binary"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

const executionTimeout = 5 * time.Second

var testConfig = Config{
	MaxAttempts: 3, ExecutionTimeout: executionTimeout, CheckInvariants: true,
	Breaker: breaker.Config{
		MaxFailures: 2, ResetTimeout: time.Minute, ExponentialBackoffFactor: 1, MaxResetTimeout: time.Minute,
		ContractOpeningLimit: 1,
	},
}

// rig is a scheduler with a clock that the test moves. It gathers the effects of all steps.
type rig struct {
	*Scheduler
	t          *testing.T
	clock      time.Time
	validators quorum.Presence
	cancelled  []*Batch
	recalled   []string
	scanning   bool
}

func newRig(t *testing.T) *rig {
	return &rig{Scheduler: New(testConfig, ledger.NewestRules, false), t: t, clock: time.Unix(1_800_000_000, 0)}
}

func (r *rig) step(event Event) Answer {
	effects := r.Step(event, r.clock)
	r.cancelled = append(r.cancelled, effects.Cancel...)
	r.recalled = append(r.recalled, effects.Recall...)
	r.scanning = r.scanning || effects.Scan
	return effects.Answer
}

// pass lets time go by, and ticks often enough for a sweep.
func (r *rig) pass(duration time.Duration) {
	r.clock = r.clock.Add(duration)
	for range ticksPerSweep {
		r.step(Tick{LedgerTime: r.clock, Validators: r.validators})
	}
}

func newJob(name string, at time.Time, writes ...string) *Job {
	job := jobFrom("alice", at, name+"/do")
	job.claims = claimsOf(nil, keys(writes))
	return job
}

// jobFrom takes actions as "contract/action".
func jobFrom(sender string, at time.Time, actions ...string) *Job {
	tx := &ledger.Transaction{Claims: ledger.Claims{Sender: sender}, Body: "body"}
	binary.BigEndian.PutUint64(tx.ID[:], lastID.Add(1))
	for _, action := range actions {
		name, action, _ := strings.Cut(action, "/")
		tx.Actions = append(tx.Actions, ledger.Action{Contract: name, Action: action})
	}
	return new(NewJob(&interpret.Request{Transaction: tx}, at, nil))
}

var lastID atomic.Uint64

func (r *rig) offer(job *Job) (refusal error) {
	if refusals := r.step(Submitted{Jobs: []*Job{job}}).Refusals; refusals != nil {
		return refusals[0]
	}
	return nil
}

// send offers a job that must be accepted.
func (r *rig) send(sender string, actions ...string) *Job {
	r.t.Helper()
	job := jobFrom(sender, r.clock, actions...)
	if refusal := r.offer(job); refusal != nil {
		r.t.Fatal(refusal)
	}
	return job
}

func keys(names []string) (all []ledger.Key) {
	for _, name := range names {
		all = append(all, ledger.Key{Contract: "a", Key: name})
	}
	return all
}

// submit offers a job for a contract, with hints that it writes some keys.
func (r *rig) submit(name string, writes ...string) *Job {
	job := newJob(name, r.clock, writes...)
	r.step(Submitted{Jobs: []*Job{job}})
	return job
}

// batchOf has the lane of "a" learn that its calls are quick, and returns a batch of count jobs.
func (r *rig) batchOf(count int) *Batch {
	first := r.submit("a")
	r.step(Measured{Batch: first.batch, PerCall: time.Microsecond})
	r.succeed(first)
	jobs := make([]*Job, count)
	for i := range jobs {
		jobs[i] = newJob("a", r.clock)
	}
	r.step(Submitted{Jobs: jobs})
	return jobs[0].batch
}

func attemptThat(reads []string, writes ...ledger.Key) *interpret.Attempt {
	attempt := &interpret.Attempt{Rules: ledger.NewestRules, Reads: contract.Reads{Values: map[ledger.Key]jsonx.Raw{}}}
	attempt.Receipt.Rules = ledger.NewestRules
	for _, key := range keys(reads) {
		attempt.Reads.Values[key] = nil
	}
	for _, key := range writes {
		attempt.Receipt.Writes = append(attempt.Receipt.Writes, ledger.Write{Key: key})
	}
	return attempt
}

// end hands a job back, and ends its batch if it was the last.
func (r *rig) end(event AttemptEnded) {
	r.t.Helper()
	r.want(event.Job, Running)
	batch := event.Job.batch
	r.step(event)
	if batch.running == 0 {
		r.step(BatchEnded{Batch: batch})
	}
}

func (r *rig) succeed(job *Job, writes ...ledger.Key) {
	r.t.Helper()
	r.end(AttemptEnded{Result: Result{Job: job, Attempt: attemptThat(nil, writes...), ReadsHold: true}})
}

func (r *rig) goStale(job *Job, reads ...string) {
	r.t.Helper()
	r.end(AttemptEnded{Result: Result{Job: job, Attempt: attemptThat(reads)}})
}

func (r *rig) failWith(job *Job, err error) {
	r.t.Helper()
	r.end(AttemptEnded{Result: Result{Job: job, Attempt: attemptThat(nil), Err: err, ReadsHold: true}})
}

// callsOf returns the first call of each of a batch's jobs.
func callsOf(b *Batch) []contract.Call {
	calls := make([]contract.Call, len(b.Jobs))
	for i, job := range b.Jobs {
		first := job.Request.Actions[0]
		calls[i].TransactionID, calls[i].Receiver, calls[i].Action = job.Request.ID, first.Contract, first.Action
	}
	return calls
}

func (r *rig) call(b *Batch) (passed bool) {
	return r.step(CallRequested{Batch: b, Calls: callsOf(b)}).Refusal == nil
}

// crash has a job's call bring down its container.
func (r *rig) crash(job *Job, failure contract.Failure) {
	r.t.Helper()
	r.want(job, Running)
	failure.Code = "crashed"
	r.call(job.batch)
	r.step(CallEnded{Batch: job.batch, Failure: &failure})
	r.failWith(job, &interpret.Stopped{Contract: job.contract(), Cause: &failure})
}

func (r *rig) openBreaker() {
	for range testConfig.Breaker.MaxFailures {
		r.crash(r.submit("a"), contract.Failure{Fatal: true})
	}
}

func (r *rig) commit() []*Job {
	block := r.step(BlockWanted{}).Block
	r.step(BlockCommitted{})
	return block
}

func (r *rig) want(job *Job, state State) {
	r.t.Helper()
	if job.state != state {
		r.t.Fatalf("job %d is %s, want %s", job.seq, job.state, state)
	}
}

func (r *rig) wantAborted(job *Job, code string) {
	r.t.Helper()
	r.want(job, Aborting)
	if job.abortCause.Code != code {
		r.t.Fatalf("job %d is aborted with %v, want %s", job.seq, job.abortCause, code)
	}
}
