package cli

import (
	"context"
	"io"
	"net/url"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger/system"
)

// OrganisationCmd groups the commands about organisations.
type OrganisationCmd struct {
	Create       OrganisationCreateCmd  `cmd:"" help:"Create an organisation. account create --organisation gives it members."`
	List         OrganisationListCmd    `cmd:"" help:"List organisations."`
	Show         OrganisationShowCmd    `cmd:"" help:"Show an organisation's admins."`
	Members      OrganisationMembersCmd `cmd:"" help:"List an organisation's members with their roles."`
	AddMember    MembershipCmd          `cmd:"" action:"add_member" help:"Invite an existing account, or as that account join."`
	RemoveMember MembershipCmd          `cmd:"" action:"remove_member" help:"Take an account out, or an invitation back."`
	Grant        AccountGrantCmd        `cmd:"" action:"grant_organisation_role" set:"roles=admin, or any name." help:"Grant a member a role, for good or until a time."`
	Revoke       AccountRevokeCmd       `cmd:"" action:"revoke_organisation_role" help:"Revoke a member's role."`
}

// OrganisationCreateCmd creates an organisation.
type OrganisationCreateCmd struct {
	Name       string `arg:"" help:"Lower-case letters, digits and . _ -"`
	Connection `embed:""`
}

// Run implements the command.
func (c *OrganisationCreateCmd) Run(ctx context.Context) error {
	return accountChange{Name: c.Name}.send(ctx, &c.Connection, true,
		system.Accounts("create_organisation", system.CreateOrganisation{Name: c.Name}))
}

// OrganisationListCmd lists organisations.
type OrganisationListCmd struct {
	Search     string `arg:"" optional:"" help:"Only names that hold this text."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *OrganisationListCmd) Run(ctx context.Context) error {
	return table[api.Organisation]{route("organisations"), url.Values{"q": {c.Search}}, "NAME\tMEMBERS\tADMINS",
		func(o api.Organisation) []any {
			return []any{o.Name, o.MemberCount, o.Admins}
		}}.print(ctx, &c.Connection, c.Listing)
}

// OrganisationShowCmd shows an organisation.
type OrganisationShowCmd struct {
	Name       string `arg:"" help:"The organisation."`
	Connection `embed:""`
}

// Run implements the command.
func (c *OrganisationShowCmd) Run(ctx context.Context) error {
	return printOne(ctx, &c.Connection, route("organisations", c.Name), func(w io.Writer, o api.Organisation) {
		printRow(w, "organisation", o.Name)
		printRow(w, "members", o.MemberCount)
		if o.SelfGoverned {
			printRow(w, "admins", o.Admins)
		} else {
			printRow(w, "admins", "the ledger's, until it has one of its own")
		}
	})
}

// OrganisationMembersCmd lists an organisation's members.
type OrganisationMembersCmd struct {
	Name       string `arg:"" help:"The organisation."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *OrganisationMembersCmd) Run(ctx context.Context) error {
	return table[api.Member]{route("organisations", c.Name, "members"), nil, "NAME\tROLES",
		func(member api.Member) []any { return []any{member.Name, member.Roles} }}.print(ctx, &c.Connection, c.Listing)
}

// MembershipCmd changes who belongs to an organisation, by the action that its tag names.
type MembershipCmd struct {
	Name       string `arg:"" help:"The organisation."`
	Account    string `arg:"" help:"The account."`
	Connection `embed:""`
}

// Run implements the command.
func (c *MembershipCmd) Run(ctx context.Context, command *kong.Context) error {
	args := system.Membership{Organisation: c.Name, Account: c.Account}
	return c.withSession(func(s *Session) error {
		result, err := s.send(ctx, sending{governed: true}, system.Accounts(command.Selected().Tag.Get("action"), args))
		if err != nil {
			return err
		}
		status := args.StatusAfter(result.Writes)
		shown := map[string]any{
			"organisation": c.Name, "account": c.Account, "status": status, "transaction_id": result.ID,
		}
		return c.Print(shown, func(w io.Writer) {
			printRow(w, "account", c.Account)
			printRow(w, "in "+c.Name, status)
		})
	})
}
