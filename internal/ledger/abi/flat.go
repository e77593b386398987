package abi

import (
	"bytes"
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

// passes reports whether a value is surely valid, and if members is not nil puts them there. It
// takes only {"name":"text",...} with known names and no escapes or white space.
func (f *flat) passes(encoded jsonx.Raw, members map[string]any) bool {
	if f == nil || len(encoded) > maxFlatBytes ||
		bytes.ContainsFunc(encoded, func(c rune) bool { return c < ' ' || c == '\\' || c == utf8.RuneError }) {
		return false
	}
	var seen uint64
	for rest, more := bytes.CutPrefix(encoded, []byte(`{"`)); more; {
		name, after, _ := bytes.Cut(rest, []byte(`":"`))
		text, after, _ := bytes.Cut(after, []byte(`"`))
		field, known := f.fields[string(name)]
		if !known || bytes.IndexByte(name, '"') >= 0 || seen&field.bit != 0 || utf8.RuneCount(text) > field.maxLength ||
			field.pattern != nil && !field.pattern.(*pattern).Match(text) {
			return false
		}
		seen |= field.bit
		if members != nil {
			members[string(name)] = string(text)
		}
		if string(after) == "}" {
			return seen&f.required == f.required
		}
		rest, more = bytes.CutPrefix(after, []byte(`,"`))
	}
	return false
}
