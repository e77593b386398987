package clientgen

import (
	"maps"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

type kind int

const (
	anything kind = iota
	text
	integer
	number
	// decimal is a collection's: a number, or a string that holds one.
	decimal
	boolean
	list
	// table is an object whose members have any names, and record one whose members are listed.
	table
	record
)

// shape is what the languages' types can say of a schema. It may admit more than the schema does.
type shape struct {
	kind     kind
	nullable bool
	// choices are the only values of a text, if it has any.
	choices []string
	// element is that of a list or a table.
	element *shape
	// name and members are those of a record.
	name    string
	members []member
}

type member struct {
	name, description string
	required          bool
	shape             *shape
}

// shapes reads the schemas of one ABI.
type shapes struct {
	names   scope
	records []*shape

	root any
	// referred has each reference's shape. It is anything while that is being read, which ends a cycle.
	referred map[string]*shape
}

type object = map[string]any

func (s *shapes) read(schema jsonx.Raw, name string) *shape {
	s.root, s.referred = nil, map[string]*shape{"#": {}}
	_ = jsonx.Unmarshal(schema, &s.root) // what cannot be read, such as a huge number, admits anything
	return s.of(s.root, name)
}

var scalars = map[any]kind{"string": text, "integer": integer, "number": number, "boolean": boolean}

func (s *shapes) of(value any, name string) *shape {
	schema, _ := value.(object)
	if reference, refers := schema["$ref"].(string); refers {
		return s.refer(reference)
	}
	options := slices.Concat(listOf(schema["anyOf"]), listOf(schema["oneOf"]))
	if schema["type"] == nil && len(options) > 0 {
		return s.either(options, name)
	}
	types := listOf(schema["type"])
	read := &shape{nullable: slices.Contains(types, any("null"))}
	types = slices.DeleteFunc(types, func(t any) bool { return t == "null" })
	switch read.choices = textsOf(schema["enum"]); {
	case read.choices != nil:
		read.kind = text
	case len(types) != 1:
		return &shape{}
	case types[0] == "array" && schema["prefixItems"] != nil:
		read.kind, read.element = list, &shape{}
	case types[0] == "array":
		read.kind, read.element = list, s.of(schema["items"], name+" item")
	case types[0] == "object":
		s.readObject(read, schema, name)
	default:
		read.kind = scalars[types[0]]
	}
	return read
}

func (s *shapes) readObject(read *shape, schema object, name string) {
	declared, _ := schema["properties"].(object)
	properties, required := object{}, textsOf(schema["required"])
	for _, property := range required {
		properties[property] = nil
	}
	maps.Copy(properties, declared)
	if len(properties) == 0 {
		read.kind, read.element = table, s.of(schema["additionalProperties"], name+" value")
		return
	}
	for _, property := range slices.Sorted(maps.Keys(properties)) {
		of, _ := properties[property].(object)
		description, _ := of["description"].(string)
		read.members = append(read.members,
			member{property, description, slices.Contains(required, property), s.of(of, name+" "+property)})
	}
	s.addRecord(read, name)
}

func (s *shapes) addRecord(read *shape, name string) {
	read.kind, read.name = record, s.names.take(pascal(name))
	s.records = append(s.records, read)
}

// either knows one kind of choice: a schema or null.
func (s *shapes) either(options []any, name string) *shape {
	others := slices.DeleteFunc(slices.Clone(options), func(option any) bool {
		schema, _ := option.(object)
		return schema["type"] == "null"
	})
	if len(others) != 1 {
		return &shape{}
	}
	only := *s.of(others[0], name)
	only.nullable = only.kind != anything && (only.nullable || len(options) > 1)
	return &only
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func (s *shapes) refer(reference string) *shape {
	if s.referred[reference] == nil {
		s.referred[reference] = &shape{}
		target, name := s.root, ""
		for _, name = range strings.Split(reference, "/")[1:] {
			parent, _ := target.(object)
			target = parent[pointerEscapes.Replace(name)]
		}
		s.referred[reference] = s.of(target, name)
	}
	return s.referred[reference]
}

var fieldKinds = map[abi.FieldType]kind{
	abi.Text: text, abi.Time: text, abi.Decimal: decimal, abi.Integer: integer, abi.Boolean: boolean,
}

// valueOf is the shape of a collection's values. Any of their fields may be missing.
func (s *shapes) valueOf(collection *abi.Collection) *shape {
	value := &shape{}
	for _, field := range collection.Fields {
		if field.IsWholeValue() {
			return &shape{kind: fieldKinds[field.Type]}
		}
		if field.IsMember() {
			value.members = append(value.members,
				member{name: field.Name, shape: &shape{kind: fieldKinds[field.Type], nullable: true}})
		}
	}
	if value.members != nil {
		s.addRecord(value, collection.Name+" value")
	}
	return value
}

// listOf returns a copy of a list, or a list of one other value.
func listOf(value any) []any {
	if items, isList := value.([]any); isList || value == nil {
		return slices.Clone(items)
	}
	return []any{value}
}

// textsOf returns nil unless all items are strings.
func textsOf(value any) (texts []string) {
	for _, item := range listOf(value) {
		one, isText := item.(string)
		if !isText {
			return nil
		}
		texts = append(texts, one)
	}
	return texts
}
