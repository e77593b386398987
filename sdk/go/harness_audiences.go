package indenture

import (
	"encoding/json"
	"slices"
	"strings"
)

const maxAudienceNames = 100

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
	if !marked.isSet() {
		return Public
	}
	var args any
	_ = Unmarshal(action.Args, &args) // the harness has encoded them
	if marked.unless != "" && !slices.ContainsFunc(expand(sender, args, marked.unless), func(key string) bool {
		return !h.state[Key{action.Contract, key}].isPublic()
	}) {
		return Public
	}
	return For(append(expand(sender, args, marked.audience...), sender)...)
}

// audienceOfWrite applies the ledger's defaults, where call is the audience of the call.
func (h *Harness) audienceOfWrite(c *Call, call Audience, key string) (Audience, error) {
	rules, old := h.contracts[c.Receiver].rules(), h.state[Key{c.Receiver, key}]
	records := rules.collectionOf(key)
	inPrivate := records != nil && records.Private.isSet()
	given, isGiven := c.audiences[key]
	switch {
	case c.writes[key] == nil:
		return Public, nil
	case isGiven:
		return given, nil
	case inPrivate && len(records.Private.audience) > 0:
		fields, _ := records.fields(key, c.writes[key])
		return For(expand(c.Sender, fields, records.Private.audience...)...), nil
	case old.value != nil && !old.audience.public:
		return old.audience, nil
	case c.Private && old.isPublic() && !inPrivate && !rules.Private.isSet():
		return call, Refuse("would_disclose", "a private call overwrites the public key %.64q without PutFor", key)
	case inPrivate && call.public:
		return For(c.Sender), nil
	}
	return call, nil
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
