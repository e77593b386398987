package indenture

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"time"
)

var textUnmarshaler = reflect.TypeFor[encoding.TextUnmarshaler]()

// misfit says which part of a value does not fit a type. The words end up in a receipt, so they are not those of
// encoding/json, which speak of Go and change with its releases.
func misfit(value []byte, t reflect.Type, place string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fails := func(value []byte, t reflect.Type) bool { return unmarshal(value, reflect.New(t).Interface()) != nil }
	switch kind := t.Kind(); {
	case decodesItself(t):
		if own := new(Error); errors.As(unmarshal(value, reflect.New(t).Interface()), &own) {
			return fmt.Errorf("%s: %s", place, own.Message)
		}
	case kind == reflect.Struct:
		fields := fieldsOf(t)
		for name, member := range members(value) {
			// The member is tried in its struct, where its tag's options hold.
			alone := fmt.Appendf(nil, "{%s:%s}", appendString(nil, string(name)), member)
			if field := fields[string(name)].Type; field != nil && fails(alone, t) {
				return misfit(member, field, place+"/"+string(name))
			}
		}
	case kind == reflect.Map:
		for name, member := range members(value) {
			if fails(member, t.Elem()) {
				return misfit(member, t.Elem(), fmt.Sprintf("%s/%.80s", place, name))
			}
		}
	case kind == reflect.Slice || kind == reflect.Array:
		index := 0
		for element := range elements(value) {
			if fails(element, t.Elem()) {
				return misfit(element, t.Elem(), fmt.Sprintf("%s/%d", place, index))
			}
			index++
		}
	}
	return fmt.Errorf("%s: must be %s, unlike %.64s", place, wanted(t), value)
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(unmarshaler) || reflect.PointerTo(t).Implements(textUnmarshaler)
}

func wanted(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[Decimal]():
		return fmt.Sprintf(`a decimal such as "12.5", of at most %d characters`, MaxDecimalBytes)
	case t == reflect.TypeFor[time.Time]():
		return `a time such as "2030-01-02T15:04:05Z"`
	case t == reflect.TypeFor[big.Int]():
		return "a whole number"
	case t == reflect.TypeFor[json.Number]():
		return "a number"
	case decodesItself(t):
		return "of another form"
	case zero.CanInt():
		return fmt.Sprintf("a whole number from %d to %d", int64(-1)<<(t.Bits()-1), uint64(1)<<(t.Bits()-1)-1)
	case zero.CanUint():
		return fmt.Sprintf("a whole number from 0 to %d", ^uint64(0)>>(64-t.Bits()))
	case zero.CanFloat():
		return fmt.Sprintf("a number that fits %d bits", t.Bits())
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "a string in base64"
	case t.Kind() == reflect.Slice:
		return "an array"
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("an array of length %d", t.Len())
	}
	return "an object with the expected members"
}
