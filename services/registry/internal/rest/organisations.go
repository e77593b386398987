package rest

import (
	"cmp"
	"context"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/registry/internal/catalog"
)

type organisationView struct {
	Name         string   `json:"name"`
	Admins       []string `json:"admins"`
	MemberCount  int      `json:"member_count"`
	SelfGoverned bool     `json:"self_governed"`
	origin
}

type memberView struct {
	Name   string         `json:"name"`
	Roles  []string       `json:"roles"`
	Grants []ledger.Grant `json:"grants"`
}

func viewOrganisation(organisation stored[system.Organisation]) organisationView {
	o := organisation.record
	return organisationView{o.Name, o.Admins, o.MemberCount, o.SelfGoverned(), organisation.origin()}
}

func (s *server) organisation(ctx context.Context, name string) (stored[system.Organisation], error) {
	return readNamed[system.Organisation](ctx, s, catalog.Organisations, name, system.OrganisationKey)
}

func (s *server) CreateOrganisation(w http.ResponseWriter, r *http.Request, _ api.CreateOrganisationParams) {
	s.apply(w, r, func() (change, error) {
		var args system.CreateOrganisation
		body, err := httpx.Decode(w, r, &args)
		if err := cmp.Or(err, checkName(args.Name)); err != nil {
			return change{}, err
		}
		return change{
			action: system.Accounts("create_organisation", args), body: body, status: http.StatusCreated,
			location: "/v1/organisations/" + args.Name,
			answer: func(_ change, result *ledger.Result) (any, error) {
				organisation, err := returned[system.Organisation]("", result)
				return viewOrganisation(organisation), err
			},
		}, nil
	})
}

func (s *server) ListOrganisations(w http.ResponseWriter, r *http.Request, params api.ListOrganisationsParams) {
	query := catalog.Search{Kind: catalog.Organisations, Text: httpx.Value(params.Q), After: httpx.Value(params.Cursor)}
	page, err := search(r, s, query, params.Limit, viewOrganisation)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) GetOrganisation(w http.ResponseWriter, r *http.Request, name string) {
	organisation, err := s.organisation(r.Context(), name)
	httpx.Respond(w, r, http.StatusOK, viewOrganisation(organisation), err)
}

func (s *server) ListMembers(w http.ResponseWriter, r *http.Request, name string, params api.ListMembersParams) {
	if _, err := s.organisation(r.Context(), name); err != nil {
		httpx.Error(w, r, err)
		return
	}
	query := listing{below: system.MemberKey(name, ""), cursor: params.Cursor, limit: params.Limit}
	page, err := list(r, s, query, func(member stored[system.Member]) memberView {
		return memberView{member.name, ledger.HeldAt(member.record.Roles, s.Now()), member.record.Roles}
	})
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) AddMember(w http.ResponseWriter, r *http.Request, name, account string, _ api.AddMemberParams) {
	s.changeMembership(w, r, "add_member", system.Membership{Organisation: name, Account: account})
}

func (s *server) RemoveMember(w http.ResponseWriter, r *http.Request, name, account string, _ api.RemoveMemberParams) {
	s.changeMembership(w, r, "remove_member", system.Membership{Organisation: name, Account: account})
}

func (s *server) changeMembership(w http.ResponseWriter, r *http.Request, action string, args system.Membership) {
	s.apply(w, r, func() (change, error) {
		if err := cmp.Or(checkName(args.Organisation), checkName(args.Account)); err != nil {
			return change{}, err
		}
		answer := func(_ change, result *ledger.Result) (any, error) {
			return struct {
				system.Membership
				Status string `json:"status"`
				origin
			}{args, args.StatusAfter(result.Writes), origin{result.BlockNum, result.ID}}, nil
		}
		return change{action: system.Accounts(action, args), answer: answer}, nil
	})
}

func (s *server) GrantOrganisationRole(
	w http.ResponseWriter, r *http.Request, name, account, role string, _ api.GrantOrganisationRoleParams,
) {
	s.apply(w, r, func() (change, error) {
		planned, err := s.planGrant(w, r, "grant_organisation_role", account, role)
		return planned, cmp.Or(err, s.requireInOrganisation(r.Context(), name, account))
	})
}

func (s *server) RevokeOrganisationRole(
	w http.ResponseWriter, r *http.Request, name, account, role string, _ api.RevokeOrganisationRoleParams,
) {
	s.apply(w, r, func() (change, error) {
		return s.changeAccount(account, "revoke_organisation_role", system.Role{Account: account, Role: role}, nil),
			s.requireInOrganisation(r.Context(), name, account)
	})
}

// requireInOrganisation checks the organisation in a path, which the action does not name.
func (s *server) requireInOrganisation(ctx context.Context, organisation, name string) error {
	account, err := s.account(ctx, name)
	if err == nil && account.record.Organisation != organisation {
		return problem.New(http.StatusNotFound, "not_member", "%q is not a member of %.80q", name, organisation)
	}
	return err
}
