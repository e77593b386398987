package rest

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/executor/internal/admit"
)

const (
	// strangers is the one holder of all who send signed transactions and have not shown who they are.
	strangers = "(strangers)"
	// A batch of up to freeSignatures is checked without waiting for a turn.
	freeSignatures    = 8
	maxWaitingBatches = 1024
	// strangersPart is the part of the machine's cores that checking strangers' batches may keep busy
	// while others send transactions.
	strangersPart = 1.0 / 8
)

// limits shares out what only this service's routes use.
type limits struct {
	batchBodies                     *share.Bodies
	batchChecks                     *share.Gate
	replays, logPlaces, blockPlaces *share.Places
}

func newLimits(shares *share.Shares) limits {
	pace := shares.Pace(strangersPart)
	pace.Applies = func(holder string) bool { return holder == strangers && shares.Activity.MustGiveWay(holder) }
	return limits{
		batchBodies: share.NewBodies(shares.Usage, maxBytesInAdmission, smallBodyBytes),
		// Checking also waits for Postgres, so a lone sender needs more slots than there are cores.
		batchChecks: share.NewGate(shares.Usage, "batches", 3*runtime.GOMAXPROCS(0)+1, maxWaitingBatches, pace),
		replays: share.NewPlaces(shares.Usage, "replays", maxReplays, problem.New(http.StatusTooManyRequests,
			"too_many_replays", "at most %d replays run at a time, and this account has its share", maxReplays)),
		logPlaces: share.NewPlaces(shares.Usage, "log streams", maxLogStreams, problem.New(http.StatusTooManyRequests,
			"too_many_followers", "at most %d clients can follow logs at a time, and this account has its share",
			maxLogStreams)),
		blockPlaces: share.NewPlaces(shares.Usage, "block streams", maxStreams, problem.New(http.StatusTooManyRequests,
			"too_many_streams", "at most %d streams can follow the blocks, and this account has its share; "+
				"/v1/events serves many more", maxStreams)),
	}
}

// Authenticate implements auth.Authenticator. It counts the refusals for a key's rate.
func (s *Server) Authenticate(ctx context.Context, bearer string) (auth.Identity, error) {
	caller, err := s.Keys.Authenticate(ctx, bearer)
	if err != nil && problem.StatusOf(err) == http.StatusTooManyRequests {
		err = s.Shares.Usage.Refuse(caller.Account, "key rate", err)
	}
	return caller, err
}

// shareOut is middleware for requests that have been authenticated.
func (s *Server) shareOut(next http.Handler) http.Handler {
	shared := s.Shares.Serve(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, path := auth.From(r.Context()), r.URL.Path
		following := path == "/v1/stream" || path == "/v1/ballots"
		switch {
		case path == "/v1/whoami":
			// The other services authenticate by it, and share out the request themselves.
			if s.Shares.Activity.MustGiveWay(caller.Holder()) {
				w.Header().Set(auth.ContendedHeader, "true")
			}
			next.ServeHTTP(w, r)
		case following && (caller.Service || caller.HasRole(ledger.RoleValidator)):
			next.ServeHTTP(w, r)
		case path == "/v1/stream" || strings.HasPrefix(path, "/v1/logs/"):
			next.ServeHTTP(w, r.WithContext(s.Shares.Streaming(r.Context(), caller.Holder())))
		default:
			shared.ServeHTTP(w, r)
		}
	})
}

// batchHolder names who answers for the body of POST /v1/transactions, before it is read.
func (s *Server) batchHolder(r *http.Request) string {
	if bearer := auth.Bearer(r); bearer != "" && (r.ContentLength < 0 || r.ContentLength > smallBodyBytes) {
		if caller, err := s.Keys.Recheck(r.Context(), bearer); err == nil {
			return caller.Holder()
		}
	}
	return strangers
}

// awaitChecking waits for a turn at checking a batch's signatures. A stranger's batch takes the turn of
// its first transaction's sender, if that is proven.
func (s *Server) awaitChecking(ctx context.Context, holder string, bodies []string) (leave func(), err error) {
	if len(bodies) <= freeSignatures {
		return func() {}, nil
	}
	if holder == strangers {
		if sender, proven := s.Admitter.ProvenSender(ctx, bodies[0]); proven {
			holder = sender
		}
	}
	return s.batchChecks.Enter(ctx, holder)
}

// noteAdmissions tells the readers that there are transactions to give way to, and counts the refusals of the queue.
func (s *Server) noteAdmissions(admissions []admit.Admission) {
	noted := false
	for _, a := range admissions {
		switch {
		case a.Job == nil:
		case a.Err == nil && !noted:
			noted = true
			s.Shares.Activity.Note(a.Job.Sender)
		case a.Err != nil:
			if refusal, ok := errors.AsType[*problem.Problem](a.Err); ok && refusal.Code == "overloaded" {
				_ = s.Shares.Usage.Refuse(a.Job.Sender, "queue", a.Err)
			}
		}
	}
}

// GetUsage implements ServerInterface.
func (s *Server) GetUsage(w http.ResponseWriter, r *http.Request, params api.GetUsageParams) {
	s.Shares.Usage.Answer(w, r, params.Top)
}
