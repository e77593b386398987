package auth

import (
	"context"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
)

// ErrExpired ends the streams of a key or a token at its expiry.
var ErrExpired = problem.New(http.StatusUnauthorized, "unauthenticated", "the key has expired")

// Ends returns when the key or the provider's token expires, whichever is first, or zero if neither does.
func (i Identity) Ends() time.Time {
	if i.Expires.IsZero() || !i.TokenExpires.IsZero() && i.TokenExpires.Before(i.Expires) {
		return i.TokenExpires
	}
	return i.Expires
}

// Until returns a context that ends with ErrExpired at a time, unless that is zero.
func Until(ctx context.Context, ends time.Time) (context.Context, context.CancelFunc) {
	if ends.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, ends, ErrExpired)
}
