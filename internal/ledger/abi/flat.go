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
)

// flat is a schema for an object of strings, as most args and events are. It passes the plainest
// values without decoding them. The library judges all others, and so words every refusal.
type flat struct {
	fields   map[string]flatField
	required uint64
}

type flatField struct {
	bit       uint64
	maxLength int
	pattern   jsonschema.Regexp
}

// flatten returns nil unless every keyword at the top is understood. It leaves out the properties
// whose keywords are not.
func flatten(s *schema) *flat {
	root, _ := s.source.(map[string]any)
	properties, _ := root["properties"].(map[string]any)
	_, closed := root["additionalProperties"].(bool)
	if !isPlain(root, "object", "properties", "required", "additionalProperties") ||
		root["additionalProperties"] != nil && !closed || len(properties) > maxFlatFields {
		return nil
	}
	f := &flat{fields: map[string]flatField{}}
	for name, source := range properties {
		keywords, _ := source.(map[string]any)
		compiled := s.compiled.Properties[name]
		if costed, has := compiled.Pattern.(*pattern); !isPlain(keywords, "string", "maxLength", "pattern") ||
			has && costed.instructions > maxFlatInstructions {
			continue
		}
		field := flatField{bit: 1 << len(f.fields), maxLength: math.MaxInt, pattern: compiled.Pattern}
		if compiled.MaxLength != nil {
			field.maxLength = *compiled.MaxLength
		}
		f.fields[name] = field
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

func isPlain(keywords map[string]any, kind string, understood ...string) bool {
	for keyword := range keywords {
		if keyword != "type" && keyword != "title" && keyword != "description" &&
			!slices.Contains(understood, keyword) {
			return false
		}
	}
	named, _ := keywords["type"].(string)
	return named == kind
}

// member is one of an object's strings or numbers.
type member struct{ name, text []byte }

// passes reports whether a value is surely valid, and if members is not nil adds them there. It
// takes only {"name":"text",...} with known names and no escapes or white space.
func (f *flat) passes(encoded jsonx.Raw, members *[]member) bool {
	if f == nil || len(encoded) > maxFlatBytes {
		return false
	}
	var seen uint64
	p := jsonx.NewPlain(encoded)
	for name := range p.Members() {
		text := p.Text()
		field, known := f.fields[string(name)]
		if !known || len(text) > field.maxLength && utf8.RuneCount(text) > field.maxLength ||
			field.pattern != nil && !field.pattern.(*pattern).Match(text) {
			return false
		}
		seen |= field.bit
		if members != nil {
			*members = append(*members, member{name, text})
		}
	}
	return p.Done() && seen&f.required == f.required
}
