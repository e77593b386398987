package abi

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// maxExpansions bounds the texts that one template stands for.
const maxExpansions = 256

// Mark is the member "private" of a contract, an action or a collection. A nil one was not given.
type Mark struct {
	private  bool
	audience []hint
	unless   hint
}

type markDocument struct {
	Audience []string `json:"audience"`
	Unless   string   `json:"unless"`
}

func parseMark(source jsonx.Raw, ofAction bool) (*Mark, error) {
	switch string(source) {
	case "":
		return nil, nil
	case "true", "false":
		return &Mark{private: string(source) == "true"}, nil
	}
	var document markDocument
	if source.Kind() != '{' || jsonx.UnmarshalStrict(source, &document) != nil {
		return nil, errors.New(`private is true, false, or an object with a list "audience" or a key "unless"`)
	}
	if len(document.Audience) >= ledger.MaxAudienceNames {
		return nil, fmt.Errorf("private: an audience has fewer than %d entries", ledger.MaxAudienceNames)
	}
	mark := &Mark{private: true, audience: parseHints(document.Audience)}
	for i, template := range mark.audience {
		sample := template.texts(func(string) []string { return []string{"a"} })
		if err := ledger.NewAudience(sample...).Check(); err != nil {
			return nil, fmt.Errorf("private: %s is no name such as alice, {to}, acme/approver or group:{deal}",
				quote(document.Audience[i]))
		}
	}
	if document.Unless != "" {
		if !ofAction {
			return nil, errors.New("private: only an action can have unless")
		}
		mark.unless = parseHints([]string{document.Unless})[0]
	}
	return mark, nil
}

// parseMarks gives each action and collection its own mark, or else the contract's.
func (a *ABI) parseMarks(source *document) (err error) {
	a.mark, err = parseMark(source.Private, false)
	if err != nil {
		return err
	}
	a.confidential = a.mark != nil
	for _, c := range a.collections {
		c.Mark, err = parseMark(source.Collections[c.Name].Private, false)
		if err != nil {
			return fmt.Errorf("collection %s: %w", quote(c.Name), err)
		}
		a.confidential = a.confidential || c.Mark != nil
		// The args that fill a private collection must not show for want of a mark.
		if a.mark == nil && c.Mark.Private() {
			a.mark = &Mark{private: true}
		}
	}
	for _, name := range a.ActionNames() {
		action := a.actions[name]
		action.Mark, err = parseMark(source.Actions[name].Private, true)
		if err == nil {
			err = action.Mark.checkPlaceholders(source.Actions[name].Args)
		}
		if err != nil {
			return fmt.Errorf("action %s: %w", quote(name), err)
		}
		a.confidential = a.confidential || action.Mark != nil
		if action.Mark == nil {
			action.Mark = a.mark
		}
	}
	return nil
}

// checkPlaceholders refuses a misspelt arg, which would leave somebody out of an audience in silence.
func (m *Mark) checkPlaceholders(schema jsonx.Raw) error {
	var args struct {
		Properties map[string]jsonx.Raw `json:"properties"`
		Additional jsonx.Raw            `json:"additionalProperties"`
	}
	if m == nil || jsonx.Unmarshal(schema, &args) != nil || string(args.Additional) != "false" {
		return nil
	}
	for _, template := range append(slices.Clone(m.audience), m.unless) {
		for i := 1; i < len(template); i += 2 {
			name, _, _ := strings.Cut(template[i], ".")
			if args.Properties[name] == nil && name != senderPlaceholder {
				return fmt.Errorf("private names the arg %s, which the action does not take", quote(name))
			}
		}
	}
	return nil
}

// Confidential reports whether the ABI has a mark anywhere. Only then may its contract seal anything.
func (a *ABI) Confidential() bool { return a.confidential }

// Mark returns the contract's own.
func (a *ABI) Mark() *Mark { return a.mark }

// Private reports whether the mark seals, at least where its Unless does not hold.
func (m *Mark) Private() bool { return m != nil && m.private }

// HasUnless reports whether some calls of a private action are public.
func (m *Mark) HasUnless() bool { return m != nil && m.unless != nil }

// AppendUnless adds the keys that must all be public for a call to be, each followed by NUL. It reports false if
// the args do not say which.
func (m *Mark) AppendUnless(b []byte, sender string, args jsonx.Raw) ([]byte, bool) {
	if key, plain := m.unless.appendPlain(b, sender, args); plain {
		return append(key, 0), true
	}
	lookup, complete := lookupIn(sender, args), true
	keys := m.unless.texts(func(path string) []string {
		texts := lookup(path)
		complete = complete && (len(texts) > 0 || strings.Contains(path, "."))
		return texts
	})
	for _, key := range keys {
		complete = complete && ledger.CheckKey(key) == nil
		b = append(append(b, key...), 0)
	}
	return b, complete && len(keys) <= maxExpansions
}

// appendPlain is a shortcut for a template whose placeholders are all strings among plain args.
func (h hint) appendPlain(b []byte, sender string, args jsonx.Raw) ([]byte, bool) {
	start := len(b)
	for i, part := range h {
		switch {
		case i%2 == 0:
			b = append(b, part...)
		case part == senderPlaceholder:
			b = append(b, sender...)
		default:
			text := plainMember(args, part)
			if len(text) == 0 || strings.Contains(part, ".") {
				return nil, false
			}
			b = append(b, text...)
		}
	}
	return b, len(b) > start && len(b)-start <= ledger.MaxKeyBytes
}

// plainMember returns a member that is a string without escapes, or nil.
func plainMember(object jsonx.Raw, name string) []byte {
	p := jsonx.NewPlain(object)
	for member := range p.Members() {
		if string(member) == name {
			return p.Text()
		}
		p.Value()
	}
	return nil
}

// Audience returns the names that a mark's templates make of a call's args, with the sender.
func (m *Mark) Audience(sender string, args jsonx.Raw) ledger.Audience {
	if m == nil || len(m.audience) == 0 {
		return ledger.Audience(sender)
	}
	return ledger.NewAudience(m.names([]string{sender}, lookupIn(sender, args))...)
}

// AudienceOf returns the names that a collection's mark makes of a record, or "" if there are none.
func (c *Collection) AudienceOf(key string, value jsonx.Raw, sender string) ledger.Audience {
	if c.Mark == nil || len(c.Mark.audience) == 0 {
		return ""
	}
	inValue := lookupIn(sender, value)
	names := c.Mark.names(nil, func(path string) []string {
		if place := c.Field(path); place >= 0 && c.Fields[place].source != fromMember {
			if row, _ := c.Row(key, value); row[place].Valid {
				return []string{row[place].Text}
			}
		}
		return inValue(path)
	})
	if len(names) == 0 {
		return ""
	}
	return ledger.NewAudience(names...)
}

func (m *Mark) names(names []string, lookup func(path string) []string) []string {
	for _, template := range m.audience {
		names = append(names, template.texts(lookup)...)
	}
	return names
}

// texts fills a template in every way that lookup allows. It stops just past maxExpansions.
func (h hint) texts(lookup func(path string) []string) []string {
	texts := []string{""}
	for i, part := range h {
		fillings := h[i : i+1]
		if i%2 == 1 {
			fillings = lookup(part)
		}
		var longer []string
		for _, text := range texts {
			for _, filling := range fillings[:min(len(fillings), maxExpansions+1-len(longer))] {
				longer = append(longer, text+filling)
			}
		}
		texts = longer
	}
	return texts
}

// lookupIn finds the distinct strings and numbers at a path such as changes.to. A list stands for its items.
func lookupIn(sender string, value jsonx.Raw) func(path string) []string {
	return func(path string) []string {
		if path == senderPlaceholder {
			return []string{sender}
		}
		if text := plainMember(value, path); len(text) > 0 && !strings.Contains(path, ".") {
			return []string{string(text)}
		}
		texts := appendAt(nil, value, strings.Split(path, "."), true)
		slices.Sort(texts)
		return slices.Compact(texts)
	}
}

// appendAt does not look into a list within a list, so that its work stays in proportion to the value's size.
func appendAt(texts []string, value jsonx.Raw, path []string, intoList bool) []string {
	switch kind := value.Kind(); {
	case kind == '[' && intoList:
		var items []jsonx.Raw
		_ = jsonx.Unmarshal(value, &items) // what is malformed names nobody
		for _, item := range items {
			texts = appendAt(texts, item, path, false)
		}
	case kind == '{' && len(path) > 0:
		var members map[string]jsonx.Raw
		_ = jsonx.Unmarshal(value, &members)
		return appendAt(texts, members[path[0]], path[1:], true)
	case kind == '0' && len(path) == 0:
		return append(texts, string(value))
	case kind == '"' && len(path) == 0:
		if text := ""; jsonx.Unmarshal(value, &text) == nil && text != "" {
			return append(texts, text)
		}
	}
	return texts
}

// disclosures names what the next ABI would show, and this one seals.
func (a *ABI) disclosures(next *ABI) (breaks []string) {
	for _, name := range a.ActionNames() {
		old, now := a.actions[name].Mark, next.actions[name]
		if old.Private() && now != nil && (!now.Mark.Private() || now.Mark.HasUnless() && !old.HasUnless()) {
			breaks = append(breaks, "action "+name+" is no longer private")
		}
	}
	for _, c := range a.collections {
		if now := next.Collection(c.Name); c.Mark.Private() && now != nil && !now.Mark.Private() {
			breaks = append(breaks, "collection "+c.Name+" is no longer private")
		}
	}
	return breaks
}
