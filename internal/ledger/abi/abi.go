// Package abi reads a contract's ABI and checks args and events against it. Every error has the
// same text on every machine, because it ends up in a receipt that validators must agree with.
// All of an ABI is safe for concurrent use.
package abi

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Version is the ABI format that this release reads.
const Version = 1

// Limits of one ABI. They decide results, so they are constants.
const (
	MaxBytes         = 128 << 10
	MaxActions       = 256
	maxEntries       = MaxActions // and events
	maxNotifications = 64
	maxHints         = 64 // for one action
)

var entryName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,63}$`)

// ABI is what a contract accepts and emits.
type ABI struct {
	Description string
	// Notifications are other contracts' actions that this one asks to be shown. They are sorted.
	Notifications []Notification

	actions      map[string]*Action
	events       map[string]*schema
	collections  []*Collection
	hasFormats   bool
	mark         *Mark
	confidential bool
	fabric       *fabric.Definition
	// enforced are the collections by which the ledger checks and indexes writes.
	enforced []*Collection
}

// Notification names an action of another contract.
type Notification struct {
	Contract string `json:"contract"`
	Action   string `json:"action"`
}

// Action is one thing that a contract can be asked to do.
type Action struct {
	Description string
	// Query is set for an action with no effects.
	Query bool
	// Migration is set for an action that only an update can have run, in steps.
	Migration bool
	// Mark is the action's own, or else its contract's.
	Mark *Mark

	args, result  *schema
	reads, writes []hint
}

type document struct {
	Version       int                       `json:"abi"`
	Description   string                    `json:"description"`
	Actions       map[string]actionDocument `json:"actions"`
	Events        map[string]eventDocument  `json:"events"`
	Notifications []Notification            `json:"notifications"`

	Collections map[string]collectionDocument `json:"collections"`
	Private     jsonx.Raw                     `json:"private"`
	Fabric      *fabric.Definition            `json:"fabric"`
}

type actionDocument struct {
	Description string    `json:"description"`
	Query       bool      `json:"query"`
	Args        jsonx.Raw `json:"args"`
	Result      jsonx.Raw `json:"result"`
	Reads       []string  `json:"reads"`
	Writes      []string  `json:"writes"`
	Migration   bool      `json:"migration"`
	Private     jsonx.Raw `json:"private"`
}

type eventDocument struct {
	Description string    `json:"description"`
	Args        jsonx.Raw `json:"args"`
}

// read checks an ABI and compiles its schemas.
func read(doc []byte, rules strictness) (*ABI, error) {
	if len(doc) > MaxBytes {
		return nil, fmt.Errorf("an ABI has at most %d bytes, not %d", MaxBytes, len(doc))
	}
	var source document
	if err := jsonx.UnmarshalStrict(doc, &source); err != nil && rules.suggests {
		return nil, explainDocument(err)
	} else if err != nil {
		return nil, jsonx.Explain(err)
	}
	if rules.firstMembers {
		if err := checkFirstMembers(doc); err != nil {
			return nil, err
		}
	}
	switch {
	case source.Version != Version:
		return nil, fmt.Errorf(`the member "abi" must be %d, the only ABI format that this release reads`, Version)
	case len(source.Actions) > maxEntries || len(source.Events) > maxEntries:
		return nil, fmt.Errorf("an ABI has at most %d actions and %d events", maxEntries, maxEntries)
	}
	parsed := &ABI{Description: source.Description, actions: map[string]*Action{}, events: map[string]*schema{}}
	compiler := newCompiler(rules)
	var err error
	for _, name := range sortedKeys(source.Actions) {
		if err = source.checkActionName(name); err == nil {
			parsed.actions[name], err = parseAction(compiler, name, source.Actions[name])
		}
		if err != nil {
			return nil, fmt.Errorf("action %s: %w", quote(name), err)
		}
	}
	for _, name := range sortedKeys(source.Events) {
		err = checkEntryName(name)
		if err == nil {
			parsed.events[name], err = compiler.compile("args", source.Events[name].Args)
		}
		if err != nil {
			return nil, fmt.Errorf("event %s: %w", quote(name), err)
		}
	}
	parsed.Notifications, err = parseNotifications(source.Notifications)
	if err != nil {
		return nil, fmt.Errorf("notifications: %w", err)
	}
	parsed.hasFormats = compiler.hasFormats
	parsed.collections, err = parseCollections(source.Collections)
	if err != nil {
		return nil, err
	}
	if err := parsed.parseMarks(&source); err != nil {
		return nil, err
	}
	if err := parsed.parseFabric(&source); err != nil {
		return nil, fmt.Errorf("fabric: %w", err)
	}
	if err := parsed.parseDocuments(); err != nil {
		return nil, fmt.Errorf("fabric: %w", err)
	}
	return parsed, nil
}

func parseAction(compiler *compiler, name string, source actionDocument) (*Action, error) {
	if len(source.Reads)+len(source.Writes) > maxHints {
		return nil, fmt.Errorf("reads and writes hold at most %d hints together", maxHints)
	}
	if source.Query && name == ledger.ConstructorAction {
		return nil, errors.New("the constructor cannot be a query")
	}
	if source.Migration && (source.Query || name == ledger.ConstructorAction) {
		return nil, errors.New("a migration can be neither a query nor the constructor")
	}
	action := &Action{Description: source.Description, Query: source.Query, reads: parseHints(source.Reads),
		writes: parseHints(source.Writes)}
	action.Migration = source.Migration
	var err error
	action.args, err = compiler.compile("args", source.Args)
	if err != nil {
		return nil, err
	}
	action.result, err = compiler.compile("result", source.Result)
	return action, err
}

func parseNotifications(notifications []Notification) ([]Notification, error) {
	if len(notifications) > maxNotifications {
		return nil, fmt.Errorf("at most %d, not %d", maxNotifications, len(notifications))
	}
	for _, notification := range notifications {
		if err := ledger.CheckName(notification.Contract); err != nil {
			return nil, fmt.Errorf("contract: %w", err)
		}
		if err := checkEntryName(notification.Action); err != nil {
			return nil, fmt.Errorf("action %s: %w", quote(notification.Action), err)
		}
	}
	slices.SortFunc(notifications, func(a, b Notification) int {
		return ledger.ListenersKey(a.Contract, a.Action).Compare(ledger.ListenersKey(b.Contract, b.Action))
	})
	return slices.Compact(notifications), nil
}

func checkEntryName(name string) error {
	if !entryName.MatchString(name) {
		return errors.New("a name is a letter followed by at most 63 letters, digits and _ . -")
	}
	return nil
}

// Action returns the action of that name, or nil.
func (a *ABI) Action(name string) *Action { return a.actions[name] }

// ActionNames lists the actions in order.
func (a *ABI) ActionNames() []string { return sortedKeys(a.actions) }

// CheckEvent says why the contract may not emit an event.
func (a *ABI) CheckEvent(name string, args jsonx.Raw) error {
	if a.fabric != nil {
		return checkChaincodeEvent(name, args)
	}
	event := a.events[name]
	if event == nil {
		return fmt.Errorf("the ABI has no event %s", quote(name))
	}
	if _, valid := event.flat.passes(args, nil); valid {
		return nil
	}
	if _, err := event.check(args); err != nil {
		return fmt.Errorf("event %s: %w", quote(name), err)
	}
	return nil
}

// Admit checks a call's args, and returns the contract's keys that the call is likely to read and
// to write.
func (a *Action) Admit(sender string, args jsonx.Raw) (reads, writes []string, err error) {
	members, valid := a.args.flat.passes(args, make([]member, 0, 8))
	if !valid {
		value, err := a.args.check(args)
		if err != nil {
			return nil, nil, err
		}
		members = hintedMembers(value, a.reads, a.writes)
	}
	return expandHints(a.reads, sender, members), expandHints(a.writes, sender, members), nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// quote shows a user's name in a message, which a long name must not swell.
func quote(name string) string { return fmt.Sprintf("%.80q", name) }
