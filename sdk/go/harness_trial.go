package indenture

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
)

// origin says what has started a transaction.
type origin int

const (
	fromCall origin = iota
	fromDeployment
	fromSchedule
	fromMigration
)

// trial is one transaction under way in a Harness.
type trial struct {
	harness *Harness
	id      string
	origin  origin
	actions int
	events  []emitted
	before  map[Key]stored // to undo its writes
	// rescheduled holds what it has scheduled or cancelled, by contract and name.
	rescheduled map[Key]bool
	// sealed is set once it has met anything that has an audience. An error is then for lastSender alone.
	sealed     bool
	lastSender string
	// refusedByContract tells a contract's own refusal from the ledger's.
	refusedByContract bool
}

// step is an action as one contract receives it.
type step struct {
	Action
	receiver, sender string
	audience         Audience
	depth            int
}

func (t *trial) send(sender string, action Action, depth int) (*Call, Audience, error) {
	return t.perform(step{action, action.Contract, sender, t.harness.audienceOf(sender, action), depth})
}

// perform returns the call once all that follows from it has run, and the call's audience.
func (t *trial) perform(s step) (*Call, Audience, error) {
	t.actions++
	t.sealed, t.lastSender = t.sealed || !s.audience.public, s.sender
	if s.receiver == erasureContract { // a harness keeps no past values
		return new(Call), s.audience, t.harness.checkAudience(s.sender, s.audience)
	}
	if err := t.admit(s); err != nil {
		return nil, s.audience, err
	}
	c := &Call{ID: t.id, Receiver: s.receiver, Code: s.Contract, Action: s.Action.Action, Sender: s.sender,
		Args: s.Args, Time: t.harness.now, Private: !s.audience.public, reader: harnessReader{t.harness, s.receiver, t}}
	c.random.seedHex = fmt.Appendf(nil, "%x", sha256.Sum256(fmt.Append(nil, t.id, t.actions)))
	if failure := t.harness.contracts[s.receiver].execute(c); failure != nil {
		t.refusedByContract = failure.Kind == KindRefusal
		if !t.refusedByContract && t.harness.contracts[s.receiver].rules().confidential() {
			failure = &Error{failure.Kind, "contract_error", "the ledger would only log " + failure.Error()}
		}
		return nil, s.audience, failure
	}
	if c.Private {
		s.audience = For(append(c.shared, s.audience.names...)...)
	}
	err := t.apply(c, s.audience)
	if err == nil {
		err = cmp.Or(t.check(c), t.checkAgainstABI(c), t.harness.checkDisclosure(c))
	}
	if err == nil {
		err = t.follow(c, s)
	}
	return c, s.audience, err
}

func (t *trial) admit(s step) error {
	contract, deployed := t.harness.contracts[s.receiver]
	declared, listed := contract.rules().Actions[s.Action.Action]
	switch {
	case !deployed:
		return Refuse("unknown_contract", "there is no contract %q", s.receiver)
	case s.depth > maxActionDepth:
		return Refuse("limit_exceeded", "actions are nested deeper than %d", maxActionDepth)
	case t.actions > maxActions:
		return Refuse("limit_exceeded", "a transaction runs at most %d actions", maxActions)
	case s.receiver != s.Contract && !s.audience.public && !contract.rules().confidential():
		return refuseNotConfidential(s.receiver)
	case s.receiver != s.Contract:
		return nil
	case s.Action.Action == constructorAction && (t.origin != fromDeployment || s.depth > 0):
		return Refuse("constructor_only", "init runs once, when %s is deployed", s.receiver)
	case s.Action.Action == constructorAction && contract.rules().markOf(constructorAction).isSet() &&
		string(s.Args) != "{}":
		return Refuse("would_disclose", "a constructor's args are public, so one under a private mark takes none")
	case contract.abi != nil && !listed && s.Action.Action != constructorAction:
		return Refuse("unknown_action", "the ABI of %s has no action %.64q", s.receiver, s.Action.Action)
	case contract.abi != nil && !declared.Migration && t.origin == fromMigration:
		return Refuse("unknown_action", "the ABI does not mark %s as a migration", s.Action.Action)
	case declared.Migration && t.origin != fromMigration:
		return Refuse("migration_only", "only an upgrade runs %s", s.Action.Action)
	}
	if err := newSchema(declared.Args).checkJSON(s.Args); err != nil {
		return Refuse("invalid_args", "%v", err)
	}
	return nil
}

// follow runs a call's notifications and inline actions.
func (t *trial) follow(c *Call, s step) error {
	for i, name := range c.notify {
		listens := t.harness.contracts[name].Notifications[c.Code+"/"+c.Action] != nil
		if listens && name != s.receiver && slices.Index(c.notify, name) == i {
			audience := t.harness.audienceOfNotification(name, s.sender, s.audience)
			if _, _, err := t.perform(step{s.Action, name, s.sender, audience, s.depth + 1}); err != nil {
				return err
			}
		}
	}
	for _, inline := range c.inline {
		if _, _, err := t.send(s.receiver, inline, s.depth+1); err != nil {
			return err
		}
	}
	return nil
}

// apply gives each effect that has no audience its default, where call is that of the call.
func (t *trial) apply(c *Call, call Audience) error {
	h := t.harness
	c.resultAudience = cmp.Or(c.resultAudience, &call)
	given := []Audience{*c.resultAudience}
	for _, name := range slices.Sorted(maps.Keys(c.writes)) {
		key := Key{c.Receiver, name}
		audience, err := h.audienceOfWrite(c, call, name)
		if err != nil {
			return err
		}
		if _, saved := t.before[key]; !saved {
			t.before[key] = h.state[key]
		}
		h.write(key, stored{c.writes[name], audience})
		given = append(given, audience)
	}
	for _, event := range c.events {
		event.audience = cmp.Or(event.audience, &call)
		t.events, given = append(t.events, event), append(given, *event.audience)
	}
	for _, name := range c.cancel {
		delete(h.schedule, Key{c.Receiver, name})
		t.rescheduled[Key{c.Receiver, name}] = true
	}
	for _, later := range c.schedule {
		h.schedule[Key{c.Receiver, later.Name}] = later
		t.rescheduled[Key{c.Receiver, later.Name}] = true
	}
	for _, audience := range append(given, call) {
		t.sealed = t.sealed || !audience.public
		if err := h.checkAudience(c.Receiver, audience); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) checkAgainstABI(c *Call) error {
	rules := t.harness.contracts[c.Receiver].abi
	if t.origin == fromMigration && len(c.inline)+len(c.notify) > 0 {
		return Refuse("invalid_effect", "a migration sends no inline action and no notification")
	}
	if rules == nil {
		return nil
	}
	effects := len(c.writes) + len(c.events) + len(c.notify) + len(c.inline) + len(c.cancel) + len(c.schedule)
	if c.Code == c.Receiver && rules.Actions[c.Action].Query && effects > 0 {
		return Refuse("invalid_effect", "%s is a query, which has no effects", c.Action)
	}
	for _, event := range c.events {
		declared, listed := rules.Events[event.Event.Event]
		if !listed {
			return Refuse("invalid_event", "the ABI has no event %.64q", event.Event.Event)
		}
		if err := newSchema(declared.Args).checkJSON(event.Args); err != nil {
			return Refuse("invalid_event", "event %s: %v", event.Event.Event, err)
		}
	}
	return nil
}

// checkRecords refuses a write that does not fit its collection. Only a key's last value counts.
func (t *trial) checkRecords() error {
	for _, key := range slices.SortedFunc(maps.Keys(t.before), compareKeys) {
		records, value := t.harness.contracts[key.Contract].rules().collectionOf(key.Key), t.harness.state[key].value
		if records != nil && value != nil {
			if err := records.check(key.Key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Contract, b.Contract), cmp.Compare(a.Key, b.Key))
}
