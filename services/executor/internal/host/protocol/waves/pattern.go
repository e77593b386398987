package waves

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
)

const (
	maxPatternBytes = 4096
	// maxPatternSize bounds a pattern with its repetitions written out.
	maxPatternSize = 10_000
)

// Java's flag i is for ASCII alone. RE2's is for all letters, and takes milliseconds for each wide class.
var foldsCase, beyondASCII = regexp.MustCompile(`\(\?[imsU]*i`), regexp.MustCompile(`[^\x00-\x7f]|\\[xpP]`)

// pattern is a Java regular expression for a whole key, of the kind that RE2 reads in the same way.
type pattern struct {
	whole *regexp.Regexp
	// prefix begins every key that matches.
	prefix string
	size   int
}

func compilePattern(source string) (*pattern, error) {
	if len(source) > maxPatternBytes {
		return nil, unimplemented("a pattern has at most %d bytes", maxPatternBytes)
	}
	if foldsCase.MatchString(source) && beyondASCII.MatchString(source) {
		return nil, unimplemented("the pattern %.200q can have the flag i only if it is plain ASCII", source)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		switch fault.Code {
		case syntax.ErrMissingBracket, syntax.ErrMissingParen, syntax.ErrUnexpectedParen,
			syntax.ErrMissingRepeatArgument, syntax.ErrTrailingBackslash:
			return nil, invalid(invalidPattern, "the pattern %.200q is no regular expression", source)
		}
	}
	if err != nil || differsInJava(source) {
		return nil, unimplemented("the pattern %.200q needs more than RE2, which has no look-around, back-reference, "+
			`possessive repetition, class within a class or \Q without \E`, source)
	}
	p := &pattern{size: sizeOf(tree)}
	p.prefix, _ = prefixOf(tree)
	if p.size <= maxPatternSize {
		p.whole, err = regexp.Compile(`\A(?:` + source + `)\z`)
	}
	if p.size > maxPatternSize || err != nil {
		return nil, unimplemented("the pattern %.200q repeats too much", source)
	}
	return p, nil
}

// differsInJava finds what both accept with different meanings: [a[b]], [a&&b] and the flag U. It also
// finds a \Q without its \E, which would quote the anchor after the pattern.
func differsInJava(source string) bool {
	inClass := false
	for rest := source; rest != ""; {
		step := 1
		switch {
		case strings.HasPrefix(rest, `\Q`):
			quoted, _, closed := strings.Cut(rest, `\E`)
			if !closed {
				return true
			}
			step = len(quoted) + 2
		case rest[0] == '\\':
			step = 2
		case inClass && (rest[0] == '[' || strings.HasPrefix(rest, "&&")):
			return true
		case rest[0] == '[' || rest[0] == ']':
			inClass = rest[0] == '['
		case !inClass && strings.HasPrefix(rest, "(?") && strings.HasPrefix(strings.TrimLeft(rest[2:], "ims-"), "U"):
			return true
		}
		rest = rest[min(step, len(rest)):]
	}
	return false
}

// prefixOf returns the text that every match begins with, and whether that is all of it.
func prefixOf(tree *syntax.Regexp) (prefix string, whole bool) {
	switch tree.Op {
	case syntax.OpBeginText, syntax.OpEmptyMatch:
		return "", true
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 {
			return string(tree.Rune), true
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, part := range tree.Sub {
			more, whole := prefixOf(part)
			prefix += more
			if !whole {
				return prefix, false
			}
		}
		return prefix, true
	}
	return "", false
}

// sizeOf is about the number of the compiled pattern's instructions.
func sizeOf(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		size += sizeOf(part)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(1, tree.Min, tree.Max)
	}
	return size
}

func (p *pattern) matches(key string) bool { return p == nil || p.whole.MatchString(key) }

// steps bounds the work of matching a key.
func (p *pattern) steps(key string) int {
	if p == nil {
		return 0
	}
	return p.size * len(key)
}
