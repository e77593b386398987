package accounts

import (
	"cmp"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// setControl puts an account under shared control, changes that, or ends it. Whoever may change an account's keys
// can do the first. From then on only the account itself can, by a proposal.
func setControl(c *contract.Context, args system.SetControl) error {
	a, err := loadForKeys(c, args.Account)
	switch {
	case err != nil:
		return err
	case a.Control != nil && a.name != c.Sender:
		return ledger.Refuse("controlled_account", a.name)
	case (args.Control == nil) == (len(args.Keys) == 0):
		return ledger.Refuse("invalid_control/keys")
	case args.Control == nil && a.Control == nil:
		return ledger.Refuse("not_controlled", a.name)
	}
	if err := a.governHandover(c); err != nil {
		return err
	}
	if err := a.endControl(c); err != nil {
		return err
	}
	if args.Control == nil {
		err = a.release(c, args.Keys)
	} else {
		a.dropKeys(c, func(ledger.Credential) bool { return true })
		a.noteRekeying(c)
		err = cmp.Or(a.noteOrigin(c, givenControl, nil), a.setControl(c, *args.Control))
	}
	if err != nil {
		return err
	}
	if err := a.save(c); err != nil {
		return err
	}
	return a.requireOwnKeyLeft(c)
}

// governHandover is called before a change to who can act for the account.
func (a *account) governHandover(c *contract.Context) error {
	if err := cmp.Or(c.RequireUnlimited(), a.requireNoLogin(c)); err != nil {
		return err
	}
	return c.Govern()
}

func (a *account) release(c *contract.Context, keys []ledger.Credential) error {
	c.Emit("control_ended", accountEvent{a.name})
	for _, key := range keys {
		if err := a.permitKey(c, &key); err != nil {
			return err
		}
		if err := a.addKey(c, key); err != nil {
			return err
		}
	}
	return nil
}

func (a *account) setControl(c *contract.Context, control ledger.Control) error {
	named := len(control.Accounts)
	control.Accounts, control.Since = slices.Compact(slices.Sorted(slices.Values(control.Accounts))), c.Time.UTC()
	if c.Mandate != nil {
		// Or it would vouch for keys that were given after some had approved it.
		control.Since = c.Mandate.Proposed
	}
	if len(control.Accounts) != named || named > ledger.MaxControllers || control.Threshold < 1 ||
		control.Threshold > named {
		return ledger.Refuse("invalid_control/size", ledger.MaxControllers)
	}
	if err := a.checkNesting(c, control.Accounts); err != nil {
		return err
	}
	usable := false
	for _, name := range control.Accounts {
		controller, err := load(c, name)
		if err != nil {
			return err
		}
		usable = usable || controller.hasOwnKey(c, &control)
		if len(controller.Controls) == ledger.MaxControlled {
			return ledger.Refuse("too_many_controlled", name, ledger.MaxControlled)
		}
		place, _ := slices.BinarySearch(controller.Controls, a.name)
		controller.Controls = slices.Insert(controller.Controls, place, a.name)
		c.Put(ledger.AccountKey(name), &controller.Account)
	}
	if !usable {
		return ledger.Refuse("invalid_control/keyless")
	}
	a.Control = &control
	c.Emit("control_set", system.SetControl{Account: a.name, Control: a.Control})
	return nil
}

// checkNesting goes through the controllers' own controllers, a level at a time.
func (a *account) checkNesting(c *contract.Context, level []string) error {
	for depth := 1; len(level) > 0; depth++ {
		if slices.Contains(level, a.name) {
			return ledger.Refuse("invalid_control/cycle", a.name)
		}
		if depth > ledger.MaxControlDepth {
			return ledger.Refuse("invalid_control/depth", ledger.MaxControlDepth)
		}
		var next []string
		for _, name := range level {
			var controller ledger.Account
			if err := c.RequireAccount(name, &controller); err != nil {
				return err
			}
			if controller.Control != nil {
				next = append(next, controller.Control.Accounts...)
			}
		}
		level = slices.Compact(slices.Sorted(slices.Values(next)))
	}
	return nil
}

// endControl takes the account off its controllers' lists.
func (a *account) endControl(c *contract.Context) error {
	if a.Control == nil {
		return nil
	}
	for _, name := range a.Control.Accounts {
		controller, err := load(c, name)
		if err != nil {
			return err
		}
		controller.giveUp(c, a.name)
	}
	a.Control = nil
	return nil
}

func (a *account) giveUp(c *contract.Context, controlled string) {
	a.Controls = slices.DeleteFunc(a.Controls, func(name string) bool { return name == controlled })
	c.Put(ledger.AccountKey(a.name), &a.Account)
}

// resign is for a controller who was named against its will. The threshold stays as it is.
func resign(c *contract.Context, args accountEvent) error {
	a, err := load(c, c.Sender)
	if err != nil {
		return err
	}
	if !slices.Contains(a.Controls, args.Account) {
		return ledger.Refuse("not_controller", c.Sender, args.Account)
	}
	a.giveUp(c, args.Account)
	c.Emit("controller_resigned", map[string]string{"account": args.Account, "controller": c.Sender})
	return c.Govern()
}
