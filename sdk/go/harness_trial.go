package indenture

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// trial is one transaction under way in a Harness.
type trial struct {
	harness *Harness
	id      string
	actions int
	events  []Event
	before  map[Key]json.RawMessage // to undo its writes
	// rescheduled holds what it has scheduled or cancelled, by contract and name.
	rescheduled          map[Key]bool
	deploying, scheduled bool
	// refusedByContract tells a contract's own refusal from the ledger's.
	refusedByContract bool
}

func (t *trial) perform(receiver, sender string, action Action, depth int) (json.RawMessage, *Error) {
	contract, deployed := t.harness.contracts[receiver]
	t.actions++
	switch {
	case !deployed:
		return nil, asError(Refuse("unknown_contract", "there is no contract %q", receiver))
	case action.Action == constructorAction && (!t.deploying || depth > 0) && receiver == action.Contract:
		return nil, asError(Refuse("constructor_only", "init runs once, when %s is deployed", receiver))
	case depth > maxActionDepth:
		return nil, asError(Refuse("limit_exceeded", "actions are nested deeper than %d", maxActionDepth))
	case t.actions > maxActions:
		return nil, asError(Refuse("limit_exceeded", "a transaction runs at most %d actions", maxActions))
	}
	c := &Call{ID: t.id, Receiver: receiver, Code: action.Contract, Action: action.Action, Sender: sender,
		Args: action.Args, Time: t.harness.now, reader: t}
	c.random.seedHex = fmt.Appendf(nil, "%x", sha256.Sum256(fmt.Append(nil, t.id, t.actions)))
	if failure := contract.execute(c); failure != nil {
		t.refusedByContract = failure.Kind == KindRefusal
		return nil, failure
	}
	t.apply(c)
	if err := t.check(c); err != nil {
		return nil, asError(err)
	}
	for i, name := range c.notify {
		listens := t.harness.contracts[name].Notifications[c.Code+"/"+c.Action] != nil
		if listens && name != receiver && slices.Index(c.notify, name) == i {
			if _, failure := t.perform(name, sender, action, depth+1); failure != nil {
				return nil, failure
			}
		}
	}
	for _, inline := range c.inline {
		if _, failure := t.perform(inline.Contract, receiver, inline, depth+1); failure != nil {
			return nil, failure
		}
	}
	return c.result, nil
}

func (t *trial) apply(c *Call) {
	h := t.harness
	for name, value := range c.writes {
		key := Key{c.Receiver, name}
		if _, saved := t.before[key]; !saved {
			t.before[key] = h.state[key]
		}
		h.write(key, value)
	}
	t.events = append(t.events, c.events...)
	for _, name := range c.cancel {
		delete(h.schedule, Key{c.Receiver, name})
		t.rescheduled[Key{c.Receiver, name}] = true
	}
	for _, later := range c.schedule {
		h.schedule[Key{c.Receiver, later.Name}] = later
		t.rescheduled[Key{c.Receiver, later.Name}] = true
	}
}

func (t *trial) get(keys []Key) ([]json.RawMessage, error) {
	values := make([]json.RawMessage, len(keys))
	for i, key := range keys {
		if err := checkContractName(key.Contract); err != nil {
			return nil, err
		}
		values[i] = t.harness.state[key]
	}
	return values, nil
}

func (t *trial) page(keys Range) (Page, error) {
	return firstPage(Page{Items: t.harness.items(keys)}, keys.Limit), checkContractName(keys.Contract)
}

func (t *trial) transaction(id string) (*Transaction, error) { return t.harness.transactions[id], nil }
