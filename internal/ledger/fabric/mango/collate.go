package mango

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// CouchDB compares strings by ICU's root collation: first by their letters, then by accents, then by case. Package
// collate has that of Unicode 6.2. For a later character it consults tables that change with each release of Go, so it
// is never shown one. A test pins the keys, since stored indexes hold them.

var frozen = rangetable.Assigned("6.2.0")

type collator struct {
	*collate.Collator
	buffer collate.Buffer
}

var collators = sync.Pool{New: func() any { return &collator{Collator: collate.New(language.Und)} }}

const firstPrivate, lastPrivate = 0xE000, 0xF8FF

// freeze spells each later character as two private ones. Those sort after all scripts, by code point.
func freeze(text string) string {
	isLater := func(c rune) bool {
		return c >= utf8.RuneSelf && (c >= firstPrivate && c <= lastPrivate || c >= 0xF0000 || !unicode.Is(frozen, c))
	}
	if !strings.ContainsFunc(text, isLater) {
		return text
	}
	var spelled []rune
	for _, c := range text {
		if isLater(c) {
			spelled = append(spelled, firstPrivate+c>>10, firstPrivate+c&0x3FF)
		} else {
			spelled = append(spelled, c)
		}
	}
	return string(spelled)
}

var levelEnd = []byte{0, 0}

// appendSortKey adds bytes that sort as a text does. It leaves out the weights at the end of a level that say "no
// accent" or "lower case": they are the lowest, and texts that tie on the levels before have equally many.
func appendSortKey(b []byte, text string) []byte {
	c := collators.Get().(*collator)
	defer collators.Put(c)
	c.buffer.Reset()
	key := c.KeyFromString(&c.buffer, freeze(text))
	letters := lengthOfLetters(key) + len(levelEnd)
	accentsEnd := letters
	for !bytes.HasPrefix(key[accentsEnd:], levelEnd) {
		accentsEnd += 2
	}
	accents, cases := key[letters:accentsEnd], key[accentsEnd+len(levelEnd):]
	for trimmed := true; trimmed; {
		accents, trimmed = bytes.CutSuffix(accents, []byte{0, 0x20})
	}
	b = append(append(append(b, key[:letters]...), accents...), levelEnd...)
	return append(append(b, bytes.TrimRight(cases, "\x02")...), 0)
}

// lengthOfLetters finds the end of a key's first level. A weight there has two bytes, or three if its top bit is set.
func lengthOfLetters(key []byte) (length int) {
	for !bytes.HasPrefix(key[length:], levelEnd) {
		length += 2 + int(key[length]>>7)
	}
	return length
}

// appendSortPrefix adds bytes that begin the sort key of every text with a prefix.
func appendSortPrefix(b []byte, prefix string) []byte {
	lettersOf := func(text string) []byte {
		key := appendSortKey(nil, text)
		return key[:lengthOfLetters(key)]
	}
	whole, settled := lettersOf(prefix), lettersOf(withoutOpenEnd(prefix))
	for i := 0; i < min(len(whole), len(settled)) && whole[i] == settled[i]; i++ {
		b = append(b, whole[i])
	}
	return b
}

// withoutOpenEnd drops the letters that could sort as one with what follows. At most three do, and none in ASCII.
func withoutOpenEnd(text string) string {
	for open := 2; open > 0 && text != "" && text[len(text)-1] >= utf8.RuneSelf; {
		last, size := utf8.DecodeLastRuneInString(text)
		if !unicode.Is(frozen, last) || norm.NFD.PropertiesString(string(last)).LeadCCC() == 0 {
			open--
		}
		text = text[:len(text)-size]
	}
	return text
}
