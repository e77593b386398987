package accounts

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"

	"github.com/oasisprotocol/curve25519-voi/curve"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxLoginBytes bounds an issuer and a subject. OpenID Connect gives it for the latter.
const maxLoginBytes = 255

// withKeys is contract.Typed for args that hold keys. Under the first rules it refuses what those do not know.
func withKeys[Args any](handle func(*contract.Context, Args) error) contract.Handler {
	typed := contract.Typed(handle)
	return func(c *contract.Context) error {
		var args struct {
			Key       map[string]jsonx.Raw   `json:"key"`
			Keys      []map[string]jsonx.Raw `json:"keys"`
			AdminKeys []map[string]jsonx.Raw `json:"admin_keys"`
		}
		if c.Rules.Has(ledger.RicherKeys) || jsonx.Unmarshal(c.Args, &args) != nil {
			return typed(c)
		}
		for _, key := range append(append(args.Keys, args.AdminKeys...), args.Key) {
			for _, name := range []string{"expires", "oidc", "scope"} {
				if _, given := key[name]; given {
					return ledger.Refuse("invalid_args/form", fmt.Errorf("unknown member %q of a key", name))
				}
			}
		}
		return typed(c)
	}
}

// complete checks a key, and gives it an id unless it has one.
func complete(c *contract.Context, key ledger.Credential) (ledger.Credential, error) {
	id, err := defaultID(c.Rules, key)
	if err != nil {
		return key, err
	}
	key.ID, key.Expires = cmp.Or(key.ID, id), key.Expires.UTC()
	if err := ledger.CheckName(key.ID); err != nil {
		return key, ledger.Refuse("invalid_key/id", err)
	}
	if !key.Expires.IsZero() && (key.Expired(c.Time) || key.Expires.Year() > 9999) {
		return key, ledger.Refuse("invalid_key/expires")
	}
	if err := key.Scope.Check(); err != nil {
		return key, ledger.Refuse("invalid_key/scope", err)
	}
	return key, nil
}

// defaultID refuses a key unless it is a sound one of exactly one kind.
func defaultID(rules ledger.Rules, key ledger.Credential) (string, error) {
	isAPIKey, isPublic := key.APIKeyHash != ledger.Hash{}, key.PublicKey != nil
	switch {
	case key.OIDC != nil && (isAPIKey || isPublic):
		return "", ledger.Refuse("invalid_key/kinds")
	case key.OIDC != nil:
		return ledger.LoginCredential(*key.OIDC).ID, checkLogin(key.OIDC)
	case isAPIKey == isPublic:
		return "", ledger.Refuse("invalid_key/kind")
	case isAPIKey:
		return hex.EncodeToString(key.APIKeyHash[:4]), nil
	case ledger.AlgorithmOf(key.PublicKey) == ledger.ES256 && rules.Has(ledger.RicherKeys):
		if _, err := ledger.ParsePublicKey(key.PublicKey); err != nil {
			return "", ledger.Refuse("invalid_key/point")
		}
	case !isSound(key.PublicKey):
		return "", ledger.Refuse("invalid_key/unsound")
	}
	return ledger.PublicKeyCredential(key.PublicKey).ID, nil
}

func checkLogin(login *ledger.Login) error {
	plain := func(text string) bool {
		return text != "" && len(text) <= maxLoginBytes && strings.Trim(text, " ") == text &&
			!strings.ContainsFunc(text, unicode.IsControl)
	}
	if !plain(login.Issuer) || !plain(login.Subject) ||
		!strings.HasPrefix(login.Issuer, "https://") && !strings.HasPrefix(login.Issuer, "http://") {
		return ledger.Refuse("invalid_key/login", maxLoginBytes)
	}
	return nil
}

// isSound refuses an Ed25519 point of small order, such as all zeros, for which anybody can sign.
func isSound(key []byte) bool {
	var point curve.EdwardsPoint
	compressed, err := curve.NewCompressedEdwardsYFromBytes(key)
	if err != nil || !compressed.IsCanonicalVartime() {
		return false
	}
	_, err = point.SetCompressedY(compressed)
	return err == nil && !point.IsSmallOrder()
}
