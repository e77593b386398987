package indenture

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"maps"
)

// Query selects records of a collection, in the order of one of its indexes. Ties are ordered by key.
type Query struct {
	// Contract is the contract's own if it is empty.
	Contract   string `json:"contract,omitempty"`
	Collection string `json:"collection"`
	// Index lists the fields of an index, as the ABI does.
	Index []string `json:"index"`
	// Equal holds values for the index's first fields. A nil one matches the records that lack the field.
	Equal []any `json:"equal,omitempty"`
	// GT, GTE, LT and LTE bound the field that follows those of Equal, unless they are nil.
	GT         any  `json:"gt,omitempty"`
	GTE        any  `json:"gte,omitempty"`
	LT         any  `json:"lt,omitempty"`
	LTE        any  `json:"lte,omitempty"`
	Descending bool `json:"descending,omitempty"`
	// After is the Next of the page before.
	After string `json:"after,omitempty"`
	// Limit is the size of a page: 100 by default, and 1,000 at most.
	Limit int `json:"limit,omitempty"`
}

// search is a query with the call's unsent writes, which the reader lays over the records.
type search struct {
	Query
	Writes map[string]json.RawMessage `json:"writes,omitempty"`
}

// FindPage reads one page of a query, with the call's own writes and deletes laid over it.
func (c *Call) FindPage(query Query) Page {
	query.Contract = cmp.Or(query.Contract, c.Receiver)
	query.Limit = c.pageSize(query.Limit)
	wanted := search{Query: query}
	if c.owns(query.Contract) {
		wanted.Writes = c.writes
	}
	page, err := c.reader.find(wanted)
	if err != nil {
		c.halt(err)
	}
	for i := range page.Items {
		page.Items[i].call = c
	}
	return page
}

// Find yields every record of a query, reading a page when it needs one. It yields a key only once, even if the loop
// moves the record further along the index.
func (c *Call) Find(query Query) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		seen, rest := map[string]bool{}, query
	pages:
		for {
			page, writes := c.FindPage(rest), maps.Clone(c.writes)
			for _, item := range page.Items {
				if seen[item.Key] {
					continue
				}
				now, isWritten := c.writes[item.Key]
				if then, was := writes[item.Key]; c.owns(query.Contract) && isWritten &&
					(!was || !bytes.Equal(now, then)) {
					continue pages // the loop has changed it, so it may no longer match
				}
				seen[item.Key] = true
				if !yield(item) {
					return
				}
			}
			rest.After = page.Next
			if rest.After == "" {
				return
			}
		}
	}
}
