package httpx

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Limits of a request.
const (
	MaxBodyBytes    = 1 << 20
	BodyTimeout     = 30 * time.Second
	DefaultPageSize = 100
	MaxPageSize     = 1000
)

// Body reads at most limit bytes, whatever the content type says: curl's default is a form.
func Body(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := func() error {
		return problem.New(http.StatusRequestEntityTooLarge, "body_too_large", "the body may have at most %d bytes",
			limit)
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(BodyTimeout)) // a test's recorder has no deadlines
	// A claimed length earns only so much memory before its bytes arrive.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 256<<10)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, problem.New(http.StatusRequestTimeout, "body_timeout", "the body did not arrive within %s",
			BodyTimeout)
	}
	if problem.StatusOf(err) != 0 {
		return nil, err
	}
	if err != nil {
		return nil, problem.Invalid("the body was cut short: %v", err)
	}
	_ = controller.SetReadDeadline(time.Time{})
	return body.Bytes(), nil
}

// Decode reads a JSON body into v and returns its bytes. An empty body counts as {}.
func Decode(w http.ResponseWriter, r *http.Request, v any) ([]byte, error) {
	body, err := Body(w, r, MaxBodyBytes)
	if err != nil {
		return nil, err
	}
	return DecodeBytes(body, v)
}

// DecodeBytes is Decode for a body that has been read. It returns the body without white space.
func DecodeBytes(body []byte, v any) ([]byte, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	tidy, err := jsonx.Normalize(body)
	if err != nil {
		return nil, problem.New(http.StatusBadRequest, "malformed_json", "the body is not usable JSON: %v", err)
	}
	if v != nil {
		if err := jsonx.UnmarshalStrict(tidy, v); err != nil {
			return nil, problem.Invalid("%v", jsonx.Reword(err))
		}
	}
	return tidy, nil
}

// Page is one page of a list. Next is null on the last.
type Page[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next"`
}

// NewPage cuts items, of which up to size+1 were fetched, to one page.
func NewPage[T any](items []T, size int, cursor func(T) string) Page[T] {
	if len(items) <= size {
		return Page[T]{Items: items}
	}
	return Page[T]{Items: items[:size], Next: new(cursor(items[size-1]))}
}

// PageSize checks the limit parameter of a list.
func PageSize(limit *int) (int, error) {
	if limit == nil {
		return DefaultPageSize, nil
	}
	if *limit < 1 || *limit > MaxPageSize {
		return 0, problem.Invalid("limit must be from 1 to %d", MaxPageSize)
	}
	return *limit, nil
}

// Value returns an optional parameter, or the zero value when it is absent.
func Value[T any](parameter *T) T {
	if parameter == nil {
		var zero T
		return zero
	}
	return *parameter
}
