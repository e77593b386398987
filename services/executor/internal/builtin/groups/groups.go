// Package groups is the built-in contract sys.groups: the owners, members and item hashes of
// privacy groups. It never sees a payload.
package groups

import (
	_ "embed"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

//go:embed abi.json
var abi []byte

// maxAccounts bounds a group's owners, and its members.
const maxAccounts = 1_000

// New returns the contract.
func New() *contract.Builtin {
	return &contract.Builtin{Name: ledger.GroupsContract, ABI: abi, Actions: map[string]contract.Handler{
		"create":        contract.Typed(create),
		"add_owner":     contract.Typed(owners.add),
		"remove_owner":  contract.Typed(owners.remove),
		"add_member":    contract.Typed(members.add),
		"remove_member": contract.Typed(members.remove),
		"add_item":      contract.Typed(addItem),
		"erase_item":    contract.Typed(eraseItem),
	}}
}

// roster is one of a group's two lists of accounts.
type roster struct {
	noun string
	of   func(*system.Group) *[]string
}

var (
	owners  = roster{"owner", func(group *system.Group) *[]string { return &group.Owners }}
	members = roster{"member", func(group *system.Group) *[]string { return &group.Members }}
)

func create(c *contract.Context, args system.CreateGroup) error {
	if err := contract.RequireName(args.Name); err != nil {
		return err
	}
	exists, err := c.Get(system.GroupKey(args.Name), nil)
	if err != nil {
		return err
	}
	if exists {
		return ledger.Refuse("name_taken/group", args.Name)
	}
	group := &system.Group{Version: ledger.FormatVersion, Name: args.Name}
	if err := owners.enrol(c, group, append(args.Owners, c.Sender)...); err != nil {
		return err
	}
	if err := members.enrol(c, group, append(args.Members, c.Sender)...); err != nil {
		return err
	}
	c.Emit("group_created", group)
	return save(c, group)
}

func (r roster) add(c *contract.Context, args system.GroupAccount) error {
	group, err := load(c, args.Group, owners)
	if err != nil {
		return err
	}
	if r.has(group, args.Account) {
		c.Return(group)
		return nil
	}
	if err := r.enrol(c, group, args.Account); err != nil {
		return err
	}
	c.Emit(r.noun+"_added", args)
	return save(c, group)
}

func (r roster) remove(c *contract.Context, args system.GroupAccount) error {
	group, err := load(c, args.Group, owners)
	if err != nil {
		return err
	}
	if !r.has(group, args.Account) {
		return ledger.Refuse("unknown_"+r.noun, group.Name, args.Account)
	}
	*r.of(group) = slices.DeleteFunc(*r.of(group), func(name string) bool { return name == args.Account })
	if len(group.Owners) == 0 {
		return ledger.Refuse("last_owner", args.Account, group.Name)
	}
	c.Emit(r.noun+"_removed", args)
	return save(c, group)
}

func (r roster) has(group *system.Group, name string) bool {
	return slices.Contains(*r.of(group), name)
}

func (r roster) enrol(c *contract.Context, group *system.Group, names ...string) error {
	list := r.of(group)
	*list = slices.Compact(slices.Sorted(slices.Values(append(*list, names...))))
	if len(*list) > maxAccounts {
		return ledger.Refuse("group_full", maxAccounts, r.noun)
	}
	for _, name := range names {
		// A sender exists, and may be a contract that keeps a group of its own.
		if name != c.Sender {
			if err := c.RequireAccount(name, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func addItem(c *contract.Context, args system.GroupItem) error {
	if _, err := load(c, args.Group, members); err != nil {
		return err
	}
	key := system.ItemKey(args.Group, args.Hash)
	var item system.Item
	switch exists, err := c.Get(key, &item); {
	case err != nil:
		return err
	case item.Erased:
		return ledger.Refuse("item_erased", args.Hash)
	case !exists:
		item = system.Item{Version: ledger.FormatVersion, Hash: args.Hash, Sender: c.Sender, Time: c.Time.UTC()}
		c.Put(key, item)
		c.Emit("item_added", args)
	}
	c.Return(item)
	return nil
}

// eraseItem marks the item, which tells every registry to drop the payload.
func eraseItem(c *contract.Context, args system.GroupItem) error {
	var group system.Group
	if err := c.Require("group", args.Group, system.GroupKey(args.Group), &group); err != nil {
		return err
	}
	key := system.ItemKey(args.Group, args.Hash)
	var item system.Item
	switch exists, err := c.Get(key, &item); {
	case err != nil:
		return err
	case !exists:
		return ledger.Refuse("unknown_item", args.Group, args.Hash)
	case item.Sender != c.Sender && !owners.has(&group, c.Sender):
		return ledger.Refuse("not_owner/item", args.Group)
	case !item.Erased:
		item.Erased = true
		c.Put(key, item)
		c.Emit("item_erased", args)
	}
	c.Return(item)
	return nil
}

// load reads a group on one of whose lists the sender must be.
func load(c *contract.Context, name string, senderAmong roster) (*system.Group, error) {
	var group system.Group
	if err := c.Require("group", name, system.GroupKey(name), &group); err != nil {
		return nil, err
	}
	if !senderAmong.has(&group, c.Sender) {
		return nil, ledger.Refuse("not_"+senderAmong.noun, c.Sender, name)
	}
	return &group, nil
}

func save(c *contract.Context, group *system.Group) error {
	c.Put(system.GroupKey(group.Name), group)
	c.Return(group)
	return nil
}
