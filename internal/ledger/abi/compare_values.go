package abi

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
)

// bound is a keyword that sets a lower (1) or an upper (-1) limit.
type bound struct {
	keyword string
	sign    int
	// twin sets the same limit, with the limit itself left out or taken in.
	twin string
}

var bounds = []bound{
	{"minimum", 1, "exclusiveMinimum"}, {"exclusiveMinimum", 1, "minimum"},
	{"minLength", 1, ""}, {"minItems", 1, ""}, {"minProperties", 1, ""},
	{"maximum", -1, "exclusiveMaximum"}, {"exclusiveMaximum", -1, "maximum"},
	{"maxLength", -1, ""}, {"maxItems", -1, ""}, {"maxProperties", -1, ""},
}

// Of these it is only known whether they changed.
var opaqueKeywords = []string{
	"pattern", "multipleOf", "uniqueItems", "oneOf", "not", "if", "then", "else", "prefixItems", "contains",
	"patternProperties", "propertyNames", "dependentRequired", "dependentSchemas", "unevaluatedItems",
	"unevaluatedProperties",
}

var inPlace = []string{"$ref", "allOf", "anyOf", "oneOf", "if", "then", "else", "dependentSchemas"}

// companions holds, for a keyword, those that decide what it applies to. Removing one can make it admit less.
var companions = map[string][]string{
	"items":                 {"prefixItems"},
	"contains":              {"minContains", "maxContains"},
	"additionalProperties":  {"patternProperties"},
	"unevaluatedItems":      append([]string{"prefixItems", "items", "contains"}, inPlace...),
	"unevaluatedProperties": append([]string{"patternProperties", "additionalProperties"}, inPlace...),
}

func (c *comparison) values(path string, writer, reader map[string]any) {
	written := asList(writer["enum"])
	if only, fixed := writer["const"]; fixed {
		written = []any{only}
	}
	writtenTypes, admittedTypes := asList(writer["type"]), asList(reader["type"])
	if writtenTypes == nil && c.budget.spend(len(written)) {
		for _, value := range written {
			writtenTypes = append(writtenTypes, typeOf(value))
		}
	}
	if slices.Contains(admittedTypes, any("number")) {
		admittedTypes = append(slices.Clone(admittedTypes), "integer")
	}
	c.subset(path, "type", writtenTypes, admittedTypes)
	c.subset(path, "enum", written, asList(reader["enum"]))
	if only, fixed := reader["const"]; fixed {
		c.subset(path, "const", written, []any{only})
	}
}

// subset compares two lists of what is allowed, where nil allows everything.
func (c *comparison) subset(path, keyword string, written, admitted []any) {
	if admitted == nil {
		return
	}
	set := c.encodedSet(admitted)
	if written == nil || slices.ContainsFunc(written, func(value any) bool { return !set[c.encode(value)] }) {
		c.report(path, "admits less: "+keyword+" changed", "promises less: "+keyword+" changed")
	}
}

func typeOf(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case []any:
		return "array"
	case json.Number:
		if asNumber(value).IsInt() {
			return "integer"
		}
		return "number"
	}
	return "object"
}

func (c *comparison) bounds(path string, writer, reader map[string]any) {
	for _, b := range bounds {
		limit := reader[b.keyword]
		if limit != nil && concerns(b.keyword, writer) && c.budget.spend(size(limit)) &&
			!b.kept(writer, asNumber(limit)) {
			c.report(path, fmt.Sprintf("admits less: %s is now %v", b.keyword, limit),
				fmt.Sprintf("promises less: %s was %v", b.keyword, limit))
		}
	}
}

// kept reports whether the writer stays within a limit.
func (b bound) kept(writer map[string]any, limit *big.Rat) bool {
	own, twin := asNumber(writer[b.keyword]), asNumber(writer[b.twin])
	switch {
	case b.twin == "" && b.sign == 1 && limit.Sign() == 0: // no count is below 0
		return true
	case own != nil && own.Cmp(limit) != -b.sign:
		return true
	case twin == nil:
		return false
	}
	return twin.Cmp(limit) == b.sign || twin.Cmp(limit) == 0 && (b.keyword == "minimum" || b.keyword == "maximum")
}

func (c *comparison) opaque(path string, writer, reader map[string]any) {
	var compared []string
	for keyword, rule := range reader {
		if keyword == "uniqueItems" && rule == false || !concerns(keyword, writer) {
			continue // it refuses nothing
		}
		if slices.Contains(opaqueKeywords, keyword) {
			compared = append(compared, keyword)
		}
		compared = append(compared, companions[keyword]...)
	}
	slices.Sort(compared)
	for _, keyword := range slices.Compact(compared) {
		if !reflect.DeepEqual(c.meaning(c.writer, keyword, writer), c.meaning(c.reader, keyword, reader)) {
			c.reportUnsure(path, keyword)
		}
	}
}

// meaning returns a keyword's rule, and every subschema that it reaches by $ref, all without annotations.
func (c *comparison) meaning(s *schema, keyword string, keywords map[string]any) map[string]any {
	rule, used := keywords[keyword]
	if !used {
		return nil
	}
	reached := map[string]any{"": map[string]any{keyword: rule}}
	for queue := []string{""}; len(queue) > 0 && c.budget >= 0; queue = queue[1:] {
		bare, _ := decode(s.role, []byte(c.encode(reached[queue[0]]))) // a copy of what has been decoded once
		var refs []string
		walk(bare, "", func(_ string, part any) {
			own, _ := part.(map[string]any)
			for name := range own {
				if _, asserts := assertions[name]; !asserts {
					delete(own, name)
				}
			}
			if ref, refers := own["$ref"].(string); refers {
				refs = append(refs, ref)
			}
		})
		reached[queue[0]] = bare
		slices.Sort(refs)
		for _, ref := range refs {
			if reached[ref] == nil {
				reached[ref], queue = s.resolve(ref), append(queue, ref)
			}
		}
	}
	return reached
}

// encode charges for the work, and does none once the budget is spent.
func (c *comparison) encode(value any) string {
	if c.budget < 0 {
		return "null"
	}
	encoded := encode(value)
	c.budget.spend(1 + len(encoded)/membersPerStep)
	return string(encoded)
}

func (c *comparison) encodedSet(values []any) map[string]bool {
	set := map[string]bool{}
	for _, value := range values {
		set[c.encode(value)] = true
	}
	return set
}

func asNumber(value any) *big.Rat {
	text, _ := value.(json.Number)
	number, _ := new(big.Rat).SetString(string(text))
	return number
}
