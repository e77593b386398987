package mango

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
)

// noBookmark is what CouchDB gives for a first page that is empty.
const noBookmark = "nil"

// Bookmark returns where the next page begins. As in CouchDB it is never empty, and an empty page returns the
// bookmark that it was given.
func (r *Rows) Bookmark() string {
	if r.last == nil {
		return cmp.Or(r.bookmark, noBookmark)
	}
	document, values := documentOf(r.last.Key, r.last.Value), []any{r.orderID()}
	for _, column := range r.columns {
		value, _ := column.in(document)
		values = append(values, value)
	}
	return base64.RawURLEncoding.EncodeToString(encode(values))
}

// orderID keeps a bookmark from being used in another order, where it would skip or repeat rows.
func (r *Rows) orderID() string {
	spelled := fmt.Append(nil, r.query.descending)
	for _, column := range r.columns {
		spelled = fmt.Appendf(spelled, " %x", column.name)
	}
	hash := sha256.Sum256(spelled)
	return fmt.Sprintf("%x", hash[:4])
}

// resume leaves out all up to the bookmark's row, which need not exist any more.
func (r *Rows) resume() error {
	text, err := base64.RawURLEncoding.DecodeString(r.bookmark)
	decoded, _ := decode(text)
	values, _ := decoded.([]any)
	if err != nil || len(values) != 1+len(r.columns) || values[0] != r.orderID() {
		return errBookmark
	}
	key, isKey := values[len(values)-1].(string)
	if !isKey {
		return errBookmark
	}
	for i, column := range r.columns {
		r.after = append(r.after, column.ordered(values[1+i]))
	}
	passed := 1
	if r.query.descending {
		passed = -1
	}
	r.spans = slices.DeleteFunc(r.spans, func(s span) bool { return s.compare(r.after) == passed })
	if r.inKeyOrder() {
		r.start = max(r.start, key+"\x00")
	}
	return nil
}

var errBookmark = errors.New("invalid_bookmark: the bookmark is not from this query, or its index has changed")
