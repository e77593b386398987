package rest

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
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
	caller := auth.From(r.Context())
	ctx := s.Shares.Streaming(r.Context(), caller.Holder())
	config := replay.Config{Store: s.Store, Interpreter: s.Admitter.Interpreter, Containers: s.Host.ForReplays()}
	viewer, err := s.viewer(ctx)
	var planned *replay.Replay
	if err == nil {
		config.Viewer = viewer
		planned, err = replay.Plan(ctx, config, caller, request)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	ctx, leave, err := s.replays.Take(ctx, caller.Holder())
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	defer leave()

	send := lineSender[replaying.Line](w)
	summary, err := planned.Run(ctx, send)
	last := replaying.Line{Summary: summary}
	if err != nil {
		last = replaying.Line{Error: httpx.AsProblem(r, cmp.Or(context.Cause(ctx), err))}
	}
	_ = send(last) // a caller that has gone cannot be told
}

// lineSender begins an answer of JSON lines, and returns the function that sends one.
func lineSender[Line any](w http.ResponseWriter) func(Line) error {
	beginLines(w)
	controller := http.NewResponseController(w)
	return func(line Line) error {
		_ = controller.SetWriteDeadline(time.Now().Add(lineWriteTimeout)) // Flush reports a failed write
		defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
		_, _ = w.Write(append(jsonx.MustMarshal(line), '\n'))
		return controller.Flush()
	}
}
