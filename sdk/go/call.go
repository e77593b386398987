package indenture

import (
	"encoding/json"
	"fmt"
	"time"
)

// Call is one action for the contract to run, its view of the ledger, and the effects that it has
// gathered. Use it only inside the handler, from the handler's goroutine.
//
// Its methods return no errors. When one cannot go on (the executor has given the call up, a key is
// malformed, a value does not fit its Go type), it ends the call, much as testing.T's Fatal does.
type Call struct {
	// ID is the transaction's.
	ID string
	// Receiver is the name of this contract. Code differs from it in a notification, where it names
	// the contract whose action is shown.
	Receiver, Code string
	Action         string
	// Sender is an account, or the contract that sent an inline or a scheduled action.
	Sender string
	Args   json.RawMessage
	// Time is the only clock that a contract may use.
	Time time.Time
	// Private is set if the ABI marks this action as private, or that of a notification. Its args, and by default all
	// that it writes, emits and returns, are then for the call's audience alone.
	Private bool

	effects
	random randomStream
	reader reader
	// known holds own keys whose values need no round trip, and used those that the call took.
	known  map[string]json.RawMessage
	used   map[string]struct{}
	halted error
}

type effects struct {
	writes   map[string]json.RawMessage // nil deletes
	events   []emitted
	notify   []string
	inline   []Action
	cancel   []string
	schedule []scheduled
	result   json.RawMessage

	audiences      map[string]Audience // of writes
	resultAudience *Audience
	shared         []string
	disclose       bool
}

type emitted struct {
	Event
	audience *Audience // nil leaves it to the ledger
}

// Event is something that a contract has told the feed.
type Event struct {
	Contract string
	Event    string
	Args     json.RawMessage
}

// Action names a contract's action with its args.
type Action struct {
	Contract string          `json:"contract"`
	Action   string          `json:"action"`
	Args     json.RawMessage `json:"args"`
}

type scheduled struct {
	Name string    `json:"name"`
	At   time.Time `json:"at"`
	Action
	// heldIn counts the Harness's advances up to the one that last held it.
	heldIn int
}

// Put sets one of the contract's own keys to value, encoded as JSON. A nil slice or map is stored as an empty one.
// A plain nil deletes, as does JSON's null in a [json.RawMessage]. Anything else that would be null, such as a nil
// pointer, is refused as invalid_value.
func (c *Call) Put(key string, value any) {
	c.checkKey(key)
	if c.writes == nil {
		c.writes = map[string]json.RawMessage{}
	}
	c.writes[key] = c.encodeStored(key, value)
}

// encodeStored returns nil for a deletion.
func (c *Call) encodeStored(key string, value any) json.RawMessage {
	encoded := nilIfNull(c.encode(value))
	if raw, _ := value.(json.RawMessage); encoded == nil && value != nil && len(raw) == 0 {
		c.halt(Refuse("invalid_value", "%.64q is given no value, and only null or Delete removes a key", key))
	}
	return encoded
}

// Delete removes one of the contract's own keys, if it is there.
func (c *Call) Delete(key string) { c.Put(key, nil) }

// Emit adds an event, which the ABI must describe.
func (c *Call) Emit(event string, args any) {
	c.events = append(c.events, emitted{Event: Event{c.Receiver, event, c.encodeArgs(args)}})
}

// Return sets the result that goes into the receipt.
func (c *Call) Return(result any) { c.result = nilIfNull(c.encode(result)) }

// Notify shows this action to each name that is a contract and asks for it in its ABI. That happens
// after the handler returns, and each can refuse the whole transaction.
func (c *Call) Notify(names ...string) { c.notify = append(c.notify, names...) }

// Inline runs an action in this transaction, after the handler returns, with this contract as sender.
func (c *Call) Inline(contract, action string, args any) {
	c.inline = append(c.inline, Action{contract, action, c.encodeArgs(args)})
}

// Schedule makes an action a transaction of its own, once, at a time or later, with this contract
// as sender. It replaces this contract's scheduled action of the same name.
func (c *Call) Schedule(name string, at time.Time, contract, action string, args any) {
	c.unschedule(name)
	later := Action{contract, action, c.encodeArgs(args)}
	c.schedule = append(c.schedule, scheduled{Name: name, At: at.UTC(), Action: later})
}

// Cancel drops this contract's scheduled action of that name, if there is one.
func (c *Call) Cancel(name string) {
	c.unschedule(name) // the executor cancels before it schedules
	c.cancel = append(c.cancel, name)
}

func (c *Call) unschedule(name string) {
	for i, later := range c.schedule {
		if later.Name == name {
			c.schedule = append(c.schedule[:i], c.schedule[i+1:]...)
			return
		}
	}
}

func (c *Call) encode(value any) json.RawMessage {
	encoded, err := marshalValue(value)
	if err != nil {
		c.halt(fmt.Errorf("encode %T: %w", value, err))
	}
	return encoded
}

func (c *Call) encodeArgs(args any) json.RawMessage {
	if args == nil {
		return json.RawMessage("{}")
	}
	return c.encode(args)
}

// halt unwinds the handler. The first cause decides how the call ends.
func (c *Call) halt(cause error) {
	if c.halted == nil {
		c.halted = cause
	}
	panic(cause)
}
