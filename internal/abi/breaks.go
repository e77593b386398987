package abi

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// Limits of one comparison. Schemas that refer to themselves could otherwise take quadratic time.
const (
	maxBreaks       = 100
	maxComparisons  = 50_000
	maxComparedPath = 1_024
)

var (
	lowerBounds = []string{"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"}
	upperBounds = []string{"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"}
	// Of these it is only known whether they changed.
	opaqueKeywords = []string{
		"const", "pattern", "multipleOf", "uniqueItems", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "prefixItems", "contains",
		"patternProperties", "propertyNames", "dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties",
	}
)

// Breaks names the changes from one ABI to the next that can break a caller or a subscriber: args
// that admit less, and results and events that promise less. Where it cannot tell, it warns.
func Breaks(before, after *ABI) []string {
	c := &comparison{}
	for _, name := range before.ActionNames() {
		old, next := before.actions[name], after.actions[name]
		switch {
		case name == ledger.ConstructorAction:
		case next == nil:
			c.breaks = append(c.breaks, "action "+name+" was removed")
		default:
			if old.Query != next.Query {
				c.breaks = append(c.breaks, fmt.Sprintf("action %s: query changed from %t to %t", name, old.Query, next.Query))
			}
			c.schemas("action "+name+": args", old.args, next.args, false)
			c.schemas("action "+name+": result", next.result, old.result, true)
		}
	}
	for _, name := range before.EventNames() {
		if next := after.events[name]; next == nil {
			c.breaks = append(c.breaks, "event "+name+" was removed")
		} else {
			c.schemas("event "+name+": args", next, before.events[name], true)
		}
	}
	if len(c.breaks) > maxBreaks || c.steps > maxComparisons {
		return append(c.breaks[:min(len(c.breaks), maxBreaks)], "the ABIs differ in more than can be listed")
	}
	return c.breaks
}

// comparison asks whether all that a writer's schema admits is admitted by a reader's. For args the
// writer is an old caller; for an output it is the new contract.
type comparison struct {
	breaks         []string
	steps          int
	writer, reader *schema
	output         bool
	followed       map[[2]uintptr]bool
}

func (c *comparison) schemas(path string, writer, reader *schema, output bool) {
	if !reflect.DeepEqual(writer.source, reader.source) {
		c.writer, c.reader, c.output, c.followed = writer, reader, output, map[[2]uintptr]bool{}
		c.parts(path, writer.source, reader.source)
	}
}

// warn says what happened to args, or to an output.
func (c *comparison) warn(path, ofArgs, ofOutput string) {
	if c.output {
		ofArgs = ofOutput
	}
	c.breaks = append(c.breaks, fmt.Sprintf("%.300s %.300s", path, ofArgs))
}

func (c *comparison) parts(path string, writerPart, readerPart any) {
	if c.steps++; c.steps > maxComparisons || len(path) > maxComparedPath || writerPart == false {
		return
	}
	if readerPart == false {
		if !c.output { // a further member of an output harms nobody
			c.warn(path, "is no longer allowed", "")
		}
		return
	}
	pair := [2]uintptr{identity(writerPart), identity(readerPart)}
	if pair[1] == 0 || c.followed[pair] {
		return
	}
	c.followed[pair] = true
	writer, reader := c.writer.keywords(writerPart), c.reader.keywords(readerPart)
	c.values(path, writer, reader)
	c.members(path, writer, reader)
	c.parts(path+"/*", writer["items"], reader["items"])
}

func (c *comparison) values(path string, writer, reader map[string]any) {
	for _, keyword := range []string{"type", "enum"} {
		admitted, written := asList(reader[keyword]), asList(writer[keyword])
		if keyword == "type" && slices.Contains(admitted, any("number")) {
			admitted = append(slices.Clone(admitted), "integer")
		}
		if admitted != nil && (written == nil || !isSubset(written, admitted)) {
			c.warn(path, "admits less: "+keyword+" changed", "promises less: "+keyword+" changed")
		}
	}
	for sign, keywords := range [][]string{lowerBounds, upperBounds} {
		for _, keyword := range keywords {
			admitted, written := asNumber(reader[keyword]), asNumber(writer[keyword])
			if admitted != nil && (written == nil || admitted.Cmp(written) == 1-2*sign) {
				c.warn(path, fmt.Sprintf("admits less: %s is now %v", keyword, reader[keyword]), fmt.Sprintf("promises less: %s was %v", keyword, reader[keyword]))
			}
		}
	}
	for _, keyword := range opaqueKeywords {
		if rule, used := reader[keyword]; used && !reflect.DeepEqual(rule, writer[keyword]) {
			c.warn(path, "may admit less: "+keyword+" changed", "may promise less: "+keyword+" changed")
		}
	}
}

func (c *comparison) members(path string, writer, reader map[string]any) {
	alwaysWritten := encodedSet(asList(writer["required"]))
	for _, name := range asList(reader["required"]) {
		if !alwaysWritten[string(encode(name))] {
			c.warn(fmt.Sprint(path, "/", name), "is now required", "may now be absent")
		}
	}
	written, _ := writer["properties"].(map[string]any)
	read, _ := reader["properties"].(map[string]any)
	old, next := written, read
	if c.output {
		old, next = read, written
	}
	for _, name := range sortedKeys(old) {
		if _, kept := next[name]; kept {
			c.parts(path+"/"+name, written[name], read[name])
		} else {
			c.warn(path+"/"+name, "was removed", "was removed")
		}
	}
	c.parts(path+"/*", writer["additionalProperties"], reader["additionalProperties"])
}

// keywords returns a subschema's own keywords, laid over those that it refers to.
func (s *schema) keywords(part any) map[string]any {
	merged := map[string]any{}
	for range len(s.parts) {
		own, _ := part.(map[string]any)
		for keyword, value := range own {
			if _, set := merged[keyword]; !set {
				merged[keyword] = value
			}
		}
		ref, refers := own["$ref"].(string)
		if !refers {
			break
		}
		part = s.resolve(ref)
	}
	return merged
}

// identity tells subschemas apart. It is 0 for one that is not an object.
func identity(part any) uintptr {
	if keywords, isObject := part.(map[string]any); isObject {
		return reflect.ValueOf(keywords).Pointer()
	}
	return 0
}

func asList(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

func asNumber(value any) *big.Rat {
	text, _ := value.(json.Number)
	number, _ := new(big.Rat).SetString(string(text))
	return number
}

func isSubset(values, of []any) bool {
	set := encodedSet(of)
	return !slices.ContainsFunc(values, func(value any) bool { return !set[string(encode(value))] })
}

func encodedSet(values []any) map[string]bool {
	set := make(map[string]bool, len(values))
	for _, value := range values {
		set[string(encode(value))] = true
	}
	return set
}
