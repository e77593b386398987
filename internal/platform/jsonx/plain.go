package jsonx

import (
	"bytes"
	"iter"
	"unicode/utf8"
)

// maxPlainMembers keeps the search for a repeated name short.
const maxPlainMembers = 24

// Plain reads the JSON that programs mostly write, several times as fast as Unmarshal: no white space,
// no escapes, no number but an integer, and small objects. It gives up on anything else, valid or not.
// The caller then turns to Unmarshal, which alone refuses input and words the errors.
//
// What it returns is part of its input, and means nothing unless Done reports true.
type Plain struct {
	rest   []byte
	failed bool
}

// NewPlain begins to read one value.
func NewPlain(data []byte) Plain { return Plain{rest: data} }

// Done reports whether all of the input was plain, and has been read.
func (p *Plain) Done() bool { return !p.failed && len(p.rest) == 0 }

// GiveUp is for input that the caller does not expect.
func (p *Plain) GiveUp() { p.rest, p.failed = nil, true }

func (p *Plain) take(b byte) bool {
	if len(p.rest) == 0 || p.rest[0] != b {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *Plain) need(b byte) bool {
	if !p.take(b) {
		p.GiveUp()
	}
	return !p.failed
}

// Members yields the names in an object. The loop's body reads each one's value.
func (p *Plain) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var names namesSoFar
		for name, more := p.nextMember(&names); more && yield(name); name, more = p.nextMember(&names) {
			continue
		}
	}
}

type namesSoFar struct {
	seen  [maxPlainMembers][]byte
	count int
}

func (p *Plain) nextMember(names *namesSoFar) (name []byte, more bool) {
	if !p.next(names.count == 0, '{', '}') {
		return nil, false
	}
	name = p.Text()
	for _, earlier := range names.seen[:names.count] {
		if bytes.Equal(earlier, name) {
			p.GiveUp()
		}
	}
	if names.count == maxPlainMembers {
		p.GiveUp()
		return nil, false
	}
	names.seen[names.count] = name
	names.count++
	return name, p.need(':')
}

// Elements yields once for each value in an array, which the loop's body reads.
func (p *Plain) Elements() func(yield func() bool) {
	return func(yield func() bool) {
		for first := true; p.next(first, '[', ']') && yield(); first = false {
			continue
		}
	}
}

// next moves to the first or the next item between two brackets, and reports whether there is one.
func (p *Plain) next(first bool, opening, closing byte) bool {
	if first {
		return p.need(opening) && !p.take(closing)
	}
	return !p.take(closing) && p.need(',')
}

// Text reads a string.
func (p *Plain) Text() []byte {
	if p.need('"') {
		end := plainPrefix(p.rest)
		for end < len(p.rest) && p.rest[end] >= utf8.RuneSelf {
			_, size := utf8.DecodeRune(p.rest[end:])
			if size == 1 {
				break
			}
			end += size + plainPrefix(p.rest[end+size:])
		}
		text := p.rest[:end:end]
		p.rest = p.rest[end:]
		if p.need('"') {
			return text
		}
	}
	return nil
}

// Strings reads an array of strings. An empty one is not nil.
func (p *Plain) Strings() []string {
	texts := make([]string, 0, 4)
	for range p.Elements() {
		texts = append(texts, string(p.Text()))
	}
	return texts
}

// Int reads an integer that is not negative, and that a float64 holds exactly.
func (p *Plain) Int() (number int64) {
	const maxDigits = 15
	digits := 0
	for ; digits < len(p.rest) && p.rest[digits]-'0' <= 9; digits++ {
		number = 10*number + int64(p.rest[digits]-'0')
	}
	if digits == 0 || digits > maxDigits || digits > 1 && p.rest[0] == '0' {
		p.GiveUp()
		return 0
	}
	p.rest = p.rest[digits:]
	return number
}

// Value reads a value of any kind.
func (p *Plain) Value() Raw {
	start := p.rest
	p.skip(MaxDepth)
	size := len(start) - len(p.rest)
	return start[:size:size]
}

func (p *Plain) skip(depth int) {
	if len(p.rest) == 0 || depth == 0 {
		p.GiveUp()
		return
	}
	switch p.rest[0] {
	case '"':
		p.Text()
	case '{':
		var names namesSoFar
		for _, more := p.nextMember(&names); more; _, more = p.nextMember(&names) {
			p.skip(depth - 1)
		}
	case '[':
		for first := true; p.next(first, '[', ']'); first = false {
			p.skip(depth - 1)
		}
	case 't':
		p.skipWord("true")
	case 'f':
		p.skipWord("false")
	case 'n':
		p.skipWord("null")
	default:
		p.take('-')
		p.Int()
	}
}

func (p *Plain) skipWord(word string) {
	for i := range len(word) {
		p.need(word[i])
	}
}

var plainBytes = func() (plain [256]bool) {
	for b := byte(' '); b < utf8.RuneSelf; b++ {
		plain[b] = b != '"' && b != '\\'
	}
	return plain
}()

// plainPrefix counts the bytes at the start of text that are ASCII, and stand for themselves between quotes.
func plainPrefix[Text ~string | ~[]byte](text Text) int {
	for i := range len(text) {
		if !plainBytes[text[i]] {
			return i
		}
	}
	return len(text)
}
