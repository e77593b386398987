package twophase

import (
	"github.com/indenture/indenture/internal/auth"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/coordinator"
)

// conceal removes what a bystander must not read: the changes at other systems, and those systems' answers, which
// may quote them. The local leg is on the ledger anyway. A proposal stays whole, since owners must read it to agree.
func conceal(found *coordinator.Coordination, reader auth.Identity) {
	if found.Requester == reader.Account || reader.HasRole(ledger.RoleAdmin) || found.Status == coordinator.Proposed {
		return
	}
	for i := range found.Legs {
		leg := &found.Legs[i]
		if leg.Name == string(coordinator.KindLocal) {
			continue
		}
		leg.Changes = nil
		for _, cause := range []*coordinator.Cause{leg.Reason, leg.Error} {
			if cause != nil {
				cause.Detail = "shown to the requester and admins"
			}
		}
	}
}
