package message

import (
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
)

// The limits of a filter.
const (
	MaxFilterValues = 256
	MaxArgBytes     = 1024
)

// Criteria are a filter as a subscriber writes it. A list is met by any of its values, Args by all
// of its members, and the filter by meeting each of its parts.
type Criteria struct {
	Types     []string          `json:"type,omitempty"`
	Contracts []string          `json:"contract,omitempty"`
	Actions   []string          `json:"action,omitempty"`
	Events    []string          `json:"event,omitempty"`
	Accounts  []string          `json:"account,omitempty"`
	Args      map[string]string `json:"args,omitempty"`
	// Writes picks nothing, but adds each transaction's writes to its ApplyTrx.
	Writes bool `json:"writes,omitzero"`
	// Irreversible stays last, where the survey of subscriptions looks for it.
	Irreversible bool `json:"irreversible,omitzero"`
}

// Filter is checked Criteria, with each list's commas taken apart.
type Filter struct {
	Criteria
	types                                Type
	contracts, actions, events, accounts names
	// selective is set when some transactions do not pass.
	selective bool
}

// names is a list as a set, so that a long list costs a message no more than a short one.
type names map[string]bool

func setOf(list []string) (set names) {
	for _, name := range list {
		if set == nil {
			set = make(names, len(list))
		}
		set[name] = true
	}
	return set
}

func (n names) allow(name string) bool { return n == nil || n[name] }

// ParseArgs reads conditions written as name:value or name=value.
func ParseArgs(conditions []string) (map[string]string, error) {
	args := map[string]string{}
	for _, condition := range conditions {
		at := strings.IndexAny(condition, ":=")
		if condition == "" {
			continue
		}
		if at < 1 {
			return nil, problem.Invalid("arg must look like account:alice, not %.80q", condition)
		}
		name, value := condition[:at], condition[at+1:]
		if earlier, given := args[name]; given && earlier != value {
			return nil, problem.Invalid("arg %.80q is given two values, and no event can have both", name)
		}
		args[name] = value
	}
	return args, nil
}

// Compile checks the criteria. It fails with a 400 problem.
func (c Criteria) Compile() (*Filter, error) {
	f := &Filter{Criteria: c}
	count := len(f.Args)
	for _, list := range []*[]string{&f.Contracts, &f.Actions, &f.Events, &f.Accounts} {
		*list = split(*list)
		count += len(*list)
	}
	f.Types, f.selective = split(f.Types), count > 0
	if count+len(f.Types) > MaxFilterValues {
		return nil, problem.Invalid("a filter has at most %d values", MaxFilterValues)
	}
	if err := f.check(); err != nil {
		return nil, problem.Invalid("filter: %v", err)
	}
	f.contracts, f.actions, f.events, f.accounts = setOf(f.Contracts), setOf(f.Actions), setOf(f.Events),
		setOf(f.Accounts)
	return f, nil
}

func (f *Filter) check() (err error) {
	for _, name := range slices.Concat(f.Contracts, f.Accounts) {
		if err := ledger.CheckName(name); err != nil {
			return err
		}
	}
	for _, name := range slices.Concat(f.Actions, f.Events) {
		if len(name) > ledger.MaxNameBytes {
			return fmt.Errorf("the name of an action or event has at most %d bytes", ledger.MaxNameBytes)
		}
	}
	for name, value := range f.Args {
		if len(name)+len(value) > MaxArgBytes {
			return fmt.Errorf("an arg's name and value have at most %d bytes", MaxArgBytes)
		}
	}
	f.types, err = ParseTypes(f.Types)
	return err
}

func split(list []string) []string {
	var values []string
	for _, joined := range list {
		for value := range strings.SplitSeq(joined, ",") {
			value = strings.TrimSpace(value)
			if value != "" {
				values = append(values, value)
			}
		}
	}
	return values
}

// Wants reports whether a type of message can pass.
func (f *Filter) Wants(kind Type) bool { return f.types&kind != 0 }

// Passes reports whether the subscriber wants a message of block. A block's own messages pass
// with any of its transactions.
func (f *Filter) Passes(block *Block, m *Message) bool {
	switch {
	case m.Data == nil || !f.Wants(m.Type):
		return false
	case !f.selective:
		return true
	case m.transaction != nil:
		return f.matches(m.transaction)
	default:
		return slices.ContainsFunc(block.transactions, f.matches)
	}
}

// NeedsParts reports whether sealed parts could change what the filter gives of some types of a block's messages.
// The block's messages must have been built.
func (f *Filter) NeedsParts(block *Block, types Type) bool {
	looksInside := len(f.Events)+len(f.Args)+len(f.Accounts) > 0
	if !f.Wants(types&ApplyTrx) && (!looksInside || !f.Wants(types)) {
		return false
	}
	// The names of contracts and actions are never sealed.
	for _, t := range block.sealed {
		for i := range t.Actions {
			if a := &t.Actions[i]; f.actions.allow(a.Action) &&
				(f.contracts.allow(a.Receiver) || f.contracts.allow(a.Code)) {
				return true
			}
		}
	}
	return false
}

// Selective reports whether the filter looks into transactions.
func (f *Filter) Selective() bool { return f.selective }

// Work is how many bytes of receipts Passes may have to look through for a message.
func (f *Filter) Work(block *Block, m *Message) int {
	switch {
	case !f.selective || !f.Wants(m.Type):
		return 0
	case m.transaction != nil:
		return len(block.Receipts[m.index/2])
	default:
		return block.Size()
	}
}

func (f *Filter) matches(t *transaction) bool {
	if len(f.Args) > 0 || len(f.Accounts) > 0 {
		t.readArgs()
	}
	matched, involved := false, len(f.Accounts) == 0
	for i := range t.Actions {
		matched = matched || f.matchesAction(&t.Actions[i])
		involved = involved || f.involves(&t.Actions[i])
	}
	return matched && involved
}

func (f *Filter) matchesAction(a *action) bool {
	if !f.actions.allow(a.Action) {
		return false
	}
	if len(f.Events) == 0 && len(f.Args) == 0 {
		return f.contracts.allow(a.Receiver) || f.contracts.allow(a.Code)
	}
	// A notified contract's event must not pass for one of the contract that notified it.
	return f.contracts.allow(a.Receiver) && f.matchesEvent(a.Events)
}

func (f *Filter) matchesEvent(events []event) bool {
events:
	for i := range events {
		if !f.events.allow(events[i].Event) {
			continue
		}
		for name, want := range f.Args {
			if got, found := events[i].fields[name]; !found || got != want {
				continue events
			}
		}
		return true
	}
	return false
}

func (f *Filter) involves(a *action) bool {
	if f.accounts[a.Sender] || f.accounts[a.Receiver] || f.namedIn(a.fields) {
		return true
	}
	for i := range a.Events {
		if f.namedIn(a.Events[i].fields) {
			return true
		}
	}
	return false
}

func (f *Filter) namedIn(fields map[string]string) bool {
	for _, value := range fields {
		if f.accounts[value] {
			return true
		}
	}
	return false
}
