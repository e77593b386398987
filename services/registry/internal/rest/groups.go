package rest

import (
	"cmp"
	"context"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/services/registry/internal/catalog"
)

type groupView struct {
	Name    string   `json:"name"`
	Owners  []string `json:"owners"`
	Members []string `json:"members"`
	origin
}

func viewGroup(group stored[system.Group]) groupView {
	return groupView{group.record.Name, group.record.Owners, group.record.Members, group.origin()}
}

func answerGroup(_ change, result *ledger.Result) (any, error) {
	group, err := returned[system.Group]("", result)
	return viewGroup(group), err
}

func (s *server) group(ctx context.Context, name string) (stored[system.Group], error) {
	return readNamed[system.Group](ctx, s, catalog.Groups, name, system.GroupKey)
}

func (s *server) ListGroups(w http.ResponseWriter, r *http.Request, params api.ListGroupsParams) {
	query := catalog.Search{
		Kind: catalog.Groups, Text: httpx.Value(params.Q), After: httpx.Value(params.Cursor),
		Has: map[string]string{"owner": httpx.Value(params.Owner), "member": httpx.Value(params.Member)},
	}
	page, err := search(r, s, query, params.Limit, viewGroup)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) GetGroup(w http.ResponseWriter, r *http.Request, name string) {
	group, err := s.group(r.Context(), name)
	httpx.Respond(w, r, http.StatusOK, viewGroup(group), err)
}

func (s *server) CreateGroup(w http.ResponseWriter, r *http.Request, _ api.CreateGroupParams) {
	s.apply(w, r, func() (change, error) {
		var args system.CreateGroup
		body, err := httpx.Decode(w, r, &args)
		return change{
			action: system.Groups("create", args), body: body, status: http.StatusCreated,
			location: "/v1/groups/" + args.Name, answer: answerGroup,
		}, cmp.Or(err, checkName(args.Name))
	})
}

func (s *server) AddGroupMember(
	w http.ResponseWriter, r *http.Request, name, account string, _ api.AddGroupMemberParams,
) {
	s.changeRoster(w, r, "add_member", name, account)
}

func (s *server) RemoveGroupMember(
	w http.ResponseWriter, r *http.Request, name, account string, _ api.RemoveGroupMemberParams,
) {
	s.changeRoster(w, r, "remove_member", name, account)
}

func (s *server) AddGroupOwner(
	w http.ResponseWriter, r *http.Request, name, account string, _ api.AddGroupOwnerParams,
) {
	s.changeRoster(w, r, "add_owner", name, account)
}

func (s *server) RemoveGroupOwner(
	w http.ResponseWriter, r *http.Request, name, account string, _ api.RemoveGroupOwnerParams,
) {
	s.changeRoster(w, r, "remove_owner", name, account)
}

func (s *server) changeRoster(w http.ResponseWriter, r *http.Request, action, group, account string) {
	s.apply(w, r, func() (change, error) {
		planned := change{
			action: system.Groups(action, system.GroupAccount{Group: group, Account: account}), answer: answerGroup,
		}
		return planned, cmp.Or(checkName(group), checkName(account))
	})
}
