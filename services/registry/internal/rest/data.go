package rest

import (
	"bytes"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

type dataView struct {
	Key   string    `json:"key"`
	Value jsonx.Raw `json:"value"`
	origin
}

func viewData(entry stored[jsonx.Raw]) dataView {
	return dataView{entry.name, entry.record, entry.origin()}
}

func (s *server) ListAccountData(
	w http.ResponseWriter, r *http.Request, name string, params api.ListAccountDataParams,
) {
	if _, err := s.account(r.Context(), name); err != nil {
		httpx.Error(w, r, err)
		return
	}
	page, err := list(r, s, listing{ledger.DataKey(name, ""), params.Prefix, params.Cursor, params.Limit}, viewData)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) GetAccountData(w http.ResponseWriter, r *http.Request, name, key string) {
	if _, err := s.account(r.Context(), name); err != nil {
		httpx.Error(w, r, err)
		return
	}
	missing := problem.New(http.StatusNotFound, "unknown_data_entry", "account %q has no data entry %.300q", name, key)
	entry, err := read[jsonx.Raw](r.Context(), s, key, ledger.DataKey(name, key), missing)
	httpx.Respond(w, r, http.StatusOK, viewData(entry), err)
}

func (s *server) SetAccountData(w http.ResponseWriter, r *http.Request, name, key string, _ api.SetAccountDataParams) {
	s.apply(w, r, func() (change, error) {
		value, err := httpx.Body(w, r, httpx.MaxBodyBytes)
		if err != nil {
			return change{}, err
		}
		if len(bytes.TrimSpace(value)) == 0 {
			return change{}, problem.Invalid("the body must be the entry's value, as JSON")
		}
		value, err = httpx.DecodeBytes(value, nil)
		if err != nil {
			return change{}, err
		}
		return changeData(r, name, "set_data", system.Data{Key: key, Value: value})
	})
}

func (s *server) DeleteAccountData(
	w http.ResponseWriter, r *http.Request, name, key string, _ api.DeleteAccountDataParams,
) {
	s.apply(w, r, func() (change, error) { return changeData(r, name, "delete_data", system.Data{Key: key}) })
}

func changeData(r *http.Request, name, action string, args system.Data) (change, error) {
	if name != auth.From(r.Context()).Account {
		return change{}, problem.New(http.StatusForbidden, "not_owner", "only %.80q itself can change its data entries",
			name)
	}
	return change{action: system.Accounts(action, args), body: args.Value,
		answer: func(_ change, result *ledger.Result) (any, error) {
			entry, err := written[jsonx.Raw](args.Key, ledger.DataKey(name, args.Key), result)
			return viewData(entry), err
		}}, nil
}
