package dev

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"sync/atomic"

	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// SignInLink gives the dashboard a key in return for a code that works once. A browser remembers every
// address that it opens, so the key itself cannot be in the link.
type SignInLink struct {
	code, key string
	used      atomic.Bool
}

// NewSignInLink returns a link that signs in with an API key.
func NewSignInLink(key string) *SignInLink { return &SignInLink{code: rand.Text(), key: key} }

// Fragment follows the dashboard's address.
func (l *SignInLink) Fragment() string { return "#code=" + l.code }

// Handler takes the code, and passes all other requests to next.
func (l *SignInLink) Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.URL.Path != "/dev/sign-in" {
			next.ServeHTTP(w, r)
			return
		}
		key, err := l.redeem(r.Header.Get("Authorization"))
		httpx.Respond(w, r, http.StatusOK, map[string]string{"api_key": key}, err)
	})
}

func (l *SignInLink) redeem(authorization string) (string, error) {
	if subtle.ConstantTimeCompare([]byte(authorization), []byte("Bearer "+l.code)) == 1 {
		used := l.used.Swap(true)
		if !used {
			return l.key, nil
		}
	}
	return "", problem.New(http.StatusGone, "link_used",
		"This link has been used, or is from an earlier start. `indenture admin-key` prints the key to paste here.")
}

// linkedFront is a backend behind the handler of a SignInLink.
type linkedFront struct {
	http.Handler
	backend daemon.Backend
}

func (f linkedFront) Ready(ctx context.Context) error { return f.backend.Ready(ctx) }
