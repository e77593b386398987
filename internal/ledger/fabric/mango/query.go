package mango

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// maxQueryBytes bounds the text of a query, and maxSelectorBytes its selector once that is parsed.
	maxQueryBytes    = 256 << 10
	maxSelectorBytes = 16 << 20
	// textByteBytes is about the most that a byte of JSON decodes to.
	textByteBytes = 32
)

// Query is a request to CouchDB's _find.
type Query struct {
	selector   *selector
	sort       []field
	descending bool
	// fields is nil where the whole value is wanted.
	fields []field
	skip   int
	// design and name are those of the index that is asked for, if any.
	design, name string
	bookmark     string
	// sizeBytes is about the memory that it takes.
	sizeBytes int
}

// Parse reads a query. Its error may be an *Unsupported.
func Parse(text string) (*Query, error) {
	if len(text) > maxQueryBytes {
		return nil, unsupported("a query has at most %d bytes, not %d", maxQueryBytes, len(text))
	}
	decoded, valid := decode([]byte(text))
	members, isObject := decoded.(object)
	if !valid || !isObject {
		return nil, errors.New(`a query must be a JSON object, such as {"selector":{"owner":"tom"}}`)
	}
	if _, given := members["selector"]; !given {
		return nil, errors.New("missing_required_key: missing required key: selector")
	}
	q := &Query{sizeBytes: textByteBytes * len(text)}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if err := q.parseMember(name, members[name]); err != nil {
			return nil, err
		}
	}
	return q, nil
}

func (q *Query) parseMember(name string, value any) (err error) {
	valid := true
	switch name {
	case "selector":
		within := room{limit: maxSelectorBytes}
		q.selector, err = parseSelector(value, &within)
		q.sizeBytes += within.used
	case "sort":
		q.sort, q.descending, err = parseSort(value)
	case "fields":
		q.fields, err = parseFields(value)
	case "use_index":
		valid = q.parseUseIndex(value)
	case "bookmark":
		q.bookmark, valid = value.(string)
		valid = valid || value == nil
	case "skip":
		n := integers([]any{value})
		if valid = n != nil && n[0].Sign() >= 0 && n[0].BitLen() < 32; valid {
			q.skip = int(n[0].Int64())
		}
	case "limit": // a peer replaces it, so only a page's size limits a query
	case "conflicts", "stable", "update", "execution_stats": // these and the next change nothing that a peer shows
		_, valid = value.(bool)
	case "stale":
		valid = value == "ok" || value == false
	case "r":
		n := integers([]any{value})
		valid = n != nil && n[0].Sign() > 0
	default:
		return fmt.Errorf("invalid_key: invalid key %.80q for this request", name)
	}
	if !valid {
		return fmt.Errorf("invalid_value: the value of %s is invalid", name)
	}
	return err
}

// parseSort reads a list such as ["a", {"b": "asc"}].
func parseSort(value any) (fields []field, descending bool, err error) {
	list, isList := value.([]any)
	if !isList {
		return nil, false, errors.New("invalid_sort_json: sort must be an array of sort specs")
	}
	for i, spec := range list {
		name, direction := sortSpec(spec)
		switch {
		case name == "" || direction != "asc" && direction != "desc":
			return nil, false, errors.New(`invalid_sort_field: each is a name, {"NAME":"asc"} or {"NAME":"desc"}`)
		case i > 0 && descending != (direction == "desc"):
			return nil, false, errors.New("unsupported_mixed_sort: all fields must have the same direction")
		case i == maxSortFields:
			return nil, false, unsupported("a sort has at most %d fields", maxSortFields)
		}
		f, err := parseField(name)
		if err == nil {
			err = f.checkStored()
		}
		if err != nil {
			return nil, false, err
		}
		fields, descending = append(fields, f), direction == "desc"
	}
	return fields, descending, nil
}

const maxSortFields = 16

func sortSpec(spec any) (name, direction string) {
	members, _ := spec.(object)
	if len(members) != 1 {
		name, _ = spec.(string)
		return name, "asc"
	}
	for name = range members {
		direction, _ = members[name].(string)
	}
	return name, direction
}

func parseFields(value any) ([]field, error) {
	list, isList := value.([]any)
	if !isList {
		return nil, errors.New("fields definition must be an array")
	}
	fields := make([]field, len(list))
	for i, element := range list {
		name, _ := element.(string)
		var err error
		if fields[i], err = parseField(name); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

const designPrefix = "_design/"

// parseUseIndex takes "DESIGN", "DESIGN/NAME", ["DESIGN"] and ["DESIGN", "NAME"].
func (q *Query) parseUseIndex(value any) bool {
	var parts []string
	switch value := value.(type) {
	case nil:
	case string:
		parts = strings.SplitN(strings.TrimPrefix(value, designPrefix), "/", 2)
	case []any:
		for _, element := range value {
			part, isText := element.(string)
			if !isText {
				return false
			}
			parts = append(parts, part)
		}
	default:
		return false
	}
	padded := append(slices.Clip(parts), "", "")
	q.design, q.name = strings.TrimPrefix(padded[0], designPrefix), padded[1]
	return len(parts) <= 2
}
