package index

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
)

// batch holds the postings of the newest transactions, not yet sorted.
type batch struct {
	// text holds each posting's term, followed by its value.
	text    []byte
	entries []batchEntry
	// blockBytes is the size of the receipts that the postings came from.
	blockBytes int64
}

type batchEntry struct {
	position              int64
	start                 uint32
	termBytes, valueBytes uint16
}

// add takes b.text with a term appended to it.
func (b *batch) add(withTerm []byte, position int64, value []byte) {
	start, termBytes := len(b.text), len(withTerm)-len(b.text)
	b.entries = append(b.entries, batchEntry{position, uint32(start), uint16(termBytes), uint16(len(value))})
	b.text = withTerm
	b.text = append(b.text, value...)
}

func (b *batch) term(e batchEntry) Term { return b.text[e.start : e.start+uint32(e.termBytes)] }

// sorted yields the postings in a run's order. A transaction that ran a contract twice gives one.
func (b *batch) sorted() iter.Seq[Posting] {
	compare := func(x, y batchEntry) int {
		if order := bytes.Compare(b.term(x), b.term(y)); order != 0 {
			return order
		}
		return cmp.Compare(y.position, x.position)
	}
	slices.SortFunc(b.entries, compare)
	return func(yield func(Posting) bool) {
		for i, e := range b.entries {
			if i > 0 && e.position == b.entries[i-1].position && compare(e, b.entries[i-1]) == 0 {
				continue
			}
			value := b.text[e.start+uint32(e.termBytes):][:e.valueBytes]
			if !yield(Posting{Place: Place{b.term(e), e.position}, Value: value}) {
				return
			}
		}
	}
}
