package rest

import (
	"cmp"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/problem"
)

type keyView struct {
	ID        string           `json:"id"`
	Type      string           `json:"type"`
	PublicKey []byte           `json:"public_key,omitzero"`
	Algorithm ledger.Algorithm `json:"algorithm,omitzero"`
	OIDC      *ledger.Login    `json:"oidc,omitzero"`
	ReadOnly  bool             `json:"read_only"`
	Expires   time.Time        `json:"expires,omitzero"`
	Scope     ledger.Scope     `json:"scope,omitzero"`
}

func viewKey(key ledger.Credential) keyView {
	kind := "api_key"
	if key.PublicKey != nil {
		kind = "public_key"
	} else if key.OIDC != nil {
		kind = "oidc"
	}
	return keyView{
		key.ID, kind, key.PublicKey, ledger.AlgorithmOf(key.PublicKey), key.OIDC, key.ReadOnly, key.Expires, key.Scope,
	}
}

// limits are what a request says of a key's reach. What it leaves out stays as it is.
type limits struct {
	readOnly *bool
	expires  *string
	scope    *[]string
}

func (l limits) applyTo(key *ledger.Credential) (err error) {
	if l.readOnly != nil {
		key.ReadOnly = *l.readOnly
	}
	if l.scope != nil {
		key.Scope = append(ledger.Scope{}, *l.scope...) // the ledger refuses an empty one
	}
	if l.expires != nil {
		key.Expires, err = parseEnd("expires", l.expires)
	}
	return err
}

// firstKeys returns those of a new account. It gets an API key unless it has controllers or a login.
func firstKeys(request api.NewAccount) (keys []ledger.Credential, apiKey string, _ error) {
	if httpx.Value(request.APIKey) || request.APIKey == nil && request.Control == nil && request.Oidc == nil {
		apiKey = ledger.NewAPIKey(request.Name)
		keys = append(keys, ledger.APIKeyCredential(apiKey))
	}
	if request.PublicKey != nil {
		key, err := publicCredential(*request.PublicKey)
		if err != nil {
			return nil, "", err
		}
		keys = append(keys, key)
	}
	if request.Oidc != nil {
		keys = append(keys, ledger.LoginCredential(ledger.Login(*request.Oidc)))
	}
	given := limits{request.ReadOnly, request.Expires, request.Scope}
	switch {
	case request.Control != nil && (len(keys) > 0 || given != limits{}):
		return nil, "", problem.Invalid("an account under shared control has no keys; give control or keys, not both")
	case request.Control == nil && len(keys) == 0:
		return nil, "", problem.Invalid("an account with no API key needs a public_key, oidc or control")
	}
	for i := range keys {
		if err := given.applyTo(&keys[i]); err != nil {
			return nil, "", err
		}
	}
	return keys, apiKey, nil
}

func (s *server) AddAccountKey(w http.ResponseWriter, r *http.Request, name string, _ api.AddAccountKeyParams) {
	s.apply(w, r, func() (change, error) {
		var request api.NewAccountKey
		body, err := httpx.Decode(w, r, &request)
		if err := cmp.Or(err, checkKeyID(httpx.Value(request.ID)),
			checkKeyID(httpx.Value(request.Replaces))); err != nil {
			return change{}, err
		}
		account, err := s.account(r.Context(), name)
		if err != nil {
			return change{}, err
		}
		key, apiKey, err := newKey(name, request)
		if old := account.record.Key(httpx.Value(request.Replaces)); old != nil {
			key.ReadOnly, key.Expires, key.Scope = old.ReadOnly, old.Expires, old.Scope
		}
		if err := cmp.Or(err, limits{request.ReadOnly, request.Expires, request.Scope}.applyTo(&key)); err != nil {
			return change{}, err
		}
		key.ID = cmp.Or(httpx.Value(request.ID), key.ID)
		planned := s.changeAccount(name, "add_key",
			system.AddKey{Account: name, Key: key, Replaces: httpx.Value(request.Replaces)}, body)
		planned.apiKey, planned.status = apiKey, http.StatusCreated
		return planned, nil
	})
}

func newKey(account string, request api.NewAccountKey) (key ledger.Credential, apiKey string, err error) {
	switch {
	case request.PublicKey != nil && request.Oidc != nil:
		err = problem.Invalid("a key has either public_key or oidc")
	case request.PublicKey != nil:
		key, err = publicCredential(*request.PublicKey)
	case request.Oidc != nil:
		key = ledger.LoginCredential(ledger.Login(*request.Oidc))
	default:
		apiKey = ledger.NewAPIKey(account)
		key = ledger.APIKeyCredential(apiKey)
	}
	return key, apiKey, err
}

func publicCredential(text string) (ledger.Credential, error) {
	key, err := keyfile.ParseAccountKey(text)
	if err != nil {
		return ledger.Credential{}, problem.New(http.StatusBadRequest, "invalid_key", "public_key: %v", err)
	}
	return ledger.PublicKeyCredential(key), nil
}

// checkKeyID keeps a whole API key, given in place of its id, off the ledger.
func checkKeyID(id string) error {
	if len(id) > ledger.MaxNameBytes {
		return problem.New(http.StatusBadRequest, "invalid_key",
			"that is too long for a key's id; the account lists the ids of its keys")
	}
	return nil
}

func (s *server) RevokeAccountKey(
	w http.ResponseWriter, r *http.Request, name, keyID string, _ api.RevokeAccountKeyParams,
) {
	s.apply(w, r, func() (change, error) {
		return s.changeAccount(name, "revoke_key", system.RevokeKey{Account: name, KeyID: keyID}, nil),
			cmp.Or(checkName(name), checkKeyID(keyID))
	})
}
