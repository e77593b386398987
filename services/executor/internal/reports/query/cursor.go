package query

import (
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"regexp"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// cursor is the place of a page's last row. It holds only what that row showed its reader.
type cursor struct {
	// Order tells the cursor of another order.
	Order  uint32    `json:"o"`
	Values []*string `json:"v"`
}

var computedNumber = regexp.MustCompile(`^-?\d{1,200}(\.\d{1,1000})?$`)

// orderID leaves out the columns' places, so that a cursor outlasts an update which adds a field.
func (q *Query) orderID() uint32 {
	var described []byte
	for _, t := range q.order {
		described = fmt.Append(described, t.name, ",", t.sqlType(), t.descending, t.nullsFirst)
	}
	return crc32.ChecksumIEEE(described)
}

// Cursor returns the next of a page that ends with a row.
func (q *Query) Cursor(row Row) string {
	c := cursor{Order: q.orderID(), Values: make([]*string, len(q.order))}
	for i, t := range q.order {
		if cell := row[len(q.outputs)+i]; cell != nil {
			c.Values[i] = new(t.text(cell))
		}
	}
	return base64.RawURLEncoding.EncodeToString(jsonx.MustMarshal(c))
}

func (q *Query) parseCursor(text string) error {
	if text == "" {
		return nil
	}
	refusal := invalid("cursor must be the next of the page before, with the same order and select")
	var c cursor
	encoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || jsonx.Unmarshal(encoded, &c) != nil || c.Order != q.orderID() || len(c.Values) != len(q.order) {
		return refusal
	}
	for i, t := range q.order {
		switch value := c.Values[i]; {
		case value == nil:
		case t.isComputed:
			if !computedNumber.MatchString(*value) {
				return refusal
			}
		default:
			if *value, err = t.parse(*value); err != nil {
				return refusal
			}
		}
	}
	q.after = c.Values
	return nil
}
