package abi

import "slices"

// annotations describe a value, or hold schemas for a $ref, and admit everything. Those after $defs are not in JSON
// Schema, but OpenAPI, pydantic and zod write them.
var annotations = []string{
	"$schema", "$comment", "title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly",
	"contentEncoding", "contentMediaType", "contentSchema", "definitions", "$defs",
	"discriminator", "example", "externalDocs", "id",
}

// assertions are the keywords that can refuse a value, each with the one type that it looks at, or "" for all.
var assertions = map[string]string{
	"$ref": "", "type": "", "enum": "", "const": "", "allOf": "", "anyOf": "", "oneOf": "", "not": "",
	"if": "", "then": "", "else": "",
	"format": "", // only some formats are checked, and those of numbers describe

	"minimum": "number", "maximum": "number", "exclusiveMinimum": "number", "exclusiveMaximum": "number",
	"multipleOf": "number",

	"minLength": "string", "maxLength": "string", "pattern": "string",

	"items": "array", "prefixItems": "array", "unevaluatedItems": "array", "minItems": "array", "maxItems": "array",
	"uniqueItems": "array", "contains": "array", "minContains": "array", "maxContains": "array",

	"properties": "object", "required": "object", "additionalProperties": "object", "patternProperties": "object",
	"unevaluatedProperties": "object", "propertyNames": "object", "minProperties": "object",
	"maxProperties": "object", "dependentRequired": "object", "dependentSchemas": "object",
}

// concerns reports whether a keyword looks at any of the types that a subschema allows.
func concerns(keyword string, keywords map[string]any) bool {
	kind, types := assertions[keyword], asList(keywords["type"])
	return kind == "" || types == nil || slices.Contains(types, any(kind)) ||
		kind == "number" && slices.Contains(types, any("integer"))
}

// assertsBeside reports whether a subschema has an assertion other than those named.
func assertsBeside(keywords map[string]any, named ...string) bool {
	for keyword := range keywords {
		if _, asserts := assertions[keyword]; asserts && !slices.Contains(named, keyword) {
			return true
		}
	}
	return false
}

func asList(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}
