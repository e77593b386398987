package httpx

import (
	"io"
	"net/http"
)

// EndBodyAtLength keeps a proxy from reading past the last byte of a body that it forwards. Go's
// client does so to see that nothing follows. If the answer has begun by then, the server has closed
// the body, the read fails, and the answer is cut off.
func EndBodyAtLength(forwarded *http.Request) {
	if forwarded.ContentLength > 0 {
		forwarded.Body = io.NopCloser(io.LimitReader(forwarded.Body, forwarded.ContentLength))
	}
}
