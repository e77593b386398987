package regex

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf16"
)

// maxCount bounds a repeat's count. It is above the length of any text that a transaction can hold.
const maxCount = 10_000_000

const unbounded = -1

type kind int

const (
	character kind = iota // one character of a set
	anchor                // a kind of position, such as ^
	look                  // look-ahead or look-behind
	sequence
	choice
	repeat
)

type node struct {
	kind  kind
	parts []*node
	// atom is what regexp/syntax makes of a character or an anchor.
	atom            syntax.Inst
	min, max        int
	behind, negated bool
}

var (
	groupStart = regexp.MustCompile(`^\((?:\?(?:(<?[=!])|P?<\w+>|([imsU-]*):))?`)
	flagChange = regexp.MustCompile(`^\(\?[imsU-]+\)`)
	quantifier = regexp.MustCompile(`^(?:[*+?]|\{(\d+)(,(\d*))?\})\??`)
	reference  = regexp.MustCompile(`^(?:\\[1-9k]|\(\?P=)`)
	// atomSource is a set in brackets, an escape, or one character.
	atomSource = regexp.MustCompile(`(?s)^(?:\[\^\]|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]|` + codePoint +
		`|\\[pPx]\{[^}]*\}|\\x..|\\[pP].|\\0[0-7]{0,2}|\\.|.)`)
	escape = regexp.MustCompile(`(?s)` + codePoint + `|\\.`)
)

// codePoint is JavaScript's escape for a character, which may take a pair of surrogates.
const codePoint = `\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\u\{[[:xdigit:]]+\}`

// parser reads a pattern's structure. It leaves each atom to regexp/syntax, so that an atom means what it does in RE2.
type parser struct {
	rest string
	// flags holds the changes of flags that are in force, such as "(?i)".
	flags string
}

func parse(source string) (*node, error) {
	p := &parser{rest: source}
	root, err := p.choice()
	if err == nil && p.rest != "" {
		return nil, errors.New("a ) closes no group")
	}
	return root, err
}

// take consumes what an expression finds at the start of the rest, and returns its submatches, or nil.
func (p *parser) take(expression *regexp.Regexp) []string {
	found := expression.FindStringSubmatch(p.rest)
	if found != nil {
		p.rest = p.rest[len(found[0]):]
	}
	return found
}

func (p *parser) choice() (*node, error) {
	current := &node{kind: sequence}
	whole := &node{kind: choice, parts: []*node{current}}
	for p.rest != "" && p.rest[0] != ')' {
		switch {
		case p.rest[0] == '|':
			current = &node{kind: sequence}
			p.rest, whole.parts = p.rest[1:], append(whole.parts, current)
		case flagChange.MatchString(p.rest):
			p.flags += p.take(flagChange)[0]
		default:
			part, err := p.repeated()
			if err != nil {
				return nil, err
			}
			current.parts = append(current.parts, part)
		}
	}
	if len(whole.parts) == 1 && len(current.parts) == 1 {
		return current.parts[0], nil
	}
	return whole, nil
}

// repeated reads a group or an atom with its quantifier. Whether that is lazy cannot change whether a text matches.
func (p *parser) repeated() (*node, error) {
	part, err := p.single()
	if err != nil {
		return nil, err
	}
	found := p.take(quantifier)
	if found == nil {
		return part, nil
	}
	n := &node{kind: repeat, parts: []*node{part}, max: unbounded}
	switch found[0][0] {
	case '+':
		n.min = 1
	case '?':
		n.max = 1
	case '{':
		n.min = count(found[1])
		if found[2] == "" {
			n.max = n.min
		} else if found[3] != "" {
			n.max = count(found[3])
		}
	}
	if max(n.min, n.max) > maxCount || n.max != unbounded && n.max < n.min {
		return nil, fmt.Errorf("the counts of %.40s must be in order, and at most %d", found[0], maxCount)
	}
	return n, nil
}

func count(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32) // too many digits give the largest number
	return int(n)
}

func (p *parser) single() (*node, error) {
	switch {
	case reference.MatchString(p.rest):
		return nil, errors.New("a back-reference cannot be checked in bounded time")
	case quantifier.MatchString(p.rest):
		return nil, fmt.Errorf("%.40s has nothing to repeat", quantifier.FindString(p.rest))
	case p.rest[0] == '(':
		return p.group()
	}
	return p.atom(p.take(atomSource)[0])
}

func (p *parser) group() (*node, error) {
	start, outerFlags := p.take(groupStart), p.flags
	if start[0] == "(" && strings.HasPrefix(p.rest, "?") {
		return nil, fmt.Errorf("a group that begins with (%.2s is not supported", p.rest)
	}
	if start[2] != "" {
		p.flags += "(?" + start[2] + ")"
	}
	inner, err := p.choice()
	if err != nil {
		return nil, err
	}
	if p.rest == "" {
		return nil, errors.New("a ( is never closed")
	}
	p.rest, p.flags = p.rest[1:], outerFlags
	if mark := start[1]; mark != "" {
		return &node{kind: look, parts: []*node{inner}, behind: mark[0] == '<', negated: strings.HasSuffix(mark, "!")},
			nil
	}
	return inner, nil
}

func (p *parser) atom(source string) (*node, error) {
	if source == "[" {
		return nil, errors.New("a [ is never closed")
	}
	translated := escape.ReplaceAllStringFunc(source, translate)
	if source == "[^]" {
		translated = `(?s:.)`
	}
	unknown := fmt.Errorf("%.60s is not a known character, set or escape", source)
	parsed, err := syntax.Parse(p.flags+translated, syntax.Perl)
	if err != nil {
		return nil, unknown
	}
	program, err := syntax.Compile(parsed)
	if err != nil {
		return nil, unknown
	}
	switch first := program.Inst[program.Start]; first.Op {
	case syntax.InstEmptyWidth:
		return &node{kind: anchor, atom: first}, nil
	case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
		return &node{kind: character, atom: first}, nil
	default:
		return nil, unknown
	}
}

// translate spells an escape of JavaScript or Python as RE2 does.
func translate(escaped string) string {
	digits, isCodePoint := strings.CutPrefix(escaped, `\u`)
	switch first, second, paired := strings.Cut(digits, `\u`); {
	case escaped == `\Z`:
		return `\z`
	case !isCodePoint:
		return escaped
	case paired:
		high, _ := strconv.ParseInt(first, 16, 32) // codePoint has checked both
		low, _ := strconv.ParseInt(second, 16, 32)
		return fmt.Sprintf(`\x{%x}`, utf16.DecodeRune(rune(high), rune(low)))
	}
	return `\x{` + strings.Trim(digits, "{}") + `}`
}
