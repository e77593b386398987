package index

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

const (
	// pageBytes lets four pages share one of Postgres's, with their last terms and their rows' headers.
	pageBytes = 1976
	// PageOverhead is what a page counts for in Run.Bytes, beside its postings.
	PageOverhead = 64
)

// ErrDamaged means that the stored index is not one that an indexer wrote.
var ErrDamaged = errors.New("the index is damaged")

// Place is where a posting lies in a run: terms ascend, and each term's positions descend.
type Place struct {
	Term     Term
	Position int64
}

func (p Place) compare(other Place) int {
	if order := bytes.Compare(p.Term, other.Term); order != 0 {
		return order
	}
	return cmp.Compare(other.Position, p.Position)
}

// runEnd is the last posting of every run. So a seek that finds no page shows that the run is gone.
var runEnd = Place{Term: Term{0xff}}

// Posting says that the transaction at a position has a term.
type Posting struct {
	Place
	// Value is what the transaction wrote, if the term is a key and the value is small.
	Value []byte
	// Readers is set in place of Value for most sealed writes that a read returns. Nobody else sees them.
	Readers ledger.Audience
}

// kept returns a posting of a term as a read returns it.
func (p *Posting) kept(term Term) Posting {
	if len(p.Value) > 0 && p.Value[0] == readersMark {
		return Posting{Place: Place{term, p.Position}, Readers: ledger.Audience(p.Value[1:])}
	}
	return Posting{Place: Place{term, p.Position}, Value: slices.Clone(p.Value)}
}

// Deletes reports whether the posting is that of a key's deletion.
func (p Posting) Deletes() bool { return bytes.Equal(p.Value, deleted) }

// Page is a stretch of a run's postings. Each is encoded as these unsigned varints and bytes:
//
//	a new term:     length of its suffix + 1, length shared with the term before, the suffix, position*2 + v
//	the same term:  0, (distance from the position before)*2 + v
//	then if v is 1: the value's length, the value
type Page struct {
	Last     Place
	Postings []byte
}

// pageWriter packs postings, which must come in order.
type pageWriter struct {
	// keep, if set, picks the postings that a merge writes.
	keep func(*Posting) bool

	pages []Page
	bytes int64
	open  Page
}

func (w *pageWriter) add(p *Posting) {
	const mostVarintBytes = 12
	if len(w.open.Postings)+2*len(p.Term)+len(p.Value)+mostVarintBytes > pageBytes {
		w.closePage()
	}
	b, last, number := w.open.Postings, &w.open.Last, p.Position
	shared := 0
	for limit := min(len(p.Term), len(last.Term)); shared < limit && p.Term[shared] == last.Term[shared]; {
		shared++
	}
	if shared == len(p.Term) && shared == len(last.Term) {
		b, number = append(b, 0), last.Position-p.Position
	} else {
		b = binary.AppendUvarint(b, uint64(len(p.Term)-shared+1))
		b = append(binary.AppendUvarint(b, uint64(shared)), p.Term[shared:]...)
		last.Term = append(last.Term[:shared], p.Term[shared:]...)
	}
	if len(p.Value) == 0 {
		b = binary.AppendUvarint(b, uint64(number)<<1)
	} else {
		b = binary.AppendUvarint(b, uint64(number)<<1|1)
		b = append(binary.AppendUvarint(b, uint64(len(p.Value))), p.Value...)
	}
	w.open.Postings, last.Position = b, p.Position
}

func (w *pageWriter) closePage() {
	last := Place{slices.Clone(w.open.Last.Term), w.open.Last.Position}
	w.pages = append(w.pages, Page{last, slices.Clone(w.open.Postings)})
	w.bytes += int64(len(w.open.Postings)) + PageOverhead
	w.open.Postings, w.open.Last.Term = w.open.Postings[:0], w.open.Last.Term[:0]
}

func (w *pageWriter) finish() {
	w.add(&Posting{Place: runEnd})
	w.closePage()
}

// pageReader unpacks postings. Each overwrites the term of the one before.
type pageReader struct {
	Posting
	rest    []byte
	damaged bool
}

func (r *pageReader) open(page Page) { r.Term, r.rest = r.Term[:0], page.Postings }

func (r *pageReader) read() error {
	suffixBytes := r.number()
	if suffixBytes > 0 {
		shared := r.number()
		if shared > uint64(len(r.Term)) {
			return ErrDamaged
		}
		r.Term = append(r.Term[:shared], r.bytes(suffixBytes-1)...)
	}
	number := r.number()
	if suffixBytes > 0 {
		r.Position = int64(number >> 1)
	} else {
		r.Position -= int64(number >> 1)
	}
	r.Value = nil
	if number&1 == 1 {
		r.Value = r.bytes(r.number())
		r.damaged = r.damaged || len(r.Value) == 0 // Check would take it for none, and a reader for the key's value
	}
	if r.damaged || len(r.Term) == 0 {
		return ErrDamaged
	}
	return nil
}

func (r *pageReader) number() uint64 {
	number, length := binary.Uvarint(r.rest)
	if length <= 0 {
		r.damaged = true
		return 0
	}
	r.rest = r.rest[length:]
	return number
}

func (r *pageReader) bytes(length uint64) []byte {
	if length > uint64(len(r.rest)) {
		r.damaged = true
		return nil
	}
	taken := r.rest[:length]
	r.rest = r.rest[length:]
	return taken
}
