// Package auth establishes who sent a request.
package auth

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Identity is an account using one of its keys, or another service, which may only read.
type Identity struct {
	Account  string   `json:"account"`
	KeyID    string   `json:"key_id"`
	Roles    []string `json:"roles"`
	ReadOnly bool     `json:"read_only"`
	Service  bool     `json:"service,omitzero"`
	// AccessToken is set where a private key signed the bearer token.
	AccessToken bool `json:"access_token,omitzero"`
	// TokenExpires is set where the bearer token is an OpenID Connect provider's.
	TokenExpires time.Time `json:"token_expires,omitzero"`
	// Expires and Scope are the key's.
	Expires time.Time    `json:"expires,omitzero"`
	Scope   ledger.Scope `json:"scope,omitzero"`
	// OrganisationRoles are those that hold now, and Controls the accounts that it controls at any remove.
	Organisation      string   `json:"organisation,omitzero"`
	OrganisationRoles []string `json:"organisation_roles,omitempty"`
	Controls          []string `json:"controls,omitempty"`
	// For is the holder for whom a service asks, if any.
	For string `json:"-"`
	// Contended is set where the executor has said that others are sending transactions.
	Contended bool `json:"-"`
}

// HasRole reports whether the account held role when the request arrived.
func (i Identity) HasRole(role string) bool { return slices.Contains(i.Roles, role) }

// RequireRole returns the 403 problem unless the account holds role.
func (i Identity) RequireRole(role string) error {
	if i.HasRole(role) {
		return nil
	}
	return problem.New(http.StatusForbidden, "missing_role", "account %q needs the role %s", i.Account, role)
}

// RequireSender returns the 403 problem unless the key may send all the actions.
func (i Identity) RequireSender(actions ...ledger.Action) error {
	if i.ReadOnly {
		return problem.New(http.StatusForbidden, "read_only_key", "this key is read-only")
	}
	for _, action := range actions {
		if !i.Scope.Allows(action.Contract, action.Action) {
			return problem.New(http.StatusForbidden, "out_of_scope", "the scope of key %s does not hold %.64s/%.64s",
				i.KeyID, action.Contract, action.Action)
		}
	}
	return nil
}

// RequireWriter returns the 403 problem unless the key may change what is outside the ledger. No scope holds that.
func (i Identity) RequireWriter() error {
	if i.Scope != nil && !i.ReadOnly {
		return problem.New(http.StatusForbidden, "out_of_scope", "a key with a scope sends only the actions in it")
	}
	return i.RequireSender()
}

// RequireLasting is RequireWriter for what would go on after the key has expired.
func (i Identity) RequireLasting() error {
	if err := i.RequireWriter(); err != nil || i.Expires.IsZero() {
		return err
	}
	return problem.New(http.StatusForbidden, "limited_key",
		"this would outlast the key, so it needs one that does not expire")
}

// Authenticator checks a bearer token. It fails with a 401 problem if the token is not good.
type Authenticator interface {
	Authenticate(ctx context.Context, bearer string) (Identity, error)
}

// Bearer returns the request's bearer token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Identify authenticates a request.
func Identify(r *http.Request, authenticator Authenticator) (Identity, error) {
	bearer := Bearer(r)
	if bearer == "" {
		return Identity{}, problem.New(http.StatusUnauthorized, "unauthenticated",
			"send the header Authorization: Bearer KEY")
	}
	identity, err := authenticator.Authenticate(r.Context(), bearer)
	if identity.Service {
		identity.For = r.Header.Get(ForHeader)
	}
	return identity, err
}

type identityKey struct{}

// Require is middleware that turns strangers away.
func Require(authenticator Authenticator) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			identity, err := Identify(r, authenticator)
			if err != nil {
				httpx.Error(w, r, err)
				return
			}
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), identityKey{}, identity)))
		})
	}
}

// From returns the identity that Require established.
func From(ctx context.Context) Identity {
	identity, _ := ctx.Value(identityKey{}).(Identity)
	return identity
}
