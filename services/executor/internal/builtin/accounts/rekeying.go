package accounts

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Whoever may re-key controllers must not get what they control that way. So the keys that it gives are marked, with
// all that they add in turn, and a proposal needs one approval by a key that is not.

// These stand in Account.GivenKeys beside the ids of keys, which are names.
const (
	givenControl = ""
	givenRequest = "data:" + requestedKeyEntry
)

// noteRekeying starts ledger.RekeyDelay for a controller that somebody else has given a way to act.
func (a *account) noteRekeying(c *contract.Context) {
	if len(a.Controls) == 0 || a.name == c.Sender || a.ownAdminActs {
		return
	}
	a.Rekeyed = c.Time.UTC()
	c.Emit("controller_rekeyed", struct {
		Account  string   `json:"account"`
		By       string   `json:"by"`
		Controls []string `json:"controls"`
	}{a.name, c.Sender, a.Controls})
}

// noteOrigin marks a controller's new way to act, unless it comes from a key of the controller's own.
func (a *account) noteOrigin(c *contract.Context, id string, publicKey []byte) error {
	if len(a.Controls) == 0 || a.name == a.Organisation { // only those who run an organisation can give it a key
		return nil
	}
	given, err := a.origin(c, publicKey)
	if given.IsZero() {
		delete(a.GivenKeys, id)
		return err
	}
	if a.GivenKeys == nil {
		a.GivenKeys = map[string]time.Time{}
	}
	a.GivenKeys[id] = given
	return err
}

// origin returns when somebody else began the chain of keys that led to this call, or zero if nobody did.
func (a *account) origin(c *contract.Context, publicKey []byte) (time.Time, error) {
	if a.name == c.Sender {
		var original ledger.Account // the key may have revoked itself since
		err := c.GetOriginal(ledger.AccountKey(a.name), &original)
		return original.GivenKeys[c.SenderKeyID()], err
	}
	requested, err := a.hasRequested(c, publicKey)
	if requested {
		return a.GivenKeys[givenRequest], err
	}
	return c.Time.UTC(), err
}

// requireOwnKeyLeft refuses a replacement of keys after which an account that this one controls could never act.
func (a *account) requireOwnKeyLeft(c *contract.Context) error {
	if a.name == c.Sender {
		return nil
	}
	for _, name := range a.Controls {
		var controlled ledger.Account
		if err := c.RequireAccount(name, &controlled); err != nil {
			return err
		}
		found := false
		for i := 0; i < len(controlled.Control.Accounts) && !found; i++ {
			controller, err := load(c, controlled.Control.Accounts[i])
			if err != nil {
				return err
			}
			found = slices.Contains(controller.Controls, name) && controller.hasOwnKey(c, controlled.Control)
		}
		if !found {
			return ledger.Refuse("controller_rekeyed/last", a.name, name)
		}
	}
	return nil
}

func (a *account) hasOwnKey(c *contract.Context, control *ledger.Control) bool {
	if a.name == a.Organisation {
		return true // its admins can make one
	}
	if a.Control != nil {
		return !control.IsGiven(&a.Account, givenControl)
	}
	return slices.ContainsFunc(a.Keys, func(key ledger.Credential) bool {
		return !key.ReadOnly && !key.Expired(c.Time) && !control.IsGiven(&a.Account, key.ID)
	})
}
