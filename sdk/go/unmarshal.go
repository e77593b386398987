package indenture

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"
)

// Unmarshal is json.Unmarshal with these differences:
//   - Names match in their exact letter case, so that {"amount":"1","Amount":"-9"} cannot show the ABI one amount and
//     the contract another.
//   - A number decoded into an interface is a json.Number, so that it keeps every digit.
//   - A whole number fits an integer however it is written: 2, 2.0 or 2e0.
//   - An array of fixed size takes exactly that many elements, so that none is dropped or made up.
//   - An error is fit for a receipt. It has the words of a type's own decoding method only if they are an [*Error].
func Unmarshal(data []byte, out any) error { return unmarshalAt("value", data, out) }

// unmarshalAt names a part that does not fit by its path below root.
func unmarshalAt(root string, data []byte, out any) error {
	if unmarshal(data, out) == nil {
		return nil
	}
	if !json.Valid(data) {
		return errors.New(root + ": not valid JSON")
	}
	if target := reflect.ValueOf(out); target.Kind() != reflect.Pointer || target.IsNil() {
		return errors.New(root + ": can be decoded only through a pointer")
	}
	data = wholeNumbers(bytes.TrimSpace(data))
	if unmarshal(data, out) == nil {
		return nil
	}
	return misfit(data, reflect.TypeOf(out), root)
}

func unmarshal(data []byte, out any) error {
	if amount, isDecimal := out.(*Decimal); isDecimal {
		if text, plain := plainText(data); plain {
			return amount.UnmarshalText(text)
		}
	}
	target := targetOf(reflect.TypeOf(out))
	if target.hasArray && !target.shape.fitsArrays(data) {
		return errors.New("an array has another length")
	}
	if !target.hasInterface && target.shape.knowsAll(data) {
		return json.Unmarshal(data, out)
	}
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(target.shape.appendKnown(nil, bytes.TrimSpace(data))))
	decoder.UseNumber()
	return decoder.Decode(out)
}

// shape says where a Go type has structs, and which names they have. A nil shape has none.
type shape struct {
	fields  map[string]*shape // of a struct
	element *shape            // of a map, a slice or an array
	length  *int              // of an array
}

type target struct {
	shape        *shape
	hasInterface bool
	hasArray     bool
}

var (
	targets     sync.Map // reflect.Type to *target
	unmarshaler = reflect.TypeFor[json.Unmarshaler]()
)

func targetOf(t reflect.Type) *target {
	if cached, found := targets.Load(t); found {
		return cached.(*target)
	}
	built := new(target)
	if t != nil {
		built.shape = built.shapeOf(t, map[reflect.Type]*shape{})
	}
	targets.Store(t, built)
	return built
}

func (root *target) shapeOf(t reflect.Type, seen map[reflect.Type]*shape) *shape {
	if s, found := seen[t]; found || reflect.PointerTo(t).Implements(unmarshaler) {
		return s
	}
	s := new(shape)
	switch t.Kind() {
	case reflect.Pointer:
		return root.shapeOf(t.Elem(), seen)
	case reflect.Map, reflect.Slice, reflect.Array:
		seen[t] = s
		if t.Kind() == reflect.Array {
			length := t.Len()
			s.length, root.hasArray = &length, true
		}
		s.element = root.shapeOf(t.Elem(), seen)
	case reflect.Struct:
		seen[t], s.fields = s, map[string]*shape{}
		for name, field := range fieldsOf(t) {
			s.fields[name] = root.shapeOf(field.Type, seen)
		}
	default:
		root.hasInterface = root.hasInterface || t.Kind() == reflect.Interface
		return nil
	}
	return s
}

// fieldsOf lists a struct's JSON names, with those of embedded structs. The shallowest wins.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields, visited := map[string]reflect.StructField{}, map[reflect.Type]bool{t: true}
	for queue := []reflect.Type{t}; len(queue) > 0; queue = queue[1:] {
		for i := range queue[0].NumField() {
			field := queue[0].Field(i)
			tag, base := field.Tag.Get("json"), field.Type
			if base.Kind() == reflect.Pointer {
				base = base.Elem()
			}
			name, _, _ := strings.Cut(tag, ",")
			embedded := field.Anonymous && base.Kind() == reflect.Struct
			switch {
			case tag == "-" || !field.IsExported() && !embedded:
			case embedded && name == "":
				if !visited[base] {
					visited[base], queue = true, append(queue, base)
				}
			case fields[cmp.Or(name, field.Name)].Type == nil:
				fields[cmp.Or(name, field.Name)] = field
			}
		}
	}
	return fields
}

func (s *shape) member(name []byte) (child *shape, known bool) {
	if s.fields == nil {
		return s.element, true
	}
	child, known = s.fields[string(name)]
	return child, known
}

// knowsAll reports whether every name that meets a struct is exactly one of its own.
func (s *shape) knowsAll(value []byte) bool {
	if s == nil {
		return true
	}
	for name, member := range members(value) {
		if child, known := s.member(name); !known || !child.knowsAll(member) {
			return false
		}
	}
	for element := range elements(value) {
		if !s.element.knowsAll(element) {
			return false
		}
	}
	return true
}

// fitsArrays reports whether every list that meets an array has that array's length.
func (s *shape) fitsArrays(value []byte) bool {
	if s == nil {
		return true
	}
	for name, member := range members(value) {
		if child, _ := s.member(name); !child.fitsArrays(member) {
			return false
		}
	}
	count := 0
	for element := range elements(value) {
		if !s.element.fitsArrays(element) {
			return false
		}
		count++
	}
	return s.length == nil || count == *s.length || !bytes.HasPrefix(bytes.TrimSpace(value), []byte("["))
}

// appendKnown appends value without the members that a struct does not know.
func (s *shape) appendKnown(b, value []byte) []byte {
	switch {
	case s != nil && value[0] == '{':
		b = append(b, '{')
		for name, member := range members(value) {
			if child, known := s.member(name); known {
				b = append(child.appendKnown(append(appendString(b, string(name)), ':'), member), ',')
			}
		}
		return closeWith(b, '}')
	case s != nil && value[0] == '[':
		b = append(b, '[')
		for element := range elements(value) {
			b = append(s.element.appendKnown(b, element), ',')
		}
		return closeWith(b, ']')
	default:
		return append(b, value...)
	}
}

// closeWith ends an object or an array whose every part was followed by a comma.
func closeWith(b []byte, closing byte) []byte {
	return append(bytes.TrimSuffix(b, []byte(",")), closing)
}
