package coordinator

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ConcealFrom removes what an uninvolved reader must not see: the changes at other systems, and those systems'
// answers, which may quote them. The local leg is on the ledger anyway. A proposal stays whole, since owners must
// read it to agree.
func (c *Coordination) ConcealFrom(reader auth.Identity) {
	if c.Requester == reader.Account || reader.HasRole(ledger.RoleAdmin) || c.Status == Proposed {
		return
	}
	for i := range c.Legs {
		leg := &c.Legs[i]
		if leg.Name == string(KindLocal) {
			continue
		}
		leg.Changes = nil
		for _, cause := range []*Cause{leg.Reason, leg.Error} {
			if cause != nil {
				cause.Detail = "shown to the requester and admins"
			}
		}
	}
}

// LocalPrepares returns the actions with which the coordination prepares on this ledger.
func (c *Coordination) LocalPrepares() (prepares []ledger.Action) {
	for _, leg := range c.Legs {
		if leg.Name == string(KindLocal) {
			prepares = append(prepares,
				ledger.Action{Contract: leg.Contract, Action: actions[Prepare], Args: c.message(Prepare, leg.Part)})
		}
	}
	return prepares
}

// Parties are the payers and payees of the changes on this ledger. They must read a coordination to agree to it.
func (c *Coordination) Parties() (names []string) {
	for _, leg := range c.Legs {
		var changes []struct {
			From string `json:"from"`
			To   string `json:"to"`
		}
		if leg.Name != string(KindLocal) || jsonx.Unmarshal(leg.Changes, &changes) != nil {
			continue
		}
		for _, change := range changes {
			names = append(names, change.From, change.To)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return ledger.CheckName(name) != nil })
}

// Seal removes all changes and answers, for a reader who may not see a private leg. The other legs are the other
// side of the same deal.
func (c *Coordination) Seal() {
	c.Legs = slices.Clone(c.Legs)
	sealed := &Cause{ledger.CodeSealed, "shown to the requester and the parties"}
	for i := range c.Legs {
		leg := &c.Legs[i]
		leg.Changes = nil
		if leg.Reason != nil {
			leg.Reason = new(*sealed)
		}
		if leg.Error != nil {
			leg.Error = new(*sealed)
		}
	}
}
