package abi

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// maxSubschemas bounds all the schemas in one ABI together.
const maxSubschemas = 4_096

const (
	dialect   = "https://json-schema.org/draft/2020-12/schema"
	schemaURL = "abi:///schema"
)

// schema is a JSON Schema that refers to nothing outside itself.
type schema struct {
	// role is "args" or "result". Messages name a member by its JSON pointer after it.
	role     string
	source   any
	compiled *jsonschema.Schema
	// parts holds the source of each subschema by its JSON pointer.
	parts map[string]any
	flat  *flat // nil for most shapes

	// checksFormats is set if formats count, and hasFormats if it has any that do.
	checksFormats, hasFormats bool
}

// check returns the decoded value if it is valid.
func (s *schema) check(encoded jsonx.Raw) (any, error) {
	if len(encoded) == 0 {
		encoded = jsonx.Raw("null")
	}
	value, err := decode(s.role, encoded)
	if err != nil {
		return nil, err
	}
	if budget := budget(maxCheckSteps); !budget.covers(s.compiled, value) {
		return nil, fmt.Errorf("%s: too large to check against this schema in %d steps", s.role, maxCheckSteps)
	}
	if violation, found := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(value)); found {
		return nil, errors.New(explain(s.role, violation))
	}
	return value, nil
}

// compiler holds what the schemas of one ABI have used of their shared limits.
type compiler struct {
	strictness
	subschemas   int
	instructions int
	patterns     map[string]*pattern
	hasFormats   bool
}

func newCompiler(rules strictness) *compiler {
	return &compiler{strictness: rules, patterns: map[string]*pattern{}}
}

// compile reads a schema. A missing one admits everything.
func (c *compiler) compile(role string, encoded jsonx.Raw) (*schema, error) {
	s := &schema{role: role, source: true, parts: map[string]any{}, checksFormats: c.formats}
	if len(encoded) == 0 {
		anything := true
		s.compiled = &jsonschema.Schema{Bool: &anything}
		return s, nil
	}
	var err error
	s.source, err = decode(role, encoded)
	if err != nil {
		return nil, err
	}
	if root, isObject := s.source.(map[string]any); isObject {
		delete(root, "$id") // it names the document, to which nothing else can refer
	}
	walk(s.source, "", func(pointer string, part any) { s.parts[pointer] = part })
	c.subschemas += len(s.parts)
	if c.subschemas > maxSubschemas {
		return nil, fmt.Errorf("an ABI has at most %d schemas and subschemas", maxSubschemas)
	}
	// The library meets faults in no fixed order, so all that it could trip over is found first.
	pointers := sortedKeys(s.parts)
	for _, pointer := range pointers {
		if err := c.vet(s, s.parts[pointer]); err != nil {
			return nil, fmt.Errorf("%s%s: %w", role, pointer, err)
		}
	}
	if err := c.link(s, pointers); err != nil {
		return nil, err
	}
	if c.noIdleKeywords {
		for _, pointer := range pointers {
			if err := checkNoneIdle(s.parts[pointer]); err != nil {
				return nil, fmt.Errorf("%s%s: %w", role, pointer, err)
			}
		}
	}
	s.flat = flatten(s)
	return s, nil
}

func (c *compiler) vet(s *schema, part any) error {
	keywords, _ := part.(map[string]any)
	for _, keyword := range []string{"$id", "$anchor", "$dynamicAnchor", "$dynamicRef", "$recursiveAnchor",
		"$recursiveRef", "$vocabulary", "dependencies"} {
		if _, used := keywords[keyword]; used {
			return fmt.Errorf("%s is not supported", keyword)
		}
	}
	if named, used := keywords["$schema"].(string); used && strings.TrimSuffix(named, "#") != dialect {
		return fmt.Errorf("$schema must be %s, or be left out", dialect)
	}
	if ref, used := keywords["$ref"].(string); used && s.resolve(ref) == nil {
		return fmt.Errorf(`$ref %s must point into its own schema, as "#/$defs/name" does`, quote(ref))
	}
	byPattern, _ := keywords["patternProperties"].(map[string]any)
	sources := sortedKeys(byPattern)
	if source, used := keywords["pattern"].(string); used {
		sources = append(sources, source)
	}
	for _, source := range sources {
		if _, err := c.pattern(source); err != nil {
			return fmt.Errorf("pattern %s: %w", quote(source), err)
		}
	}
	return nil
}

// resolve returns the subschema that a $ref points to, or nil.
func (s *schema) resolve(ref string) any {
	fragment, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	if !local || err != nil {
		return nil
	}
	return s.parts[pointer]
}

// link has the library compile a schema, and refuses one that is costly whatever the value.
func (c *compiler) link(s *schema, pointers []string) error {
	library := jsonschema.NewCompiler()
	library.DefaultDraft(jsonschema.Draft2020)
	library.UseLoader(nil)
	library.UseRegexpEngine(c.pattern)
	if err := library.AddResource(schemaURL, s.source); err != nil {
		return err
	}
	for _, pointer := range pointers {
		compiled, err := library.Compile(schemaURL + "#" + (&url.URL{Fragment: pointer}).EscapedFragment())
		if invalid, found := errors.AsType[*jsonschema.SchemaValidationError](err); found {
			if violation, found := errors.AsType[*jsonschema.ValidationError](invalid.Err); found {
				return fmt.Errorf("not a JSON Schema: %s", explain(s.role, violation))
			}
		}
		if err != nil {
			return fmt.Errorf("%s%s: not a JSON Schema", s.role, pointer)
		}
		if budget := budget(maxStepsPerValue); !budget.covers(compiled, nil) {
			return fmt.Errorf("%s%s: refers to itself without end, or takes over %d steps for one value", s.role,
				pointer, maxStepsPerValue)
		}
		if name := s.checkedFormat(s.parts[pointer]); name != "" {
			compiled.Format, s.hasFormats, c.hasFormats = libraryFormat(name), true, true
		}
		if pointer == "" {
			s.compiled = compiled
		}
	}
	return nil
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// walk visits a schema's source and each of its subschemas.
func walk(source any, pointer string, visit func(pointer string, part any)) {
	visit(pointer, source)
	keywords, _ := source.(map[string]any)
	for keyword, value := range keywords {
		switch below := pointer + "/" + keyword; keyword {
		case "not", "if", "then", "else", "items", "contains", "additionalProperties", "propertyNames",
			"unevaluatedItems", "unevaluatedProperties", "contentSchema":
			walk(value, below, visit)
		case "allOf", "anyOf", "oneOf", "prefixItems":
			parts, _ := value.([]any)
			for i, part := range parts {
				walk(part, below+"/"+strconv.Itoa(i), visit)
			}
		case "$defs", "definitions", "properties", "patternProperties", "dependentSchemas":
			parts, _ := value.(map[string]any)
			for name, part := range parts {
				walk(part, below+"/"+pointerEscapes.Replace(name), visit)
			}
		}
	}
}
