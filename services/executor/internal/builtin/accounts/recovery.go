package accounts

import (
	"net/http"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func signedBySystem(c *contract.Context, keyID string) bool {
	return c.Sender == ledger.SystemAccount && c.Depth == 0 && c.Auth == ledger.AuthSignature && c.KeyID == keyID
}

// resetAdmin replaces an admin's lost keys. Validators agree with whatever these rules allow, so
// once there are any the executor's key is not enough: it could make itself an admin.
func resetAdmin(c *contract.Context, args system.ResetAdmin) error {
	if !signedBySystem(c, ledger.ExecutorKeyID) && !signedBySystem(c, ledger.RecoveryKeyID) {
		return ledger.Refuse(http.StatusForbidden, "ledger_key_required", "reset_admin must be sent by %s and signed with the executor's key or the recovery key", ledger.SystemAccount)
	}
	if err := c.Govern(); err != nil {
		return err
	}
	if c.Governed && c.KeyID != ledger.RecoveryKeyID {
		return ledger.Refuse(http.StatusForbidden, "recovery_key_required", "this ledger has validators, so only its recovery key can replace an admin's keys")
	}
	a, err := load(c, args.Account)
	if err != nil {
		return err
	}
	if !a.HasRole(ledger.RoleAdmin, c.Time) {
		return ledger.Refuse(http.StatusConflict, "not_admin", "%q is not an admin; an admin can replace its keys", a.name)
	}
	c.Emit("admin_reset", accountEvent{a.name})
	a.dropKeys(c, func(old ledger.Credential) bool {
		return slices.ContainsFunc(args.Keys, func(key ledger.Credential) bool { return (key.PublicKey == nil) == (old.PublicKey == nil) })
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
	if !signedBySystem(c, ledger.RecoveryKeyID) {
		return ledger.Refuse(http.StatusForbidden, "recovery_key_required", "recover must be sent by %s and signed with the recovery key", ledger.SystemAccount)
	}
	var lost []ledger.Validator
	if _, err := c.Get(ledger.ValidatorsKey, &lost); err != nil {
		return err
	}
	if len(lost) == 0 {
		return ledger.Refuse(http.StatusConflict, "no_validators", "this ledger has no validators to replace; an admin can grant the role")
	}
	for i, validator := range args.Validators {
		if slices.ContainsFunc(args.Validators[:i], named(validator.Name)) {
			return ledger.Refuse(http.StatusBadRequest, "invalid_args", "validator %.80q is named twice", validator.Name)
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
	if !firstPublicKey(a.Keys).Equal(validator.PublicKey) || len(validator.PublicKey) == 0 {
		// The recovery key must not become a way into accounts that do more than validate.
		if a.stored && (!a.wasValidator || len(a.Roles) > 1) {
			return ledger.Refuse(http.StatusConflict, "name_taken", "account %q votes with another key and is not just a validator; choose a new name", a.name)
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
