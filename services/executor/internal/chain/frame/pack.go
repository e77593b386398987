package frame

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/indenture/indenture/internal/ledger"
)

// Packed is one frame.
type Packed struct {
	// Count is how many transactions it holds.
	Count int
	Bytes []byte
}

// Packer makes frames. The zero value is ready, and one goroutine uses it.
type Packer struct {
	// ratio is what compression left of the last full frame's text. It predicts how much the next can hold.
	ratio float64

	random, text []byte
	// ends has the lengths of both sections after each transaction.
	ends                      []end
	body, payload, compressed []byte
	id                        []byte
}

type end struct{ random, text int }

// Pack cuts entries into frames, in order.
func (p *Packer) Pack(entries []ledger.Entry) []Packed {
	var frames []Packed
	for len(entries) > 0 {
		p.fill(entries)
		frame := p.compress()
		frames, entries = append(frames, frame), entries[frame.Count:]
	}
	if cap(p.text)+cap(p.body) > 4*MaxUnpackedBytes {
		*p = Packer{ratio: p.ratio}
	}
	return frames
}

// fill takes as many entries as are likely to fit a frame, and at least one.
func (p *Packer) fill(entries []ledger.Entry) {
	const margin = 64 // for a wrong prediction, which costs a second compression
	p.random, p.text, p.ends = p.random[:0], p.text[:0], p.ends[:0]
	unpacked := 0
	for i, entry := range entries {
		unpacked += len(entry.Body) + len(entry.Receipt)
		if i > 0 && unpacked > MaxUnpackedBytes {
			return
		}
		p.addReceipt(entry.Receipt, p.addBody(entry.Body))
		if i > 0 && len(p.random)+int(p.ratio*float64(len(p.text))) > MaxBytes-margin {
			return
		}
		p.ends = append(p.ends, end{len(p.random), len(p.text)})
	}
}

// compress makes a frame of what fill took, or of as much of that as fits.
func (p *Packer) compress() Packed {
	for count := len(p.ends); ; {
		random, text := p.random[:p.ends[count-1].random], p.text[:p.ends[count-1].text]
		p.compressed = dictionary.Encode(p.compressed[:cap(p.compressed)], text)
		packed := make([]byte, 0, 1+binary.MaxVarintLen32+len(random)+len(p.compressed))
		packed = append(appendField(append(packed, format), random), p.compressed...)
		if len(packed) > MaxBytes/2 {
			p.ratio = float64(len(p.compressed)) / float64(len(text))
		}
		if len(packed) <= MaxBytes || count == 1 {
			return Packed{count, packed}
		}
		count = max(1, count*MaxBytes/len(packed))
	}
}

func appendField(section, field []byte) []byte {
	return append(binary.AppendUvarint(section, uint64(len(field))), field...)
}

// addBody returns the transaction's id in hexadecimal and leaves its payload in p.payload, if the body is a JWS
// that encoding would spell the same again.
func (p *Packer) addBody(body string) (id []byte) {
	p.body = append(p.body[:0], body...)
	header, rest, _ := bytes.Cut(p.body, []byte("."))
	payload, signature, found := bytes.Cut(rest, []byte("."))
	var payloadExact bool
	p.payload, payloadExact = decode(p.payload[:0], payload)
	decoded, signatureExact := decode(make([]byte, 0, 64), signature)
	if !found || !payloadExact || !signatureExact {
		p.text, p.payload = appendField(append(p.text, bodyAsText), p.body), p.payload[:0]
		return nil
	}
	p.text = appendField(appendField(append(p.text, bodyDecoded), header), p.payload)
	p.text, p.random = binary.AppendUvarint(p.text, uint64(len(decoded))), append(p.random, decoded...)
	sum := sha256.Sum256(p.body[:len(header)+1+len(payload)])
	p.id = hex.AppendEncode(p.id[:0], sum[:])
	return p.id
}

// decode checks the length because even a strict decoder passes over line breaks.
func decode(into, encoded []byte) (decoded []byte, exact bool) {
	decoded, err := base64URL.AppendDecode(into, encoded)
	return decoded, err == nil && base64URL.EncodedLen(len(decoded)) == len(encoded)
}

const hexHashBytes = 2 * sha256.Size

var (
	hashNames = [][]byte{[]byte(`"id":"`), []byte(`"seed":"`), []byte(`"reads":"`)}
	argsName  = []byte(`"args":`)
)

// addReceipt looks for members by name, and parses nothing. A wrong guess can cost space, but not exactness.
func (p *Packer) addReceipt(rest, id []byte) {
	for _, name := range hashNames {
		_, value, found := bytes.Cut(rest, name)
		if !found || len(value) < hexHashBytes {
			continue
		}
		before, spelled := rest[:len(rest)-len(value)], value[:hexHashBytes]
		var hash [sha256.Size]byte
		switch {
		case bytes.Equal(spelled, id):
			p.text = append(appendField(p.text, before), thenID)
		case decodeHash(&hash, spelled):
			p.text, p.random = append(appendField(p.text, before), thenHash), append(p.random, hash[:]...)
		default:
			continue
		}
		rest = value[hexHashBytes:]
	}
	rest = p.addLargeArgs(rest)
	p.text = append(appendField(p.text, rest), thenEnd)
}

func decodeHash(hash *[sha256.Size]byte, spelled []byte) (exact bool) {
	var again [hexHashBytes]byte
	_, err := hex.Decode(hash[:], spelled)
	hex.Encode(again[:], hash[:])
	return err == nil && bytes.Equal(again[:], spelled)
}

// largeArgsBytes is the length from which args are looked up in the payload. Compression finds shorter ones.
const largeArgsBytes = 512

// addLargeArgs points to the payload wherever the receipt repeats large args. It returns what follows the last.
func (p *Packer) addLargeArgs(rest []byte) []byte {
	const maxOffsets = 4 * ledger.MaxActions // args may have members that are named args too
	if len(p.payload) < largeArgsBytes {
		return rest
	}
	offsets := map[string]int{}
	for args, n := nextArgs(p.payload), 0; args != nil && n < maxOffsets; args, n = nextArgs(args), n+1 {
		offsets[string(args[:largeArgsBytes])] = len(p.payload) - len(args)
	}
	for args := nextArgs(rest); args != nil; args = nextArgs(args) {
		offset, found := offsets[string(args[:largeArgsBytes])]
		if !found {
			continue
		}
		length := largeArgsBytes
		for length < len(args) && offset+length < len(p.payload) && args[length] == p.payload[offset+length] {
			length++
		}
		p.text = append(appendField(p.text, rest[:len(rest)-len(args)]), thenPayload)
		p.text = binary.AppendUvarint(binary.AppendUvarint(p.text, uint64(offset)), uint64(length))
		rest, args = args[length:], args[length:]
	}
	return rest
}

// nextArgs returns all that follows the next name args, or nil if that is too short to begin with large ones.
func nextArgs(text []byte) []byte {
	_, args, _ := bytes.Cut(text, argsName)
	if len(args) < largeArgsBytes {
		return nil
	}
	return args
}
