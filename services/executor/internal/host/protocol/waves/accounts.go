package waves

import (
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/wavesid"
	"github.com/indenture/indenture/internal/wavespb"
)

// nodeRoles names each role as the node does.
var nodeRoles = map[string]string{
	ledger.RoleAdmin:     "permissioner",
	ledger.RoleDeveloper: "contract_developer",
	ledger.RoleValidator: "contract_validator",
}

// recipientOf also takes an alias, which is "alias:", the network's letter, ":" and a name.
func recipientOf(address string) (string, bool) {
	if parts := strings.SplitN(address, ":", 3); len(parts) == 3 && parts[0] == "alias" {
		return parts[2], ledger.CheckName(parts[2]) == nil
	}
	return wavesid.Address.Name(address)
}

func errAddress(address string) error {
	return invalid(invalidAddress, "%.100q is not an address of this ledger", address)
}

// wallet would list the node's own keys, in which executor and validators differ.
func (view) wallet(*emptypb.Empty) (*wavespb.Strings, error) { return &wavespb.Strings{}, nil }

func (v view) addressData(query *wavespb.DataQuery) (*wavespb.Entries, error) {
	name, ok := wavesid.Address.Name(query.GetAddress())
	if !ok {
		return nil, errAddress(query.GetAddress())
	}
	first := ledger.DataKey(name, "")
	return v.search(search{
		contract: first.Contract, prefix: first.Key, limit: query.GetLimit(), offset: query.GetOffset(),
	})
}

func (v view) permissions(query *wavespb.RolesQuery) (*wavespb.Roles, error) {
	at := v.Time.UnixMilli()
	if query.GetTime() != nil {
		at = query.GetTime().GetValue()
	}
	roles, err := v.roles(query.GetAddress(), at)
	return &wavespb.Roles{Roles: roles, Time: at}, err
}

func (v view) manyPermissions(query *wavespb.ManyRolesQuery) (*wavespb.ManyRoles, error) {
	answer := &wavespb.ManyRoles{Time: query.GetTime()}
	for _, address := range query.GetAddresses() {
		roles, err := v.roles(address, query.GetTime())
		if err != nil {
			return nil, err
		}
		answer.Holders = append(answer.Holders, &wavespb.ManyRoles_Holder{Address: address, Roles: roles})
	}
	return answer, nil
}

// roles returns those of today's grants that have not run out at a time.
func (v view) roles(address string, at int64) (roles []*wavespb.Role, err error) {
	name, ok := wavesid.Address.Name(address)
	if !ok {
		return nil, errAddress(address)
	}
	var account ledger.Account
	if _, err := v.decode(ledger.AccountKey(name), &account); err != nil {
		return nil, err
	}
	for _, grant := range account.Roles {
		if !account.HasRole(grant.Role, time.UnixMilli(at)) {
			continue
		}
		role := &wavespb.Role{Name: nodeRoles[grant.Role]}
		if !grant.Until.IsZero() {
			role.Until = wrapperspb.Int64(grant.Until.UnixMilli())
		}
		roles = append(roles, role)
	}
	return roles, nil
}

func (v view) findGroup(id *wavespb.Id) (group system.Group, err error) {
	name, found := wavesid.Group.Name(id.GetValue())
	if found {
		found, err = v.decode(system.GroupKey(name), &group)
	}
	if err == nil && !found {
		err = invalid(unknownGroup, "there is no group %.100q", id.GetValue())
	}
	return group, err
}

func (v view) groupMembers(id *wavespb.Id) (*wavespb.Strings, error) {
	group, err := v.findGroup(id)
	return addresses(group.Members), err
}

func (v view) groupOwners(id *wavespb.Id) (*wavespb.Strings, error) {
	group, err := v.findGroup(id)
	return addresses(group.Owners), err
}

func addresses(names []string) *wavespb.Strings {
	list := &wavespb.Strings{}
	for _, name := range names {
		list.Values = append(list.Values, wavesid.Address.Of(name))
	}
	return list
}

func (v view) groupHashes(id *wavespb.Id) (*wavespb.Strings, error) {
	group, err := v.findGroup(id)
	if err != nil {
		return nil, err
	}
	items, err := v.search(search{contract: ledger.GroupsContract, prefix: system.ItemPrefix(group.Name)})
	if err != nil {
		return nil, err
	}
	list := &wavespb.Strings{}
	for _, item := range items.Entries {
		var hash ledger.Hash
		if err := hash.UnmarshalText([]byte(item.Key)); err != nil {
			return nil, err
		}
		list.Values = append(list.Values, wavesid.Encode(hash[:]))
	}
	return list, nil
}
