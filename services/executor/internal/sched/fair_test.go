package sched

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

var megabyte = strings.Repeat(" ", 1<<20)

// fill offers ever smaller jobs until even the smallest is refused.
func (r *rig) fill(sender string, actions ...string) {
	for size := len(megabyte); size > 0; {
		job := jobFrom(sender, r.clock, actions...)
		job.Request.Body = megabyte[:size]
		if r.offer(job) != nil {
			size /= 4
		}
	}
}

func TestASenderThatFillsItsRoomLeavesSomeForOthers(t *testing.T) {
	r := newRig(t)
	r.fill("greedy", "token/supply", "slow/sleep")
	refusal := r.offer(jobFrom("greedy", r.clock, "token/supply", "slow/sleep"))
	if held := r.load.shared.bytes; held < routeRoom.bytes*4/5 {
		t.Errorf("a lone sender got only %d bytes", held)
	}
	if overload, ok := errors.AsType[*Overload](refusal); !ok || overload.Sender != "greedy" {
		t.Errorf("it was refused with %v", refusal)
	}
	r.fill("greedy", "slow/sleep")
	r.fill("greedy", "token/supply")
	r.send("alice", "token/transfer")
	r.send("alice", "slow/sleep")
}

func TestASendersBacklogForOneContractLeavesItRoomForAnother(t *testing.T) {
	r := newRig(t)
	r.fill("alice", "slow/sleep")
	r.send("alice", "token/transfer")
	r.send("bob", "token/transfer")
	r.fill("bob", "token/transfer")
	r.send("alice", "other/do")
}

func TestAnAdminsChangeRunsWhenThereIsNoRoomForAnybody(t *testing.T) {
	r := newRig(t)
	r.config.CheckInvariants = false
	for i := 0; r.load.shared.bytes < MaxPendingBytes; i++ {
		r.fill(fmt.Sprint("greedy", i), fmt.Sprint("c", i%4, "/do"))
	}
	r.config.CheckInvariants = true
	running := r.batches[0].Jobs[0]
	large := Result{Job: running, Attempt: attemptThat(nil), ReadsHold: true, ReceiptBytes: 2 * MaxBlockBytes}
	r.end(AttemptEnded{Result: large})
	change := jobFrom("admin", r.clock, ledger.AccountsContract+"/revoke_key")
	if r.offer(change) == nil {
		t.Fatal("there is still room")
	}
	change.Admin = true
	if refusal := r.offer(change); refusal != nil {
		t.Fatal(refusal)
	}
	r.want(change, Running)
}

func TestOneKeyOfAnAdminCannotCrowdOutAnother(t *testing.T) {
	r := newRig(t)
	r.config.CheckInvariants = false
	change := func(key string) error {
		job := jobFrom("admin", r.clock, ledger.AccountsContract+"/revoke_key")
		job.Admin, job.Request.KeyID, job.Request.Body = true, key, megabyte[:8<<10]
		return r.offer(job)
	}
	for change("stolen") == nil {
	}
	r.config.CheckInvariants = true
	if refusal := change("spare"); refusal != nil {
		t.Fatal(refusal)
	}
}

func TestSlowSecondActionsTakeNothingFromTheFirstContractsCallers(t *testing.T) {
	r := newRig(t)
	for range 300 {
		r.send("greedy", "token/supply", "slow/sleep")
	}
	for range 20 {
		r.want(r.send("alice", "token/transfer"), Running)
	}
	r.want(r.send("alice", "token/supply", "slow/sleep"), Running)
}

func TestAQueueOfSlowishCallsIsNoBacklogOfTheLedger(t *testing.T) {
	for perCall, counts := range map[time.Duration]bool{20 * time.Millisecond: false, 100 * time.Microsecond: true} {
		r := newRig(t)
		first := r.submit("a")
		r.step(Measured{Batch: first.batch, PerCall: perCall})
		r.succeed(first)
		jobs := make([]*Job, 8000)
		for i := range jobs {
			jobs[i] = newJob("a", r.clock)
		}
		r.step(Submitted{Jobs: jobs})
		if backlog := r.Backlog(); counts && backlog < len(jobs) || !counts && backlog > 300 {
			t.Errorf("calls of %s make a backlog of %d", perCall, backlog)
		}
	}
}

func TestANewcomerGoesAheadOfABacklog(t *testing.T) {
	r := newRig(t)
	var newcomer *Job
	for i := range 101 {
		newcomer = jobFrom(map[bool]string{false: "greedy", true: "alice"}[i == 100], r.clock, "a/do")
		newcomer.claims = claimsOf(nil, keys([]string{"x"}))
		r.step(Submitted{Jobs: []*Job{newcomer}})
	}
	for range 3 {
		if newcomer.state == Queued {
			r.succeed(r.batches[0].Jobs[0])
		}
	}
	r.want(newcomer, Running)
}

func TestASenderWithSlowCallsSharesNoBatchWithOthers(t *testing.T) {
	r := newRig(t)
	for _, job := range r.batchOf(1).Jobs {
		r.succeed(job)
	}
	r.call(r.send("greedy", "a/do").batch)
	r.pass(minOverdue)
	jobs := []*Job{jobFrom("greedy", r.clock, "a/do"), jobFrom("alice", r.clock, "a/do")}
	r.step(Submitted{Jobs: jobs})
	if r.want(jobs[1], Running); len(jobs[1].batch.Jobs) != 1 {
		t.Error("they share a batch")
	}
}

// goStaleAfter ends an attempt that spent some time in reading a key.
func (r *rig) goStaleAfter(job *Job, took time.Duration, key string) {
	r.t.Helper()
	attempt := attemptThat([]string{key})
	attempt.Receipt.CPUMicros = took.Microseconds()
	r.end(AttemptEnded{Result: Result{Job: job, Attempt: attempt}})
}

func TestSlowReportsAllEndAndHoldUpWritersForATenthOfTheTime(t *testing.T) {
	const took = 2 * time.Second
	r := newRig(t)
	var reports []*Job
	for range 4 {
		reports = append(reports, r.send("greedy", "b/report"))
	}
	rounds, heldUp := 0, 0
	for ; len(reports) > 0; rounds++ {
		if rounds == 100 {
			t.Fatalf("%d reports never end", len(reports))
		}
		writer := r.send("alice", "a/do")
		r.succeed(writer, keys([]string{"x"})...)
		r.clock = r.clock.Add(took)
		reports = slices.DeleteFunc(reports, func(report *Job) bool {
			if writer.state == Waiting && report.batch.Reserved && report.batch.reservation.only == nil {
				attempt := attemptThat(nil)
				attempt.Receipt.CPUMicros = took.Microseconds()
				r.end(AttemptEnded{Result: Result{Job: report, Attempt: attempt, ReadsHold: true}})
			} else {
				r.goStaleAfter(report, took, "x")
			}
			return report.state == Settled
		})
		if writer.state != Settled {
			heldUp++
			r.succeed(writer)
		}
	}
	if heldUp*10 > rounds+10 {
		t.Errorf("writers were held up in %d rounds of %d", heldUp, rounds)
	}
}

func TestAJobThatTakesLongerThanOthersGiveWaySaysSoAndEnds(t *testing.T) {
	r := newRig(t)
	job := r.send("alice", "a/do")
	for range starvingAfter {
		r.goStaleAfter(job, 4*executionTimeout, "x")
		if pending := r.Describe(job, r.validators); job.state == Running && pending.Detail == "" {
			t.Errorf("it shows no reason: %+v", pending)
		}
	}
	r.wantAborted(job, "contended")
}

func TestALongJobSurvivesABusyLedgerUpToAStatedLimit(t *testing.T) {
	r := newRig(t)
	job := r.send("alice", "a/do")
	for range 4 {
		r.call(job.batch)
		r.clock = r.clock.Add(4 * time.Second)
		r.step(CallEnded{Batch: job.batch, Ended: 1})
	}
	r.ledger.receiptBytes += 2 * maxLagBytes
	if r.pass(0); len(r.cancelled) > 0 {
		t.Fatal("it was cancelled, and would only run again")
	}
	r.ledger.receiptBytes += maxWorkingLagBytes
	r.pass(0)
	r.failWith(job, contract.ErrRecalled)
	r.wantAborted(job, "too_slow")
}

// report has a job's contract answer its call with a failure.
func (r *rig) report(job *Job) {
	r.t.Helper()
	r.want(job, Running)
	failure := &contract.Failure{Code: "broken", Fatal: true}
	r.call(job.batch)
	r.step(CallEnded{Batch: job.batch, Ended: 1, Reported: map[int]*contract.Failure{0: failure}})
	attempt := attemptThat(nil)
	attempt.Receipt.Actions = []ledger.Trace{{Action: job.Request.Actions[0].Action}}
	stopped := &interpret.Stopped{Contract: job.contract(), Cause: failure, Reported: true}
	r.end(AttemptEnded{Result: Result{Job: job, Attempt: attempt, Err: stopped, ReadsHold: true}})
}

func TestABreakerOpensOnlyForTheCallsThatFail(t *testing.T) {
	probes := []string{"alice a/x", "bob a/x", "carol a/x", "alice a/y", "carol a/z"}
	for name, test := range map[string]struct {
		failing, keptOut []string
	}{
		"one sender of one action":   {[]string{"alice a/x", "alice a/x"}, probes[:1]},
		"one sender of two actions":  {[]string{"alice a/x", "alice a/y", "alice a/x"}, probes[:1]},
		"two senders of one action":  {[]string{"alice a/x", "bob a/x"}, probes[:3]},
		"two senders of two actions": {[]string{"alice a/x", "bob a/y"}, probes},
	} {
		for way, fail := range map[string]func(*rig, *Job){
			"reported": (*rig).report,
			"crashed":  func(r *rig, job *Job) { r.crash(job, contract.Failure{Fatal: true}) },
		} {
			t.Run(name+" "+way, func(t *testing.T) {
				r := newRig(t)
				send := func(call string) *Job {
					sender, action, _ := strings.Cut(call, " ")
					return r.send(sender, action)
				}
				for _, call := range test.failing {
					fail(r, send(call))
				}
				for _, call := range probes {
					job := send(call)
					keptOut := job.state == Waiting || job.state == Running && !r.call(job.batch)
					if keptOut != slices.Contains(test.keptOut, call) {
						t.Errorf("%s is kept out: %t", call, keptOut)
					}
					if job.state == Running && !keptOut {
						r.step(CallEnded{Batch: job.batch})
						r.succeed(job)
					}
				}
			})
		}
	}
}

func TestOneSendersFailuresDoNotLetAnothersFirstOpenTheBreaker(t *testing.T) {
	r := newRig(t)
	r.config.Breaker.MaxFailures = 10
	for i := range 30 {
		r.report(r.send("greedy", fmt.Sprint("a/x", i%5)))
	}
	for range 5 {
		r.want(r.send("bob", "a/z"), Running)
		r.report(r.send("alice", "a/y"))
	}
	r.want(r.send("bob", "a/z"), Waiting)
}

func TestAContractThatDoesNotStartOpensItsBreakerForEverybody(t *testing.T) {
	r := newRig(t)
	for range testConfig.Breaker.MaxFailures {
		r.crash(r.send("alice", "a/x"), contract.Failure{Unstarted: true})
	}
	r.want(r.send("bob", "a/y"), Waiting)
}

func TestTheTrialGoesToASenderThatHasNotBeenFailing(t *testing.T) {
	r := newRig(t)
	r.report(r.send("greedy", "a/x"))
	r.report(r.send("careless", "a/y"))
	older, healthy := r.send("greedy", "a/x"), r.send("alice", "a/z")
	r.clock = r.clock.Add(testConfig.Breaker.ResetTimeout)
	r.want(r.send("careless", "a/y"), Waiting) // though it comes before the tick that chooses
	r.step(Tick{LedgerTime: r.clock})
	r.want(older, Waiting)
	r.want(healthy, Running)

	// With no healthy sender left, one that has been failing gets the trial.
	r.failWith(healthy, ErrExpired)
	r.step(Tick{LedgerTime: r.clock})
	if r.want(older, Running); !r.call(older.batch) {
		t.Error("its call is kept out")
	}
}
