// Package mango answers CouchDB's queries as a Fabric peer with CouchDB 3.4 does. Chaincode can put any answer into
// its result, so all of it is part of the rules, with the wording of its errors.
package mango

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// idField is the member under which a document shows its key.
const idField = "_id"

// Unsupported is the error for a query that CouchDB might answer and this package cannot.
type Unsupported struct{ Reason string }

func (u *Unsupported) Error() string { return u.Reason }

func unsupported(format string, args ...any) error { return &Unsupported{fmt.Sprintf(format, args...)} }

// object is a JSON object. The other values are nil, bool, json.Number, string and []any.
type object = map[string]any

// decode uses the library that a peer uses, so that repeated names and invalid UTF-8 mean the same.
func decode(text []byte) (value any, valid bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil, false
	}
	_, err := decoder.Token()
	return value, err == io.EOF
}

// encode sorts members by name, as a peer does.
func encode(value any) []byte {
	text, _ := json.Marshal(value) // it came from decode
	return text
}

// documentOf returns a record as a selector sees it. A value that is no JSON object has only its key.
func documentOf(key string, value []byte) object {
	decoded, valid := decode(value)
	document, isObject := decoded.(object)
	if !valid || !isObject {
		document = object{}
	}
	document[idField] = key
	return document
}

// field is a name such as "owner.city", with its steps.
type field struct {
	name  string
	steps []string
}

// parseField splits a name at each dot that follows no backslash.
func parseField(name string) (field, error) {
	f, start := field{name: name}, 0
	for i := 0; i <= len(name); i++ {
		if i < len(name) && (name[i] != '.' || i > 0 && name[i-1] == '\\') {
			continue
		}
		if i == start {
			return f, fmt.Errorf("invalid_field_name: %.80q has an empty part", name)
		}
		f.steps, start = append(f.steps, strings.ReplaceAll(name[start:i], `\`, "")), i+1
	}
	return f, nil
}

// checkStored refuses a member that CouchDB or a peer adds to each document.
func (f field) checkStored() error {
	switch f.steps[0] {
	case "_rev", "_attachments", "~version":
		return unsupported("the field %s exists only in CouchDB", f.steps[0])
	}
	return nil
}

type presence int

const (
	present presence = iota
	// absent is a member that an object lacks.
	absent
	// unreachable is a step into a value that has no members, or past the end of an array.
	unreachable
)

func (f field) in(value any) (any, presence) {
	for _, step := range f.steps {
		switch parent := value.(type) {
		case object:
			member, found := parent[step]
			if !found {
				return nil, absent
			}
			value = member
		case []any:
			place, err := strconv.Atoi(step)
			if err != nil || place < 0 || place >= len(parent) {
				return nil, unreachable
			}
			value = parent[place]
		default:
			return nil, unreachable
		}
	}
	return value, present
}

// project returns a document with only some fields. A peer takes the key out again.
func project(document object, fields []field) []byte {
	kept := object{}
	for _, f := range fields {
		if value, found := f.in(document); found == present {
			set(kept, f.steps, value)
		}
	}
	delete(kept, idField)
	return encode(kept)
}

func set(parent object, steps []string, value any) {
	for _, step := range steps[:len(steps)-1] {
		if parent[step] == nil {
			parent[step] = object{}
		}
		child, isObject := parent[step].(object)
		if !isObject {
			return // an array, which an earlier field has kept whole
		}
		parent = child
	}
	parent[steps[len(steps)-1]] = value
}
