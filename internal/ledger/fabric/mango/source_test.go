package mango

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// memory is a Source over a map.
type memory struct {
	values  map[string]string
	indexes []Index
	entries map[string][]entry
	// read counts the records that have been returned.
	read int
}

type entry struct {
	bytes []byte
	key   string
}

func newMemory(t *testing.T, values map[string]string, indexes ...Index) *memory {
	m := &memory{values: values, indexes: indexes, entries: map[string][]entry{}}
	for _, index := range indexes {
		indexer, err := index.Compile()
		if err != nil {
			t.Fatal(err)
		}
		var entries []entry
		for key, value := range values {
			if b := indexer.Entry(NewDocument(key, []byte(value))); b != nil {
				entries = append(entries, entry{b, key})
			}
		}
		slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.bytes, b.bytes) })
		m.entries[index.ID()] = entries
	}
	return m
}

func (m *memory) Scan(start, end string, limit int) (records []Record, _ error) {
	for _, key := range slices.Sorted(maps.Keys(m.values)) {
		if key >= start && (end == "" || key < end) && len(records) < limit {
			records = append(records, Record{key, []byte(m.values[key])})
		}
	}
	m.read += len(records)
	return records, nil
}

func (m *memory) Find(
	index *Index, stretch Stretch, descending bool, cursor string, limit int,
) (records []Record, next string, _ error) {
	for _, e := range m.entries[index.ID()] {
		if bytes.Compare(e.bytes, stretch.Start) >= 0 && bytes.Compare(e.bytes, stretch.End) < 0 {
			records = append(records, Record{e.key, []byte(m.values[e.key])})
		}
	}
	if descending {
		slices.Reverse(records)
	}
	passed, _ := strconv.Atoi(cursor)
	if records = records[passed:]; len(records) >= limit {
		records, next = records[:limit], strconv.Itoa(passed+limit)
	}
	m.read += len(records)
	return records, next, nil
}

func (m *memory) page(text string, size int, bookmark string) (records []Record, next string, err error) {
	query, err := Parse(text)
	if err != nil {
		return nil, "", err
	}
	rows, err := query.Open(m.indexes, bookmark)
	if err != nil {
		return nil, "", err
	}
	for budget := (&Budget{}); len(records) < size; {
		record, err := rows.Next(m, budget, size-len(records))
		if err != nil {
			return nil, "", err
		}
		if record == nil {
			break
		}
		records = append(records, *record)
	}
	return records, rows.Bookmark(), nil
}

// keys follows a query's bookmarks up to the first empty page.
func (m *memory) keys(t *testing.T, text string, pageSize int) (keys []string) {
	t.Helper()
	for bookmark := ""; ; {
		records, next, err := m.page(text, pageSize, bookmark)
		if err != nil || len(keys) > len(m.values) {
			t.Fatalf("%s, after %d rows: %v", text, len(keys), err)
		}
		if len(records) == 0 {
			return keys
		}
		for _, record := range records {
			keys = append(keys, record.Key)
		}
		bookmark = next
	}
}

func (m *memory) want(t *testing.T, text, keys string) {
	t.Helper()
	if got := strings.Join(m.keys(t, text, 1000), " "); got != keys {
		t.Errorf("%s: got %q, want %q", text, got, keys)
	}
}

func by(fields ...string) Index {
	return Index{Design: "d", Name: strings.Join(fields, "-"), Fields: fields}
}
