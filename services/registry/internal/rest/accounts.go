package rest

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/registry/internal/catalog"
)

type accountView struct {
	Name   string         `json:"name"`
	APIKey string         `json:"api_key,omitzero"`
	KeyID  string         `json:"key_id,omitzero"`
	Keys   []keyView      `json:"keys"`
	Roles  []string       `json:"roles"`
	Grants []ledger.Grant `json:"grants"`
	origin
	Warnings []string `json:"warnings,omitempty"`
}

type keyView struct {
	ID        string            `json:"id"`
	Type      string            `json:"type"`
	PublicKey ed25519.PublicKey `json:"public_key,omitzero"`
	ReadOnly  bool              `json:"read_only"`
}

func (s *server) viewAccount(account stored[ledger.Account]) accountView {
	view := accountView{Name: account.name, Roles: account.record.RolesAt(s.Now()), Grants: account.record.Roles,
		origin: account.origin()}
	for _, key := range account.record.Keys {
		kind := "public_key"
		if key.PublicKey == nil {
			kind = "api_key"
		}
		view.Keys = append(view.Keys, keyView{key.ID, kind, key.PublicKey, key.ReadOnly})
	}
	return view
}

func (s *server) account(ctx context.Context, name string) (stored[ledger.Account], error) {
	return readNamed[ledger.Account](ctx, s, catalog.Accounts, name, ledger.AccountKey)
}

// changeAccount answers with the account as the action left it.
func (s *server) changeAccount(name, action string, args any, body []byte) change {
	return change{action: system.Accounts(action, args), body: body,
		answer: func(done change, result *ledger.Result) (any, error) {
			account, err := written[ledger.Account](name, ledger.AccountKey(name), result)
			if err != nil {
				return nil, err
			}
			view := s.viewAccount(account)
			view.APIKey = done.apiKey
			var news struct {
				KeyID    string   `json:"key_id"`
				Warnings []string `json:"warnings"`
			}
			for _, event := range result.Actions[0].Events {
				if event.Event == "key_added" && action == "add_key" {
					err = jsonx.Unmarshal(event.Args, &news)
				}
			}
			if err == nil && !jsonx.IsNull(result.Result) {
				err = jsonx.Unmarshal(result.Result, &news)
			}
			view.KeyID, view.Warnings = news.KeyID, news.Warnings
			return view, err
		}}
}

// ListAccounts implements ServerInterface, as do the server's other exported methods.
func (s *server) ListAccounts(w http.ResponseWriter, r *http.Request, params api.ListAccountsParams) {
	query := catalog.Search{Kind: catalog.Accounts, Text: httpx.Value(params.Q), Role: httpx.Value(params.Role),
		Now: s.Now(), After: httpx.Value(params.Cursor)}
	if query.Role != "" {
		if err := system.CheckRole(query.Role); err != nil {
			httpx.Error(w, r, problem.New(http.StatusBadRequest, "unknown_role", "%v", err))
			return
		}
	}
	page, err := search(r, s, query, params.Limit, s.viewAccount)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) GetAccount(w http.ResponseWriter, r *http.Request, name string) {
	account, err := s.account(r.Context(), name)
	httpx.Respond(w, r, http.StatusOK, s.viewAccount(account), err)
}

func (s *server) CreateAccount(w http.ResponseWriter, r *http.Request, _ api.CreateAccountParams) {
	s.apply(w, r, func() (change, error) {
		var request api.NewAccount
		body, err := httpx.Decode(w, r, &request)
		if err := cmp.Or(err, checkName(request.Name)); err != nil {
			return change{}, err
		}
		args, apiKey := system.CreateAccount{Name: request.Name}, ""
		if request.APIKey == nil || *request.APIKey {
			apiKey = ledger.NewAPIKey(request.Name)
			args.Keys = append(args.Keys, ledger.APIKeyCredential(apiKey))
		}
		if request.PublicKey != nil {
			key, err := publicCredential(*request.PublicKey)
			if err != nil {
				return change{}, err
			}
			args.Keys = append(args.Keys, key)
		}
		if len(args.Keys) == 0 {
			return change{}, problem.Invalid("an account with no API key needs a public_key")
		}
		for i := range args.Keys {
			args.Keys[i].ReadOnly = httpx.Value(request.ReadOnly)
		}
		for _, role := range httpx.Value(request.Roles) {
			args.Roles = append(args.Roles, ledger.Grant{Role: role})
		}
		planned := s.changeAccount(request.Name, "create", args, body)
		planned.apiKey, planned.status, planned.location = apiKey, http.StatusCreated, "/v1/accounts/"+request.Name
		return planned, nil
	})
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
		args, apiKey := system.AddKey{Account: name, Replaces: httpx.Value(request.Replaces)}, ""
		if request.PublicKey == nil {
			apiKey = ledger.NewAPIKey(name)
			args.Key = ledger.APIKeyCredential(apiKey)
		} else {
			args.Key, err = publicCredential(*request.PublicKey)
			if err != nil {
				return change{}, err
			}
		}
		args.Key.ID, args.Key.ReadOnly = cmp.Or(httpx.Value(request.ID), args.Key.ID), httpx.Value(request.ReadOnly)
		if old := account.record.Key(args.Replaces); old != nil && request.ReadOnly == nil {
			args.Key.ReadOnly = old.ReadOnly
		}
		planned := s.changeAccount(name, "add_key", args, body)
		planned.apiKey, planned.status = apiKey, http.StatusCreated
		return planned, nil
	})
}

func publicCredential(text string) (ledger.Credential, error) {
	key, err := keyfile.ParsePublic(text)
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

func (s *server) GrantRole(w http.ResponseWriter, r *http.Request, name, role string, _ api.GrantRoleParams) {
	s.apply(w, r, func() (change, error) {
		var request struct {
			Until *string `json:"until"`
		}
		body, err := httpx.Decode(w, r, &request)
		if err := cmp.Or(err, checkName(name)); err != nil {
			return change{}, err
		}
		var until time.Time
		if request.Until != nil {
			until, err = system.ParseUntil(*request.Until)
			if err != nil {
				return change{}, problem.New(http.StatusBadRequest, "invalid_until", "%v", err)
			}
		}
		return s.changeAccount(name, "grant_role", system.Role{Account: name, Role: role, Until: until}, body), nil
	})
}

func (s *server) RevokeRole(w http.ResponseWriter, r *http.Request, name, role string, _ api.RevokeRoleParams) {
	s.apply(w, r, func() (change, error) {
		return s.changeAccount(name, "revoke_role", system.Role{Account: name, Role: role}, nil), checkName(name)
	})
}
