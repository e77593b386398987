package client

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Condition compares a field with a value, which stays text whatever it holds.
type Condition struct {
	// Operator is one of eq, neq, gt, gte, lt, lte, like, ilike, is and in, perhaps after "not.".
	Field, Operator string
	// Values has one item, except for in.
	Values []any
}

// Where makes a Condition.
func Where(field, operator string, values ...any) Condition {
	return Condition{field, operator, values}
}

// Selection picks records of a collection. Order and Select are written as in the API: "due.desc", "count()".
type Selection struct {
	Where         []Condition
	Order, Select []string
	// PageSize is how many records one request fetches.
	PageSize int
}

// Record is an item of a collection, where a Selection has no Select.
type Record[Value any] struct {
	Key      string `json:"key"`
	Value    Value  `json:"value"`
	BlockNum int64  `json:"block_num"`
}

func (Record[Value]) isRecord() {}

// Collection yields all items that a selection picks, page by page. An error is the last that it yields.
func Collection[Item any](
	ctx context.Context, s *Session, contract, name string, selection Selection,
) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		var none Item
		query, err := selection.query()
		if _, whole := any(none).(interface{ isRecord() }); whole && len(selection.Select) > 0 {
			err = errors.New("the rows of a Select are no Records: give Collection a type that has their columns")
		}
		for err == nil {
			var page struct {
				Items []Item
				Next  *string
			}
			err = s.read(ctx, http.MethodGet, pathOf("collections", contract, name)+"?"+query.Encode(), nil, &page)
			if err != nil {
				break
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == nil {
				return
			}
			query.Set("cursor", *page.Next)
		}
		yield(none, err)
	}
}

var escapeQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (s Selection) query() (url.Values, error) {
	query := url.Values{}
	for _, c := range s.Where {
		texts, err := c.operands()
		var operand string
		switch {
		case err != nil:
			return nil, err
		case strings.TrimPrefix(c.Operator, "not.") == "in":
			for i := range texts {
				texts[i] = `"` + escapeQuotes.Replace(texts[i]) + `"`
			}
			operand = "(" + strings.Join(texts, ",") + ")"
		case len(texts) == 1:
			operand = texts[0]
		default:
			return nil, fmt.Errorf("%s of %s takes one value, not %d", c.Operator, c.Field, len(texts))
		}
		// In quotes, a field may have a parameter's name.
		query.Add(`"`+c.Field+`"`, c.Operator+"."+operand)
	}
	for name, terms := range map[string][]string{"order": s.Order, "select": s.Select} {
		if len(terms) > 0 {
			query.Set(name, strings.Join(terms, ","))
		}
	}
	if s.PageSize != 0 {
		query.Set("limit", strconv.Itoa(s.PageSize))
	}
	return query, nil
}

// operands spells the values as JSON does, with a string's quotes left out. A slice stands for its items.
func (c Condition) operands() (texts []string, err error) {
	encoded, err := encode(c.Values)
	var values []any
	if err == nil {
		err = Decode(encoded, &values)
	}
	if len(values) == 1 {
		if items, isSlice := values[0].([]any); isSlice {
			values = items
		}
	}
	for _, value := range values {
		switch value.(type) {
		case nil:
			texts = append(texts, "null")
		case []any, map[string]any:
			return nil, fmt.Errorf("%s cannot be compared with a list or an object", c.Field)
		default:
			texts = append(texts, fmt.Sprint(value))
		}
	}
	return texts, err
}
