package contract

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ChaincodeUpkeep names the Builtin that is no contract of its own. Every chaincode has its actions.
const ChaincodeUpkeep = "the upkeep of chaincode"

// Builtin is a contract that runs in the executor's process.
type Builtin struct {
	Name string
	// ABI is the same document as a container's. Args and events are checked against it.
	ABI     []byte
	Actions map[string]Handler
	// Carries, if set, returns the actions inside a call's args, and who would send them. The call is private if
	// any of them is.
	Carries func(action string, args jsonx.Raw) (sender string, actions []ledger.Action)
	// Concerns, if set, names the contract whose sealed data a private action's args tell of. A transaction that
	// carries the action is then sealed by that contract too.
	Concerns func(args jsonx.Raw) string
}

// Handler runs one action. It refuses by returning a *ledger.Error; any other error is taken for
// an outage, and the attempt is made again. It must depend on nothing but its Context.
type Handler func(c *Context) error

// Typed makes a Handler that decodes the call's args.
func Typed[Args any](handle func(c *Context, args Args) error) Handler {
	return func(c *Context) error {
		var args Args
		unmarshal := abi.UnmarshalArgs
		if !c.Rules.Has(ledger.IntegersByValue) {
			unmarshal = func(args jsonx.Raw, into any) error { return jsonx.UnmarshalStrict(args, into) }
		}
		if err := unmarshal(c.Args, &args); err != nil {
			return ledger.Refuse("invalid_args/form", jsonx.Explain(err))
		}
		return handle(c, args)
	}
}

// Run implements Runner.
func (b *Builtin) Run(ctx context.Context, _ *ledger.Contract, run Run) error {
	for _, call := range run.Calls {
		c := &Context{
			Call: call, Ctx: ctx, Reader: run.Session.Reader(), Effects: Effects{Writes: map[string]jsonx.Raw{}},
		}
		err := b.handle(c)
		if refusal, refused := errors.AsType[*ledger.Error](err); refused {
			run.Session.Finish(&Outcome{Refusal: refusal, Effects: Effects{Concerns: c.Concerns}})
		} else if err != nil {
			return err
		} else {
			run.Session.Finish(&Outcome{Effects: c.Effects})
		}
	}
	return nil
}

// handle keeps a bug that one call brings out from ending the process, and again on every restart.
func (b *Builtin) handle(c *Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s.%s panicked: %v\n%s", b.Name, c.Action, cause, debug.Stack())
		}
	}()
	if err := c.requireKnownArgs(); err != nil {
		return err
	}
	return b.Actions[c.Action](c)
}

// requireKnownArgs refuses an arg that only later rules have, as Typed refuses one that none has.
func (c *Context) requireKnownArgs() error {
	var args map[string]jsonx.Raw
	if c.Rules == ledger.NewestRules || jsonx.Unmarshal(c.Args, &args) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !c.Rules.Knows(ledger.Builtin{Contract: c.Receiver, Action: c.Action, Arg: name}) {
			// Validators of release 1 compare these words.
			return ledger.Refuse("invalid_args/form", fmt.Errorf("unknown member %q", "/"+name))
		}
	}
	return nil
}

// Context is one call of a built-in contract, and the effects that it has gathered.
type Context struct {
	Call
	Effects
	Ctx context.Context
	// Reader does not show this call's own writes. Get does.
	Reader Reader
}

// Get decodes a key's value into out, unless out is nil, and reports whether the key exists.
func (c *Context) Get(key ledger.Key, out any) (bool, error) {
	value, written := c.Writes[key.Key]
	if !written || key.Contract != c.Receiver {
		values, err := c.Reader.Get(c.Ctx, key)
		if err != nil {
			return false, err
		}
		value = values[0]
	}
	if value == nil || out == nil {
		return value != nil, nil
	}
	if err := jsonx.Unmarshal(value, out); err != nil {
		return false, fmt.Errorf("stored value of %s: %w", key, err)
	}
	return true, nil
}

// Put writes one of the contract's own keys.
func (c *Context) Put(key ledger.Key, value any) { c.Writes[c.own(key)] = jsonx.MustMarshal(value) }

// PutFor is Put for a value that only an audience may see.
func (c *Context) PutFor(audience ledger.Audience, key ledger.Key, value any) {
	c.Put(key, value)
	if c.Audiences == nil {
		c.Audiences = map[string]ledger.Audience{}
	}
	c.Audiences[key.Key] = audience
}

// Delete removes one of the contract's own keys.
func (c *Context) Delete(key ledger.Key) { c.Writes[c.own(key)] = nil }

// Emit adds an event.
func (c *Context) Emit(event string, args any) {
	c.Events = append(c.Events, ledger.Event{Event: event, Args: jsonx.MustMarshal(args)})
}

// Return sets the call's result.
func (c *Context) Return(result any) { c.Result = jsonx.MustMarshal(result) }

// RequireRole refuses unless the sender holds role.
func (c *Context) RequireRole(role string) error {
	var sender ledger.Account
	if _, err := c.Get(ledger.AccountKey(c.Sender), &sender); err != nil {
		return err
	}
	if !sender.HasRole(role, c.Time) {
		return ledger.Refuse("missing_role", c.Sender, role)
	}
	return nil
}

// SignedByLedger reports whether sys sent the call, and signed it with one of the ledger's own keys.
func (c *Context) SignedByLedger(keyID string) bool {
	return c.Sender == ledger.SystemAccount && c.Depth == 0 && c.Auth == ledger.AuthSignature && c.KeyID == keyID
}

// Govern is called before a change to a role, a public key or a guarded contract. The executor
// could forge an API-key call, so once validators exist such a change needs its sender's signature
// and their quorum.
func (c *Context) Govern() error {
	guarded, err := c.Get(ledger.ValidatorsKey, nil)
	if err != nil || !guarded {
		return err
	}
	if !c.Signed() {
		return ledger.Refuse("signature_required/governed", c.Sender)
	}
	c.Governed = true
	return nil
}

func (c *Context) own(key ledger.Key) string {
	if key.Contract != c.Receiver {
		panic(fmt.Sprintf("%s cannot write %s", c.Receiver, key))
	}
	return key.Key
}
