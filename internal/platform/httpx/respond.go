// Package httpx holds the conventions that every service's HTTP API shares: bounded bodies,
// problem documents, paging, request ids, logs and metrics.
package httpx

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/pgerror"
	"github.com/indenture/indenture/internal/platform/problem"
)

// answerPartBytes is how much of an answer a caller must take within BodyTimeout, or be hung up on.
const answerPartBytes = 64 << 10

// JSON answers with v.
func JSON(w http.ResponseWriter, status int, v any) { Raw(w, status, jsonx.MustMarshal(v)) }

// Raw answers with JSON that is already encoded. It may append to body.
func Raw(w http.ResponseWriter, status int, body []byte) { write(w, status, "application/json", body) }

// Respond answers with err if there is one, and otherwise with v.
func Respond(w http.ResponseWriter, r *http.Request, status int, v any, err error) {
	if err != nil {
		Error(w, r, err)
		return
	}
	JSON(w, status, v)
}

// Error answers with the problem in err. Any other error is logged and its text withheld.
func Error(w http.ResponseWriter, r *http.Request, err error) {
	p := AsProblem(r, err)
	switch p.Status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		if r.Header.Get("Accept") == eventStream && r.URL.Query().Has("ticket") {
			deferEventSource(w, r, p)
			return
		}
		if w.Header().Get("Retry-After") == "" {
			w.Header().Set("Retry-After", "1")
		}
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	write(w, p.Status, problem.ContentType, jsonx.MustMarshal(p))
}

const eventStream = "text/event-stream"

// BeginEventStream answers with the headers of server-sent events.
func BeginEventStream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", eventStream)
	w.Header().Set("Cache-Control", "no-cache, no-transform")
	w.Header().Set("X-Accel-Buffering", "no") // nginx would otherwise wait for a full buffer
	w.WriteHeader(http.StatusOK)
}

// deferEventSource tells a browser's EventSource to come back. It gives up for good on any status
// but 200, and reconnects after an empty stream, which holds nothing to keep from any origin.
func deferEventSource(w http.ResponseWriter, r *http.Request, p *problem.Problem) {
	if r.Header.Get("Origin") != "" { // a program with a list of origins has decided, and removed the header
		w.Header().Set("Access-Control-Allow-Origin", "*")
	}
	w.Header().Set("Cache-Control", "no-store")
	// A blank line at the end would, by the standard, clear the reader's last event id.
	write(w, http.StatusOK, eventStream, []byte(": "+p.Code+"\nretry: 1000"))
}

// AsProblem decides what a caller sees of err.
func AsProblem(r *http.Request, err error) *problem.Problem {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return p
	}
	if r.Context().Err() != nil {
		return problem.Unavailable("the request was cancelled")
	}
	if pgerror.IsTimeout(err) {
		return problem.Unavailable("the database took longer than one read may; ask for less, or try again")
	}
	Log(r.Context()).Error("request failed", "method", r.Method, "path", LoggedPath(r), "error", err)
	if pgerror.IsUnavailable(err) {
		return problem.Unavailable("the database cannot be used right now; try again")
	}
	return problem.New(http.StatusInternalServerError, "internal", "see the service's log for request %s",
		RequestID(r.Context()))
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	for part := range slices.Chunk(append(body, '\n'), answerPartBytes) {
		// A smaller answer fits in the socket's buffer. net/http lifts the deadline afterwards.
		if len(body) >= answerPartBytes {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(BodyTimeout))
		}
		_, _ = w.Write(part) // a caller that has gone cannot be told
	}
}
