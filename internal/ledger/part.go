package ledger

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// PartKind says what a Part holds.
type PartKind string

// The kinds of part, in the order in which a receipt has them.
const (
	PartSeed        PartKind = "seed"
	PartTransaction PartKind = "transaction"
	PartArgs        PartKind = "args"
	PartEvent       PartKind = "event"
	PartResult      PartKind = "result"
	PartWrite       PartKind = "write"
	PartError       PartKind = "error"
)

// Salt keeps a part's hash from confirming a guess. It is written in hexadecimal.
type Salt [16]byte

// MarshalText implements encoding.TextMarshaler.
func (s Salt) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, s[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Salt) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(s)) {
		return fmt.Errorf("a salt has %d hexadecimal digits, not %d", hex.EncodedLen(len(s)), len(text))
	}
	_, err := hex.Decode(s[:], text)
	return err
}

// Part is one sealed piece of a receipt, in one of three states. An open part has its Salt and Value. An erased
// one has their Digest in their place. A hidden one has nothing but its Hash.
type Part struct {
	Kind     PartKind `json:"kind,omitzero"`
	Audience Audience `json:"audience,omitzero"`
	// Action is the place among the receipt's actions, for args, an event and a result.
	Action int `json:"action,omitzero"`
	// Index is how many of its action's public events come before an event.
	Index int `json:"index,omitzero"`
	// Contract ran the action, or owns the key.
	Contract string `json:"contract,omitzero"`
	// Name is that of an event or a key. For a signed transaction it is the key of its nonce, in hexadecimal.
	Name  string    `json:"name,omitzero"`
	Salt  Salt      `json:"salt,omitzero"`
	Value jsonx.Raw `json:"value,omitzero"`

	Digest Hash `json:"digest,omitzero"`
	Hash   Hash `json:"hash,omitzero"`
	// Gone marks a part that was erased with its name, and so looks hidden.
	Gone bool `json:"erased,omitzero"`
}

// IsOpen reports whether the part has its value.
func (p *Part) IsOpen() bool { return p.Kind != "" && len(p.Value) > 0 }

// IsErased reports whether nobody has the part's value any more.
func (p *Part) IsErased() bool { return p.Kind != "" && len(p.Value) == 0 || p.Kind == "" && p.Gone }

// IsHidden reports whether the part was withheld.
func (p *Part) IsHidden() bool { return p.Kind == "" && !p.Gone }

// digest has scratch for its work, and returns it.
func (p *Part) digest(scratch []byte) (Hash, []byte) {
	if !p.IsOpen() {
		return p.Digest, scratch
	}
	scratch = append(append(scratch[:0], p.Salt[:]...), p.Value...)
	return sha256.Sum256(scratch), scratch
}

func (p *Part) hash(scratch []byte) (Hash, []byte) {
	if p.Kind == "" {
		return p.Hash, scratch
	}
	digest, b := p.digest(scratch)
	b = append(append(b[:0], "indenture/part/v1\n"...), digest[:]...)
	b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, uint32(p.Action)), uint32(p.Index))
	for _, text := range [...]string{string(p.Kind), string(p.Audience), p.Contract, p.Name} {
		b = append(binary.BigEndian.AppendUint32(b, uint32(len(text))), text...)
	}
	return sha256.Sum256(b), b
}

// Parts are all the parts of one receipt, in order, or nil for somebody who has none of them.
type Parts []Part

// Root is what the receipt holds of them.
func (p Parts) Root() Hash {
	const domain = "indenture/sealed/v1\n"
	all, scratch := append(make([]byte, 0, 320), domain...), make([]byte, 0, 512)
	for i := range p {
		var hash Hash
		hash, scratch = p[i].hash(scratch)
		all = append(all, hash[:]...)
	}
	return sha256.Sum256(all)
}

// ErrWrongParts means that sealed parts are not those that their receipt commits to.
var ErrWrongParts = errors.New("the sealed parts do not hash to what their receipt holds")

// Check compares the parts, if there are any, with a receipt's Sealed.
func (p Parts) Check(sealed Hash) error {
	if len(p) > 0 && p.Root() != sealed {
		return ErrWrongParts
	}
	return nil
}

// Whole reports whether every part is open, as running the transaction again needs.
func (p Parts) Whole() bool {
	for i := range p {
		if !p[i].IsOpen() {
			return false
		}
	}
	return len(p) > 0
}

// Keep returns a copy in which the other parts are hidden, or nil if it keeps none.
func (p Parts) Keep(keep func(number int, part *Part) bool) Parts {
	var kept Parts
	for i := range p {
		if p[i].Kind != "" && keep(i, &p[i]) {
			if kept == nil {
				kept = make(Parts, len(p))
			}
			kept[i] = p[i]
		}
	}
	var scratch []byte
	for i := range kept {
		if kept[i].Kind == "" {
			kept[i].Hash, scratch = p[i].hash(scratch)
			kept[i].Gone = p[i].Gone
		}
	}
	return kept
}

// Body returns the transaction's JWS, or "" unless it is an open part.
func (p Parts) Body() string {
	if part := p.transaction(); part != nil && len(part.Value) > 2 {
		return string(part.Value[1 : len(part.Value)-1]) // a JWS needs no escapes
	}
	return ""
}

func (p Parts) transaction() *Part {
	const place = 1 // after the seed
	if len(p) > place && p[place].Kind == PartTransaction {
		return &p[place]
	}
	return nil
}

// SizeBytes is about what the parts take in storage.
func (p Parts) SizeBytes() (size int) {
	for i := range p {
		size += len(Salt{}) + len(p[i].Audience) + len(p[i].Contract) + len(p[i].Name) + len(p[i].Value)
	}
	return size
}

// ChargedBytes is SizeBytes with each value rounded up on its own, so that a sender's usage does not measure a
// value that the sender may not see.
func (p Parts) ChargedBytes() (size int) {
	for i := range p {
		size += roundUp(len(p[i].Value)) + (len(p[i].Audience)+len(p[i].Name))/sealedSizeStep*sealedSizeStep
	}
	return size
}

// Erase returns a copy without the salts and values of some parts.
func (p Parts) Erase(numbers []int) Parts {
	erased := slices.Clone(p)
	for _, number := range numbers {
		if number >= 0 && number < len(p) && p[number].Kind != "" {
			part := &erased[number]
			part.Digest, _ = part.digest(nil)
			part.Salt, part.Value = Salt{}, nil
		}
	}
	return erased
}
