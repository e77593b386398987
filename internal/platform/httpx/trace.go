package httpx

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
)

// RequestIDHeader carries one id through every service that a request touches.
const RequestIDHeader = "X-Request-Id"

// madePrefix begins the ids that services make, so that the next service does not take one for a caller's.
const madePrefix = "auto-"

var usableRequestID = regexp.MustCompile(`^[\w.:-]{1,64}$`)

// IsTraced reports whether a request is a write that its first caller named with RequestIDHeader.
// Each service logs those at info level.
func IsTraced(r *http.Request) bool {
	id := r.Header.Get(RequestIDHeader)
	return r.Method != http.MethodGet && usableRequestID.MatchString(id) && !strings.HasPrefix(id, madePrefix)
}

type scopeKey struct{}

type scope struct {
	requestID string
	log       *slog.Logger
}

// RequestID returns the id of the request that ctx serves, or "".
func RequestID(ctx context.Context) string {
	s, _ := ctx.Value(scopeKey{}).(scope)
	return s.requestID
}

// Log returns the service's logger with the request's id.
func Log(ctx context.Context) *slog.Logger {
	if s, ok := ctx.Value(scopeKey{}).(scope); ok {
		return s.log.With("request_id", s.requestID)
	}
	return slog.Default()
}

// Identify gives a request its id and its logger, and tells the caller the id.
func Identify(w http.ResponseWriter, r *http.Request, log *slog.Logger) *http.Request {
	id := r.Header.Get(RequestIDHeader)
	if !usableRequestID.MatchString(id) {
		id = madePrefix + rand.Text()
	}
	w.Header().Set(RequestIDHeader, id)
	return r.WithContext(context.WithValue(r.Context(), scopeKey{}, scope{id, log}))
}

// LoggedPath is a request's path without the key of the state in it, whose name may be sealed.
func LoggedPath(r *http.Request) string {
	for _, route := range []string{"/v1/state/", "/v1/history/"} {
		if rest, found := strings.CutPrefix(r.URL.Path, route); found {
			if contract, _, hasKey := strings.Cut(rest, "/"); hasKey {
				return route + contract + "/{key}"
			}
		}
	}
	return r.URL.Path
}
