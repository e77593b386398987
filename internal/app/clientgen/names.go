package clientgen

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// An ABI is its owner's text, and the generated code runs on somebody else's machine. So all that it says becomes an
// identifier, a string literal or a comment only through this file.

var wordPattern = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)

// words splits a name as people spell them: due_date, due-date and dueDate. The first begins with a letter.
func words(name string) []string {
	found := wordPattern.FindAllString(name, -1)
	if len(found) == 0 || unicode.IsDigit(rune(found[0][0])) {
		found = slices.Insert(found, 0, "x")
	}
	return found
}

func pascal(name string) string {
	var joined strings.Builder
	for _, word := range words(name) {
		if word == "id" {
			word = "ID"
		}
		joined.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return joined.String()
}

func camel(name string) string {
	first := words(name)[0]
	return strings.ToLower(first) + pascal(name)[len(first):]
}

func snake(name string) string { return strings.ToLower(strings.Join(words(name), "_")) }

// scope hands out identifiers that differ from each other, and from those that it began with.
type scope map[string]bool

func scopeWith(taken string) scope {
	s := scope{}
	for name := range strings.FieldsSeq(taken) {
		s[name] = true
	}
	return s
}

func (s scope) take(wanted string) string {
	name := wanted
	for number := 2; s[name]; number++ {
		name = wanted + strconv.Itoa(number)
	}
	s[name] = true
	return name
}

// literal is a string that TypeScript and Python read alike.
func literal(text string) string { return string(jsonx.AppendString(nil, text)) }

var commentBreakers = strings.NewReplacer("*/", "* /", `"`, "'", `\`, "/")

// comment puts text on one line that ends no kind of comment.
func comment(text string) string {
	visible := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return commentBreakers.Replace(commentBreakers.Replace(strings.Join(visible, " ")))
}
