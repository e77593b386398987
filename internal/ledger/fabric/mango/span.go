package mango

import (
	"bytes"
	"slices"
)

// maxSpans bounds the stretches of an index into which $in and $or split a query. Past it they are read as one.
const maxSpans = 2_000

// interval holds the ordered values from low up to, but without, high.
type interval struct {
	low, high []byte
	// atValue is set if low is a whole value.
	atValue bool
}

var everything = interval{low: []byte{nullTag}, high: []byte{objectTag + 1}}

func beginning(prefix []byte) interval { return interval{low: prefix, high: past(prefix)} }
func exactly(value []byte) interval    { return interval{value, past(value), true} }

func (i interval) isOneValue() bool { return i.atValue && bytes.Equal(i.high, past(i.low)) }

// intervals returns some that hold a field's value in every match. They are in order, and do not overlap.
func (s *selector) intervals(name string) (all []interval) {
	switch {
	case s == nil || s.findsNothing() || s.negated:
		return []interval{everything}
	case s.operator == "$and":
		all = []interval{everything}
		for _, child := range s.children {
			all = intersect(all, child.intervals(name))
		}
		return all
	case s.operator == "$or":
		for _, child := range s.children {
			all = append(all, child.intervals(name)...)
		}
		return unite(all)
	case s.field.name != name:
		return []interval{everything}
	}
	only := everything
	switch s.operator {
	case "$eq":
		only = exactly(s.ordered)
	case "$gte":
		only.low, only.atValue = s.ordered, true
	case "$gt":
		only.low = past(s.ordered)
	case "$lt":
		only.high = s.ordered
	case "$lte":
		only.high = past(s.ordered)
	case "$beginsWith":
		only = beginning(s.field.orderedPrefix(s.arg.(string)))
	case "$in":
		for value := range s.set {
			all = append(all, exactly([]byte(value)))
		}
		return unite(append(all, beginning([]byte{arrayTag}))) // it also matches an array by its elements
	}
	return []interval{only}
}

func intersect(a, b []interval) (both []interval) {
	for len(a) > 0 && len(b) > 0 {
		if bytes.Compare(a[0].high, b[0].high) > 0 {
			a, b = b, a
		}
		common := a[0]
		if bytes.Compare(b[0].low, common.low) > 0 {
			common.low, common.atValue = b[0].low, b[0].atValue
		}
		if bytes.Compare(common.low, common.high) < 0 {
			both = append(both, common)
		}
		a = a[1:]
	}
	return both
}

func unite(all []interval) (united []interval) {
	slices.SortStableFunc(all, func(a, b interval) int { return bytes.Compare(a.low, b.low) })
	for _, next := range all {
		last := len(united) - 1
		if last < 0 || bytes.Compare(next.low, united[last].high) >= 0 {
			united = append(united, next)
		} else if bytes.Compare(next.high, united[last].high) > 0 {
			united[last].high = next.high
		}
	}
	if len(united) > maxSpans {
		return enclose(united)
	}
	return united
}

func enclose(all []interval) []interval {
	return []interval{{low: all[0].low, high: all[len(all)-1].high}}
}

// span is the rows of an index whose first columns have certain values, and whose next is in an interval.
type span struct {
	known [][]byte
	interval
}

// spansOf returns spans that hold every match, in order.
func spansOf(s *selector, columns []field) []span {
	spans := []span{{interval: everything}}
	for place, column := range columns {
		intervals := s.intervals(column.name)
		if len(intervals) > 1 && len(spans)*len(intervals) > maxSpans {
			intervals = enclose(intervals)
		}
		var narrower []span
		for _, wide := range spans {
			if place > 0 && (len(wide.known) < place-1 || !wide.isOneValue()) {
				narrower = append(narrower, wide)
				continue
			}
			if place > 0 {
				wide.known = append(slices.Clip(wide.known), wide.low)
			}
			for _, next := range intervals {
				narrower = append(narrower, span{wide.known, next})
			}
		}
		spans = narrower
	}
	return spans
}

// compare tells whether the row with these parts is before the span, in it or after it.
func (s *span) compare(parts [][]byte) int {
	if order := slices.CompareFunc(parts[:len(s.known)], s.known, bytes.Compare); order != 0 {
		return order
	}
	switch next := parts[len(s.known)]; {
	case bytes.Compare(next, s.low) < 0:
		return -1
	case bytes.Compare(next, s.high) >= 0:
		return 1
	}
	return 0
}

// Stretch holds the entries of an index from Start up to, but without, End.
type Stretch struct{ Start, End []byte }

// stretch holds the entries of the span's rows, and may hold others.
func (s *span) stretch() Stretch {
	known := appendCut(nil, s.known)
	if s.isOneValue() {
		known = appendCut(known, [][]byte{s.low})
		return Stretch{known, past(known)}
	}
	high := s.high
	if len(high) > maxPartBytes {
		high = past(head(high))
	}
	return Stretch{slices.Concat(known, head(s.low)), slices.Concat(known, high)}
}

// stretchAfter is stretch for the rows that follow one of the span's own.
func (s *span) stretchAfter(parts [][]byte, descending bool) Stretch {
	stretch, cluster := s.stretch(), clusterOf(parts, len(s.known))
	switch entry := appendCut(nil, parts); {
	case cluster == nil && descending:
		stretch.End = entry
	case cluster == nil:
		stretch.Start = past(entry)
	case descending:
		stretch.End = past(cluster)
	default:
		stretch.Start = cluster
	}
	return stretch
}
