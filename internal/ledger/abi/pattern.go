package abi

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/indenture/indenture/internal/ledger/abi/regex"
)

const (
	maxPatternBytes        = 1_024
	maxPatternInstructions = 100_000 // of all the patterns in one ABI
)

var errLargePatterns = fmt.Errorf("an ABI's patterns compile to at most %d instructions", maxPatternInstructions)

type matcher interface {
	jsonschema.Regexp
	Match(text []byte) bool
}

// pattern is a regular expression with the size of its program, which bounds its time per byte.
type pattern struct {
	matcher
	instructions int
	// setupSteps is the cost of a match, however short the text.
	setupSteps int
}

func (c *compiler) pattern(source string) (jsonschema.Regexp, error) {
	if known := c.patterns[source]; known != nil {
		return known, nil
	}
	if len(source) > maxPatternBytes {
		return nil, fmt.Errorf("longer than %d bytes", maxPatternBytes)
	}
	compiled, err := c.compilePattern(source, maxPatternInstructions-c.instructions)
	if err != nil {
		return nil, err
	}
	c.instructions += compiled.instructions
	c.patterns[source] = compiled
	return compiled, nil
}

// compilePattern leaves to RE2 every pattern that it can read, so that a stored ABI keeps its meaning and its cost.
func (c *compiler) compilePattern(source string, maxInstructions int) (*pattern, error) {
	parsed, err := syntax.Parse(source, syntax.Perl)
	switch {
	case err == nil:
		return compileRE2(source, parsed, maxInstructions)
	case c.onlyRE2:
		return nil, errors.New("not in RE2 syntax, which has no look-around and no back-references")
	}
	compiled, err := regex.Compile(source, maxInstructions)
	if errors.Is(err, regex.ErrTooLarge) {
		return nil, errLargePatterns
	}
	if err != nil {
		return nil, err
	}
	return &pattern{compiled, compiled.Size(), 1 + compiled.Size()/membersPerStep}, nil
}

func compileRE2(source string, parsed *syntax.Regexp, maxInstructions int) (*pattern, error) {
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	if len(program.Inst) > maxInstructions {
		return nil, errLargePatterns
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	return &pattern{matcher: compiled, instructions: len(program.Inst)}, nil
}
