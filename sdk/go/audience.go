package indenture

import (
	"slices"
	"strings"
)

const (
	erasureContract = "sys.erasure"
	auditorRole     = "auditor"
	groupMark       = "group:"
)

// Audience says who may read a value, an event or a result, beside the auditors and the contract itself. The zero
// value is nobody else.
type Audience struct {
	names  []string
	public bool
}

// Public is everybody.
var Public = Audience{public: true}

// For makes an audience. A name is an account, a contract, an organisation for all its members, "organisation/role"
// for those with that role in it, or "group:name". The sender is in it only if it is named.
func For(names ...string) Audience { return Audience{names: slices.Clone(names)} }

// PutFor is [Call.Put] for a key that only an audience may see. The key keeps that audience when it is put again.
func (c *Call) PutFor(audience Audience, key string, value any) {
	c.Put(key, value)
	if c.audiences == nil {
		c.audiences = map[string]Audience{}
	}
	c.audiences[key] = audience
}

// EmitFor is [Call.Emit] for an event that only an audience may see.
func (c *Call) EmitFor(audience Audience, event string, args any) {
	c.Emit(event, args)
	c.events[len(c.events)-1].audience = &audience
}

// ReturnFor is [Call.Return] for a result that only an audience may see.
func (c *Call) ReturnFor(audience Audience, result any) {
	c.Return(result)
	c.resultAudience = &audience
}

// Share adds to the audience of a private call. That audience sees the args, and whatever the call gives no other.
func (c *Call) Share(names ...string) { c.shared = append(c.shared, names...) }

// Disclose lets a private call send inline and scheduled actions that are not private, whose args everybody can read.
func (c *Call) Disclose() { c.disclose = true }

// Erase has the ledger erase the sealed past of one of the contract's own keys, soon after this transaction. It also
// deletes the key, unless this call puts a new value there.
func (c *Call) Erase(key string) {
	if _, written := c.writes[key]; !written {
		c.Delete(key)
	}
	c.Inline(erasureContract, "request", Key{c.Receiver, key})
}

// Sees reports whether the ledger would show an account what has that audience. A contract reads all its own keys, so
// ask this before a query returns one.
func (c *Call) Sees(account string, audience Audience) bool {
	if audience.public || slices.Contains(audience.names, account) {
		return true
	}
	parties := c.parties(account)
	isParty := func(name string) bool { return slices.Contains(parties, name) }
	return slices.ContainsFunc(audience.names, func(name string) bool {
		if name, isGroup := strings.CutPrefix(name, groupMark); isGroup {
			group := c.Group(name)
			return group != nil && slices.ContainsFunc(group.Members, isParty)
		}
		return isParty(name)
	}) || c.HasRole(account, auditorRole)
}

// parties lists the names under which an account can be in an audience: its own, its organisation's, its roles there,
// and those of the accounts that it controls, directly or through others.
func (c *Call) parties(account string) []string {
	own := c.account(account)
	var roles []string
	if own.Organisation != "" {
		roles = append(roles, own.Organisation)
		for _, role := range c.current(own.OrganisationRoles) {
			roles = append(roles, own.Organisation+"/"+role)
		}
	}
	accounts := append([]string{account}, own.Controls...)
	for i := 1; i < len(accounts); i++ {
		for _, controlled := range c.account(accounts[i]).Controls {
			if !slices.Contains(accounts, controlled) {
				accounts = append(accounts, controlled)
			}
		}
	}
	return append(accounts, roles...)
}

func (a Audience) appendTo(b []byte) []byte {
	if a.public {
		return append(b, `"public"`...)
	}
	return appendStrings(b, a.names)
}
