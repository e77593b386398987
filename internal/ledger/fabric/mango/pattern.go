package mango

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/indenture/indenture/internal/ledger/abi/regex"
)

// Limits of a pattern of $regex.
const (
	maxPatternBytes = 4_096
	maxPatternSize  = 10_000
)

// widen makes a character of each byte. CouchDB runs PCRE on bytes, so "." matches half of "é". It also keeps all
// that is beyond Latin-1 from the matcher, and with it Unicode's tables.
func widen(text string) string {
	var wide strings.Builder
	for _, c := range []byte(text) {
		wide.WriteRune(rune(c))
	}
	return wide.String()
}

func compilePattern(source string) (*regex.Regexp, error) {
	if len(source) > maxPatternBytes {
		return nil, unsupported("a pattern of $regex has at most %d bytes", maxPatternBytes)
	}
	translated, err := translatePattern(widen(source))
	if err != nil {
		return nil, err
	}
	pattern, err := regex.Compile(translated, maxPatternSize)
	if errors.Is(err, regex.ErrTooLarge) {
		return nil, unsupported("the pattern of $regex is too large")
	}
	if err != nil {
		return nil, fmt.Errorf("bad_arg: bad argument for operator $regex: %w", err)
	}
	return pattern, nil
}

// In PCRE, $ and \Z also match before a line feed that ends the text.
const (
	dollar  = `(?:$|(?=\n\z))`
	nearEnd = `(?=\n?\z)`
)

// translatePattern respells what package regex would read otherwise than PCRE, and refuses what it cannot.
func translatePattern(source string) (string, error) {
	var out strings.Builder
	for inSet := false; source != ""; {
		token := source[:1]
		switch {
		case token == `\` && len(source) > 1:
			token = source[:2]
		case token == "[" && !inSet:
			token = setStart.FindString(source)
		case token == "[" && namedSet.MatchString(source):
			token = namedSet.FindString(source)
		case !inSet && foreign.MatchString(source):
			return "", unsupported("$regex does not take %.20q", foreign.FindString(source))
		}
		source = source[len(token):]
		switch {
		case token[0] == '\\' && len(token) == 2 && strings.Contains(foreignEscapes, token[1:]):
			return "", unsupported("$regex does not take %s", token)
		case token == `\s` && inSet:
			token = `[:space:]`
		case token == `\S` && inSet:
			token = `[:^space:]`
		case inSet:
			inSet = token != "]"
		case token[0] == '[':
			token, inSet = strings.Replace(token, "]", `\]`, 1), true
		case token == `\s`:
			token = `[[:space:]]`
		case token == `\S`:
			token = `[[:^space:]]`
		case token == "$":
			token = dollar
		case token == `\Z`:
			token = nearEnd
		}
		out.WriteString(token)
	}
	return out.String(), nil
}

// foreignEscapes are back-references, Unicode's classes, and others that only PCRE has.
const foreignEscapes = "123456789CEGHKNPQRVXceghkopuv"

var (
	setStart = regexp.MustCompile(`^\[\^?\]?`)
	namedSet = regexp.MustCompile(`^\[:\^?[a-z]+:\]`)
	// foreign finds possessive repeats, verbs, and the groups and flags that only PCRE has.
	foreign = regexp.MustCompile(`^(?:[*+?]\+|\{\d+,?\d*\}\+|\(\*|\(\?(?:[>|#(&R'+\d]|-\d|P[=>]|[imsU-]*[xXJ]))`)
)
