package abi

import (
	"fmt"
	"reflect"
	"slices"
)

// Limits of one comparison. Schemas that refer to themselves could otherwise take exponential time.
const (
	maxComparisonSteps = 500_000
	maxComparedPath    = 1_024
)

// comparison asks whether all that a writer's schema admits is admitted by a reader's. For args the writer is an old
// caller; for an output it is the new contract. It visits everything in a fixed order, so that the budget runs out at
// the same place on every machine.
type comparison struct {
	breaks         []string
	budget         budget
	writer, reader *schema
	output         bool
	// followed holds the pairs of subschemas that are compared, or being compared. trail lists them in order.
	followed map[pair]bool
	trail    []pair
}

type pair struct{ writer, reader uintptr }

func (c *comparison) schemas(path string, writer, reader *schema, output bool) {
	if !reflect.DeepEqual(writer.source, reader.source) || reader.hasFormats && !writer.hasFormats {
		c.writer, c.reader, c.output, c.followed, c.trail = writer, reader, output, map[pair]bool{}, nil
		c.parts(path, writer.source, reader.source)
	}
}

// report says what happened to args, or to an output.
func (c *comparison) report(path, ofArgs, ofOutput string) {
	if c.output {
		ofArgs = ofOutput
	}
	if c.budget.spend(1) {
		c.breaks = append(c.breaks, fmt.Sprintf("%.300s %.300s", path, ofArgs))
	}
}

func (c *comparison) reportUnsure(path, keyword string) {
	c.report(path, "may admit less: "+keyword+" changed", "may promise less: "+keyword+" changed")
}

// parts compares two subschemas. A missing one, nil, admits everything.
func (c *comparison) parts(path string, writerPart, readerPart any) {
	if len(path) > maxComparedPath {
		c.reportUnsure(path, "a deep member")
		return
	}
	writers, written := c.conjuncts(c.writer, writerPart)
	readers, read := c.conjuncts(c.reader, readerPart)
	switch {
	case !written || c.budget < 0:
	case !read:
		if !c.output { // a further member of an output harms nobody
			c.report(path, "is no longer allowed", "")
		}
	case len(writers) > 1 && len(readers) == 1 && !assertsBeside(readers[0], "anyOf"):
		c.anyOf(path, writerPart, readers[0])
	case len(writers) > 1 && len(readers) > 0 && len(writers) != len(readers):
		c.reportUnsure(path, "allOf or $ref")
	default:
		for i, reader := range readers {
			var writer map[string]any
			if len(writers) > 0 {
				writer = writers[min(i, len(writers)-1)]
			}
			c.keywords(path, writer, reader)
		}
	}
}

// conjuncts lists the subschemas that a value must all fit: part, and what it takes in by $ref and allOf. It reports
// false if one of them admits nothing.
func (c *comparison) conjuncts(s *schema, part any) (all []map[string]any, satisfiable bool) {
	for queue := []any{part}; len(queue) > 0; queue = queue[1:] {
		keywords, _ := queue[0].(map[string]any)
		ref, refers := keywords["$ref"].(string)
		if queue[0] == false || !c.budget.spend(1+len(keywords)+len(ref)/bytesPerStep) {
			return nil, false
		}
		if assertsBeside(keywords, "$ref", "allOf") {
			all = append(all, keywords)
		}
		if refers {
			queue = append(queue, s.resolve(ref))
		}
		queue = append(queue, asList(keywords["allOf"])...)
	}
	return all, true
}

func (c *comparison) keywords(path string, writer, reader map[string]any) {
	compared := pair{reflect.ValueOf(writer).Pointer(), reflect.ValueOf(reader).Pointer()}
	if c.followed[compared] || !c.budget.spend(1+(len(writer)+len(reader))/membersPerStep) {
		return
	}
	c.followed[compared], c.trail = true, append(c.trail, compared)
	if writer["anyOf"] != nil && !assertsBeside(writer, "anyOf") {
		for _, alternative := range asList(writer["anyOf"]) {
			c.parts(path, alternative, reader)
		}
		return
	}
	c.values(path, writer, reader)
	c.bounds(path, writer, reader)
	c.format(path, writer, reader)
	c.opaque(path, writer, reader)
	c.alternatives(path, writer, reader)
	if concerns("properties", writer) {
		c.members(path, writer, reader)
	}
	if concerns("items", writer) {
		c.parts(path+"/*", writer["items"], reader["items"])
	}
}

// alternatives wants each of the writer's alternatives to fit one of the reader's.
func (c *comparison) alternatives(path string, writer, reader map[string]any) {
	if reader["anyOf"] == nil {
		return
	}
	written := asList(writer["anyOf"])
	if written == nil {
		written = []any{writer}
	}
	for _, alternative := range written {
		c.anyOf(path, alternative, reader)
	}
}

func (c *comparison) anyOf(path string, writerPart any, reader map[string]any) {
	if !slices.ContainsFunc(asList(reader["anyOf"]), func(other any) bool { return c.fits(path, writerPart, other) }) {
		c.reportUnsure(path, "anyOf")
	}
}

// fits compares two subschemas on trial: if they do not fit, it leaves no trace.
func (c *comparison) fits(path string, writerPart, readerPart any) bool {
	breaks, trail := len(c.breaks), len(c.trail)
	c.parts(path, writerPart, readerPart)
	if len(c.breaks) == breaks {
		return true
	}
	for _, tried := range c.trail[trail:] {
		delete(c.followed, tried)
	}
	c.breaks, c.trail = c.breaks[:breaks], c.trail[:trail]
	return false
}

func (c *comparison) members(path string, writer, reader map[string]any) {
	alwaysWritten := c.encodedSet(asList(writer["required"]))
	for _, name := range asList(reader["required"]) {
		if !alwaysWritten[c.encode(name)] {
			c.report(fmt.Sprint(path, "/", name), "is now required", "may now be absent")
		}
	}
	written, _ := writer["properties"].(map[string]any)
	read, _ := reader["properties"].(map[string]any)
	if !c.budget.spend(len(written) + len(read)) {
		return
	}
	for _, name := range sortedKeys(written) {
		switch below := c.below(path, name); {
		case read[name] != nil:
			c.parts(below, written[name], read[name])
		case c.output:
			c.parts(below, written[name], reader["additionalProperties"])
		case written[name] != false:
			c.report(below, "was removed", "")
		}
	}
	for _, name := range sortedKeys(read) {
		switch below := c.below(path, name); {
		case written[name] != nil:
		case c.output:
			c.report(below, "", "was removed")
		case writer["patternProperties"] != nil:
			c.reportUnsure(below, "properties")
		case describes(writer["additionalProperties"]):
			// Otherwise the name meant nothing before, and a new optional member breaks no caller.
			c.parts(below, writer["additionalProperties"], read[name])
		}
	}
	c.parts(path+"/*", writer["additionalProperties"], reader["additionalProperties"])
}

func (c *comparison) below(path, name string) string {
	c.budget.spend((len(path) + len(name)) / bytesPerStep)
	return path + "/" + name
}

func describes(part any) bool {
	keywords, _ := part.(map[string]any)
	return assertsBeside(keywords)
}
