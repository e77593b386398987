package query

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/indenture/indenture/internal/ledger/abi"
)

var (
	operators   = []string{"eq", "neq", "gt", "gte", "lt", "lte", "in", "is", "like", "ilike"}
	comparisons = map[string]string{"eq": "=", "neq": "<>", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
	// logical matches a condition in parentheses that holds further ones.
	logical = regexp.MustCompile(`(?s)^((?:not\.)?(?:and|or))(\(.*)$`)
)

// condition writes a filter's SQL, and adds its values to the statement's arguments.
type condition func(*Arguments) string

func (q *Query) parseFilter(name, value string) (condition, error) {
	if logical.MatchString(name+"(") && (!q.has(name) || !IsFilter(value)) {
		return q.parseLogic(name, strings.TrimSpace(value), 1)
	}
	return q.parseCondition(name, value, false)
}

// parseLogic reads a list such as (a.eq.1,and(b.gt.2,c.lt.3)).
func (q *Query) parseLogic(name, list string, depth int) (condition, error) {
	if depth > maxNesting {
		return nil, invalid("and and or nest at most %d deep", maxNesting)
	}
	items, err := splitList(list)
	if err != nil || len(items) == 0 {
		return nil, invalid("%s takes conditions in parentheses, as in or=(amount.gt.5,paid.is.true), not %.80q",
			name, list)
	}
	parts := make([]condition, len(items))
	for i, item := range items {
		if nested := logical.FindStringSubmatch(item); nested != nil {
			parts[i], err = q.parseLogic(nested[1], nested[2], depth+1)
		} else {
			field, filter, _ := strings.Cut(item, ".")
			parts[i], err = q.parseCondition(field, filter, true)
		}
		if err != nil {
			return nil, err
		}
	}
	word, negated := strings.CutPrefix(name, "not.")
	return negate(negated, func(args *Arguments) string {
		texts := make([]string, len(parts))
		for i, part := range parts {
			texts[i] = part(args)
		}
		return "(" + strings.Join(texts, " "+strings.ToUpper(word)+" ") + ")"
	}), nil
}

func negate(negated bool, c condition) condition {
	if !negated {
		return c
	}
	return func(args *Arguments) string { return "NOT (" + c(args) + ")" }
}

// parseCondition reads a filter such as not.eq.5. In a list, its value may be in quotes.
func (q *Query) parseCondition(field, filter string, inList bool) (condition, error) {
	q.conditions++
	if q.conditions > maxConditions {
		return nil, invalid("a query has at most %d conditions; in.(…) takes %d values", maxConditions, maxListItems)
	}
	c, err := find(q.columns, field)
	if err != nil {
		return nil, err
	}
	if !IsFilter(filter) {
		return nil, invalid("%s: %.80q is no filter; write an operator and a value, as in eq.5. The operators are %s",
			c.name, filter, strings.Join(operators, ", "))
	}
	filter, negated := strings.CutPrefix(filter, "not.")
	operator, operand, _ := strings.Cut(filter, ".")
	if inList && operator != "in" {
		operand = unquote(operand)
	}
	var parsed condition
	switch operator {
	case "is":
		parsed, err = c.is(operand)
	case "in":
		parsed, err = c.in(operand)
	case "like", "ilike":
		parsed, err = c.like(operand, operator == "ilike")
	default:
		operand, err = c.parse(operand)
		parsed = func(args *Arguments) string {
			return c.sql + " " + comparisons[operator] + " " + args.Add(operand, c.sqlType())
		}
	}
	return negate(negated, parsed), err
}

func (c column) sqlType() string {
	if c.isComputed {
		return SQLType(abi.Decimal)
	}
	return SQLType(c.kind)
}

// parse returns a value as text that Postgres can cast.
func (c column) parse(text string) (string, error) {
	if c.kind == abi.Text {
		if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
			return "", invalid("%s: text must be UTF-8, and cannot hold NUL", c.name)
		}
		return text, nil
	}
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "null") {
		return "", invalid("%s: nothing equals null; write %[1]s=is.null", c.name)
	}
	switch {
	case c.kind == abi.Boolean:
		text = strings.ToLower(text)
	case c.kind == abi.Time && strings.Contains(text, "T"):
		text = strings.Replace(text, " ", "+", 1) // a URL turns an offset's + into a space
	}
	value, err := c.kind.Parse(text)
	if err != nil {
		return "", invalid("%s: %.80q does not fit: %v", c.name, text, err)
	}
	return value.Text, nil
}

func (c column) is(operand string) (condition, error) {
	var test string
	switch operand = strings.ToLower(strings.TrimSpace(operand)); {
	case operand == "null":
		test = " IS NULL"
	case operand == "not_null":
		test = " IS NOT NULL"
	case c.kind == abi.Boolean && operand == "true":
		test = " IS TRUE"
	case c.kind == abi.Boolean && operand == "false":
		test = " IS FALSE"
	default:
		return nil, invalid("%s: is takes null, and for a boolean also true or false, not %.80q", c.name, operand)
	}
	return func(*Arguments) string { return c.sql + test }, nil
}

func (c column) in(list string) (condition, error) {
	items, err := splitList(strings.TrimSpace(list))
	if err != nil {
		return nil, invalid(`%s: in takes a list such as in.(a,"b,c"), and %v`, c.name, err)
	}
	if len(items) > maxListItems {
		return nil, invalid("%s: in takes at most %d values", c.name, maxListItems)
	}
	values := make([]string, len(items))
	for i, item := range items {
		if values[i], err = c.parse(unquote(item)); err != nil {
			return nil, err
		}
	}
	return func(args *Arguments) string {
		return c.sql + " = ANY (" + args.Add(values, c.sqlType()+"[]") + ")"
	}, nil
}

// like takes * and % for any text, _ for any character, and a backslash before one that stands for itself.
func (c column) like(pattern string, anyCase bool) (condition, error) {
	if c.kind != abi.Text {
		return nil, invalid("%s is not text, so like and ilike cannot match it", c.name)
	}
	if _, err := c.parse(pattern); err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(pattern) > maxPatternChars {
		return nil, invalid("%s: a pattern has at most %d characters", c.name, maxPatternChars)
	}
	// ILIKE folds only ASCII in a column that sorts by byte, so that operator becomes a regular expression.
	var like, regular strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && r == '\\':
			escaped = true
		case !escaped && (r == '*' || r == '%'):
			like.WriteByte('%')
			regular.WriteString(".*")
		case !escaped && r == '_':
			like.WriteByte('_')
			regular.WriteByte('.')
		default:
			escaped = false
			if strings.ContainsRune(`%_\`, r) {
				like.WriteByte('\\')
			}
			like.WriteRune(r)
			fmt.Fprintf(&regular, `[\U%08x`, r)
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				fmt.Fprintf(&regular, `\U%08x`, other)
			}
			regular.WriteByte(']')
		}
	}
	switch {
	case escaped:
		return nil, invalid(`%s: the pattern ends in a backslash; write \\ for one`, c.name)
	case anyCase:
		return func(args *Arguments) string { return c.sql + " ~ " + args.Add("^"+regular.String()+"$", "text") }, nil
	}
	return func(args *Arguments) string { return c.sql + " LIKE " + args.Add(like.String(), "text") }, nil
}

// splitList splits (a,"b,c",d(e,f)) at the commas that are neither in quotes nor in further parentheses.
func splitList(list string) (items []string, err error) {
	if len(list) < 2 || list[0] != '(' || list[len(list)-1] != ')' {
		return nil, fmt.Errorf("%.80q is not in parentheses", list)
	}
	list = list[1 : len(list)-1]
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	depth, start, quoted := 0, 0, false
	for i := 0; i < len(list) && depth >= 0; i++ {
		switch b := list[i]; {
		case b == '"':
			quoted = !quoted
		case quoted && b == '\\':
			i++
		case quoted:
		case b == '(':
			depth++
		case b == ')':
			depth--
		case b == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(list[start:i])), i+1
		}
	}
	if quoted || depth != 0 {
		return nil, fmt.Errorf("%.80q leaves a quote or a parenthesis without its partner", list)
	}
	return append(items, strings.TrimSpace(list[start:])), nil
}

var escape = regexp.MustCompile(`\\([\\"])`)

func unquote(item string) string {
	if len(item) < 2 || item[0] != '"' || item[len(item)-1] != '"' {
		return item
	}
	return escape.ReplaceAllString(item[1:len(item)-1], "$1")
}
