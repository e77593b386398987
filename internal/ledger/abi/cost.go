package abi

import (
	"encoding/json"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A step is about the work of applying one subschema to one small value. A time limit would differ
// from machine to machine; steps are counted before the check and are the same everywhere.
const (
	maxCheckSteps    = 500_000
	maxStepsPerValue = 2_000
	bytesPerStep     = 256
	membersPerStep   = 8
	// pairwiseItems is how many others the library compares an item with before it turns to hashing.
	pairwiseItems = 20
)

// budget is the steps that are left.
type budget int

func (b *budget) spend(steps int) bool {
	*b -= budget(steps)
	return *b >= 0
}

// covers spends what checking value could take if no branch were cut short.
func (b *budget) covers(s *jsonschema.Schema, value any) bool {
	if s == nil {
		return true
	}
	if !b.spend(1) {
		return false
	}
	if s.Const != nil && !b.spend(size(value)) {
		return false
	}
	if s.Enum != nil && !b.spend(comparisons(len(s.Enum.Values), value)) {
		return false
	}
	for _, group := range [][]*jsonschema.Schema{{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
		for _, part := range group {
			if part != nil && !b.covers(part, value) {
				return false
			}
		}
	}
	switch value := value.(type) {
	case string:
		if s.Format != nil && !b.spend(1+formatSteps*len(value)/bytesPerStep) {
			return false
		}
		return b.spend(len(value)/bytesPerStep + matching(s.Pattern, value))
	case json.Number:
		return b.spend(size(value))
	case []any:
		return b.coversArray(s, value)
	case map[string]any:
		return b.coversObject(s, value)
	}
	return true
}

func (b *budget) coversArray(s *jsonschema.Schema, array []any) bool {
	if !b.spend(len(array) / membersPerStep) {
		return false
	}
	if s.UniqueItems {
		passes := 1
		if len(array) <= pairwiseItems {
			passes = len(array)
		}
		if !b.spend(passes * size(array)) {
			return false
		}
	}
	for i, item := range array {
		own := s.Items2020
		if i < len(s.PrefixItems) {
			own = s.PrefixItems[i]
		}
		if !b.covers(own, item) || !b.covers(s.Contains, item) || !b.covers(s.UnevaluatedItems, item) {
			return false
		}
	}
	return true
}

func (b *budget) coversObject(s *jsonschema.Schema, object map[string]any) bool {
	lookups := len(object) + len(s.Required) + len(s.DependentSchemas)
	for _, required := range s.DependentRequired {
		lookups += 1 + len(required)
	}
	if !b.spend(lookups / membersPerStep) {
		return false
	}
	for name, dependent := range s.DependentSchemas {
		if _, present := object[name]; present && !b.covers(dependent, object) {
			return false
		}
	}
	additional, _ := s.AdditionalProperties.(*jsonschema.Schema)
	for name, member := range object {
		own, declared := s.Properties[name]
		if !declared {
			own = additional
		}
		if !b.spend(len(name)/bytesPerStep) || !b.covers(own, member) || !b.covers(s.UnevaluatedProperties, member) {
			return false
		}
		if s.PropertyNames != nil && !b.covers(s.PropertyNames, name) {
			return false
		}
		for expression, matched := range s.PatternProperties {
			if !b.spend(1+matching(expression, name)) || expression.MatchString(name) && !b.covers(matched, member) {
				return false
			}
		}
	}
	return true
}

func matching(expression jsonschema.Regexp, text string) int {
	if expression == nil {
		return 0
	}
	costed := expression.(*pattern)
	return costed.setupSteps + costed.instructions*len(text)/bytesPerStep
}

// comparisons is the cost of looking for value among count others.
func comparisons(count int, value any) int {
	switch value.(type) {
	case json.Number, []any, map[string]any:
		return count * size(value)
	}
	return 1 + count/membersPerStep
}

// size is the cost of comparing or hashing a whole value.
func size(value any) int {
	steps := 1
	switch value := value.(type) {
	case string:
		steps += len(value) / bytesPerStep
	case json.Number:
		steps += len(value) / membersPerStep
	case []any:
		for _, item := range value {
			steps += size(item)
		}
	case map[string]any:
		for name, member := range value {
			steps += len(name)/bytesPerStep + size(member)
		}
	}
	return steps
}
