// Package regex matches the patterns that RE2 cannot: those with look-around, with counts above 1,000, or with
// JavaScript's escapes. It never backtracks, so a match takes time in proportion to the text's length times the
// pattern's size.
package regex

import (
	"errors"
	"regexp/syntax"
)

// ErrTooLarge marks a pattern whose size is past the limit.
var ErrTooLarge = errors.New("the pattern is too large")

// Sizes are in instructions of package regexp. These take longer, and a counter and a look-around also take memory.
const (
	plainSize   = 2
	counterSize = 16
	lookSize    = 16
)

type op int

const (
	opMatch     op = iota
	opCharacter    // takes one character of atom
	opCounter      // takes min to max characters of atom
	opAnchor       // goes on where atom holds
	opLook         // goes on where a look-around holds
	opSplit        // goes on at both next and other
)

type instruction struct {
	op          op
	next, other int
	atom        *syntax.Inst
	min, max    int
	look        int
}

// lookAround is a part of the program that runs over the whole text before the part that asks for it.
type lookAround struct {
	start           int
	behind, negated bool
}

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	source  string
	program []instruction
	start   int
	// looks has inner ones first.
	looks []lookAround
	size  int
}

// Compile reads a pattern whose Size is at most maxSize.
func Compile(source string, maxSize int) (*Regexp, error) {
	root, err := parse(source)
	if err != nil {
		return nil, err
	}
	c := &compiler{Regexp: &Regexp{source: source}, maxSize: maxSize, looked: map[*node]int{}}
	c.start = c.compile(root, c.emit(instruction{op: opMatch}, plainSize), false)
	if c.size > maxSize {
		return nil, ErrTooLarge
	}
	return c.Regexp, nil
}

// String returns the pattern.
func (r *Regexp) String() string { return r.source }

// Size bounds the work for each character of a text.
func (r *Regexp) Size() int { return r.size }

type compiler struct {
	*Regexp
	maxSize int
	// looked lets the copies of a repeated look-around share one pass over the text.
	looked map[*node]int
}

func (c *compiler) emit(i instruction, size int) int {
	c.program, c.size = append(c.program, i), c.size+size
	return len(c.program) - 1
}

// compile returns the start of instructions that match n and go on at next. Backward ones read from right to left.
func (c *compiler) compile(n *node, next int, backward bool) int {
	if c.size > c.maxSize {
		return next
	}
	switch n.kind {
	case character:
		return c.emit(instruction{op: opCharacter, atom: &n.atom, next: next}, plainSize)
	case anchor:
		return c.emit(instruction{op: opAnchor, atom: &n.atom, next: next}, plainSize)
	case look:
		return c.emit(instruction{op: opLook, look: c.lookAround(n), next: next}, plainSize)
	case sequence:
		for i := range n.parts {
			if !backward {
				i = len(n.parts) - 1 - i
			}
			next = c.compile(n.parts[i], next, backward)
		}
		return next
	case choice:
		start := c.compile(n.parts[0], next, backward)
		for _, part := range n.parts[1:] {
			start = c.split(start, c.compile(part, next, backward))
		}
		return start
	default:
		return c.repeat(n, next, backward)
	}
}

func (c *compiler) split(next, other int) int {
	return c.emit(instruction{op: opSplit, next: next, other: other}, plainSize)
}

// lookAround compiles a look-ahead backward: read from the right, it ends at each position where it holds.
func (c *compiler) lookAround(n *node) int {
	if _, known := c.looked[n]; !known {
		start := c.compile(n.parts[0], c.emit(instruction{op: opMatch}, lookSize), !n.behind)
		c.looked[n], c.looks = len(c.looks), append(c.looks, lookAround{start, n.behind, n.negated})
	}
	return c.looked[n]
}

func (c *compiler) repeat(n *node, next int, backward bool) int {
	part, start := n.parts[0], next
	if part.kind == character && max(n.min, n.max) > 1 {
		return c.emit(instruction{op: opCounter, atom: &part.atom, min: n.min, max: n.max, next: next}, counterSize)
	}
	if n.max == unbounded {
		start = c.split(next, next)
		body := c.compile(part, start, backward)
		c.program[start].other = body
	}
	for copies := max(n.min, n.max); copies > 0 && c.size <= c.maxSize; copies-- {
		c.size++ // an empty group has no instruction, and must not be copied without end
		start = c.compile(part, start, backward)
		if copies > n.min {
			start = c.split(start, next)
		}
	}
	return start
}
