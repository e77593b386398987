package admit

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/oidc"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Keys checks bearer tokens against the committed state. It implements auth.Authenticator.
type Keys struct {
	// Providers are those whose tokens count. Set them before the first use.
	Providers oidc.Providers

	chain        *chain.Chain
	serviceToken ledger.Hash
	now          func() time.Time
	rates        rates
}

// NewKeys returns the authenticator of a chain. With an empty serviceToken no service is let in.
func NewKeys(followed *chain.Chain, serviceToken string, requestsPerSecond int, now func() time.Time) *Keys {
	return &Keys{chain: followed, serviceToken: sha256.Sum256([]byte(serviceToken)), now: now,
		rates: rates{perSecond: requestsPerSecond}}
}

// Authenticate takes the services' token, an API key or a JWT, and counts one request.
func (k *Keys) Authenticate(ctx context.Context, bearer string) (auth.Identity, error) {
	identity, err := k.Recheck(ctx, bearer)
	if err == nil && !identity.Service {
		err = k.rates.count(identity)
	}
	return identity, err
}

// Recheck is Authenticate for a request that is still under way.
func (k *Keys) Recheck(ctx context.Context, bearer string) (auth.Identity, error) {
	hash := ledger.HashAPIKey(bearer)
	if bearer != "" && subtle.ConstantTimeCompare(hash[:], k.serviceToken[:]) == 1 {
		return auth.Identity{Roles: []string{}, ReadOnly: true, Service: true}, nil
	}
	name, isAPIKey := ledger.APIKeyAccount(bearer)
	if !isAPIKey && strings.Count(bearer, ".") == 2 {
		return k.token(ctx, bearer)
	}
	if isAPIKey {
		account, err := k.chain.Account(ctx, name)
		if err != nil {
			return auth.Identity{}, err
		}
		for _, key := range account.Keys {
			if key.APIKeyHash == hash { // the hashes are on the ledger, so timing has nothing to give away
				return k.identity(ctx, name, &account, &key)
			}
		}
	}
	return auth.Identity{}, unauthenticated("the API key is not valid")
}

// token takes a provider's token, or an account's own.
func (k *Keys) token(ctx context.Context, bearer string) (auth.Identity, error) {
	token, err := k.Providers.Verify(ctx, bearer)
	if errors.Is(err, oidc.ErrOwnToken) {
		return k.accessToken(ctx, bearer)
	}
	if err != nil {
		return auth.Identity{}, err
	}
	identity, err := k.Login(ctx, token.Issuer, token.Subject)
	identity.TokenExpires = token.Expires
	return identity, err
}

// accessToken identifies an account by its public key.
func (k *Keys) accessToken(ctx context.Context, bearer string) (auth.Identity, error) {
	var claims auth.AccessClaims
	if _, _, err := jwt.NewParser().ParseUnverified(bearer, &claims); err != nil || claims.Ledger != k.chain.ID ||
		ledger.CheckName(claims.Subject) != nil {
		return auth.Identity{}, unauthenticated("the access token does not name this ledger and an account")
	}
	account, err := k.chain.Account(ctx, claims.Subject)
	if err != nil {
		return auth.Identity{}, err
	}
	for _, key := range account.Keys {
		if key.PublicKey == nil {
			continue
		}
		if signed, err := auth.CheckAccessToken(bearer, key.PublicKey, k.now()); signed && err != nil {
			return auth.Identity{}, unauthenticated("the access token is not valid: %v", err)
		} else if signed {
			identity, err := k.identity(ctx, claims.Subject, &account, &key)
			identity.ReadOnly, identity.AccessToken = key.ReadOnly || !claims.Writes(), true
			return identity, err
		}
	}
	return auth.Identity{}, unauthenticated("the access token is not signed by a key of its account")
}

// Login identifies the account that has a login among its keys. The caller has verified the provider's token.
func (k *Keys) Login(ctx context.Context, issuer, subject string) (auth.Identity, error) {
	view := k.chain.State.Durable()
	defer view.Close()
	var name string
	var account ledger.Account
	found, err := chain.Read(ctx, view, ledger.LoginKey(issuer, subject), &name)
	if found && err == nil {
		_, err = chain.Read(ctx, view, ledger.AccountKey(name), &account)
	}
	if err != nil {
		return auth.Identity{}, err
	}
	for _, key := range account.Keys {
		if key.OIDC != nil && *key.OIDC == (ledger.Login{Issuer: issuer, Subject: subject}) {
			return k.identity(ctx, name, &account, &key)
		}
	}
	return auth.Identity{}, unauthenticated(
		"no account has the subject %.255q of %.255s among its keys; an admin can add it", subject, issuer)
}

// identity is that of an account using a key which the caller has been shown to hold.
func (k *Keys) identity(
	ctx context.Context, name string, account *ledger.Account, key *ledger.Credential,
) (auth.Identity, error) {
	now := k.now()
	if key.Expired(now) {
		return auth.Identity{}, unauthenticated("the key expired at %s", key.Expires.Format(time.RFC3339))
	}
	controls, err := account.Controlled(func(name string) (ledger.Account, error) { return k.chain.Account(ctx, name) })
	if err != nil {
		return auth.Identity{}, err
	}
	return auth.Identity{
		Account: name, KeyID: key.ID, Roles: account.RolesAt(now), ReadOnly: key.ReadOnly, Expires: key.Expires,
		Scope: key.Scope, Organisation: account.Organisation, Controls: controls,
		OrganisationRoles: ledger.HeldAt(account.OrganisationRoles, now),
	}, nil
}

func unauthenticated(format string, args ...any) error {
	return problem.New(http.StatusUnauthorized, "unauthenticated", format, args...)
}
