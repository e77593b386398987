package abi

import (
	"strings"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// EventNames lists the events in order.
func (a *ABI) EventNames() []string { return sortedKeys(a.events) }

// EventSchema is ArgsSchema for one of EventNames.
func (a *ABI) EventSchema(name, place string) jsonx.Raw { return a.events[name].movedTo(place) }

// ArgsSchema returns the schema as it must read at place, a reference such as "#/$defs/name", in
// another document.
func (a *Action) ArgsSchema(place string) jsonx.Raw { return a.args.movedTo(place) }

// ResultSchema is ArgsSchema for the result.
func (a *Action) ResultSchema(place string) jsonx.Raw { return a.result.movedTo(place) }

func (s *schema) movedTo(place string) jsonx.Raw {
	if admitsAll, isBool := s.source.(bool); isBool {
		// Few OpenAPI tools read a schema that is a boolean.
		if admitsAll {
			return jsonx.Raw(`{}`)
		}
		return jsonx.Raw(`{"not":{}}`)
	}
	moved, _ := decode(s.role, encode(s.source)) // a copy of what has been decoded once
	walk(moved, "", func(_ string, part any) {
		keywords, _ := part.(map[string]any)
		if ref, refers := keywords["$ref"].(string); refers {
			keywords["$ref"] = place + strings.TrimPrefix(ref, "#")
		}
		delete(keywords, "$schema")
	})
	return encode(moved)
}
