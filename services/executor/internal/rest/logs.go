package rest

import (
	"context"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/host"
)

const (
	defaultTail   = 1000
	maxLogStreams = 64
	// followPause gathers a busy contract's lines into fewer writes.
	followPause  = 50 * time.Millisecond
	logHeartbeat = 15 * time.Second
	// recheckInterval is how often an idle follower's keys are checked for revocation.
	recheckInterval = time.Second
	// logWriteTimeout is how long a follower may leave its lines unread.
	logWriteTimeout = 30 * time.Second
)

// GetLogs implements ServerInterface.
func (s *Server) GetLogs(w http.ResponseWriter, r *http.Request, contract string, params api.GetLogsParams) {
	tail, follow := defaultTail, httpx.Value(params.Follow)
	if params.Tail != nil {
		tail = *params.Tail
	}
	record, err := s.findLog(r.Context(), contract)
	if err == nil && tail < 0 {
		err = problem.Invalid(`tail is a number of lines, not "%d"`, tail)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	ctx := r.Context()
	if follow {
		held, leave, err := s.logPlaces.Take(ctx, auth.From(ctx).Holder())
		if err != nil {
			httpx.Error(w, r, err)
			return
		}
		defer leave()
		ctx = held
	}
	beginLines(w)
	s.writeLogs(ctx, w, auth.Bearer(r), record, tail, follow)
}

// findLog is requireOwner, but also finds the caller's own attempt to create a contract of that name.
func (s *Server) findLog(ctx context.Context, name string) (*ledger.Contract, error) {
	record, err := s.requireOwner(ctx, name)
	attempted := &ledger.Contract{Name: name, Owner: auth.From(ctx).Account}
	if _, refused := errors.AsType[*problem.Problem](err); refused && record == nil && s.Host.HasLogs(attempted) {
		return attempted, nil
	}
	return record, err
}

// recheckReader lets a key be replaced under its stream, but a provider's token must itself stay good.
func (s *Server) recheckReader(ctx context.Context, bearer string, record *ledger.Contract) error {
	caller := auth.From(ctx)
	if !caller.TokenExpires.IsZero() {
		if _, err := s.Keys.Recheck(ctx, bearer); err != nil {
			return err
		}
	}
	return s.recheckOwner(ctx, caller, record, false)
}

func (s *Server) writeLogs(
	ctx context.Context, w http.ResponseWriter, bearer string, record *ledger.Contract, tail int, follow bool,
) {
	controller := http.NewResponseController(w)
	defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
	lines, next, grown := s.Host.Logs(record, 0, tail)
	heartbeat, recheck := time.NewTicker(logHeartbeat), time.NewTicker(recheckInterval)
	defer heartbeat.Stop()
	defer recheck.Stop()
	for {
		// Check after taking the lines, so that none printed after a revocation is sent.
		if err := s.recheckReader(ctx, bearer, record); err != nil {
			closing := host.LogLine{Time: s.Now().UTC(), Stream: "executor",
				Text: "the log is closed: " + reasonOf(err)}
			lines, follow = []host.LogLine{closing}, false
		}
		_ = controller.SetWriteDeadline(time.Now().Add(logWriteTimeout)) // Flush reports a failed write
		for _, line := range lines {
			_, _ = w.Write(append(jsonx.MustMarshal(line), '\n'))
		}
		if !follow {
			return
		}
		if err := controller.Flush(); err != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-s.Term.Done():
			return
		case <-recheck.C:
		case <-heartbeat.C:
			_, _ = w.Write([]byte("\n"))
		case <-grown:
			time.Sleep(followPause)
		}
		lines, next, grown = s.Host.Logs(record, next, math.MaxInt)
	}
}

// reasonOf hides the text of an internal error, as httpx.Error does.
func reasonOf(err error) string {
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		return refusal.Detail
	}
	return "the ledger cannot be read"
}
