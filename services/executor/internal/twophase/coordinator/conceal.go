package coordinator

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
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
