package abi

import (
	"errors"
	"strings"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

var (
	errNoObject  = errors.New("is a member of the value, which must be an object")
	errNoKeyPart = errors.New("is a part of the key, which has too few")
)

// Misfit names the first field of a record that does not fit its collection.
type Misfit struct {
	Field  string
	Reason error
}

func (m *Misfit) Error() string { return "field " + m.Field + " " + m.Reason.Error() }

// Row returns the fields of a record, whose key has the collection's prefix. It takes any value: a field that does
// not fit is null. Indexes and reports both get their values here, so they agree.
func (c *Collection) Row(key string, value jsonx.Raw) ([]Value, *Misfit) {
	row := make([]Value, len(c.Fields))
	return row, c.scan(key, value, row)
}

// Check is Row without the fields. For a plain record it allocates nothing.
func (c *Collection) Check(key string, value jsonx.Raw) *Misfit { return c.scan(key, value, nil) }

func (c *Collection) scan(key string, value jsonx.Raw, row []Value) (first *Misfit) {
	var members [maxFields]jsonx.Raw
	isObject := !c.hasMembers || c.readMembers(value, &members)
	var buffer, partBuffer [128]byte
	for i := range c.Fields {
		field := &c.Fields[i]
		var text []byte
		var err error
		switch {
		case field.source == fromKey:
			part, found := c.keyPart(key, field.keyPart)
			text = append(partBuffer[:0], part...)
			if !found {
				err = errNoKeyPart
			}
		case field.source == fromValue:
			text, err = field.Type.unquote(value)
		case !isObject:
			err = errNoObject
		case jsonx.IsNull(members[i]):
			continue
		default:
			text, err = field.Type.unquote(members[i])
		}
		if err == nil {
			text, err = field.Type.canonical(buffer[:0], text)
		}
		if err == nil && field.Indexed && field.Type == Text && len(text) > MaxIndexedTextBytes {
			err = errLongText
		}
		if err != nil && first == nil {
			first = &Misfit{Field: field.Name, Reason: err}
		} else if err == nil && row != nil {
			row[i] = Value{Text: string(text), Valid: true}
		}
	}
	return first
}

// readMembers finds the value of each field, or reports that the value is no object.
func (c *Collection) readMembers(value jsonx.Raw, members *[maxFields]jsonx.Raw) bool {
	p := jsonx.NewPlain(value)
	for name := range p.Members() {
		member := p.Value()
		if i, declared := c.places[string(name)]; declared {
			members[i] = member
		}
	}
	if p.Done() {
		return true
	}
	var object map[string]jsonx.Raw
	if value.Kind() != '{' || jsonx.Unmarshal(value, &object) != nil {
		return false
	}
	for i, field := range c.Fields {
		members[i] = object[field.Name]
	}
	return true
}

func (c *Collection) keyPart(key string, place int) (part string, found bool) {
	part = strings.TrimPrefix(key, c.Prefix)
	for range place {
		_, part, found = strings.Cut(part, keySeparator)
		if !found {
			return "", false
		}
	}
	if place < c.keyParts-1 {
		part, _, _ = strings.Cut(part, keySeparator)
	}
	return part, true
}
