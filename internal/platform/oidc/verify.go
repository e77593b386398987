package oidc

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	maxTokenBytes = 16 << 10
	// clockSkew is how far ahead a provider's clock may be. A token's expiry gets no such grace.
	clockSkew = time.Minute
	// maxUnnamedKeys is how many keys a token that names none is tried with, each at the cost of a check.
	maxUnnamedKeys = 4
)

var (
	// algorithms leaves out none and the HMACs, with which whoever knows the public key could sign.
	algorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}
	// tokenTypes are those of ID tokens and access tokens, and not, for example, of a notice of logout.
	tokenTypes = []string{"", "jwt", "jose", "at+jwt"}
)

// Token is what a good token says.
type Token struct {
	Issuer, Subject string
	Expires         time.Time
}

type claims struct {
	jwt.RegisteredClaims
	// Ledger is in the access tokens that accounts sign themselves.
	Ledger string `json:"ledger"`
	// Confirmation binds a token to a key, which its bearer would have to prove.
	Confirmation any `json:"cnf"`
	// Events makes it a notice of logout, or of another security event.
	Events any `json:"events"`
}

// ErrOwnToken is Verify's answer to what no provider claims to have issued.
var ErrOwnToken = errors.New("the token is not a provider's")

// Verify checks a JWT. It fails with ErrOwnToken, a 401 problem, or a 503 problem where only a provider
// that is down could tell. What can be refused without a key is, so that it costs the provider nothing.
func (p Providers) Verify(ctx context.Context, bearer string) (Token, error) {
	if len(bearer) > maxTokenBytes {
		return Token{}, refuse("it has more than %d bytes", maxTokenBytes)
	}
	var said claims
	token, parts, err := jwt.NewParser().ParseUnverified(bearer, &said)
	found := slices.IndexFunc(p.all, func(one *provider) bool { return one.Issuer == said.Issuer })
	switch {
	case found < 0 && (said.Issuer == "" || said.Ledger != ""):
		return Token{}, ErrOwnToken
	case found < 0:
		return Token{}, refuse("its issuer, %.200q, is not listed in --oidc-providers", said.Issuer)
	case err != nil:
		return Token{}, refuse("%.200v", err)
	}
	issuer := p.all[found]
	if err := checkHeader(token); err != nil {
		return Token{}, err
	}
	if err := said.check(issuer.audiences, p.now()); err != nil {
		return Token{}, err
	}
	signature, err := jwt.NewParser(jwt.WithStrictDecoding()).DecodeSegment(parts[2])
	if err != nil {
		return Token{}, refuse("its signature is not base64url")
	}
	token.Signature = signature
	if err := issuer.checkSignature(ctx, token, parts[0]+"."+parts[1]); err != nil {
		return Token{}, err
	}
	return Token{Issuer: said.Issuer, Subject: said.Subject, Expires: said.ExpiresAt.UTC()}, nil
}

func checkHeader(token *jwt.Token) error {
	kind, _ := token.Header["typ"].(string)
	switch {
	case !slices.Contains(algorithms, token.Method.Alg()):
		return refuse("its algorithm is %s, and must be one of %s", token.Method.Alg(), strings.Join(algorithms, ", "))
	case !slices.Contains(tokenTypes, strings.TrimPrefix(strings.ToLower(kind), "application/")):
		return refuse("its type is %.40q, and not that of an ID token or an access token", kind)
	case token.Header["crit"] != nil:
		return refuse("it has a critical extension")
	}
	return nil
}

func (c *claims) check(audiences []string, now time.Time) error {
	switch {
	case !slices.ContainsFunc(c.Audience, func(audience string) bool { return slices.Contains(audiences, audience) }):
		return refuse("its audience, %.200q, is not this ledger's", strings.Join(c.Audience, " "))
	case c.Subject == "":
		return refuse("it has no subject")
	case c.ExpiresAt == nil:
		return refuse("it has no expiry")
	case !now.Before(c.ExpiresAt.Time):
		return refuse("it expired at %s", c.ExpiresAt.UTC().Format(time.RFC3339))
	case c.NotBefore != nil && c.NotBefore.After(now.Add(clockSkew)):
		return refuse("it is not good before %s", c.NotBefore.UTC().Format(time.RFC3339))
	case c.Confirmation != nil:
		return refuse("it is bound to a key (cnf), and so no bearer token")
	case c.Events != nil:
		return refuse("it reports an event, and signs nobody in")
	}
	if err := auth.CheckSeconds("exp", float64(c.ExpiresAt.Unix())); err != nil {
		return refuse("%v", err)
	}
	return nil
}

// checkSignature asks for the keys again if none fits, since the provider may have a new one. Some
// give that the old one's id, or none.
func (p *provider) checkSignature(ctx context.Context, token *jwt.Token, signed string) error {
	known := p.known.Load()
	named, good := known.verifies(token, signed, p.now())
	if !good {
		if p.known.Load() == known {
			p.refresh(ctx, true)
		}
		if newer := p.known.Load(); newer != known {
			known = newer
			named, good = known.verifies(token, signed, p.now())
		}
	}
	switch {
	case good:
		return nil
	case named:
		return refuse("its signature is wrong")
	case !known.current:
		return problem.New(http.StatusServiceUnavailable, "provider_unavailable",
			"the token cannot be checked until the provider %s gives its keys; the executor's log says why", p.Name)
	}
	return refuse("%s has no such key; if the key is new, try again in %s", p.Name, demandInterval)
}

// verifies reports whether there is a key that the token could mean, and whether such a key signed it.
func (k *knowledge) verifies(token *jwt.Token, signed string, now time.Time) (named, good bool) {
	if now.Sub(k.fetched) > maxKeyAge {
		return false, false
	}
	id, _ := token.Header["kid"].(string)
	tried := 0
	for _, key := range k.keys {
		if id != "" && key.KeyID != id || key.Algorithm != "" && key.Algorithm != token.Method.Alg() {
			continue
		}
		if token.Method.Verify(signed, token.Signature, key.Key) == nil {
			return true, true
		}
		if tried++; tried == maxUnnamedKeys {
			break
		}
	}
	return tried > 0, false
}

func refuse(format string, args ...any) error {
	return problem.New(http.StatusUnauthorized, "unauthenticated", "the token is not valid: "+format, args...)
}
