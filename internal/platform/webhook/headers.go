package webhook

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/indenture/indenture/internal/platform/problem"
)

// The limits of a receiver's own headers.
const (
	MaxHeaders     = 16
	MaxHeaderBytes = 8 << 10
)

var (
	headerName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)
	// reservedHeaders frame, route or sign the request.
	reservedHeaders = []string{
		"Connection", "Content-Encoding", "Content-Length", "Content-Type", "Expect", "Host", "Keep-Alive",
		"Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Webhook-Id", "Webhook-Signature",
		"Webhook-Timestamp",
	}
)

// CleanHeaders returns a receiver's own headers as they are sent, or a 400 problem. Values are secrets, and so may
// be what stands in place of a name, so no problem quotes either.
func CleanHeaders(given map[string]string) (map[string]string, error) {
	clean, size := make(map[string]string, len(given)), 0
	for name, value := range given {
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		switch {
		case !headerName.MatchString(name):
			return nil, problem.Invalid("a header's name has 1 to 128 letters and digits, and after the first - _ .")
		case slices.Contains(reservedHeaders, name):
			return nil, problem.Invalid("the header %s is set by the sender, and cannot be given", name)
		case clean[name] != "":
			return nil, problem.Invalid("the header %s is given twice", name)
		case value == "" || strings.ContainsFunc(value, unicode.IsControl):
			return nil, problem.Invalid("the header %s needs a value of one line, without control characters", name)
		}
		clean[name], size = value, size+len(name)+len(value)
	}
	if len(clean) > MaxHeaders || size > MaxHeaderBytes {
		return nil, problem.Invalid("a webhook has at most %d headers, of %d bytes in all", MaxHeaders, MaxHeaderBytes)
	}
	return clean, nil
}
