package abi

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Within these bounds a check is far below maxCheckSteps, so nothing needs counting.
const (
	maxFlatBytes        = 1_024
	maxFlatFields       = 64
	maxFlatInstructions = 100
	maxFlatChoices      = 32
)

// flat is a schema for an object of strings, integers and booleans, as most args and events are. It passes
// the plainest values without decoding them. The library judges all others, and so words every refusal.
type flat struct {
	fields   map[string]flatField
	required uint64
}

type flatField struct {
	bit  uint64
	kind string
	// The rest concern a string.
	maxLength int
	pattern   jsonschema.Regexp
	choices   []any
}

// flatten returns nil unless every keyword at the top is understood. It leaves out the properties
// whose keywords are not.
func flatten(s *schema) *flat {
	root, _ := s.source.(map[string]any)
	properties, _ := root["properties"].(map[string]any)
	_, closed := root["additionalProperties"].(bool)
	if root["type"] != "object" || !hasOnly(root, "properties", "required", "additionalProperties") ||
		root["additionalProperties"] != nil && !closed || len(properties) > maxFlatFields {
		return nil
	}
	f := &flat{fields: map[string]flatField{}}
	for name, source := range properties {
		keywords, _ := source.(map[string]any)
		if field, understood := flattenField(keywords, s.compiled.Properties[name]); understood {
			field.bit = 1 << len(f.fields)
			f.fields[name] = field
		}
	}
	for _, name := range s.compiled.Required {
		field, understood := f.fields[name]
		if !understood {
			return nil
		}
		f.required |= field.bit
	}
	return f
}

func flattenField(keywords map[string]any, compiled *jsonschema.Schema) (field flatField, understood bool) {
	field = flatField{maxLength: math.MaxInt, pattern: compiled.Pattern}
	field.kind, _ = keywords["type"].(string)
	if compiled.MaxLength != nil {
		field.maxLength = *compiled.MaxLength
	}
	if compiled.Enum != nil {
		field.choices = compiled.Enum.Values
		if len(field.choices) == 0 || len(field.choices) > maxFlatChoices {
			return field, false
		}
		if keywords["type"] == nil {
			field.kind = "string" // its other choices are left to the library
		}
	}
	switch costed, has := compiled.Pattern.(*pattern); field.kind {
	case "string":
		return field, hasOnly(keywords, "maxLength", "pattern", "enum") &&
			(!has || costed.instructions <= maxFlatInstructions)
	case "integer", "boolean":
		return field, hasOnly(keywords)
	}
	return field, false
}

func hasOnly(keywords map[string]any, understood ...string) bool {
	for keyword := range keywords {
		if keyword != "type" && keyword != "title" && keyword != "description" &&
			!slices.Contains(understood, keyword) {
			return false
		}
	}
	return true
}

// member is one of an object's strings or numbers.
type member struct{ name, text []byte }

// passes reports whether a value is surely valid, and if members is not nil adds the value's to them. It
// takes only plain JSON with known names.
func (f *flat) passes(encoded jsonx.Raw, members []member) ([]member, bool) {
	if f == nil || len(encoded) > maxFlatBytes {
		return nil, false
	}
	var seen uint64
	p := jsonx.NewPlain(encoded)
	for name := range p.Members() {
		field := f.fields[string(name)]
		text, valid := field.read(&p)
		if !valid {
			return nil, false
		}
		seen |= field.bit
		if members != nil && field.kind != "boolean" {
			members = append(members, member{name, text})
		}
	}
	return members, p.Done() && seen&f.required == f.required
}

func (f *flatField) read(p *jsonx.Plain) (text []byte, valid bool) {
	switch f.kind {
	case "string":
		text = p.Text()
		return text, (len(text) <= f.maxLength || utf8.RuneCount(text) <= f.maxLength) &&
			(f.pattern == nil || f.pattern.(*pattern).Match(text)) &&
			(f.choices == nil || slices.Contains(f.choices, any(string(text))))
	case "integer":
		value := p.Value() // a plain number has no fraction
		return value, value.Kind() == '0'
	case "boolean":
		kind := p.Value().Kind()
		return nil, kind == 't' || kind == 'f'
	}
	return nil, false
}
