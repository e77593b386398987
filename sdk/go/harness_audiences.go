package indenture

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const maxAudienceNames = 100

// listTemplate matches one that looks into a list, which may be empty.
var listTemplate = regexp.MustCompile(`\{[^}]*\.`)

// stored is a key's value with its audience. The zero value is an absent key.
type stored struct {
	value    json.RawMessage
	audience Audience
}

func (s stored) isPublic() bool { return s.value != nil && s.audience.public }

// audienceOf returns who sees the args of an action as it is sent: everybody, unless the ABI marks it as private.
func (h *Harness) audienceOf(sender string, action Action) Audience {
	if action.Contract == erasureContract {
		return For(sender)
	}
	marked := h.contracts[action.Contract].rules().markOf(action.Action)
	if !marked.isSet() || action.Action == constructorAction {
		return Public
	}
	var args any
	_ = Unmarshal(action.Args, &args) // the harness has encoded them
	keys := expand(sender, args, marked.unless)
	isSealed := func(key string) bool { return !h.state[Key{action.Contract, key}].isPublic() }
	if (len(keys) > 0 || listTemplate.MatchString(marked.unless)) && !slices.ContainsFunc(keys, isSealed) {
		return Public
	}
	return For(append(expand(sender, args, marked.audience...), sender)...)
}

// audienceOfNotification returns who sees one, where shown is the audience of the call that it shows.
func (h *Harness) audienceOfNotification(receiver, sender string, shown Audience) Audience {
	if shown.public && !h.contracts[receiver].rules().defaultMark().isSet() {
		return Public
	}
	return For(append([]string{receiver, sender}, shown.names...)...)
}

// audienceOfWrite applies the ledger's defaults, where usual is the audience of the call.
func (h *Harness) audienceOfWrite(c *Call, usual Audience, key string) (Audience, error) {
	if c.writes[key] == nil {
		return Public, nil
	}
	if given, isGiven := c.audiences[key]; isGiven {
		return given, nil
	}
	rules, old := h.contracts[c.Receiver].rules(), h.state[Key{c.Receiver, key}]
	if old.value != nil && !old.audience.public && c.Sender == contractsContract { // a migration
		return old.audience, nil
	}
	alwaysSealed := rules.defaultMark().isSet()
	switch records := rules.collectionOf(key); {
	case records != nil && records.Private.isSet():
		if names := expand(c.Sender, records.members(key, c.writes[key]), records.Private.audience...); names != nil {
			return For(names...), nil
		}
		alwaysSealed = true
		if usual.public {
			usual = For(c.Sender)
		}
	case records != nil && records.Private != nil:
		usual = Public
	}
	if old.value != nil && !old.audience.public {
		return old.audience, nil
	}
	if old.isPublic() && !usual.public && !alwaysSealed {
		return usual, Refuse("would_disclose", "a private call overwrites the public key %.64q without PutFor", key)
	}
	return usual, nil
}

// checkAudience refuses one that the contract cannot give.
func (h *Harness) checkAudience(contract string, audience Audience) error {
	if !audience.public && !h.contracts[contract].rules().confidential() {
		return refuseNotConfidential(contract)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(audience.names)))) > maxAudienceNames {
		return Refuse("invalid_effect", "an audience has at most %d names", maxAudienceNames)
	}
	for _, name := range audience.names {
		group, isGroup := strings.CutPrefix(name, groupMark)
		parts := strings.SplitN(name, "/", 2)
		if isGroup && !h.Get(groupsContract, "group:"+group, nil) ||
			!isGroup && slices.ContainsFunc(parts, func(part string) bool { return !contractName.MatchString(part) }) {
			return Refuse("invalid_effect", "%.80q is no name of an audience, or of a group that exists", name)
		}
	}
	return nil
}

func refuseNotConfidential(contract string) error {
	return Refuse("not_confidential", `%s has no ABI with the mark "private", so it cannot keep a secret`, contract)
}

// checkDisclosure refuses a private call that would publish the args of another action.
func (h *Harness) checkDisclosure(c *Call) error {
	if !c.Private && len(c.shared) > 0 {
		return Refuse("invalid_effect", "only a private call has an audience to add to")
	}
	sent := slices.Clone(c.inline)
	for _, later := range c.schedule {
		sent = append(sent, later.Action)
	}
	for _, action := range sent {
		if c.Private && !c.disclose && h.audienceOf(c.Receiver, action).public {
			return Refuse("would_disclose", "a private call sends %s/%s, which is public, without Disclose",
				action.Contract, action.Action)
		}
	}
	return nil
}

// readBy returns a value if a contract may read it: its own, and those that name it or one of its groups.
func (h *Harness) readBy(contract string, key Key) json.RawMessage {
	found := h.state[key]
	if key.Contract == contract || found.audience.public ||
		slices.ContainsFunc(found.audience.names, func(name string) bool {
			var group Group
			return name == contract || strings.HasPrefix(name, groupMark) && h.Get(groupsContract, name, &group) &&
				slices.Contains(group.Members, contract)
		}) {
		return found.value
	}
	return nil
}
