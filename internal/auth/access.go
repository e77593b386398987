package auth

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	accessAudience = "indenture-access"
	// MaxAccessLifetime bounds the use of an access token that leaks.
	MaxAccessLifetime = time.Hour
)

// AccessClaims are those of an access token, with which an account reads by its private key.
type AccessClaims struct {
	Ledger string `json:"ledger"`
	jwt.RegisteredClaims
}

// AccessTokens returns a source of an account's tokens. Each is made for half the longest lifetime,
// which leaves room on both sides for a clock that is wrong, and is used for a minute.
func AccessTokens(ledgerID, account string, key ed25519.PrivateKey, now func() time.Time) func() string {
	var mu sync.Mutex
	var token string
	var madeAt time.Time
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		if at := now(); at.Sub(madeAt).Abs() > time.Minute {
			claims := AccessClaims{ledgerID, jwt.RegisteredClaims{
				Subject: account, Audience: []string{accessAudience}, ExpiresAt: jwt.NewNumericDate(at.Add(MaxAccessLifetime / 2)),
			}}
			token, _ = jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(key) // it fails only for a key of another kind
			madeAt = at.Round(0)                                                           // by the wall clock, as the expiry is
		}
		return token
	}
}

// CheckAccessToken reports whether key signed the token, and if so whether it is good at a time.
func CheckAccessToken(token string, key ed25519.PublicKey, now time.Time) (signed bool, err error) {
	var claims AccessClaims
	_, err = jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithAudience(accessAudience), jwt.WithExpirationRequired(),
		jwt.WithTimeFunc(func() time.Time { return now }))
	if err == nil && claims.ExpiresAt.Sub(now) > MaxAccessLifetime {
		return true, fmt.Errorf("its exp is more than %s away", MaxAccessLifetime)
	}
	return err == nil || errors.Is(err, jwt.ErrTokenInvalidClaims), err
}
