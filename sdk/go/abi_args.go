package indenture

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
)

// typedHandler is what [Typed] makes.
type typedHandler struct {
	args reflect.Type
	run  Handler
}

// handle runs the call. Given none, it answers [argsType].
func (h *typedHandler) handle(c *Call) error {
	if c == nil {
		return h
	}
	return h.run(c)
}

func (h *typedHandler) Error() string { return "a handler of " + h.args.String() + " needs a call" }

// argsType returns nil unless [Typed] made the handler. All that it makes share the code of one method.
func argsType(handle Handler) reflect.Type {
	if reflect.ValueOf(handle).Pointer() != reflect.ValueOf(new(typedHandler).handle).Pointer() {
		return nil
	}
	var typed *typedHandler
	errors.As(handle(nil), &typed)
	return typed.args
}

// comparison finds where a schema and the Go type that its values are decoded into disagree.
type comparison struct {
	faults []string
	// within holds the structs above the current place, so that a recursive type is compared once.
	within []reflect.Type
}

func (c *comparison) fault(place, format string, args ...any) {
	c.faults = append(c.faults, place+": "+fmt.Sprintf(format, args...))
}

func (c *comparison) compare(s schema, t reflect.Type, place string) {
	nullable := slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, t.Kind())
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	taken, admitted := jsonTypes(t), s.types()
	if taken == nil || slices.Contains(c.within, t) || s.node == nil && t.Size() == 0 {
		return
	}
	if admitted == nil || slices.ContainsFunc(admitted, func(given string) bool {
		return !admits(taken, given) && (given != "null" || !nullable)
	}) {
		c.fault(place, "the ABI admits %s, and the handler takes %s",
			cmp.Or(strings.Join(admitted, " or "), "anything"), strings.Join(taken, " or "))
		return
	}
	parts := s.parts()
	for _, part := range parts { // such as that of a value that may also be null
		for _, alternative := range part.alternatives() {
			if admits(alternative.types(), taken[0]) {
				parts = append(parts, alternative.parts()...)
			}
		}
	}
	switch {
	case taken[0] == "array":
		c.compare(firstWith(parts, "items"), t.Elem(), place+"/*")
	case taken[0] == "object" && t.Kind() == reflect.Struct:
		c.within = append(c.within, t)
		c.compareFields(parts, t, place)
		c.within = c.within[:len(c.within)-1]
	case taken[0] == "object" && firstWith(parts, "additionalProperties").names() != nil:
		c.compare(firstWith(parts, "additionalProperties"), t.Elem(), place+"/*")
	}
}

func firstWith(parts []schema, keyword string) schema {
	for _, part := range parts {
		if found := part.at(keyword); found.node != nil {
			return found
		}
	}
	return schema{}
}

func (c *comparison) compareFields(parts []schema, t reflect.Type, place string) {
	listed, fields := map[string]schema{}, fieldsOf(t)
	var required []string
	for _, part := range parts {
		required = append(required, part.at("required").texts()...)
		for _, name := range part.at("properties").names() {
			listed[name] = part.at("properties").at(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if _, taken := fields[name]; !taken {
			c.fault(place+"/"+name, "the ABI lists it, and the handler does not take it")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		member, isListed := listed[name]
		field, place := fields[name].Type, place+"/"+name
		options := strings.Split(fields[name].Tag.Get("json"), ",")[1:]
		optional := slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
		switch isRequired := slices.Contains(required, name); {
		case !isListed:
			c.fault(place, "the handler takes it, and the ABI does not list it")
			continue
		case isRequired && optional:
			c.fault(place, "the ABI requires it, and the handler takes it as optional")
		case !isRequired && !optional && field.Kind() != reflect.Pointer:
			c.fault(place, "the handler needs it, and the ABI does not require it; an optional field is a pointer, or "+
				"has omitempty or omitzero")
		}
		if slices.Contains(options, "string") {
			field = reflect.TypeFor[*string]()
		}
		c.compare(member, field, place)
	}
}

// jsonTypes returns the JSON types that can be decoded into a Go type, or nil for all.
func jsonTypes(t reflect.Type) []string {
	switch zero, kind := reflect.Zero(t), t.Kind(); {
	case t == reflect.TypeFor[Decimal]():
		return []string{"string", "number"}
	case t == reflect.TypeFor[time.Time]():
		return []string{"string"}
	case t == reflect.TypeFor[big.Int]():
		return []string{"integer"}
	case kind == reflect.Interface || reflect.PointerTo(t).Implements(unmarshaler):
		return nil
	case t == reflect.TypeFor[json.Number]():
		return []string{"number"}
	case decodesItself(t) || kind == reflect.String || kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return []string{"string"}
	case zero.CanInt() || zero.CanUint():
		return []string{"integer"}
	case zero.CanFloat():
		return []string{"number"}
	case kind == reflect.Bool:
		return []string{"boolean"}
	case kind == reflect.Slice || kind == reflect.Array:
		return []string{"array"}
	}
	return []string{"object"}
}
