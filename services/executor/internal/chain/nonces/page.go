package nonces

import "sort"

const (
	positionBytes = 5
	// EntryBytes is the stored length of an Entry.
	EntryBytes = HashBytes + positionBytes
	// maxPageEntries lets two versions of a Page share one page of Postgres.
	maxPageEntries = 330
)

// Page holds the sorted entries whose hashes lie from Low up to the next page's.
type Page struct {
	Low     Hash
	Entries []byte
}

// Len is the number of entries.
func (p Page) Len() int { return len(p.Entries) / EntryBytes }

// At returns the entry at an index.
func (p Page) At(i int) Entry {
	stored := p.Entries[i*EntryBytes:][:EntryBytes]
	return Entry{Shorten(stored), readNumber(stored[HashBytes:])}
}

// search returns the index of the first entry that is not before the one given.
func (p Page) search(entry Entry) int {
	return sort.Search(p.Len(), func(i int) bool { return p.At(i).Compare(entry) >= 0 })
}

// Find appends the entries that have a hash.
func (p Page) Find(found []Entry, hash Hash) []Entry {
	for i := p.search(Entry{Hash: hash}); i < p.Len() && p.At(i).Hash == hash; i++ {
		found = append(found, p.At(i))
	}
	return found
}

// Merge returns the page with some sorted entries added, followed by the new pages that they need.
func (p Page) Merge(added []Entry) []Page {
	merged := Page{p.Low, make([]byte, 0, len(p.Entries)+len(added)*EntryBytes)}
	for _, entry := range added {
		before := p.search(entry) * EntryBytes
		merged.Entries, p.Entries = append(merged.Entries, p.Entries[:before]...), p.Entries[before:]
		merged.Entries = appendNumber(AppendHash(merged.Entries, entry.Hash), entry.Position, positionBytes)
	}
	merged.Entries = append(merged.Entries, p.Entries...)
	return merged.split()
}

// split cuts a page into equal ones that are short enough, but never between entries of one hash.
func (p Page) split() (pages []Page) {
	for p.Len() > maxPageEntries {
		parts := (p.Len() + maxPageEntries - 1) / maxPageEntries
		cut := p.search(Entry{Hash: p.At(p.Len()/parts-1).Hash + 1})
		if cut == p.Len() {
			break
		}
		pages = append(pages, Page{p.Low, p.Entries[:cut*EntryBytes]})
		p = Page{p.At(cut).Hash, p.Entries[cut*EntryBytes:]}
	}
	return append(pages, p)
}
