package indenture

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxKeyBytes      = 512
	defaultPageItems = 100
	maxPageItems     = 1000
)

// Key locates one value of the state. An empty Contract means the contract's own.
type Key struct {
	Contract string `json:"contract,omitempty"`
	Key      string `json:"key"`
}

// Item is a key with its value, which is nil if the key is absent.
type Item struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`

	call *Call
}

// Decode is [Call.Get] for an item that is already at hand.
func (item Item) Decode(out any) bool {
	if item.Value == nil || out == nil {
		return item.Value != nil
	}
	if err := Unmarshal(item.Value, out); err != nil {
		item.call.halt(Fatal("unexpected_error", "key %q: %v", item.Key, err))
	}
	return true
}

// Range selects keys, which sort by UTF-8 byte. Every field is optional.
type Range struct {
	Contract string `json:"contract,omitempty"`
	Prefix   string `json:"prefix,omitempty"`
	// Start is included. End and After are not.
	Start string `json:"start,omitempty"`
	End   string `json:"end,omitempty"`
	After string `json:"after,omitempty"`
	// Limit is the size of a page: 100 by default, and 1,000 at most.
	Limit int `json:"limit,omitempty"`
}

func (r Range) contains(key string) bool {
	return strings.HasPrefix(key, r.Prefix) && key >= r.Start && key > r.After && (r.End == "" || key < r.End)
}

// Page is a part of a range or a query. Unless Next is empty, pass it as After for the next page. A page
// may be short, or empty, and still have a successor.
type Page struct {
	Items []Item `json:"items"`
	Next  string `json:"next"`
}

// reader is the ledger without the current call's writes.
type reader interface {
	get(keys []Key) ([]json.RawMessage, error)
	page(keys Range) (Page, error)
	find(wanted search) (Page, error)
	transaction(id string) (*Transaction, error)
}

// Get decodes one of the contract's own keys into out, unless out is nil, and reports whether the
// key exists. An absent key leaves out as it is. A value that does not fit out is fatal, so read
// what others control into a [json.RawMessage] and pass that to [Unmarshal].
func (c *Call) Get(key string, out any) bool { return c.GetFrom("", key, out) }

// GetFrom is Get for any contract's key.
func (c *Call) GetFrom(contract, key string, out any) bool {
	if value, found := c.local(Key{contract, key}); found {
		return Item{key, value, c}.Decode(out)
	}
	return c.GetMany(Key{contract, key})[0].Decode(out)
}

// GetMany reads keys in at most one round trip, and returns an item for each, in order.
func (c *Call) GetMany(keys ...Key) []Item {
	items := make([]Item, len(keys))
	var missing []Key
	var positions []int
	for i, key := range keys {
		value, found := c.local(key)
		items[i] = Item{key.Key, value, c}
		if !found {
			c.checkKey(key.Key)
			missing = append(missing, Key{cmp.Or(key.Contract, c.Receiver), key.Key})
			positions = append(positions, i)
		}
	}
	if len(missing) == 0 {
		return items
	}
	values, err := c.reader.get(missing)
	if err != nil {
		c.halt(err)
	}
	for i, position := range positions {
		items[position].Value = nilIfNull(values[i])
	}
	return items
}

// Page reads one page of a range, with the call's own writes and deletes laid over it.
func (c *Call) Page(keys Range) Page {
	keys.Contract = cmp.Or(keys.Contract, c.Receiver)
	keys.Limit = c.pageSize(keys.Limit)
	for _, bound := range []string{keys.Prefix, keys.Start, keys.End, keys.After} {
		if bound != "" {
			c.checkKey(bound)
		}
	}
	page, err := c.reader.page(keys)
	if err != nil {
		c.halt(err)
	}
	if keys.Contract == c.Receiver && len(c.writes) > 0 {
		page = overlay(page, keys, c.writes)
	}
	for i := range page.Items {
		page.Items[i].call = c
	}
	return page
}

func (c *Call) pageSize(limit int) int {
	if limit < 0 || limit > maxPageItems {
		c.halt(Refuse("invalid_range", "a page has 1 to %d items, not %d", maxPageItems, limit))
	}
	return cmp.Or(limit, defaultPageItems)
}

// Scan yields every item of a range, reading a page when it needs one. Each page is a read, so a
// loop that stops early should set a small Limit: it then conflicts with fewer writers.
func (c *Call) Scan(keys Range) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for rest := keys; ; {
			page := c.Page(rest)
			for _, item := range page.Items {
				if value, written := c.writes[item.Key]; written && c.owns(keys.Contract) {
					item.Value = value // the loop's body may have changed it since the page was read
				}
				if item.Value != nil && !yield(item) {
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

// overlay lays writes over the stretch of keys that the page covers.
func overlay(page Page, keys Range, writes map[string]json.RawMessage) Page {
	page.Items = slices.DeleteFunc(page.Items, func(item Item) bool {
		_, written := writes[item.Key]
		return written
	})
	for key, value := range writes {
		if value != nil && keys.contains(key) && (page.Next == "" || key <= page.Next) {
			page.Items = append(page.Items, Item{Key: key, Value: value})
		}
	}
	return firstPage(page, keys.Limit)
}

// firstPage sorts the items and keeps no more than limit.
func firstPage(page Page, limit int) Page {
	slices.SortFunc(page.Items, func(a, b Item) int { return strings.Compare(a.Key, b.Key) })
	if len(page.Items) > limit {
		return Page{page.Items[:limit], page.Items[limit-1].Key}
	}
	return page
}

func (c *Call) owns(contract string) bool { return contract == "" || contract == c.Receiver }

// local finds a value that needs no round trip.
func (c *Call) local(key Key) (json.RawMessage, bool) {
	if !c.owns(key.Contract) {
		return nil, false
	}
	if value, written := c.writes[key.Key]; written {
		return value, true
	}
	value, found := c.known[key.Key]
	if found {
		c.used[key.Key] = struct{}{}
	}
	return value, found
}

// checkKey refuses rather than fails, since a key is usually made from a caller's args.
func (c *Call) checkKey(key string) {
	if key == "" || len(key) > maxKeyBytes || strings.IndexByte(key, 0) >= 0 || !utf8.ValidString(key) {
		c.halt(Refuse("invalid_key", "a key is 1 to %d bytes of UTF-8 without NUL, unlike %.64q", maxKeyBytes, key))
	}
}
