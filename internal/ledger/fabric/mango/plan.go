package mango

import (
	"cmp"
	"slices"
)

// chooseIndex picks the index that CouchDB would, since that decides the order of a query without a sort. It returns
// nil if none can serve the query.
func (q *Query) chooseIndex(indexes []Index) *Index {
	var usable []*Index
	for i := range indexes {
		if index := &indexes[i]; (index.Filter == nil || q.asksFor(index)) && q.canUse(index) {
			usable = append(usable, index)
		}
	}
	if slices.ContainsFunc(usable, q.asksFor) {
		usable = slices.DeleteFunc(usable, func(index *Index) bool { return !q.asksFor(index) })
	}
	if len(usable) == 0 {
		return nil
	}
	return slices.MinFunc(usable, func(a, b *Index) int {
		return cmp.Or(cmp.Compare(q.boundedFields(b), q.boundedFields(a)), cmp.Compare(len(a.Fields), len(b.Fields)),
			cmp.Compare(a.Design, b.Design), cmp.Compare(a.Name, b.Name))
	})
}

func (q *Query) asksFor(index *Index) bool {
	return q.design != "" && q.design == index.Design && (q.name == "" || q.name == index.Name)
}

// canUse reports whether an index holds every match, in the order that is asked for.
func (q *Query) canUse(index *Index) bool {
	sorted := make([]string, len(q.sort))
	for i, f := range q.sort {
		sorted[i] = f.name
	}
	for _, name := range index.Fields {
		if name != idField && !slices.Contains(sorted, name) && !q.selector.requires(name) {
			return false
		}
	}
	rest := index.Fields
	for len(sorted) > 0 && len(rest) > 0 && rest[0] != sorted[0] && q.tests(rest[0], "$eq") {
		rest = rest[1:]
	}
	return len(sorted) <= len(rest) && slices.Equal(rest[:len(sorted)], sorted)
}

// boundedFields counts an index's first fields for which CouchDB finds a range.
func (q *Query) boundedFields(index *Index) int {
	for i, name := range index.Fields {
		if !q.tests(name, "$eq", "$lt", "$lte", "$gt", "$gte", "$beginsWith", "$exists") {
			return i
		}
	}
	return len(index.Fields)
}

// tests reports whether every match must pass one of some operators on a field.
func (q *Query) tests(name string, operators ...string) bool {
	return slices.ContainsFunc(q.selector.conjuncts(name), func(leaf *selector) bool {
		return slices.Contains(operators, leaf.operator)
	})
}

// keyBounds returns a range of keys that holds every match. An empty end has no bound.
func (q *Query) keyBounds() (start, end string) {
	for _, leaf := range q.selector.conjuncts(idField) {
		key, isKey := leaf.arg.(string)
		if !isKey {
			continue
		}
		var from, to string
		switch leaf.operator {
		case "$eq":
			from, to = key, key+"\x00"
		case "$gt", "$gte":
			from = key
		case "$lt", "$lte":
			to = key + "\x00"
		case "$beginsWith":
			from, to = key, key+"\xff"
		}
		start = max(start, from)
		if to != "" && (end == "" || to < end) {
			end = to
		}
	}
	return start, end
}
