package rest

import (
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/replay"
)

// maxReplays is how many may be under way. Each runs one transaction at a time.
const maxReplays = 4

// Replay implements ServerInterface.
func (s *Server) Replay(w http.ResponseWriter, r *http.Request) {
	var request replaying.Request
	if _, err := httpx.Decode(w, r, &request); err != nil {
		httpx.Error(w, r, err)
		return
	}
	config := replay.Config{Store: s.Store, Interpreter: s.Admitter.Interpreter, Containers: s.Host.ForReplays()}
	planned, err := replay.Plan(r.Context(), config, auth.From(r.Context()), request)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	select {
	case s.replaySlots <- struct{}{}:
		defer func() { <-s.replaySlots }()
	default:
		httpx.Error(w, r, problem.New(http.StatusTooManyRequests, "too_many_replays",
			"at most %d replays run at a time", maxReplays))
		return
	}

	beginLines(w)
	controller := http.NewResponseController(w)
	send := func(line replaying.Line) error {
		_ = controller.SetWriteDeadline(time.Now().Add(lineWriteTimeout)) // Flush reports a failed write
		defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
		_, _ = w.Write(append(jsonx.MustMarshal(line), '\n'))
		return controller.Flush()
	}
	summary, err := planned.Run(r.Context(), send)
	last := replaying.Line{Summary: summary}
	if err != nil {
		last = replaying.Line{Error: httpx.AsProblem(r, err)}
	}
	_ = send(last) // a caller that has gone cannot be told
}
