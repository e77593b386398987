package auth

import (
	"crypto"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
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
func AccessTokens(ledgerID, account string, key crypto.Signer, now func() time.Time) func() string {
	return tokens(readAudience, MaxAccessLifetime, ledgerID, account, key, now)
}

// WriteTokens returns a source of an account's tokens for writing.
func WriteTokens(ledgerID, account string, key crypto.Signer, now func() time.Time) func() string {
	return tokens(writeAudience, MaxWriteLifetime, ledgerID, account, key, now)
}

// tokens makes each for half the longest lifetime, which leaves room on both sides for a clock that is
// wrong, and uses it for a minute.
func tokens(
	audience string, longest time.Duration, ledgerID, account string, key crypto.Signer, now func() time.Time,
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
			// If the signer is away, the last token serves while it lasts, and the next request tries again.
			if fresh, err := ledger.SignJWS(jsonx.MustMarshal(claims), key); err == nil {
				token, madeAt = fresh, at.Round(0) // by the wall clock, as the expiry is
			}
		}
		return token
	}
}

// CheckAccessToken reports whether key signed the token, and if so whether it is good at a time.
func CheckAccessToken(token string, key []byte, now time.Time) (signed bool, err error) {
	var claims AccessClaims
	parser := jwt.NewParser()
	parsed, parts, err := parser.ParseUnverified(token, &claims)
	if err != nil || parsed.Method.Alg() != string(ledger.AlgorithmOf(key)) {
		return false, err
	}
	signature, err := parser.DecodeSegment(parts[2])
	if err != nil || !ledger.Verify(key, []byte(strings.Join(parts[:2], ".")), signature) {
		return false, err
	}
	if err := jwt.NewValidator(jwt.WithAudience(readAudience, writeAudience), jwt.WithExpirationRequired(),
		jwt.WithTimeFunc(func() time.Time { return now })).Validate(&claims); err != nil {
		return true, err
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
