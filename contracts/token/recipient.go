package token

import (
	"slices"

	indenture "github.com/indenture/indenture/sdk/go"
)

// systemAccount is the ledger's own, and never spends.
const systemAccount = "sys"

// recipientKey marks a name as an account that can be paid. An account never becomes a contract, so a later payment
// needs no round trip. A balance proves nothing: a contract may have stopped listening since it got one.
func recipientKey(name string) string { return "recipient:" + name }

// checkRecipient refuses a payment that nobody would learn of, or could ever spend.
func checkRecipient(c *indenture.Call, name string) error {
	if c.Get(recipientKey(name), nil) {
		return nil
	}
	if name == systemAccount {
		return refuseSystemAccount()
	}
	found := c.GetMany(
		indenture.Key{Contract: "sys.accounts", Key: "account:" + name},
		indenture.Key{Contract: "sys.contracts", Key: "contract:" + name},
		indenture.Key{Contract: "sys.contracts", Key: "listeners:" + c.Receiver + ":" + c.Action})
	isAccount, isContract := found[0].Decode(nil), found[1].Decode(nil)
	var listeners []string
	found[2].Decode(&listeners)
	switch {
	case isAccount:
		c.Put(recipientKey(name), true)
	case !isContract:
		return indenture.Refuse("unknown_account", "there is no account or contract %q", name)
	case !slices.Contains(listeners, name):
		return indenture.Refuse("not_payable", "%s is a contract that does not ask to be notified of %s/%s",
			name, c.Receiver, c.Action)
	}
	return nil
}

func refuseSystemAccount() error {
	return indenture.Refuse("not_payable", "%s is the ledger's own account, and never spends", systemAccount)
}
