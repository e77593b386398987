package indenture

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

var (
	marshaler     = reflect.TypeFor[json.Marshaler]()
	textMarshaler = reflect.TypeFor[encoding.TextMarshaler]()
)

// marshalValue is marshal for a contract's own values, without the losses of encoding/json. A nil slice or map is an
// empty one, not null. A struct whose fields are all unexported is an error, not {}.
func marshalValue(value any) ([]byte, error) {
	encoded, err := marshal(value) // this also finds a cycle, which complete would follow for ever
	if err != nil || !bytes.Contains(encoded, []byte("null")) && !bytes.Contains(encoded, []byte("{}")) {
		return encoded, err
	}
	copied := value
	if err := complete(reflect.ValueOf(&copied).Elem(), false); err != nil {
		return nil, err
	}
	return marshal(copied)
}

// complete fills in the nil slices and maps below v. It copies all that v refers to, and so changes nothing but v.
// addressable says whether encoding/json will find the methods of a pointer to v.
func complete(v reflect.Value, addressable bool) (err error) {
	switch t, kind := v.Type(), v.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
	case kind == reflect.Interface:
		var copied reflect.Value
		copied, err = completeCopy(v.Elem(), false)
		v.Set(copied)
	case encodesItself(t) || addressable && encodesItself(reflect.PointerTo(t)):
	case kind == reflect.Pointer:
		var copied reflect.Value
		copied, err = completeCopy(v.Elem(), true)
		v.Set(copied.Addr())
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		return completeElements(v, true)
	case kind == reflect.Array:
		return completeElements(v, addressable)
	case kind == reflect.Map:
		return completeEntries(v)
	case kind == reflect.Struct && t.NumField() > 0 && !hasExportedField(t):
		return fmt.Errorf("%s has no exported field, so nothing of it would be kept: export them, or pass a pointer "+
			"if that has a method to encode it", t)
	case kind == reflect.Struct:
		return completeFields(v, addressable)
	}
	return err
}

func completeCopy(v reflect.Value, addressable bool) (reflect.Value, error) {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied, complete(copied, addressable)
}

func completeElements(v reflect.Value, addressable bool) error {
	for i := range v.Len() {
		if err := complete(v.Index(i), addressable); err != nil {
			return err
		}
	}
	return nil
}

func completeEntries(v reflect.Value) error {
	entries := reflect.MakeMapWithSize(v.Type(), v.Len())
	for entry := v.MapRange(); entry.Next(); {
		copied, err := completeCopy(entry.Value(), false)
		if err != nil {
			return err
		}
		entries.SetMapIndex(entry.Key(), copied)
	}
	v.Set(entries)
	return nil
}

func completeFields(v reflect.Value, addressable bool) (err error) {
	for i := 0; i < v.NumField() && err == nil; i++ {
		field, value := v.Type().Field(i), v.Field(i)
		switch tag := field.Tag.Get("json"); {
		case tag == "-" || strings.Contains(tag, ",omitzero") && value.IsZero():
		case field.Anonymous && value.Kind() == reflect.Struct:
			err = completeFields(value, addressable)
		case field.IsExported():
			err = complete(value, addressable)
		}
	}
	return err
}

func encodesItself(t reflect.Type) bool {
	return t.Implements(marshaler) || t.Implements(textMarshaler)
}

func hasExportedField(t reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}
