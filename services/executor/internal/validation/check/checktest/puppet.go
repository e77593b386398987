package checktest

import (
	"context"
	"sync/atomic"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const puppetABI = `{"abi":1,"actions":{"do":{},"look":{"query":true}},"events":{"did":{}},` +
	`"notifications":[{"contract":"open","action":"do"}]}`

// Script is the args of a puppet: what it is to do.
type Script struct {
	contract.Effects
	// Copy is a key to read. Its value is written to the puppet's key "copy".
	Copy *ledger.Key `json:"copy,omitzero"`
	// Count is a prefix of the puppet's keys. How many have it is the result.
	Count  string `json:"count,omitzero"`
	Refuse string `json:"refuse,omitzero"`
}

// Puppets runs every contract as one that does what its args say.
type Puppets struct{ Calls atomic.Int64 }

// Run implements contract.Runner.
func (p *Puppets) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	p.Calls.Add(int64(len(run.Calls)))
	handler := contract.Typed(perform)
	return (&contract.Builtin{
		Actions: map[string]contract.Handler{"do": handler, "look": handler, ledger.ConstructorAction: handler},
	}).Run(ctx, target, run)
}

func perform(c *contract.Context, script Script) error {
	if c.Receiver != c.Code {
		c.Put(ledger.Key{Contract: c.Receiver, Key: "notified"}, c.Sender)
		return nil
	}
	if script.Refuse != "" {
		return &ledger.Error{Code: script.Refuse, Message: "as asked"}
	}
	c.Effects = script.Effects
	if c.Writes == nil {
		c.Writes = map[string]jsonx.Raw{}
	}
	if script.Copy != nil {
		values, err := c.Reader.Get(c.Ctx, *script.Copy)
		if err != nil {
			return err
		}
		c.Writes["copy"] = values[0]
	}
	if script.Count != "" {
		items, err := c.Reader.Range(c.Ctx, ledger.PrefixRange(c.Receiver, script.Count), ledger.MaxRangeItems)
		c.Return(len(items))
		return err
	}
	return nil
}

// Do asks a puppet to follow a script.
func Do(puppet string, script Script) ledger.Action { return Action(puppet, "do", script) }

// Set asks a puppet to write one key and to emit its value.
func Set(puppet, key, value string) ledger.Action {
	return Do(puppet, Script{Effects: contract.Effects{
		Writes: map[string]jsonx.Raw{key: jsonx.Raw(value)},
		Events: []ledger.Event{{Event: "did", Args: jsonx.Raw(`{"value":` + value + `}`)}},
	}})
}

// Action encodes args.
func Action(contract, action string, args any) ledger.Action {
	return ledger.Action{Contract: contract, Action: action, Args: jsonx.MustMarshal(args)}
}
