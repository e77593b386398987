package indenture

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// schema is a part of a JSON Schema, as [Unmarshal] gives it. The SDK reads only what describes a value's shape: names,
// types, required members and lists of strings. Bounds, patterns and formats are left to the ledger.
type schema struct{ node, root any }

func newSchema(document any) schema { return schema{document, document} }

func (s schema) at(name string) schema {
	object, _ := s.node.(map[string]any)
	return schema{object[name], s.root}
}

func (s schema) list() (elements []schema) {
	list, _ := s.node.([]any)
	for _, element := range list {
		elements = append(elements, schema{element, s.root})
	}
	return elements
}

func (s schema) names() []string {
	object, _ := s.node.(map[string]any)
	return slices.Sorted(maps.Keys(object))
}

// texts returns a string, or the strings of a list.
func (s schema) texts() (texts []string) {
	for _, each := range append(s.list(), s) {
		if text, isText := each.node.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

// parts returns the schema and those that it includes, all of which a value must fit.
func (s schema) parts() []schema {
	parts, included := []schema{s}, s.at("allOf").list()
	for _, reference := range s.at("$ref").texts() {
		target := newSchema(s.root)
		pointer, _ := url.PathUnescape(reference)
		for _, name := range strings.Split(pointer, "/")[1:] {
			if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(target.list()) {
				target = target.list()[i]
			} else {
				target = target.at(strings.NewReplacer("~1", "/", "~0", "~").Replace(name))
			}
		}
		included = append(included, target)
	}
	for _, other := range included {
		parts = append(parts, other.parts()...)
	}
	return parts
}

func (s schema) alternatives() []schema { return append(s.at("anyOf").list(), s.at("oneOf").list()...) }

// choices returns the only values that the schema admits, if it lists them.
func (s schema) choices() []schema {
	if only := s.at("const"); only.node != nil {
		return []schema{only}
	}
	return s.at("enum").list()
}

// types returns the JSON types that the schema admits, or nil for all.
func (s schema) types() []string {
	for _, part := range s.parts() {
		types := part.at("type").texts()
		if types != nil {
			return types
		}
		for _, choice := range part.choices() {
			types = append(types, typeOf(choice.node))
		}
		for _, alternative := range part.alternatives() {
			if alternative.types() == nil {
				return nil
			}
			types = append(types, alternative.types()...)
		}
		if types != nil {
			return slices.Compact(slices.Sorted(slices.Values(types)))
		}
	}
	return nil
}

func typeOf(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case json.Number:
		if strings.ContainsAny(string(wholeNumbers([]byte(value))), ".eE") {
			return "number"
		}
		return "integer"
	}
	return "null"
}

func admits(types []string, given string) bool {
	return slices.Contains(types, given) || given == "integer" && slices.Contains(types, "number")
}

// checkJSON says where encoded args do not have the schema's shape.
func (s schema) checkJSON(encoded json.RawMessage) error {
	var value any
	if err := Unmarshal(encoded, &value); err != nil {
		return err
	}
	return s.check(value, "args")
}

func (s schema) check(value any, place string) error {
	for _, part := range s.parts() {
		types, choices, alternatives := part.at("type").texts(), part.choices(), part.alternatives()
		text, isText := value.(string)
		switch {
		case part.node == false:
			return fmt.Errorf("%s: is not in the ABI", place)
		case types != nil && !admits(types, typeOf(value)):
			return fmt.Errorf("%s: must be %s, not %s", place, strings.Join(types, " or "), typeOf(value))
		case isText && choices != nil && !slices.ContainsFunc(choices, func(c schema) bool { return c.node == text }):
			return fmt.Errorf("%s: the ABI does not list %.64q", place, text)
		case alternatives != nil &&
			!slices.ContainsFunc(alternatives, func(a schema) bool { return a.check(value, place) == nil }):
			return fmt.Errorf("%s: fits none of the ABI's alternatives", place)
		}
		if err := part.checkInside(value, place); err != nil {
			return err
		}
	}
	return nil
}

func (s schema) checkInside(value any, place string) error {
	if list, isList := value.([]any); isList {
		for i := len(s.at("prefixItems").list()); i < len(list); i++ {
			if err := s.at("items").check(list[i], fmt.Sprintf("%s/%d", place, i)); err != nil {
				return err
			}
		}
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return nil
	}
	for _, name := range s.at("required").texts() {
		if _, given := object[name]; !given {
			return fmt.Errorf("%s/%s: is missing", place, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		member := s.at("properties").at(name)
		if member.node == nil && s.at("patternProperties").node == nil {
			member = s.at("additionalProperties")
		}
		if err := member.check(object[name], place+"/"+name); err != nil {
			return err
		}
	}
	return nil
}
