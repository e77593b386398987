package accounts

import (
	"errors"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// The limits of an organisation.
const (
	maxMembers           = 10_000
	maxOrganisationRoles = 32
)

type organisationRoleEvent struct {
	Organisation string `json:"organisation"`
	system.Role
}

func loadOrganisation(c *contract.Context, name string) (*system.Organisation, error) {
	var organisation system.Organisation
	return &organisation, c.Require("organisation", name, system.OrganisationKey(name), &organisation)
}

func createOrganisation(c *contract.Context, args system.CreateOrganisation) error {
	if err := governAsAdmin(c); err != nil {
		return err
	}
	if err := c.RequireFreeName(args.Name); err != nil {
		return err
	}
	a := newAccount(c, args.Name)
	a.Organisation = args.Name
	organisation := system.Organisation{Version: ledger.FormatVersion, Name: args.Name}
	c.Put(system.OrganisationKey(args.Name), organisation)
	c.Emit("organisation_created", args)
	c.Return(organisation)
	return a.save(c)
}

// addMember needs the consent of both sides, since the organisation's admins can then re-key the account. The
// organisation's side invites, and the account joins. A sender who speaks for both does it in one step.
func addMember(c *contract.Context, args system.Membership) error {
	organisation, err := loadOrganisation(c, args.Organisation)
	if err != nil {
		return err
	}
	a, err := load(c, args.Account)
	if err != nil {
		return err
	}
	if a.Organisation != "" {
		return ledger.Refuse("already_member", a.name, a.Organisation)
	}
	if err := a.governHandover(c); err != nil {
		return err
	}
	invitation := system.InvitationKey(organisation.Name, a.name)
	invited, err := c.Get(invitation, nil)
	if err != nil {
		return err
	}
	if !invited || a.name != c.Sender {
		own, err := c.RequireManager(organisation.Name)
		if _, refused := errors.AsType[*ledger.Error](err); refused && a.name == c.Sender {
			return ledger.Refuse("not_invited", a.name, organisation.Name)
		}
		if err != nil {
			return err
		}
		if own || a.Control != nil && a.name != c.Sender {
			c.Put(invitation, true)
			c.Emit("member_invited", args)
			return nil
		}
	}
	if invited {
		c.Delete(invitation)
	}
	if err := a.join(c, organisation.Name); err != nil {
		return err
	}
	return a.save(c)
}

func (a *account) join(c *contract.Context, organisation string) error {
	a.Organisation = organisation
	c.Emit("member_added", system.Membership{Organisation: organisation, Account: a.name})
	return countMembers(c, organisation, 1)
}

// removeMember hands an account back to the ledger's admins, or takes an invitation back.
func removeMember(c *contract.Context, args system.Membership) error {
	if err := contract.RequireName(args.Organisation); err != nil {
		return err
	}
	if _, err := c.RequireManager(args.Organisation); err != nil {
		return err
	}
	if err := c.Govern(); err != nil {
		return err
	}
	a, err := load(c, args.Account)
	if err != nil {
		return err
	}
	if a.Organisation != args.Organisation || a.name == args.Organisation {
		return uninvite(c, args)
	}
	a.OrganisationRoles = nil
	if err := a.updateOrganisation(c); err != nil {
		return err
	}
	a.Organisation = ""
	c.Delete(system.MemberKey(args.Organisation, a.name))
	c.Emit("member_removed", args)
	if err := countMembers(c, args.Organisation, -1); err != nil {
		return err
	}
	return a.save(c)
}

func uninvite(c *contract.Context, args system.Membership) error {
	invitation := system.InvitationKey(args.Organisation, args.Account)
	invited, err := c.Get(invitation, nil)
	if err == nil && !invited {
		return ledger.Refuse("not_member/organisation", args.Account)
	}
	c.Delete(invitation)
	c.Emit("invitation_withdrawn", args)
	return err
}

func countMembers(c *contract.Context, name string, more int) error {
	organisation, err := loadOrganisation(c, name)
	if err != nil {
		return err
	}
	organisation.MemberCount += more
	if organisation.MemberCount > maxMembers {
		return ledger.Refuse("organisation_full", maxMembers, "members")
	}
	c.Put(system.OrganisationKey(name), organisation)
	return nil
}

func grantOrganisationRole(c *contract.Context, args system.Role) error {
	a, err := loadMember(c, args.Account)
	if err != nil {
		return err
	}
	if err := a.grantInOrganisation(c, ledger.Grant{Role: args.Role, Until: args.Until}); err != nil {
		return err
	}
	return a.save(c)
}

func revokeOrganisationRole(c *contract.Context, args system.Role) error {
	a, err := loadMember(c, args.Account)
	if err != nil {
		return err
	}
	before := len(a.OrganisationRoles)
	a.OrganisationRoles = without(a.OrganisationRoles, args.Role)
	if len(a.OrganisationRoles) == before {
		return ledger.Refuse("role_not_held", a.name, args.Role)
	}
	c.Emit("organisation_role_revoked",
		organisationRoleEvent{a.Organisation, system.Role{Account: a.name, Role: args.Role}})
	return a.save(c)
}

// loadMember reads an account in order to change its roles in its organisation.
func loadMember(c *contract.Context, name string) (*account, error) {
	a, err := load(c, name)
	if err != nil {
		return nil, err
	}
	if a.Organisation == "" || a.Organisation == name {
		return nil, ledger.Refuse("not_member/organisation", name)
	}
	if _, err := c.RequireManager(a.Organisation); err != nil {
		return nil, err
	}
	return a, c.Govern()
}

func (a *account) grantInOrganisation(c *contract.Context, grant ledger.Grant) error {
	grant.Until = grant.Until.UTC()
	if err := ledger.CheckName(grant.Role); err != nil {
		return ledger.Refuse("invalid_role", err)
	}
	if err := checkUntil(c, grant); err != nil {
		return err
	}
	if grant.Role == ledger.RoleAdmin {
		if err := c.RequireUnlimited(); err != nil {
			return err
		}
	}
	a.OrganisationRoles = with(a.OrganisationRoles, grant)
	if len(a.OrganisationRoles) > maxOrganisationRoles {
		return ledger.Refuse("too_many_roles", maxOrganisationRoles)
	}
	c.Emit("organisation_role_granted",
		organisationRoleEvent{a.Organisation, system.Role{Account: a.name, Role: grant.Role, Until: grant.Until}})
	return nil
}

// updateOrganisation keeps the lists of members and admins in step with the account. It refuses a change after
// which nobody could run an organisation that governs itself.
func (a *account) updateOrganisation(c *contract.Context) error {
	if a.Organisation == "" {
		return nil
	}
	if a.name != a.Organisation {
		c.Put(system.MemberKey(a.Organisation, a.name), system.Member{Roles: a.OrganisationRoles})
	}
	organisation, err := loadOrganisation(c, a.Organisation)
	if err != nil {
		return err
	}
	lasting := (a.name == a.Organisation || holdsForGood(a.OrganisationRoles, ledger.RoleAdmin)) &&
		(a.Control != nil || a.HasLastingKey(true))
	place, listed := slices.BinarySearch(organisation.Admins, a.name)
	if lasting && !listed && a.Control == nil && !a.canSign() {
		// Where there are validators such an admin could do nothing, and the ledger's could no longer help it.
		validated, err := c.Get(ledger.ValidatorsKey, nil)
		if err != nil || validated {
			return err
		}
	}
	switch {
	case listed == lasting:
		return nil
	case listed && len(organisation.Admins) == 1:
		return ledger.Refuse("last_admin/organisation", a.name, a.Organisation)
	case listed:
		organisation.Admins = slices.Delete(organisation.Admins, place, place+1)
	case len(organisation.Admins) == maxAdmins:
		return ledger.Refuse("organisation_full", maxAdmins, "admins")
	default:
		organisation.Admins = slices.Insert(organisation.Admins, place, a.name)
	}
	c.Put(system.OrganisationKey(a.Organisation), organisation)
	c.Emit("organisation_admins_changed", organisation)
	return nil
}
