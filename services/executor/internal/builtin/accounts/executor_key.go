package accounts

import (
	"crypto/ed25519"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// replaceExecutorKey needs both the old key's handover and an admin, so that neither a thief of the key nor an
// admin alone can take the ledger from its executor.
func replaceExecutorKey(c *contract.Context, args system.ReplaceExecutorKey) error {
	if err := c.RequireRole(ledger.RoleAdmin); err != nil {
		return err
	}
	if err := c.Govern(); err != nil {
		return err
	}
	var sys ledger.Account
	if _, err := c.Get(ledger.AccountKey(ledger.SystemAccount), &sys); err != nil {
		return err
	}
	current := sys.Key(ledger.ExecutorKeyID)
	keys := ledger.ExecutorKeys{{PublicKey: current.PublicKey}}
	if _, err := c.Get(ledger.ExecutorKeysKey, &keys); err != nil {
		return err
	}
	if err := requireUnusedKey(c, args.PublicKey, &sys, keys); err != nil {
		return err
	}
	keys = append(keys, ledger.ExecutorKey{PublicKey: args.PublicKey, Handover: args.Handover})
	if len(keys) > ledger.MaxExecutorKeys {
		return ledger.Refuse("too_many_executor_keys", ledger.MaxExecutorKeys)
	}
	if keys.Check(ledger.ID(keys[0].PublicKey)) != nil {
		return ledger.Refuse("invalid_handover")
	}
	current.PublicKey = args.PublicKey
	c.Put(ledger.AccountKey(ledger.SystemAccount), &sys)
	c.Put(ledger.ExecutorKeysKey, keys)
	c.Emit("executor_key_replaced", args)
	return nil
}

func requireUnusedKey(c *contract.Context, key ed25519.PublicKey, sys *ledger.Account, past ledger.ExecutorKeys) error {
	var set []ledger.Validator
	if _, err := c.Get(ledger.ValidatorsKey, &set); err != nil {
		return err
	}
	if key.Equal(sys.Key(ledger.RecoveryKeyID).PublicKey) ||
		slices.ContainsFunc(past, func(old ledger.ExecutorKey) bool { return key.Equal(old.PublicKey) }) ||
		slices.ContainsFunc(set, func(validator ledger.Validator) bool { return key.Equal(validator.PublicKey) }) {
		return ledger.Refuse("executor_key_in_use")
	}
	return nil
}
