package contracts

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// requireEndorsable refuses a chaincode with an endorsement policy that its contract's policy could meet for no caller.
// Validators and their organisations can change later, so each write is checked too.
func requireEndorsable(c *contract.Context, record *ledger.Contract) error {
	definition, err := storedDefinition(c, record)
	if definition == nil || definition.Unendorsed {
		return err
	}
	texts := []string{definition.EndorsementPolicy}
	for _, collection := range definition.Collections {
		texts = append(texts, collection.EndorsementPolicy)
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	if len(texts) == 0 {
		return nil
	}
	endorsers, err := fabric.EndorsersOf(c.Ctx, func(_ context.Context, key ledger.Key) (value jsonx.Raw, err error) {
		_, err = c.Get(key, &value)
		return value, err
	}, record)
	if err != nil {
		return err
	}
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		policy, err := fabric.ParsePolicy(text)
		if err != nil {
			return ledger.Refuse("endorsement_policy/form", record.Name, err)
		}
		if err := endorsers.RequireAttainable(policy); err != nil {
			return err
		}
	}
	return nil
}
