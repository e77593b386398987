package auth

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The audiences of access tokens. One for writing also changes what is outside the ledger, such as
// subscriptions. Neither sends a transaction, which the key must sign itself.
const (
	readAudience  = "indenture-access"
	writeAudience = "indenture-write"
)

// The lifetimes bound the use of an access token that leaks.
const (
	MaxAccessLifetime = time.Hour
	MaxWriteLifetime  = 10 * time.Minute
)

// maxSeconds is a time in the year 5138 as Unix seconds, and in 1973 as milliseconds.
const maxSeconds = 1e11

// AccessClaims are those of an access token, with which an account speaks by its private key.
type AccessClaims struct {
	Ledger string `json:"ledger"`
	jwt.RegisteredClaims
}

// Writes reports whether the token is one for writing.
func (c *AccessClaims) Writes() bool { return slices.Contains(c.Audience, writeAudience) }

// AccessTokens returns a source of an account's tokens for reading.
func AccessTokens(ledgerID, account string, key ed25519.PrivateKey, now func() time.Time) func() string {
	return tokens(readAudience, MaxAccessLifetime, ledgerID, account, key, now)
}

// WriteTokens returns a source of an account's tokens for writing.
func WriteTokens(ledgerID, account string, key ed25519.PrivateKey, now func() time.Time) func() string {
	return tokens(writeAudience, MaxWriteLifetime, ledgerID, account, key, now)
}

// tokens makes each for half the longest lifetime, which leaves room on both sides for a clock that is
// wrong, and uses it for a minute.
func tokens(
	audience string, longest time.Duration, ledgerID, account string, key ed25519.PrivateKey, now func() time.Time,
) func() string {
	var mu sync.Mutex
	var token string
	var madeAt time.Time
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		if at := now(); at.Sub(madeAt).Abs() > time.Minute {
			claims := AccessClaims{ledgerID, jwt.RegisteredClaims{
				Subject: account, Audience: []string{audience}, ExpiresAt: jwt.NewNumericDate(at.Add(longest / 2)),
			}}
			// it fails only for a key of another kind
			token, _ = jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(key)
			// by the wall clock, as the expiry is
			madeAt = at.Round(0)
		}
		return token
	}
}

// CheckAccessToken reports whether key signed the token, and if so whether it is good at a time.
func CheckAccessToken(token string, key ed25519.PublicKey, now time.Time) (signed bool, err error) {
	var claims AccessClaims
	_, err = jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithAudience(readAudience, writeAudience),
		jwt.WithExpirationRequired(), jwt.WithTimeFunc(func() time.Time { return now }))
	if err != nil {
		return errors.Is(err, jwt.ErrTokenInvalidClaims), err
	}
	if err := CheckSeconds("exp", float64(claims.ExpiresAt.Unix())); err != nil {
		return true, err
	}
	longest := MaxAccessLifetime
	if claims.Writes() {
		longest = MaxWriteLifetime
	}
	if claims.ExpiresAt.Sub(now) > longest {
		return true, fmt.Errorf("its exp is more than %s away", longest)
	}
	return true, nil
}

// CheckSeconds refuses a claim that should be in Unix seconds and is in a finer unit.
func CheckSeconds(claim string, value float64) error {
	if value < maxSeconds {
		return nil
	}
	return fmt.Errorf("the claim %s must be in Unix seconds, and %.15g looks like milliseconds or a finer unit", claim,
		value)
}
