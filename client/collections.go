package client

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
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

// Collection yields all items that a selection picks, page by page. An error is the last that it yields.
func Collection[Item any](
	ctx context.Context, s *Session, contract, name string, selection Selection,
) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		query, err := selection.query()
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
		var none Item
		yield(none, err)
	}
}

var escapeQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (s Selection) query() (url.Values, error) {
	query := url.Values{}
	for _, c := range s.Where {
		texts := make([]string, len(c.Values))
		isList := strings.TrimPrefix(c.Operator, "not.") == "in"
		for i, value := range c.Values {
			texts[i] = textOf(value)
			if isList {
				texts[i] = `"` + escapeQuotes.Replace(texts[i]) + `"`
			}
		}
		operand := strings.Join(texts, ",")
		if isList {
			operand = "(" + operand + ")"
		} else if len(texts) != 1 {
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

func textOf(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case time.Time:
		return value.Format(time.RFC3339Nano)
	default:
		return fmt.Sprint(value)
	}
}
