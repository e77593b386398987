package ledger

import (
	"encoding/base64"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// The readers in this file are shortcuts for what every transaction brings. Each gives up on a member
// that it does not know, so a field that is added to a type and not here costs only time.

// readPlain reports false unless it has read the claims as UnmarshalStrict would.
func (c *Claims) readPlain(payload []byte) bool {
	p := jsonx.NewPlain(payload)
	for name := range p.Members() {
		switch string(name) {
		case "v":
			c.Version = int(p.Int())
		case "ledger":
			c.Ledger = string(p.Text())
		case "sender":
			c.Sender = string(p.Text())
		case "nonce":
			c.Nonce = Nonce(p.Text())
		case "exp":
			c.Exp = float64(p.Int())
		case "actions":
			c.Actions = ReadPlainActions(&p)
		default:
			p.GiveUp()
		}
	}
	return p.Done()
}

// ReadPlainActions reads an array of actions.
func ReadPlainActions(p *jsonx.Plain) []Action {
	actions := []Action{}
	for range p.Elements() {
		var action Action
		for name := range p.Members() {
			switch string(name) {
			case "contract":
				action.Contract = string(p.Text())
			case "action":
				action.Action = string(p.Text())
			case "args":
				action.Args = p.Value()
			default:
				p.GiveUp()
			}
		}
		actions = append(actions, action)
	}
	return actions
}

// DecodeAccount reads an account's record. Where there is none, the account has no keys.
func DecodeAccount(record jsonx.Raw) (Account, error) {
	if account, plain := readPlainAccount(record); plain || record == nil {
		return account, nil
	}
	var account Account
	err := jsonx.Unmarshal(record, &account)
	return account, err
}

func readPlainAccount(record jsonx.Raw) (account Account, plain bool) {
	p := jsonx.NewPlain(record)
	for name := range p.Members() {
		switch string(name) {
		case "v":
			account.Version = int(p.Int())
		case "keys":
			account.Keys = []Credential{}
			for range p.Elements() {
				account.Keys = append(account.Keys, readPlainCredential(&p))
			}
		default:
			p.GiveUp()
		}
	}
	return account, p.Done()
}

func readPlainCredential(p *jsonx.Plain) (key Credential) {
	for name := range p.Members() {
		var err error
		switch string(name) {
		case "id":
			key.ID = string(p.Text())
		case "api_key_hash":
			err = key.APIKeyHash.UnmarshalText(p.Text())
		case "public_key":
			key.PublicKey, err = base64.StdEncoding.AppendDecode([]byte{}, p.Text())
		default:
			p.GiveUp()
		}
		if err != nil {
			p.GiveUp()
		}
	}
	return key
}
