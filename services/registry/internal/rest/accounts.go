package rest

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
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

	Control  *ledger.Control `json:"control,omitzero"`
	Controls []string        `json:"controls,omitempty"`
	Rekeyed  time.Time       `json:"rekeyed,omitzero"`

	Organisation       string         `json:"organisation,omitzero"`
	OrganisationRoles  []string       `json:"organisation_roles,omitempty"`
	OrganisationGrants []ledger.Grant `json:"organisation_grants,omitempty"`

	origin
	Warnings []string `json:"warnings,omitempty"`
}

func (s *server) viewAccount(account stored[ledger.Account]) accountView {
	record := &account.record
	view := accountView{
		Name: account.name, Roles: record.RolesAt(s.Now()), Grants: record.Roles, origin: account.origin(),
		Control: record.Control, Controls: record.Controls, Rekeyed: record.Rekeyed, Organisation: record.Organisation,
		OrganisationRoles:  ledger.HeldAt(record.OrganisationRoles, s.Now()),
		OrganisationGrants: record.OrganisationRoles,
	}
	for _, key := range record.Keys {
		view.Keys = append(view.Keys, viewKey(key))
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
		Now: s.Now(), After: httpx.Value(params.Cursor), Has: map[string]string{
			"organisation": httpx.Value(params.Organisation), "controller": httpx.Value(params.Controller),
		}}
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
		keys, apiKey, err := firstKeys(request)
		if err != nil {
			return change{}, err
		}
		args := system.CreateAccount{
			Name: request.Name, Keys: keys, Control: controlOf(request.Control),
			Organisation: httpx.Value(request.Organisation),
		}
		for _, role := range httpx.Value(request.OrganisationRoles) {
			args.OrganisationRoles = append(args.OrganisationRoles, ledger.Grant{Role: role})
		}
		for _, role := range httpx.Value(request.Roles) {
			args.Roles = append(args.Roles, ledger.Grant{Role: role})
		}
		planned := s.changeAccount(request.Name, "create", args, body)
		planned.apiKey, planned.status, planned.location = apiKey, http.StatusCreated, "/v1/accounts/"+request.Name
		return planned, nil
	})
}

func (s *server) SetAccountControl(
	w http.ResponseWriter, r *http.Request, name string, _ api.SetAccountControlParams,
) {
	s.apply(w, r, func() (change, error) {
		var request api.NewControl
		body, err := httpx.Decode(w, r, &request)
		if err := cmp.Or(err, checkName(name)); err != nil {
			return change{}, err
		}
		args := system.SetControl{Account: name, Control: controlOf(&request)}
		return s.changeAccount(name, "set_control", args, body), nil
	})
}

func controlOf(request *api.NewControl) *ledger.Control {
	if request == nil {
		return nil
	}
	return &ledger.Control{Threshold: request.Threshold, Accounts: request.Accounts}
}

func (s *server) GrantRole(w http.ResponseWriter, r *http.Request, name, role string, _ api.GrantRoleParams) {
	s.apply(w, r, func() (change, error) {
		return s.planGrant(w, r, "grant_role", name, role)
	})
}

func (s *server) planGrant(w http.ResponseWriter, r *http.Request, action, name, role string) (change, error) {
	var request struct {
		Until *string `json:"until"`
	}
	body, err := httpx.Decode(w, r, &request)
	if err := cmp.Or(err, checkName(name)); err != nil {
		return change{}, err
	}
	until, err := parseEnd("until", request.Until)
	if err != nil {
		return change{}, err
	}
	return s.changeAccount(name, action, system.Role{Account: name, Role: role, Until: until}, body), nil
}

// parseEnd reads a time or a date that may be absent.
func parseEnd(field string, text *string) (time.Time, error) {
	if text == nil {
		return time.Time{}, nil
	}
	end, err := system.ParseEnd(field, *text)
	if err != nil {
		return end, problem.New(http.StatusBadRequest, "invalid_"+field, "%v", err)
	}
	return end, nil
}

func (s *server) RevokeRole(w http.ResponseWriter, r *http.Request, name, role string, _ api.RevokeRoleParams) {
	s.apply(w, r, func() (change, error) {
		return s.changeAccount(name, "revoke_role", system.Role{Account: name, Role: role}, nil), checkName(name)
	})
}
