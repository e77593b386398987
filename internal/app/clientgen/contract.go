package clientgen

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
)

// contract is an ABI as every language needs it.
type contract struct {
	name, class, description string
	actions                  []action
	events, collections      []named
	// records come before the types that use them.
	records []*shape
}

type action struct {
	name, description string
	query             bool
	args, result      *shape
}

type named struct {
	name  string
	shape *shape
	// fields are those of a collection.
	fields []string
}

// libraryNames are those that generated code imports or needs in some language.
const libraryNames = `Any Array AsyncIterableIterator Client Decimal Emitted False FeedOptions Integer Item Iterator
	Literal None NotRequired Numeric Object Omit Promise Receipt Record Selection SendOptions True TypedDict`

func describe(name string, parsed *abi.ABI) *contract {
	types := &shapes{names: scopeWith(libraryNames)}
	c := &contract{name: name, class: types.names.take(pascal(name)), description: parsed.Description}
	types.names.take("New" + c.class)
	for _, name := range parsed.ActionNames() {
		if declared := parsed.Action(name); name != ledger.ConstructorAction && !declared.Migration {
			args := types.read(declared.ArgsSchema("#"), name+" args")
			result := types.read(declared.ResultSchema("#"), name+" result")
			c.actions = append(c.actions, action{name, declared.Description, declared.Query, args, result})
		}
	}
	for _, name := range parsed.EventNames() {
		c.events = append(c.events, named{name: name, shape: types.read(parsed.EventSchema(name, "#"), name+" event")})
	}
	for _, collection := range parsed.Collections() {
		described := named{name: collection.Name, shape: types.valueOf(collection)}
		for _, field := range collection.Fields {
			described.fields = append(described.fields, field.Name)
		}
		c.collections = append(c.collections, described)
	}
	c.records = types.records
	return c
}

// needsArgs is false where a caller may leave the args out.
func (a action) needsArgs() bool {
	for _, m := range a.args.members {
		if m.required {
			return true
		}
	}
	return a.args.kind != record && a.args.kind != anything && a.args.kind != table
}
