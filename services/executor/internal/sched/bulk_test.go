package sched

import (
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/fair"
)

const largeReceipt = bulkPerSecond/2 + ordinaryBytes

// storeLarge settles and commits those of the jobs that run, and returns the others.
func (r *rig) storeLarge(jobs []*Job) (left []*Job) {
	for _, job := range jobs {
		if job.state != Running {
			left = append(left, job)
			continue
		}
		r.end(AttemptEnded{Result: Result{
			Job: job, Attempt: attemptThat(nil), ReadsHold: true, ReceiptBytes: largeReceipt,
		}})
		r.commit()
	}
	return left
}

func (r *rig) sendOrdinary(sender string) {
	r.t.Helper()
	r.succeed(r.send(sender, "a/do"))
	r.commit()
}

func (r *rig) sendLarge(count int) (jobs []*Job) {
	for range count {
		jobs = append(jobs, r.send("bob", "a/do"))
	}
	return jobs
}

func TestLargeTransactionsAreSpreadOutBesideOrdinaryOnes(t *testing.T) {
	r := newRig(t)
	r.sendOrdinary("alice")
	r.storeLarge(r.sendLarge(1))
	jobs := r.sendLarge(40)
	for range 5 * time.Second / TickInterval {
		jobs = r.storeLarge(jobs)
		r.sendOrdinary("alice")
		r.pass(TickInterval)
	}
	// Five seconds and the burst, at two a second.
	if stored := 40 - len(jobs); stored < 12 || stored > 15 {
		t.Errorf("bob stored %d", stored)
	}
	if said := r.Describe(jobs[len(jobs)-1], r.validators); !strings.Contains(said.Detail, "2 MiB a second") {
		t.Errorf("it waits because %q", said.Detail)
	}
	r.pass(2 * fair.ActivePeriod)
	if left := r.storeLarge(jobs); len(left) > 0 {
		t.Errorf("%d wait, though alice has gone", len(left))
	}
}

func TestALoneSenderStoresAtAnyRate(t *testing.T) {
	r := newRig(t)
	for range 20 {
		r.sendOrdinary("bob")
		if left := r.storeLarge(r.sendLarge(2)); len(left) > 0 {
			t.Fatal("bob has to wait")
		}
	}
}

func TestOneLargeTransactionDoesNotSlowItsSendersNextOnes(t *testing.T) {
	r := newRig(t)
	r.sendOrdinary("alice")
	r.storeLarge(r.sendLarge(1))
	for range 20 {
		r.sendOrdinary("bob")
	}
}
