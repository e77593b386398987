// Package probe is the fault suite's contract. It reads keys that other contracts write, which no
// lane's claims keep apart, and returns all that it saw, so that a stale read shows in its result.
package probe

import (
	_ "embed"
	"encoding/json"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

// ABI is the contract's abi.json.
//
//go:embed abi.json
var ABI []byte

// Symbol is the token that it watches and pays.
const Symbol = "EUR"

// Args are those of every action.
type Args struct {
	// Note makes a call unlike any other.
	Note    string `json:"note"`
	Account string `json:"account"`
}

// Schedule has the signature of Call.Schedule, which the model replaces to keep its own list.
type Schedule func(c *indenture.Call, name string, at time.Time, contract, action string, args any)

// Contract returns one of the editions between which the contract is upgraded. Each says its name in events.
func Contract(edition string, schedule Schedule) indenture.Contract {
	report := func(c *indenture.Call, args Args, contract, prefix string) {
		seen := map[string]json.RawMessage{}
		for item := range c.Scan(indenture.Range{Contract: contract, Prefix: prefix}) {
			seen[item.Key] = item.Value
		}
		count := 0
		c.Get("count:"+args.Account, &count)
		c.Put("count:"+args.Account, count+1)
		c.Emit("seen", map[string]any{"edition": edition, "count": count})
		c.Return(seen)
	}
	accept := func(*indenture.Call) error { return nil }
	notifications := indenture.Handlers{"token/transfer": accept, "token/issue": accept}
	return indenture.Contract{Notifications: notifications, Actions: indenture.Handlers{
		"survey": indenture.Typed(func(c *indenture.Call, args Args) error {
			report(c, args, "token", "balance:"+Symbol+":")
			return nil
		}),
		// toggle makes phantoms for other toggles.
		"toggle": indenture.Typed(func(c *indenture.Call, args Args) error {
			report(c, args, c.Receiver, "flag:")
			if key := "flag:" + args.Account; c.Get(key, nil) {
				c.Delete(key)
			} else {
				c.Put(key, args.Note)
			}
			return nil
		}),
		"pay": indenture.Typed(func(c *indenture.Call, args Args) error {
			c.Inline("token", "transfer", map[string]string{
				"to": args.Account, "amount": "3", "symbol": Symbol, "memo": args.Note,
			})
			return nil
		}),
		"promise": indenture.Typed(func(c *indenture.Call, args Args) error {
			schedule(c, args.Note, c.Time.Add(time.Second), c.Receiver, "pay", args)
			return nil
		}),
	}}
}
