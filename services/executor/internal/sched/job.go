package sched

import (
	"cmp"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// maxPendingAge ends the wait of a transaction whose own expiry is far off, or that has none.
const maxPendingAge = 24 * time.Hour

// Job is one transaction on its way into a block. Its exported fields never change once it has
// been offered, so any goroutine may read them.
type Job struct {
	Request *interpret.Request
	// AcceptedAt is the ledger's time when the job was first offered.
	AcceptedAt time.Time
	// DueKey is set on a job that was made of an action in Effects.Load.
	DueKey string
	// Payer is the account whose share the job takes: its sender, or whoever caused a scheduled action.
	Payer string
	// Admin is set on an admin's change to keys, roles or contracts. It has room and a lane of its own, and
	// gives way to nobody.
	Admin bool
	// Owner is the caller's own record of the job.
	Owner any

	listed
	state State
	seq   uint64 // jobs are numbered as they are accepted
	batch *Batch // set while it is running
	wait  wait   // kept from when it begins to wait until it runs again

	sender      *sender
	route       route
	inAdminRoom bool
	since       time.Time // when it was accepted
	// flow and turn are its place in the lane that it last queued in.
	flow *flow
	turn uint64
	// took is the time that its last attempt spent in its own calls.
	took time.Duration
	// prepaid is what its sender was charged for its bytes when its last attempt started.
	prepaid time.Duration
	// keptOutBy is the breaker that refused a call of the attempt under way, or nil.
	keptOutBy *scope
	// chosenFor holds the breakers that have chosen it for a trial, each with the end of that opening.
	chosenFor map[scope]time.Time

	// guarded jobs are expected to need the validators' votes.
	guarded bool
	claims  []claim
	// footprint is that of the last attempt that was thrown away, or nil.
	footprint *footprint
	// maxBatchJobs bounds the batches that it may join. Zero means no bound.
	maxBatchJobs int
	// alone is set once it may have crashed a container. From then on it gets one to itself.
	alone bool

	staleAttempts, failedAttempts int
	// longAttempts counts the stale ones that took longer than others would give way for.
	longAttempts int
	// isReader is set if its last stale attempt read a range, or wrote nothing.
	isReader bool
	// givesWayUntil is when it stops giving way to reservations, or zero if it never has.
	givesWayUntil time.Time
	// abortCause, once set, is how the job ends unless an attempt that is under way succeeds.
	abortCause *ledger.Error
	wasBlocked bool
	stored     bool
}

// NewJob returns a job for an admitted request. It needs no scheduler, and so no lock.
func NewJob(request *interpret.Request, acceptedAt time.Time, owner any) Job {
	return Job{
		Request: request, AcceptedAt: acceptedAt, Payer: request.Sender, Owner: owner,
		claims: claimsOf(request.Hints()),
	}
}

// Expired reports whether it is too late to run the job. Any goroutine may call it.
func (j *Job) Expired(ledgerTime time.Time) bool {
	return j.Request.Expired(ledgerTime) || ledgerTime.Sub(j.AcceptedAt) > maxPendingAge
}

// Stored reports whether the job has a row among the pending, which its block must delete. That no
// longer changes once the job is in Effects.Block.
func (j *Job) Stored() bool { return j.stored }

// holder names whose share the job takes. Each key of an admin has its own, so that one cannot crowd out the
// change that revokes it.
func (j *Job) holder() string {
	if j.Admin && j.Request.KeyID != "" {
		return j.Payer + "/" + j.Request.KeyID
	}
	return j.Payer
}

// contract is the first that the job calls.
func (j *Job) contract() string { return j.route.contract }

// usualLane is where the job queues unless its sender is set aside.
func (j *Job) usualLane() laneKey { return laneKey{route: j.route, guarded: j.guarded, admin: j.Admin} }

// Concerns reports whether the job begins with a contract, or waits for it.
func (j *Job) Concerns(contract string) bool {
	return j.contract() == contract || j.wait.contract == contract
}

// Seq orders the jobs of one term by when they were accepted. It never changes after that.
func (j *Job) Seq() uint64 { return j.seq }

func bySeq(a, b *Job) int { return cmp.Compare(a.seq, b.seq) }

// limitBatch keeps the job out of batches of more than limit jobs.
func (j *Job) limitBatch(limit int) {
	limit = max(limit, 1)
	if j.maxBatchJobs == 0 || limit < j.maxBatchJobs {
		j.maxBatchJobs = limit
	}
}
