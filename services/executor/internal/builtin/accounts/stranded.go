package accounts

import (
	"bytes"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// requestedKeyEntry is the data entry in which a member names the public key that it wants.
const requestedKeyEntry = "signing_key"

// loadForRequestedKey is the way out for an organisation that had only API keys when the first validator came,
// and so can sign no change. The ledger's admins may then give a member the one public key that it has asked for.
func loadForRequestedKey(c *contract.Context, args system.AddKey, refusal error) (*account, error) {
	a, err := load(c, args.Account)
	if err != nil {
		return nil, err
	}
	requested, err := a.hasRequested(c, args.Key.PublicKey)
	if err != nil {
		return nil, err
	}
	if !requested || args.Replaces != "" || a.canSign() || !a.HasLastingKey(true) {
		return nil, refusal
	}
	if err := governAsAdmin(c); err != nil {
		return nil, err
	}
	organisation, err := loadOrganisation(c, a.Organisation)
	if err != nil {
		return nil, err
	}
	signers, err := countSigners(c, organisation.Admins, 0)
	if err == nil && (signers > 0 || !c.Governed) {
		return nil, refusal
	}
	c.Emit("requested_key_added", accountEvent{a.name})
	return a, err
}

func (a *account) hasRequested(c *contract.Context, publicKey []byte) (bool, error) {
	var entry jsonx.Raw
	var requested []byte
	_, err := c.Get(ledger.DataKey(a.name, requestedKeyEntry), &entry)
	return jsonx.Unmarshal(entry, &requested) == nil && len(requested) > 0 && bytes.Equal(requested, publicKey), err
}

// noteRequest keeps a given key from asking for one that would count as its account's own.
func noteRequest(c *contract.Context) error {
	a := &account{name: c.Sender}
	if err := c.RequireAccount(a.name, &a.Account); err != nil || len(a.Controls) == 0 {
		return err
	}
	err := a.noteOrigin(c, givenRequest, nil)
	c.Put(ledger.AccountKey(a.name), &a.Account)
	return err
}

// countSigners counts the accounts that can sign, by a key or through enough of their controllers.
func countSigners(c *contract.Context, names []string, depth int) (signers int, _ error) {
	for _, name := range names {
		a, err := load(c, name)
		if err != nil {
			return 0, err
		}
		signs := slices.ContainsFunc(a.Keys, func(key ledger.Credential) bool {
			return key.Authorizes(ledger.AuthSignature) && key.Scope == nil && !key.Expired(c.Time)
		})
		// One level bounds the work. A controller that is controlled itself is taken to be able.
		if a.Control != nil && depth == 0 {
			able, err := countSigners(c, a.Control.Accounts, 1)
			if err != nil {
				return 0, err
			}
			signs = able >= a.Control.Threshold
		}
		if signs || a.Control != nil && depth > 0 {
			signers++
		}
	}
	return signers, nil
}
