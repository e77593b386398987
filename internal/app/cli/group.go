package cli

import (
	"context"
	"io"
	"net/url"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// GroupCmd groups the commands about privacy groups.
type GroupCmd struct {
	Create       GroupCreateCmd `cmd:"" help:"Create a group, with yourself as an owner and a member."`
	List         GroupListCmd   `cmd:"" help:"List groups."`
	Show         GroupShowCmd   `cmd:"" help:"Show a group's owners and members."`
	AddMember    GroupRosterCmd `cmd:"" action:"add_member" help:"Let an account read and add payloads."`
	RemoveMember GroupRosterCmd `cmd:"" action:"remove_member" help:"Take a member out."`
	AddOwner     GroupRosterCmd `cmd:"" action:"add_owner" help:"Let an account change the group."`
	RemoveOwner  GroupRosterCmd `cmd:"" action:"remove_owner" help:"Take an owner out."`
	Items        GroupItemsCmd  `cmd:"" help:"List a group's item hashes."`
	Put          GroupPutCmd    `cmd:"" help:"Store a payload, and put its hash on the ledger."`
	Get          GroupGetCmd    `cmd:"" help:"Write a payload to standard output."`
	Erase        GroupEraseCmd  `cmd:"" help:"Erase a payload for good. Its hash stays."`
}

// GroupCreateCmd creates a group.
type GroupCreateCmd struct {
	Name       string   `arg:"" help:"Lower-case letters, digits and . _ -"`
	Member     []string `help:"A further member. May be repeated."`
	Owner      []string `help:"A further owner. May be repeated."`
	Connection `embed:""`
}

// Run implements the command.
func (c *GroupCreateCmd) Run(ctx context.Context) error {
	return sendAndPrint(ctx, &c.Connection,
		system.Groups("create", system.CreateGroup{Name: c.Name, Owners: c.Owner, Members: c.Member}), printGroup)
}

// GroupRosterCmd changes a group's owners or members, by the action that its tag names.
type GroupRosterCmd struct {
	Name       string `arg:"" help:"The group."`
	Account    string `arg:"" help:"The account."`
	Connection `embed:""`
}

// Run implements the command.
func (c *GroupRosterCmd) Run(ctx context.Context, command *kong.Context) error {
	action := system.Groups(command.Selected().Tag.Get("action"),
		system.GroupAccount{Group: c.Name, Account: c.Account})
	return sendAndPrint(ctx, &c.Connection, action, printGroup)
}

// sendAndPrint prints the result of an action that needs no governance.
func sendAndPrint[T any](ctx context.Context, c *Connection, action ledger.Action, text func(io.Writer, T)) error {
	return c.withSession(func(s *Session) error {
		result, err := s.send(ctx, sending{}, action)
		if err != nil {
			return err
		}
		return printDecoded(c.Output, result.Result, text)
	})
}

func printGroup(w io.Writer, group system.Group) {
	printRow(w, "group", group.Name)
	printRow(w, "owners", group.Owners)
	printRow(w, "members", group.Members)
}

// GroupListCmd lists groups.
type GroupListCmd struct {
	Search     string `arg:"" optional:"" help:"Only names that hold this text."`
	Member     string `help:"Only those with this member."`
	Owner      string `help:"Only those with this owner."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *GroupListCmd) Run(ctx context.Context) error {
	query := url.Values{"q": {c.Search}, "member": {c.Member}, "owner": {c.Owner}}
	return table[system.Group]{route("groups"), query, "NAME\tMEMBERS\tOWNERS", func(group system.Group) []any {
		return []any{group.Name, len(group.Members), group.Owners}
	}}.print(ctx, &c.Connection, c.Listing)
}

// GroupShowCmd shows a group.
type GroupShowCmd struct {
	Name       string `arg:"" help:"The group."`
	Connection `embed:""`
}

// Run implements the command.
func (c *GroupShowCmd) Run(ctx context.Context) error {
	return printOne(ctx, &c.Connection, route("groups", c.Name), printGroup)
}
