package accounts

import (
	"bytes"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// resetAdmin replaces an admin's lost keys. Validators agree with whatever these rules allow, so
// once there are any the executor's key is not enough: it could make itself an admin.
func resetAdmin(c *contract.Context, args system.ResetAdmin) error {
	if !c.SignedByLedger(ledger.ExecutorKeyID) && !c.SignedByLedger(ledger.RecoveryKeyID) {
		return ledger.Refuse("ledger_key_required/reset_admin")
	}
	if err := c.Govern(); err != nil {
		return err
	}
	if c.Governed && c.KeyID != ledger.RecoveryKeyID {
		return ledger.Refuse("recovery_key_required/reset_admin")
	}
	a, err := load(c, args.Account)
	if err != nil {
		return err
	}
	if !a.HasRole(ledger.RoleAdmin, c.Time) {
		return ledger.Refuse("not_admin", a.name)
	}
	// An admin can make any account an admin, so this would otherwise be a way into all of them.
	if err := c.RequireUngoverned(a.Organisation); err != nil {
		return err
	}
	c.Emit("admin_reset", accountEvent{a.name})
	a.noteRekeying(c)
	a.dropKeys(c, func(old ledger.Credential) bool {
		return slices.ContainsFunc(args.Keys, func(key ledger.Credential) bool {
			return (key.PublicKey == nil) == (old.PublicKey == nil)
		})
	})
	for _, key := range args.Keys {
		if err := a.addKey(c, key); err != nil {
			return err
		}
	}
	return a.save(c)
}

// recoverValidators replaces the whole set. It asks for no quorum, since the old set is lost.
func recoverValidators(c *contract.Context, args system.Recover) error {
	if !c.SignedByLedger(ledger.RecoveryKeyID) {
		return ledger.Refuse("recovery_key_required/recover")
	}
	var lost []ledger.Validator
	if _, err := c.Get(ledger.ValidatorsKey, &lost); err != nil {
		return err
	}
	if len(lost) == 0 {
		return ledger.Refuse("no_validators")
	}
	for i, validator := range args.Validators {
		if slices.ContainsFunc(args.Validators[:i], named(validator.Name)) {
			return ledger.Refuse("invalid_args/validator_twice", validator.Name)
		}
		if err := appoint(c, validator); err != nil {
			return err
		}
	}
	for _, validator := range lost {
		if slices.ContainsFunc(args.Validators, named(validator.Name)) {
			continue
		}
		a, err := load(c, validator.Name)
		if err != nil {
			return err
		}
		a.revoke(c, ledger.RoleValidator)
		c.Put(ledger.AccountKey(a.name), &a.Account)
	}
	stranded, err := strandedBy(c, lost, args.Validators)
	if err != nil {
		return err
	}
	return putValidators(c, "validators_recovered", validatorsEvent{Validators: args.Validators, Stranded: stranded})
}

// appoint makes one account a validator that votes with the given key.
func appoint(c *contract.Context, validator ledger.Validator) error {
	a, err := loadOrOpen(c, validator.Name)
	if err != nil {
		return err
	}
	if ledger.AlgorithmOf(validator.PublicKey) == ledger.ES256 && c.Rules.Has(ledger.RicherKeys) {
		return ledger.Refuse("invalid_key/unsound")
	}
	held := a.votingKey()
	if !bytes.Equal(held.PublicKey, validator.PublicKey) || len(validator.PublicKey) == 0 || held.Limited() {
		// The recovery key must not become a way into accounts that do more than validate.
		if a.stored && (!a.wasValidator || len(a.Roles) > 1 || a.Organisation != "" || len(a.Controls) > 0) {
			return ledger.Refuse("name_taken/validator", a.name)
		}
		a.dropKeys(c, func(ledger.Credential) bool { return true })
		if err := a.addKey(c, ledger.Credential{PublicKey: validator.PublicKey}); err != nil {
			return err
		}
	}
	if !a.wasValidator {
		if err := a.grant(c, ledger.Grant{Role: ledger.RoleValidator}); err != nil {
			return err
		}
	}
	c.Put(ledger.AccountKey(a.name), &a.Account)
	return nil
}

func loadOrOpen(c *contract.Context, name string) (*account, error) {
	if err := contract.RequireName(name); err != nil {
		return nil, err
	}
	exists, err := c.Get(ledger.AccountKey(name), nil)
	if err != nil {
		return nil, err
	}
	if exists {
		return load(c, name)
	}
	if err := c.RequireFreeName(name); err != nil {
		return nil, err
	}
	return newAccount(c, name), nil
}
