package token

import (
	"slices"

	indenture "github.com/indenture/indenture/sdk/go"
)

// systemAccount is the ledger's own, and never spends.
const systemAccount = "sys"

// maxListedContracts bounds a record that every payment reads. Past it, each payment looks its recipient up.
const maxListedContracts = 32

// recipientKey marks a name as an account that can be paid. An account never becomes a contract, so a later payment
// needs no round trip. A balance proves nothing: a contract may have stopped listening since it got one.
func recipientKey(name string) string { return "recipient:" + name }

func checkPublicRecipient(c *indenture.Call, name string) error {
	if c.Get(recipientKey(name), nil) {
		return nil
	}
	isAccount, err := checkRecipient(c, name)
	if isAccount {
		c.Put(recipientKey(name), true)
	}
	return err
}

// checkPrivateRecipient leaves no mark, which would tell everybody who was paid. It lists the contracts in the sealed
// record instead, so that any other holder of a balance is known to be an account.
func checkPrivateRecipient(c *indenture.Call, token Token, args Movement) error {
	listed, complete := slices.Contains(token.Contracts, args.To), len(token.Contracts) < maxListedContracts
	if complete && !listed && c.Get(balanceKey(args.Symbol, args.To), nil) {
		return nil
	}
	isAccount, err := checkRecipient(c, args.To)
	if err == nil && !isAccount && complete && !listed {
		token.Contracts = append(token.Contracts, args.To)
		token.secrecy().put(c, tokenKey(args.Symbol), token)
	}
	return err
}

// checkRecipient refuses a payment that nobody would learn of, or could ever spend.
func checkRecipient(c *indenture.Call, name string) (isAccount bool, err error) {
	if name == systemAccount {
		return false, refuseSystemAccount()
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
	case !isContract:
		err = indenture.Refuse("unknown_account", "there is no account or contract %q", name)
	case !slices.Contains(listeners, name):
		err = indenture.Refuse("not_payable", "%s is a contract that does not ask to be notified of %s/%s",
			name, c.Receiver, c.Action)
	}
	return isAccount, err
}

func refuseSystemAccount() error {
	return indenture.Refuse("not_payable", "%s is the ledger's own account, and never spends", systemAccount)
}
