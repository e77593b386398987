package mango

import (
	"bytes"
	"cmp"
	"slices"
)

// maxPage is how many records are read at once. It keeps a page of large values within what a call may read.
const maxPage = 100

// Record is a key and its value, as chaincode has written them.
type Record struct {
	Key   string
	Value []byte
}

// Source reads the world state, or one private collection.
type Source interface {
	// Scan returns the first limit records from the key start up to, but without, end. An empty end has no bound.
	Scan(start, end string, limit int) ([]Record, error)
	// Find returns the records of a page of an index's entries, and a cursor unless no page follows.
	Find(index *Index, stretch Stretch, descending bool, cursor string, limit int) ([]Record, string, error)
}

// Rows are the answer to a query. They are read as they are asked for.
type Rows struct {
	query *Query
	// paid is set once the query's own size is counted as work. That bounds the memory of a call's open queries.
	paid bool
	// columns give the order, and end with the key.
	columns []field
	index   *Index
	filter  *selector

	// These say what is yet to be read: spans of the index, or else a range of keys.
	spans      []span
	cursor     string
	start, end string
	ended      bool
	// pageSize grows while records fail to match.
	pageSize int

	// after is the place of the bookmark, or nil.
	after [][]byte
	// unsorted rows wait until all that could come before them has been read. With an index, that is their cluster.
	unsorted []row
	cluster  []byte
	ready    []row
	skip     int
	bookmark string
	last     *row
}

type row struct {
	Record
	parts [][]byte
}

// Open plans a query, given the indexes of the state that it reads. A bookmark replaces the query's own.
func (q *Query) Open(indexes []Index, bookmark string) (*Rows, error) {
	r := &Rows{query: q, skip: q.skip, ended: q.selector.findsNothing(), bookmark: cmp.Or(bookmark, q.bookmark)}
	if r.index = q.chooseIndex(indexes); r.index != nil {
		indexer, err := r.index.Compile()
		if err != nil {
			return nil, err
		}
		r.columns, r.filter, r.spans = indexer.columns, indexer.filter, spansOf(q.selector, indexer.columns)
		if q.descending {
			slices.Reverse(r.spans)
		}
	} else {
		r.columns = append(slices.Clip(q.sort), keyField)
		r.start, r.end = q.keyBounds()
	}
	if r.bookmark == "" || r.bookmark == noBookmark {
		return r, nil
	}
	return r, r.resume()
}

// inKeyOrder reports whether a scan meets the rows in their order.
func (r *Rows) inKeyOrder() bool { return r.columns[0].name == idField && !r.query.descending }

// Next returns a row, or nil at the end. wanted is how many the caller expects to take.
func (r *Rows) Next(source Source, budget *Budget, wanted int) (*Record, error) {
	if !r.paid {
		r.paid = true
		budget.spend(r.query.sizeBytes)
	}
	for len(r.ready) <= r.skip {
		r.skip, r.ready = r.skip-len(r.ready), nil
		if r.ended {
			return nil, nil
		}
		r.pageSize = min(max(wanted+r.skip, 2*r.pageSize, 1), maxPage)
		read := r.scan
		if r.index != nil {
			read = r.find
		}
		if err := read(source, budget); err != nil {
			return nil, err
		}
	}
	r.last, r.ready, r.skip = &r.ready[r.skip], r.ready[r.skip+1:], 0
	record := r.last.Record
	if r.query.fields != nil {
		for _, f := range r.query.fields {
			budget.spend(len(f.name))
		}
		record.Value = project(documentOf(record.Key, record.Value), r.query.fields)
	}
	return &record, budget.check()
}

func (r *Rows) scan(source Source, budget *Budget) error {
	var records []Record
	var err error
	if r.end == "" || r.start < r.end {
		records, err = source.Scan(r.start, r.end, r.pageSize)
	}
	if err != nil {
		return err
	}
	for _, record := range records {
		if found, matches := r.examine(record, budget); matches {
			r.unsorted = append(r.unsorted, found)
		}
		r.start = record.Key + "\x00"
	}
	r.ended = len(records) < r.pageSize
	if r.ended || r.inKeyOrder() {
		r.release()
	}
	return budget.check()
}

func (r *Rows) find(source Source, budget *Budget) error {
	if r.ended = len(r.spans) == 0; r.ended {
		return nil
	}
	current := &r.spans[0]
	stretch := current.stretch()
	if r.after != nil && current.compare(r.after) == 0 {
		stretch = current.stretchAfter(r.after, r.query.descending)
	}
	records, cursor, err := source.Find(r.index, stretch, r.query.descending, r.cursor, r.pageSize)
	if err != nil {
		return err
	}
	for _, record := range records {
		found, matches := r.examine(record, budget)
		if found.parts == nil {
			continue
		}
		if cluster := clusterOf(found.parts, len(current.known)); !bytes.Equal(cluster, r.cluster) {
			r.release()
			r.cluster = cluster
		}
		if matches && current.compare(found.parts) == 0 {
			r.unsorted = append(r.unsorted, found)
		}
	}
	if r.cursor = cursor; cursor == "" {
		r.spans, r.cluster, r.pageSize = r.spans[1:], nil, 0
	}
	if r.cluster == nil {
		r.release()
	}
	return budget.check()
}

// examine returns a record's row, and whether that belongs in the answer.
func (r *Rows) examine(record Record, budget *Budget) (_ row, matches bool) {
	if !budget.spend(4 * len(record.Value)) {
		return row{}, false
	}
	document := documentOf(record.Key, record.Value)
	parts := partsOf(r.columns, document)
	for _, part := range parts {
		budget.spend(4 * len(part))
	}
	return row{record, parts}, parts != nil && (r.after == nil || r.compare(parts, r.after) > 0) &&
		r.filter.matches(document, budget) && r.query.selector.matches(document, budget)
}

func (r *Rows) compare(a, b [][]byte) int {
	if r.query.descending {
		a, b = b, a
	}
	return slices.CompareFunc(a, b, bytes.Compare)
}

func (r *Rows) release() {
	slices.SortFunc(r.unsorted, func(a, b row) int { return r.compare(a.parts, b.parts) })
	r.ready, r.unsorted = append(r.ready, r.unsorted...), nil
}
