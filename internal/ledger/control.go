package ledger

import (
	"slices"
	"time"
)

// The limits of shared control.
const (
	MaxControllers = 32
	// MaxControlled bounds the accounts of which one is a controller.
	MaxControlled = 256
	// MaxControlDepth bounds a chain of controlled accounts, each a controller of the next.
	MaxControlDepth = 3
	// RekeyDelay is how long a controller cannot approve after somebody else has given it a key. So whoever
	// may re-key the controllers cannot add to another's approval without a week's public notice.
	RekeyDelay = 7 * 24 * time.Hour
	// maxReached bounds the accounts that Controlled follows.
	maxReached = 1024
)

// Control says who decides for an account: any Threshold of Accounts, which are sorted.
type Control struct {
	Threshold int      `json:"threshold"`
	Accounts  []string `json:"accounts"`
	// Since is when it was set, or proposed if a proposal set it. The ledger fills it in.
	Since time.Time `json:"since,omitzero"`
}

// Equal reports whether both are the same setting of an account's control. A nil one equals none.
func (c *Control) Equal(other *Control) bool {
	return c != nil && other != nil && c.Threshold == other.Threshold && c.Since.Equal(other.Since) &&
		slices.Equal(c.Accounts, other.Accounts)
}

// ApprovesFrom returns the time before which a controller cannot approve. Setting the control anew ends the wait.
func (c *Control) ApprovesFrom(controller *Account) time.Time {
	if controller.Rekeyed.After(c.Since) {
		return controller.Rekeyed.Add(RekeyDelay)
	}
	return time.Time{}
}

// IsGiven reports whether a controller's key is one that somebody else has given it since the control was set.
func (c *Control) IsGiven(controller *Account, keyID string) bool {
	return controller.GivenKeys[keyID].After(c.Since)
}

// Controlled lists the accounts that one controls, directly or through others, nearest first.
func (a *Account) Controlled(load func(name string) (Account, error)) ([]string, error) {
	reached := slices.Clone(a.Controls)
	for i := 0; i < len(reached) && len(reached) < maxReached; i++ {
		controlled, err := load(reached[i])
		if err != nil {
			return nil, err
		}
		for _, name := range controlled.Controls {
			if !slices.Contains(reached, name) {
				reached = append(reached, name)
			}
		}
	}
	return reached, nil
}

// Parties lists every name under which an account can be in an audience: its own, its organisation's,
// ORGANISATION/ROLE for each role that it holds there now, and those of the accounts that it controls.
func Parties(name string, now time.Time, load func(name string) (Account, error)) ([]string, error) {
	account, err := load(name)
	if err != nil {
		return nil, err
	}
	parties := []string{name}
	if account.Organisation != "" && account.Organisation != name {
		parties = append(parties, account.Organisation)
	}
	for _, role := range HeldAt(account.OrganisationRoles, now) {
		parties = append(parties, account.Organisation+"/"+role)
	}
	controlled, err := account.Controlled(load)
	for _, name := range controlled {
		if name != account.Organisation {
			parties = append(parties, name)
		}
	}
	return parties, err
}
