package frame

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/indenture/indenture/internal/ledger"
)

// ErrDamaged means that some bytes are not a frame.
var ErrDamaged = errors.New("the frame is damaged")

// Reader unpacks one frame after another. One goroutine uses it.
type Reader struct {
	random, text, body []byte
	entries            []located
}

// located is a transaction within the two sections.
type located struct {
	decoded                    bool
	header, payload, signature []byte
	// pieces and random begin with those of the receipt.
	pieces, random []byte
	receiptBytes   int
}

var readers = sync.Pool{New: func() any { return &Reader{} }}

// NewReader returns a reader, which should be closed.
func NewReader() *Reader { return readers.Get().(*Reader) }

// Close lets another reader have the buffers. The entries that were returned stay valid.
func (r *Reader) Close() {
	if cap(r.text)+cap(r.body) <= 4*MaxUnpackedBytes {
		readers.Put(r)
	}
}

// Open checks a frame's form and turns to it. It does not keep packed.
func (r *Reader) Open(packed []byte) (err error) {
	r.entries = r.entries[:0]
	frame := section{rest: packed}
	version, random := frame.number(), frame.field()
	if frame.damaged || version != format {
		return ErrDamaged
	}
	r.random = append(r.random[:0], random...)
	if length, err := s2.DecodedLen(frame.rest); err != nil || length > maxTextBytes {
		return ErrDamaged
	}
	r.text, err = dictionary.Decode(r.text[:cap(r.text)], frame.rest)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	text, randoms := section{rest: r.text}, section{rest: r.random}
	for unpacked := 0; len(text.rest) > 0; {
		entry := locate(&text, &randoms)
		r.entries, unpacked = append(r.entries, entry), unpacked+entry.receiptBytes
		// A few damaged bytes must not stand for millions of transactions, or for many large ones.
		if len(r.entries) > 1 && max(unpacked, len(r.entries)) > MaxUnpackedBytes {
			text.fail()
		}
	}
	if text.damaged || randoms.damaged || len(randoms.rest) > 0 || len(r.entries) == 0 {
		r.entries = r.entries[:0]
		return ErrDamaged
	}
	return nil
}

func locate(text, random *section) (entry located) {
	switch text.number() {
	case bodyAsText:
		entry.header = text.field()
	case bodyDecoded:
		entry.decoded, entry.header, entry.payload = true, text.field(), text.field()
		entry.signature = random.take(text.number())
	default:
		text.fail()
	}
	entry.pieces, entry.random = text.rest, random.rest
	for entry.receiptBytes <= maxTextBytes {
		entry.receiptBytes += len(text.field())
		switch text.number() {
		case thenEnd:
			return entry
		case thenID:
			entry.receiptBytes += hexHashBytes
		case thenHash:
			entry.receiptBytes += 2 * len(random.take(sha256.Size))
		case thenPayload:
			entry.receiptBytes += len(text.partOf(entry.payload))
		default:
			text.fail()
		}
	}
	text.fail()
	return entry
}

// Len is the number of transactions in the frame.
func (r *Reader) Len() int { return len(r.entries) }

// Entry returns a copy of the transaction at an index.
func (r *Reader) Entry(i int, withBody bool) ledger.Entry {
	entry := &r.entries[i]
	r.body = append(r.body[:0], entry.header...)
	if entry.decoded {
		r.body = base64URL.AppendEncode(append(r.body, '.'), entry.payload)
	}
	unpacked := ledger.Entry{Receipt: entry.receipt(sha256.Sum256(r.body))}
	if withBody {
		if entry.decoded {
			r.body = base64URL.AppendEncode(append(r.body, '.'), entry.signature)
		}
		unpacked.Body = string(r.body)
	}
	return unpacked
}

func (e *located) receipt(id ledger.Hash) []byte {
	receipt := make([]byte, 0, e.receiptBytes)
	text, random := section{rest: e.pieces}, section{rest: e.random}
	for {
		receipt = append(receipt, text.field()...)
		switch text.number() {
		case thenID:
			receipt = hex.AppendEncode(receipt, id[:])
		case thenHash:
			receipt = hex.AppendEncode(receipt, random.take(sha256.Size))
		case thenPayload:
			receipt = append(receipt, text.partOf(e.payload)...)
		default:
			return receipt
		}
	}
}

// section reads bytes that may be damaged. From the first fault on it is empty, and gives zeros.
type section struct {
	rest    []byte
	damaged bool
}

func (s *section) fail() { s.rest, s.damaged = nil, true }

func (s *section) number() uint64 {
	number, length := binary.Uvarint(s.rest)
	if length <= 0 {
		s.fail()
		return 0
	}
	s.rest = s.rest[length:]
	return number
}

func (s *section) take(length uint64) []byte {
	if length > uint64(len(s.rest)) {
		s.fail()
		return nil
	}
	taken := s.rest[:length]
	s.rest = s.rest[length:]
	return taken
}

func (s *section) field() []byte { return s.take(s.number()) }

// partOf reads an offset and a length, and returns that part of whole.
func (s *section) partOf(whole []byte) []byte {
	other := section{rest: whole}
	other.take(s.number())
	part := other.take(s.number())
	if other.damaged {
		s.fail()
	}
	return part
}
