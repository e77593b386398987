package mango

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
)

// maxWork bounds what one call's queries may do. A unit is about a byte that is parsed, compared or matched.
const maxWork = 250_000_000

// stepWork is what a test costs beside its bytes.
const stepWork = 16

// Budget counts the work of a call's queries. Its zero value is unspent.
type Budget struct{ spent int }

// spend reports whether the work may be done.
func (b *Budget) spend(work int) bool {
	b.spent += stepWork + work
	return b.spent <= maxWork
}

func (b *Budget) check() error {
	if b.spent > maxWork {
		return unsupported("a call's queries take at most %d steps; use an index, or a simpler selector", maxWork)
	}
	return nil
}

// matches gives no meaningful answer once the budget is spent.
func (s *selector) matches(value any, budget *Budget) bool {
	if s == nil || !budget.spend(0) {
		return true
	}
	switch s.operator {
	case "$and":
		return !slices.ContainsFunc(s.children, func(child *selector) bool { return !child.matches(value, budget) })
	case "$or":
		return len(s.children) == 0 ||
			slices.ContainsFunc(s.children, func(child *selector) bool { return child.matches(value, budget) })
	case "$not":
		return !s.children[0].matches(value, budget)
	}
	budget.spend(len(s.field.name))
	value, found := s.field.in(value)
	if found != present {
		return found == absent && s.asksForAbsence()
	}
	return s.test(value, budget) != s.negated
}

func (s *selector) test(value any, budget *Budget) bool {
	ordered := func(value any) []byte {
		if !budget.spend(0) {
			return nil
		}
		b := s.field.ordered(value)
		budget.spend(weigh(value))
		return b
	}
	inner := func(element any) bool { return s.inner.matches(element, budget) }
	list, isList := value.([]any)
	text, isText := value.(string)
	switch s.operator {
	case "$eq", "$ne", "$lt", "$lte", "$gt", "$gte":
		return accepts(s.operator, bytes.Compare(ordered(value), s.ordered))
	case "$in", "$nin":
		if !isList {
			list = []any{value}
		}
		return slices.ContainsFunc(list, func(v any) bool { return s.set[string(ordered(v))] }) == (s.operator == "$in")
	case "$all":
		return isList && hasAll(list, s.arg.([]any), budget)
	case "$exists":
		return s.arg == true
	case "$type":
		return s.arg == typeOf(value)
	case "$beginsWith":
		return isText && budget.spend(len(s.arg.(string))) && strings.HasPrefix(text, s.arg.(string))
	case "$regex":
		return isText && budget.spend(s.pattern.Size()*(len(text)+1)) && s.pattern.MatchString(widen(text))
	case "$mod":
		n := integerOf(value)
		return budget.spend(weigh(value)) && n != nil && n.Rem(n, s.numbers[0]).Cmp(s.numbers[1]) == 0
	case "$size":
		return isList && s.numbers[0].Cmp(big.NewInt(int64(len(list)))) == 0
	case "$elemMatch":
		return slices.ContainsFunc(list, inner)
	case "$allMatch":
		return len(list) > 0 && !slices.ContainsFunc(list, func(element any) bool { return !inner(element) })
	}
	members, _ := value.(object)
	matched := false
	for name := range members { // all of them, so that the work does not depend on the map's order
		matched = inner(name) || matched
	}
	return matched
}

func accepts(operator string, order int) bool {
	switch operator {
	case "$eq":
		return order == 0
	case "$ne":
		return order != 0
	case "$lt":
		return order < 0
	case "$lte":
		return order <= 0
	case "$gt":
		return order > 0
	}
	return order >= 0
}

// weigh returns the work of comparing a value.
func weigh(value any) int {
	work := stepWork
	switch value := value.(type) {
	case string:
		work += 4 * len(value)
	case json.Number:
		work += len(value)
	case []any:
		for _, element := range value {
			work += weigh(element)
		}
	case object:
		for name, member := range value {
			work += weigh(name) + weigh(member)
		}
	}
	return work
}

func typeOf(value any) string {
	switch value.(type) {
	case bool:
		return "boolean"
	case json.Number:
		return "number"
	case string:
		return "string"
	case []any:
		return "array"
	case object:
		return "object"
	}
	return "null"
}

// integerOf returns nil unless a peer would hand the value to CouchDB without a fraction or an exponent.
func integerOf(value any) *big.Int {
	spelled, isNumber := value.(json.Number)
	f := floatOf(spelled)
	if !isNumber || f != math.Trunc(f) || math.Abs(f) >= 1e21 {
		return nil
	}
	n, _ := new(big.Int).SetString(string(encode(f)), 10)
	return n
}

// hasAll also holds where the only arg is the whole array.
func hasAll(list, args []any, budget *Budget) bool {
	same := func(a, b any) bool { return budget.spend(weigh(a)+weigh(b)) && identical(a, b) }
	lacks := func(arg any) bool {
		return !budget.spend(0) || !slices.ContainsFunc(list, func(element any) bool { return same(element, arg) })
	}
	return len(args) > 0 && !slices.ContainsFunc(args, lacks) || len(args) == 1 && same(list, args[0])
}

// identical is equality without collation.
func identical(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		b, isNumber := b.(json.Number)
		return isNumber && floatOf(a) == floatOf(b)
	case []any:
		b, isList := b.([]any)
		return isList && slices.EqualFunc(a, b, identical)
	case object:
		b, isObject := b.(object)
		return isObject && maps.EqualFunc(a, b, identical)
	}
	return a == b
}
