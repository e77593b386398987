package regex

import (
	"regexp/syntax"
	"slices"
)

// Match is MatchString for bytes.
func (r *Regexp) Match(text []byte) bool { return r.MatchString(string(text)) }

// MatchString reports whether the pattern matches anywhere in text.
func (r *Regexp) MatchString(text string) bool {
	m := &matcher{
		program: r.program, text: []rune(text),
		visited: make([]int, len(r.program)), entered: make([][]int32, len(r.program)),
	}
	for _, look := range r.looks {
		holds := m.ends(look.start, !look.behind)
		for position := range holds {
			holds[position] = holds[position] != look.negated
		}
		m.holds = append(m.holds, holds)
	}
	return slices.Contains(m.ends(r.start, false), true)
}

// matcher follows all ways through a program at once, a character at a time.
type matcher struct {
	program []instruction
	text    []rune
	// holds says, for each look-around, at which positions it holds.
	holds [][]bool

	// step counts the positions of all passes. visited has, for each instruction, the last step that reached it.
	step    int
	visited []int
	// entered has, for each counter, the steps at which the ways that are still inside it came in, oldest first.
	entered [][]int32
	// pending instructions are yet to be followed at this position. Those waiting want the next character.
	pending, waiting, counting []int
}

// ends makes one pass over the text, and marks the positions at which a match ends, wherever it began.
func (m *matcher) ends(start int, backward bool) []bool {
	ends := make([]bool, len(m.text)+1)
	m.waiting, m.counting = m.waiting[:0], m.counting[:0]
	for i := range ends {
		position, passed := i, i-1
		if backward {
			position, passed = len(m.text)-i, len(m.text)-i
		}
		m.step++
		if i > 0 {
			m.take(m.text[passed])
		}
		m.pending = append(m.pending, start)
		ends[position] = m.follow(position)
	}
	return ends
}

// follow goes as far as it can without a character, and reports whether it has come to a match.
func (m *matcher) follow(position int) (matched bool) {
	for len(m.pending) > 0 {
		at := m.pending[len(m.pending)-1]
		m.pending = m.pending[:len(m.pending)-1]
		if m.visited[at] == m.step {
			continue
		}
		m.visited[at] = m.step
		i, goesOn := &m.program[at], false
		switch i.op {
		case opMatch:
			matched = true
		case opCharacter:
			m.waiting = append(m.waiting, at)
		case opCounter:
			m.enter(at)
			goesOn = i.min == 0
		case opAnchor:
			goesOn = syntax.EmptyOp(i.atom.Arg)&^syntax.EmptyOpContext(m.runeAt(position-1), m.runeAt(position)) == 0
		case opLook:
			goesOn = m.holds[i.look][position]
		case opSplit:
			m.pending, goesOn = append(m.pending, i.other), true
		}
		if goesOn {
			m.pending = append(m.pending, i.next)
		}
	}
	return matched
}

func (m *matcher) enter(counter int) {
	if len(m.entered[counter]) == 0 {
		m.counting = append(m.counting, counter)
	} else if m.program[counter].max == unbounded {
		return // the oldest way can do all that a later one could
	}
	m.entered[counter] = append(m.entered[counter], int32(m.step))
}

// take moves every way past one character, and ends those that cannot take it.
func (m *matcher) take(c rune) {
	for _, at := range m.waiting {
		if i := &m.program[at]; i.atom.MatchRune(c) {
			m.pending = append(m.pending, i.next)
		}
	}
	counting := m.counting
	m.waiting, m.counting = m.waiting[:0], m.counting[:0]
	for _, at := range counting {
		i, entered := &m.program[at], m.entered[at]
		if !i.atom.MatchRune(c) {
			entered = entered[:0]
		} else if i.max != unbounded && m.step-int(entered[0]) > i.max {
			entered = entered[1:]
		}
		m.entered[at] = entered
		if len(entered) == 0 {
			continue
		}
		m.counting = append(m.counting, at)
		if m.step-int(entered[0]) >= i.min {
			m.pending = append(m.pending, i.next)
		}
	}
}

// runeAt returns -1 outside the text.
func (m *matcher) runeAt(index int) rune {
	if index < 0 || index >= len(m.text) {
		return -1
	}
	return m.text[index]
}
