package frame

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"

	"github.com/indenture/indenture/internal/ledger"
)

// maxPartsBytes ends a row of parts. Compressed, it then fits a page of Postgres.
const maxPartsBytes = 11 << 10

// The states of a stored part.
const (
	partHidden = iota
	partGone
	partOpen
	partErased
)

// PartsRow holds the sealed parts of the transactions from First to Last that have any.
type PartsRow struct {
	First, Last int64
	// SizeBytes is the length before compression.
	SizeBytes int
	Packed    []byte
}

// PartsPacker makes rows of parts. The zero value is ready.
type PartsPacker struct {
	rows []PartsRow
	open PartsRow
	text []byte
}

// Add takes the parts of the transaction at a position, which is past all that it has taken.
func (p *PartsPacker) Add(position int64, parts ledger.Parts) {
	if len(parts) == 0 {
		return
	}
	if len(p.text) > 0 && len(p.text)+parts.SizeBytes() > maxPartsBytes {
		p.close()
	}
	if len(p.text) == 0 {
		p.open.First = position
	}
	p.open.Last = position
	p.text = binary.AppendUvarint(binary.AppendUvarint(p.text, uint64(position-p.open.First)), uint64(len(parts)))
	for i := range parts {
		p.text = appendPart(p.text, &parts[i])
	}
}

// Rows returns all that it has taken.
func (p *PartsPacker) Rows() []PartsRow {
	if len(p.text) > 0 {
		p.close()
	}
	return p.rows
}

func (p *PartsPacker) close() {
	packed := make([]byte, 1+s2.MaxEncodedLen(len(p.text)))
	packed[0] = format
	p.open.SizeBytes, p.open.Packed = len(p.text), packed[:1+len(s2.Encode(packed[1:], p.text))]
	p.rows, p.text = append(p.rows, p.open), p.text[:0]
}

func appendPart(b []byte, part *ledger.Part) []byte {
	switch {
	case part.IsHidden():
		return append(append(b, partHidden), part.Hash[:]...)
	case part.Kind == "":
		return append(append(b, partGone), part.Hash[:]...)
	case part.IsOpen():
		b = appendField(append(append(b, partOpen), part.Salt[:]...), part.Value)
	default:
		b = append(append(b, partErased), part.Digest[:]...)
	}
	b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(uint32(part.Action))), uint64(uint32(part.Index)))
	for _, text := range [...]string{string(part.Kind), string(part.Audience), part.Contract, part.Name} {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	return b
}

// ErrPartsDamaged means that a row of parts cannot be read.
var ErrPartsDamaged = errors.New("a row of the table parts is damaged")

// UnpackParts returns the parts in a row, by position, of the transactions that wanted picks.
func UnpackParts(first int64, packed []byte, wanted func(position int64) bool) (map[int64]ledger.Parts, error) {
	if len(packed) == 0 || packed[0] != format {
		return nil, ErrPartsDamaged
	}
	if size, err := s2.DecodedLen(packed[1:]); err != nil || size > maxTextBytes {
		return nil, ErrPartsDamaged
	}
	text, err := s2.Decode(nil, packed[1:])
	if err != nil {
		return nil, ErrPartsDamaged
	}
	r, found := partsReader{rest: text}, map[int64]ledger.Parts{}
	for len(r.rest) > 0 {
		position, count := first+int64(r.number()), r.number()
		keep := wanted(position)
		for i := 0; i < count && !r.damaged; i++ {
			if part := r.part(keep); keep {
				found[position] = append(found[position], part)
			}
		}
	}
	if r.damaged {
		return nil, ErrPartsDamaged
	}
	return found, nil
}

// partsReader gives zeros once it has met damage.
type partsReader struct {
	rest    []byte
	damaged bool
}

func (r *partsReader) take(size int) []byte {
	if size > len(r.rest) {
		r.rest, r.damaged = nil, true
		return nil
	}
	taken := r.rest[:size:size]
	r.rest = r.rest[size:]
	return taken
}

func (r *partsReader) number() int {
	number, size := binary.Uvarint(r.rest)
	if size <= 0 || number > maxTextBytes {
		r.rest, r.damaged = nil, true
		return 0
	}
	r.rest = r.rest[size:]
	return int(number)
}

// part only passes over one unless it is to be kept.
func (r *partsReader) part(keep bool) (part ledger.Part) {
	var value []byte
	switch state := r.number(); state {
	case partHidden, partGone:
		copy(part.Hash[:], r.take(len(part.Hash)))
		part.Gone = state == partGone
		return part
	case partOpen:
		copy(part.Salt[:], r.take(len(part.Salt)))
		value = r.take(r.number())
	case partErased:
		copy(part.Digest[:], r.take(len(part.Digest)))
	default:
		r.rest, r.damaged = nil, true
	}
	part.Action, part.Index = r.number(), r.number()
	kind, audience, contract, name := r.take(r.number()), r.take(r.number()), r.take(r.number()), r.take(r.number())
	if keep {
		part.Kind, part.Audience = ledger.PartKind(kind), ledger.Audience(audience)
		part.Contract, part.Name, part.Value = string(contract), string(name), bytes.Clone(value)
	}
	return part
}
