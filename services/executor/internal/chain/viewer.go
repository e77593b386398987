package chain

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// groupsPerRead keeps a read of the largest groups below the limit of one range.
const groupsPerRead = 64

// Viewer returns what an account may see now, by the committed state.
func (c *Chain) Viewer(ctx context.Context, account string, now time.Time) (ledger.Viewer, error) {
	viewer, _, err := c.ViewerUntil(ctx, account, now)
	return viewer, err
}

// ViewerUntil also says when one of the account's roles runs out, or zero. Until then, only a write to an account
// or a group changes the viewer.
func (c *Chain) ViewerUntil(
	ctx context.Context, name string, now time.Time,
) (viewer ledger.Viewer, until time.Time, err error) {
	if name == "" {
		return viewer, until, nil
	}
	account, err := c.Account(ctx, name)
	if err != nil {
		return viewer, until, err
	}
	names, err := ledger.Parties(name, now, func(other string) (ledger.Account, error) {
		if other == name {
			return account, nil
		}
		return c.Account(ctx, other)
	})
	if err == nil {
		err = c.loadGroups(ctx)
	}
	if err != nil {
		return viewer, until, err
	}
	for _, grant := range slices.Concat(account.Roles, account.OrganisationRoles) {
		if grant.Until.After(now) && (until.IsZero() || grant.Until.Before(until)) {
			until = grant.Until
		}
	}
	viewer.All = slices.Contains(account.RolesAt(now), ledger.RoleAuditor)
	viewer.Names = append(names, c.groups.of(names)...)
	return viewer, until, nil
}

// memberships finds the groups of an account, which the state lists only the other way round. It is filled when it
// is first asked, and follows the commits from then on.
type memberships struct {
	loading sync.Mutex

	mu      sync.RWMutex
	loaded  bool
	members map[string][]string // nil until loading begins
	groups  map[string]map[string]struct{}
}

var groupKeys = ledger.PrefixRange(ledger.GroupsContract, system.GroupKey("").Key)

func (c *Chain) loadGroups(ctx context.Context) error {
	m := &c.groups
	if m.isLoaded() {
		return nil
	}
	m.loading.Lock()
	defer m.loading.Unlock()
	if m.isLoaded() {
		return nil
	}
	c.mu.Lock()
	view := c.State.Durable()
	m.mu.Lock()
	m.members, m.groups = map[string][]string{}, map[string]map[string]struct{}{}
	m.mu.Unlock()
	c.mu.Unlock()
	defer view.Close()
	for keys, done := groupKeys, false; !done; {
		items, err := view.Range(ctx, keys, groupsPerRead)
		if err != nil {
			return err
		}
		done = len(items) == 0
		m.mu.Lock()
		for _, item := range items {
			if _, newer := m.members[item.Key]; !newer {
				m.set(item.Key, item.Value)
			}
			keys = keys.After(item.Key)
		}
		m.loaded = done
		m.mu.Unlock()
	}
	return nil
}

func (m *memberships) isLoaded() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.loaded
}

// follow takes a committed block. The caller holds Chain.mu.
func (m *memberships) follow(block *Block) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := 0; m.members != nil && i < len(block.Entries); i++ {
		writes := block.Entries[i].Receipt.Writes
		for j := range writes {
			if write := &writes[j]; write.Contract == groupKeys.Contract && groupKeys.Contains(write.Key.Key) {
				m.set(write.Key.Key, write.Value)
			}
		}
	}
}

func (m *memberships) set(key string, record jsonx.Raw) {
	var group system.Group
	_ = jsonx.Unmarshal(record, &group) // only sys.groups writes it, and what cannot be read has no members
	for _, member := range m.members[key] {
		if delete(m.groups[member], key); len(m.groups[member]) == 0 {
			delete(m.groups, member)
		}
	}
	m.members[key] = group.Members
	for _, member := range group.Members {
		if m.groups[member] == nil {
			m.groups[member] = map[string]struct{}{}
		}
		m.groups[member][key] = struct{}{}
	}
}

// of returns the groups of any of the accounts, as an audience names them.
func (m *memberships) of(accounts []string) (names []string) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, account := range accounts {
		for key := range m.groups[account] {
			names = append(names, ledger.GroupPrefix+strings.TrimPrefix(key, groupKeys.Start))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
