package locks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

type permitArgs struct {
	Writer  string `json:"writer"`
	Key     string `json:"key"`
	AllKeys bool   `json:"all_keys"`
}

// allowanceKey exists while writer may lock all of owner's keys.
func allowanceKey(owner, writer string) ledger.Key { return stateKey("allow:" + owner + ":" + writer) }

// writerFor names who locks. A sender that acts for its own users, as a coordinator does, writes as
// "sender/user", and that name has neither the sender's rights nor those of its other users. The
// ledger's own coordinator has seen the user's key, so it writes as that user.
func writerFor(sender, onBehalfOf string) (string, error) {
	if onBehalfOf == "" {
		return sender, nil
	}
	if err := ledger.CheckName(onBehalfOf); err != nil {
		return "", ledger.Refuse("invalid_args/on_behalf_of", err)
	}
	if sender == ledger.SystemAccount {
		return onBehalfOf, nil
	}
	return sender + "/" + onBehalfOf, nil
}

func checkWriter(writer string) error {
	for _, name := range strings.SplitN(writer, "/", 2) {
		if err := ledger.CheckName(name); err != nil {
			return ledger.Refuse("invalid_args/writer", err)
		}
	}
	return nil
}

// claim gives a new key its owner, and refuses a writer whom the owner has not allowed.
func claim(c *contract.Context, lock *Lock, writer, newOwner string) error {
	if err := ledger.CheckName(newOwner); newOwner != "" && err != nil {
		return ledger.Refuse("invalid_args/owner", err)
	}
	lock.Owner = cmp.Or(lock.Owner, newOwner, writer)
	if lock.admits(writer) {
		return nil
	}
	allowed, err := c.Get(allowanceKey(lock.Owner, writer), nil)
	if err != nil || allowed {
		return err
	}
	return ledger.Refuse("not_key_owner/lock", lock.Key, lock.Owner, writer)
}

// permit makes allow and disallow. Neither touches a lock that is held.
func permit(allowed bool) func(*contract.Context, permitArgs) error {
	return func(c *contract.Context, args permitArgs) error {
		if err := checkWriter(args.Writer); err != nil {
			return err
		}
		switch {
		case !args.AllKeys:
			return permitKey(c, args.Key, args.Writer, allowed)
		case args.Key != "":
			return ledger.Refuse("invalid_args/key_and_all_keys")
		case allowed:
			c.Put(allowanceKey(c.Sender, args.Writer), true)
		default:
			return disallowAll(c, args.Writer)
		}
		return nil
	}
}

func disallowAll(c *contract.Context, writer string) error {
	key := allowanceKey(c.Sender, writer)
	if c.Rules.Has(ledger.EffectiveDisallow) {
		allowed, err := c.Get(key, nil)
		if err == nil && !allowed {
			err = requireKnown(c, writer)
		}
		if err != nil {
			return err
		}
	}
	c.Delete(key)
	return nil
}

// checkDisallow refuses what would look like a revocation and be none: a mistyped name, or one key of
// a writer who has all.
func checkDisallow(c *contract.Context, lock *Lock, writer string) error {
	hasAll, err := c.Get(allowanceKey(lock.Owner, writer), nil)
	switch {
	case err != nil:
		return err
	case hasAll:
		return ledger.Refuse("writer_has_all_keys", writer)
	case lock.admits(writer):
		return nil
	}
	return requireKnown(c, writer)
}

func permitKey(c *contract.Context, key, writer string, allowed bool) error {
	lock, err := load(c, key)
	switch {
	case err != nil:
		return err
	case lock.Owner == "":
		return ledger.Refuse("DataIsNotExist/unknown", key)
	case lock.Owner != c.Sender:
		return ledger.Refuse("not_key_owner/allow", key, lock.Owner)
	case allowed && lock.GlobalID != "": // larger records could take their commit past a transaction's limits
		return ledger.Refuse("lock_is_prepared/allow", key, lock.GlobalID)
	}
	if !allowed && c.Rules.Has(ledger.EffectiveDisallow) {
		if err := checkDisallow(c, lock, writer); err != nil {
			return err
		}
	}
	lock.Writers = slices.DeleteFunc(lock.Writers, func(name string) bool { return name == writer })
	if allowed {
		lock.Writers = append(lock.Writers, writer)
	}
	if len(lock.Writers) > MaxWriters {
		return ledger.Refuse("invalid_args/writer_count", MaxWriters)
	}
	c.Put(Key(key), lock)
	return nil
}
