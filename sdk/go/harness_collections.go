package indenture

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The ledger's bounds on a field.
const (
	maxIndexedTextBytes = 256
	maxFieldDigits      = 100 // on each side of the point
)

// A field's rank is a string that sorts as the field does. This one is that of null, which comes last.
const nullRank = "\x02"

var (
	numberText = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$`)
	timeText   = regexp.MustCompile(`^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d))?$`)
)

// collection is one of an ABI's.
type collection struct {
	Prefix  string            `json:"prefix"`
	Fields  map[string]string `json:"fields"`
	Indexes [][]string        `json:"indexes"`
	Key     []string          `json:"key"`
	Value   string            `json:"value"`
	Private *mark             `json:"private"`
}

func (a *abi) collectionOf(key string) *collection {
	for _, each := range a.Collections {
		if strings.HasPrefix(key, each.Prefix) {
			return each
		}
	}
	return nil
}

// fields returns a record's fields by name, and whether its key and value have the declared form.
func (c *collection) fields(key string, stored json.RawMessage) (fields map[string]any, formed bool) {
	var value any
	_ = Unmarshal(stored, &value) // a stored value is JSON
	object, isObject := value.(map[string]any)
	parts := strings.SplitN(key[len(c.Prefix):], ":", len(c.Key))
	fields, formed = map[string]any{}, len(parts) == len(c.Key)
	for name, kind := range c.Fields {
		switch at := slices.Index(c.Key, name); {
		case name == c.Value:
			fields[name] = value
		case at < 0:
			fields[name], formed = object[name], formed && isObject
		case at >= len(parts):
		case kind == "integer" && numberText.MatchString(parts[at]):
			fields[name] = json.Number(parts[at])
		default:
			fields[name] = parts[at]
		}
	}
	return fields, formed
}

// members returns all that a template may name: a record's fields, and the other members of its value.
func (c *collection) members(key string, stored json.RawMessage) map[string]any {
	members := map[string]any{}
	_ = Unmarshal(stored, &members) // any other value has none
	fields, _ := c.fields(key, stored)
	maps.Copy(members, fields)
	return members
}

// check refuses a record that does not fit.
func (c *collection) check(key string, stored json.RawMessage) error {
	fields, formed := c.fields(key, stored)
	if !formed {
		return Refuse("invalid_record", "%.64q lacks a part of its collection's key, or its value is no object", key)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if _, fits := c.rankStored(name, fields[name]); !fits {
			return Refuse("invalid_record", "%.64q: the field %s is not of the type %s", key, name, c.Fields[name])
		}
	}
	return nil
}

// rankStored is rank for a record's field, whose text is bounded if it is in an index.
func (c *collection) rankStored(field string, value any) (rank string, fits bool) {
	indexed := slices.ContainsFunc(c.Indexes, func(index []string) bool { return slices.Contains(index, field) })
	if text, _ := value.(string); indexed && c.Fields[field] == "text" && len(text) > maxIndexedTextBytes {
		return nullRank, false
	}
	return c.rank(field, value)
}

// rank gives a value that does not fit the field the rank of null.
func (c *collection) rank(field string, value any) (rank string, fits bool) {
	text, isText := value.(string)
	number, isNumber := value.(json.Number)
	switch kind := c.Fields[field]; {
	case value == nil:
		return nullRank, true
	case kind == "text" && isText:
		rank, fits = text, !strings.Contains(text, "\x00")
	case kind == "decimal" && (isText || isNumber):
		rank, fits = rankNumber(text + string(number))
	case kind == "integer" && isNumber:
		if _, err := json.Number(wholeNumbers([]byte(number))).Int64(); err == nil {
			rank, fits = rankNumber(string(number))
		}
	case kind == "time" && isText:
		rank, fits = rankTime(strings.ToUpper(text))
	case kind == "boolean":
		_, fits = value.(bool)
		rank = fmt.Sprint(value)
	}
	if !fits {
		return nullRank, false
	}
	return "\x01" + rank + "\x00", true
}

// rankNumber makes a number positive and whole, and pads it.
func rankNumber(text string) (rank string, fits bool) {
	if !numberText.MatchString(text) {
		return "", false
	}
	plain, fits := withoutExponent(text, maxFieldDigits)
	whole, fraction, _ := strings.Cut(plain, ".")
	if !fits || len(fraction) > maxFieldDigits {
		return "", false
	}
	units, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", maxFieldDigits-len(fraction)), 10)
	offset := new(big.Int).Exp(big.NewInt(10), big.NewInt(2*maxFieldDigits), nil)
	return fmt.Sprintf("%0*d", 2*maxFieldDigits+1, units.Add(units, offset)), true
}

func rankTime(text string) (rank string, fits bool) {
	if !timeText.MatchString(text) {
		return "", false
	}
	if len(text) == len(time.DateOnly) {
		text += "T00:00:00Z"
	}
	at, err := time.Parse(time.RFC3339, text)
	at = at.UTC()
	return at.Format("2006-01-02T15:04:05.000000"), err == nil && at.Year() >= 1 && at.Year() <= 9999
}

// filter is a query in ranks.
type filter struct {
	equal  string
	field  string            // the one that is bounded
	bounds map[string]string // by operator
}

func (c *collection) filter(given Query) (f filter, err error) {
	var query Query // with the values that the ledger would get
	if err := Unmarshal(new(Call).encode(given), &query); err != nil {
		return f, err
	}
	bounds := map[string]any{"gt": query.GT, "gte": query.GTE, "lt": query.LT, "lte": query.LTE}
	maps.DeleteFunc(bounds, func(_ string, bound any) bool { return bound == nil })
	switch {
	case !slices.ContainsFunc(c.Indexes, func(index []string) bool { return slices.Equal(index, query.Index) }):
		return f, Refuse("invalid_find", "%s has no index %q", query.Collection, query.Index)
	case len(query.Equal)+min(len(bounds), 1) > len(query.Index):
		return f, Refuse("invalid_find", "the index has fewer fields than the query")
	case query.GT != nil && query.GTE != nil || query.LT != nil && query.LTE != nil:
		return f, Refuse("invalid_find", "a query has at most one lower and one upper bound")
	}
	rank := func(field string, value any) string {
		rank, fits := c.rank(field, value)
		if !fits {
			err = Refuse("invalid_find", "the value for %s is not of the type %s", field, c.Fields[field])
		}
		return rank
	}
	for i, value := range query.Equal {
		f.equal += rank(query.Index[i], value)
	}
	f.bounds = map[string]string{}
	for operator, bound := range bounds {
		f.field = query.Index[len(query.Equal)]
		f.bounds[operator] = rank(f.field, bound)
	}
	return f, err
}

func (f filter) admits(position string, ranks map[string]string) bool {
	rank := ranks[f.field]
	for operator, bound := range f.bounds {
		holds := map[string]bool{"gt": rank > bound, "gte": rank >= bound, "lt": rank < bound, "lte": rank <= bound}
		if rank == nullRank || !holds[operator] {
			return false
		}
	}
	return strings.HasPrefix(position, f.equal)
}

// find answers a query from all of the collection's records.
func (c *collection) find(query Query, records map[string]json.RawMessage) (page Page, err error) {
	wanted, err := c.filter(query)
	if err != nil {
		return page, err
	}
	after, err := hex.DecodeString(query.After)
	if err != nil {
		return page, Refuse("invalid_find", "after is not the next of an earlier page")
	}
	found := map[string]Item{} // by position in the index
	for key, value := range records {
		if value == nil || !strings.HasPrefix(key, c.Prefix) {
			continue
		}
		fields, _ := c.fields(key, value)
		position, ranks := "", map[string]string{}
		for _, name := range query.Index {
			ranks[name], _ = c.rankStored(name, fields[name])
			position += ranks[name]
		}
		position += key
		isNew := len(after) == 0 || position != string(after) && (position < string(after)) == query.Descending
		if isNew && wanted.admits(position, ranks) {
			found[position] = Item{Key: key, Value: value}
		}
	}
	positions := slices.Sorted(maps.Keys(found))
	if query.Descending {
		slices.Reverse(positions)
	}
	if len(positions) > query.Limit {
		positions, page.Next = positions[:query.Limit], hex.EncodeToString([]byte(positions[query.Limit-1]))
	}
	for _, position := range positions {
		page.Items = append(page.Items, found[position])
	}
	return page, nil
}
