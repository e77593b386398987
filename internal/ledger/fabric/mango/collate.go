package mango

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// CouchDB compares strings by ICU's root collation: first by their letters, then by accents, then by case. The weights
// are a file of this package, so that no upgrade of a library can reorder an index or change a result.

//go:embed weights.txt
var weightsFile string

type weight struct {
	primary             uint32
	secondary, tertiary uint16
}

const (
	// common is the secondary weight without an accent, and the tertiary weight of lower case.
	common = 2
	// unassigned is added to a code point that the file lacks. Those sort after all scripts.
	unassigned = 0x50000
)

type weightTable struct {
	ascii [utf8.RuneSelf][]weight
	// weights is by a character, or by a sequence that sorts as one.
	weights map[string][]weight
	// stems holds each proper prefix of a sequence.
	stems map[string]bool
	// anchors are the primary weights of ASCII, in order. They take one byte in a sort key.
	anchors []uint32
	// long holds the ranges that are too long to spell out, such as those of Han.
	long []weightRange
}

type weightRange struct {
	first, last rune
	primary     uint32
}

var table = sync.OnceValue(func() *weightTable {
	t := &weightTable{weights: map[string][]weight{}, stems: map[string]bool{}}
	for line := range strings.Lines(weightsFile) {
		if words := strings.Fields(line); line[0] != '#' {
			t.add(words[0], words[1:])
		}
	}
	for c := range t.ascii {
		t.ascii[c] = t.weights[string(rune(c))]
		for _, w := range t.ascii[c] {
			t.anchors = append(t.anchors, w.primary)
		}
	}
	slices.Sort(t.anchors)
	t.anchors = slices.Compact(t.anchors)
	return t
})

func (t *weightTable) add(characters string, spelled []string) {
	hex := func(digits string) uint64 {
		n, _ := strconv.ParseUint(digits, 16, 32) // a test pins the file
		return n
	}
	weights := make([]weight, len(spelled))
	for i, word := range spelled {
		levels := append(strings.Split(word, "."), "2", "2")
		weights[i] = weight{uint32(hex(levels[0])), uint16(hex(levels[1])), uint16(hex(levels[2]))}
	}
	from, to, isRange := strings.Cut(characters, "-")
	if !isRange {
		sequence := ""
		for codePoint := range strings.SplitSeq(characters, "+") {
			if sequence != "" {
				t.stems[sequence] = true
			}
			sequence += string(rune(hex(codePoint)))
		}
		t.weights[sequence] = weights
		return
	}
	const longRange = 2_000
	first, last := rune(hex(from)), rune(hex(to))
	if last-first > longRange {
		t.long = append(t.long, weightRange{first, last, weights[0].primary})
		return
	}
	for c := first; c <= last; c++ {
		t.weights[string(c)] = slices.Clone(weights)
		if len(weights) > 0 {
			weights[0].primary++
		}
	}
}

// take adds the weights of the longest sequence that begins a text, and returns its length. If open is set, more text
// could have made that sequence a longer one.
func (t *weightTable) take(weights []weight, text string) (_ []weight, length int, open bool) {
	if len(text) > 1 && text[0] < utf8.RuneSelf && text[1] < utf8.RuneSelf { // no sequence has two of these
		return append(weights, t.ascii[text[0]]...), 1, false
	}
	first, length := utf8.DecodeRuneInString(text)
	found, known := t.weights[text[:length]]
	for end := length; t.stems[text[:end]] && !open; {
		_, size := utf8.DecodeRuneInString(text[end:])
		end, open = end+size, size == 0
		if longer, isSequence := t.weights[text[:end]]; isSequence {
			found, length, known = longer, end, true
		}
	}
	if known {
		return append(weights, found...), length, open
	}
	return t.appendDerived(weights, first), length, open
}

func (t *weightTable) appendDerived(weights []weight, c rune) []weight {
	// A Hangul syllable sorts as its two or three letters do.
	const firstSyllable, lastSyllable, vowels, finals = 0xAC00, 0xD7A3, 21, 28
	if c >= firstSyllable && c <= lastSyllable {
		c -= firstSyllable
		weights = append(weights, t.weights[string(0x1100+c/(vowels*finals))]...)
		weights = append(weights, t.weights[string(0x1161+c/finals%vowels)]...)
		if c%finals > 0 {
			weights = append(weights, t.weights[string(0x11A7+c%finals)]...)
		}
		return weights
	}
	primary := unassigned + uint32(c)
	for _, r := range t.long {
		if c >= r.first && c <= r.last {
			primary = r.primary + uint32(c-r.first)
		}
	}
	return append(weights, weight{primary, common, common})
}

func (t *weightTable) appendPrimaries(b []byte, weights []weight) []byte {
	for _, w := range weights {
		switch place, isAnchor := slices.BinarySearch(t.anchors, w.primary); {
		case w.primary == 0:
		case isAnchor:
			b = append(b, byte(2*place+2))
		default:
			b = append(b, byte(2*place+1), byte(w.primary>>16), byte(w.primary>>8), byte(w.primary))
		}
	}
	return b
}

// appendLevel leaves out the common weights at the end. Texts that tie on the levels before have equally many. So the
// level's end sorts between a run of them that a lower weight follows, and a run that a higher one follows.
func appendLevel(b []byte, weights []weight, level func(weight) uint16) []byte {
	const beforeLower, end, beforeHigher, long = common, common + 1, common + 2, 0xF0
	run := 0
	for _, w := range weights {
		n, filler := level(w), byte(beforeLower)
		if n == common {
			run++
			continue
		}
		if n > common {
			n, filler = n+2, beforeHigher
		}
		for ; run > 0; run-- {
			b = append(b, filler)
		}
		if n >= long {
			b = append(b, long+byte(n>>8))
		}
		b = append(b, byte(n))
	}
	return append(b, end)
}

// appendSortKey adds bytes that sort as a text does.
func appendSortKey(b []byte, text string) []byte {
	t, weights := table(), make([]weight, 0, 64)
	for length := 0; text != ""; text = text[length:] {
		weights, length, _ = t.take(weights, text)
	}
	b = append(t.appendPrimaries(b, weights), 0)
	b = appendLevel(b, weights, func(w weight) uint16 { return w.secondary })
	return appendLevel(b, weights, func(w weight) uint16 { return w.tertiary })
}

// appendSortPrefix adds bytes that begin the sort key of every text with a prefix.
func appendSortPrefix(b []byte, prefix string) []byte {
	for t := table(); prefix != ""; {
		weights, length, open := t.take(nil, prefix)
		if open {
			break
		}
		b, prefix = t.appendPrimaries(b, weights), prefix[length:]
	}
	return b
}
