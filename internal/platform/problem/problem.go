// Package problem is the API's error: an RFC 9457 problem document with a stable code.
package problem

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ContentType is the media type of a problem document.
const ContentType = "application/problem+json"

// Problem is an error that a caller may see.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// ID and Receipt are set when the problem is about a transaction.
	ID      string    `json:"id,omitzero"`
	Receipt jsonx.Raw `json:"receipt,omitzero"`
	// Extra holds further members.
	Extra map[string]jsonx.Raw `json:",embed"`
	// Replayed says that an earlier request under the same idempotency key had this outcome.
	Replayed bool `json:"-"`
	// RetryAfter is how long the answer asked its reader to wait.
	RetryAfter time.Duration `json:"-"`
}

// New makes a problem whose detail names the cause and, where there is one, the remedy.
func New(status int, code, format string, args ...any) *Problem {
	detail := strings.ToValidUTF8(fmt.Sprintf(format, args...), "\uFFFD")
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// Invalid makes the 400 problem for a request that cannot be understood.
func Invalid(format string, args ...any) *Problem {
	return New(http.StatusBadRequest, "invalid_request", format, args...)
}

// Unavailable makes the 503 problem, after which the same request is worth repeating.
func Unavailable(format string, args ...any) *Problem {
	return New(http.StatusServiceUnavailable, "unavailable", format, args...)
}

// With adds a member to the document.
func (p *Problem) With(name string, value any) *Problem {
	if p.Extra == nil {
		p.Extra = map[string]jsonx.Raw{}
	}
	p.Extra[name] = jsonx.MustMarshal(value)
	return p
}

func (p *Problem) Error() string { return p.Code + ": " + p.Detail }

// StatusOf returns the status of the problem in err, or 0 if it holds none.
func StatusOf(err error) int {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p.Status
	}
	return 0
}

// IsTemporary reports whether err holds a problem after which the same request is worth repeating.
func IsTemporary(err error) bool {
	status := StatusOf(err)
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

const maxDocumentBytes = 16 << 20 // a refusal carries its receipt

// Read turns an unsuccessful response into a problem. One from a proxy keeps only its status.
func Read(response *http.Response) *Problem {
	var p Problem
	body, err := io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes))
	if err != nil || jsonx.Unmarshal(body, &p) != nil || p.Code == "" {
		return New(response.StatusCode, "unexpected_response", "%s answered %s", response.Request.URL.Host,
			response.Status)
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // 0 where there is none
	p.RetryAfter = time.Duration(seconds) * time.Second
	return &p
}
