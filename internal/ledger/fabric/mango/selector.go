package mango

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger/abi/regex"
)

// maxSelectorDepth bounds how deep a selector's objects nest.
const maxSelectorDepth = 64

// A selector can be far larger than its text: each condition has its field's whole name, and a pattern's repeats are
// spelled out. These are about the bytes that its parts take.
const (
	conditionBytes   = 256
	nameByteBytes    = 16
	instructionBytes = 64
)

// room counts a selector's bytes as it is parsed.
type room struct{ used, limit int }

func (r *room) take(bytes int) error {
	if r.used += bytes; r.used > r.limit {
		return unsupported("the selector has too many conditions, long names or patterns for %d bytes", r.limit)
	}
	return nil
}

// selector is a tree of $and, $or and $not, whose leaves each test one field.
type selector struct {
	operator string
	children []*selector

	// field has no steps where a leaf tests the value itself, as in $elemMatch.
	field field
	// negated inverts a leaf's test. The field must exist all the same.
	negated bool
	arg     any
	// These are the arg, made ready for the operators that need it.
	ordered []byte
	set     map[string]bool
	pattern *regex.Regexp
	numbers []*big.Int
	inner   *selector
}

// parseSelector follows CouchDB's steps, since a negation means what they make of it.
func parseSelector(source any, within *room) (*selector, error) {
	members, isObject := source.(object)
	if !isObject {
		return nil, errors.New("invalid_selector_json: the selector must be a JSON object")
	}
	if len(members) == 0 {
		return nil, nil
	}
	s, err := parseCondition(members, place{room: within})
	if err != nil {
		return nil, err
	}
	if s = s.pushNegations(false); s.isLeaf() && s.field.name == "" {
		return nil, errors.New("invalid_selector: one or more conditions is missing a field name")
	}
	return s, nil
}

// place is where a condition stands in its selector.
type place struct {
	path  string
	depth int
	// nested is set inside an operator that tests a value's elements or names.
	nested bool
	room   *room
}

func parseCondition(source any, at place) (*selector, error) {
	if at.depth++; at.depth > maxSelectorDepth {
		return nil, unsupported("a selector nests at most %d deep", maxSelectorDepth)
	}
	members, _ := source.(object)
	if err := at.room.take(max(1, len(members)) * (conditionBytes + nameByteBytes*len(at.path))); err != nil {
		return nil, err
	}
	if len(members) == 0 {
		return parseLeaf("$eq", source, at)
	}
	all := &selector{operator: "$and"}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		child, err := parseMember(name, members[name], at)
		if err != nil || len(members) == 1 {
			return child, err
		}
		all.children = append(all.children, child)
	}
	return all, nil
}

func parseMember(name string, arg any, at place) (*selector, error) {
	args, isList := arg.([]any)
	switch {
	case !strings.HasPrefix(name, "$"):
		if at.path != "" {
			at.path += "."
		}
		at.path += name
		return parseCondition(arg, at)
	case name == "$nor" && at.nested:
		return nil, unsupported("CouchDB finds nothing for $nor inside $elemMatch, $allMatch or $keyMapMatch; " +
			"use $not with $or")
	case name == "$not":
		_, isObject := arg.(object)
		args, isList = []any{arg}, isObject
	case name != "$and" && name != "$or" && name != "$nor":
		return parseLeaf(name, arg, at)
	}
	if !isList {
		return nil, badArg(name)
	}
	s := &selector{operator: name}
	for _, arg := range args {
		child, err := parseCondition(arg, at)
		if err != nil {
			return nil, err
		}
		s.children = append(s.children, child)
	}
	return s, nil
}

func badArg(operator string) error {
	return fmt.Errorf("bad_arg: bad argument for operator %s", operator)
}

func parseLeaf(operator string, arg any, at place) (s *selector, err error) {
	s = &selector{operator: operator, arg: arg}
	if at.path != "" {
		s.field, err = parseField(at.path)
		if err == nil && !at.nested {
			err = s.field.checkStored()
		}
		if err != nil {
			return nil, err
		}
	}
	list, isList := arg.([]any)
	text, isText := arg.(string)
	valid := true
	switch operator {
	case "$eq", "$ne", "$lt", "$lte", "$gt", "$gte":
		s.ordered = s.field.ordered(arg)
	case "$in", "$nin":
		valid, s.set = isList, map[string]bool{}
		for _, element := range list {
			s.set[string(s.field.ordered(element))] = true
		}
	case "$all":
		valid = isList
	case "$exists":
		_, valid = arg.(bool)
	case "$type", "$beginsWith":
		valid = isText
	case "$regex":
		if valid = isText; valid {
			if s.pattern, err = compilePattern(text); err == nil {
				err = at.room.take(instructionBytes * s.pattern.Size())
			}
		}
	case "$mod":
		s.numbers = integers(list)
		valid = len(s.numbers) == 2 && s.numbers[0].Sign() != 0
	case "$size":
		s.numbers = integers([]any{arg})
		valid = len(s.numbers) == 1 && s.numbers[0].Sign() >= 0
	case "$elemMatch", "$allMatch", "$keyMapMatch":
		if _, valid = arg.(object); valid {
			s.inner, err = parseCondition(arg, place{depth: at.depth, nested: true, room: at.room})
		}
	case "$text":
		err = errors.New("no_usable_index: $text needs a text index, and chaincode can declare none")
	default:
		err = fmt.Errorf("invalid_operator: invalid operator %.80q", operator)
	}
	if !valid {
		err = badArg(operator)
	}
	return s, err
}

// integers returns nil unless each arg is spelled as one.
func integers(args []any) (all []*big.Int) {
	const maxDigits = 40
	for _, arg := range args {
		spelled, _ := arg.(json.Number)
		n, valid := new(big.Int).SetString(string(spelled[:min(len(spelled), maxDigits)]), 10)
		if !valid || len(spelled) > maxDigits {
			return nil
		}
		all = append(all, n)
	}
	return all
}

var opposites = map[string]string{
	"$and": "$or", "$or": "$and", "$eq": "$ne", "$ne": "$eq", "$lt": "$gte", "$gte": "$lt", "$gt": "$lte",
	"$lte": "$gt", "$in": "$nin", "$nin": "$in",
}

// pushNegations moves each negation down to the leaves. So {"$not": {"a": 1}} does not match a document without a.
// CouchDB leaves those in an inner selector where they are.
func (s *selector) pushNegations(negate bool) *selector {
	switch s.operator {
	case "$not":
		return s.children[0].pushNegations(!negate)
	case "$nor":
		s.operator, negate = "$or", !negate
	}
	for i, child := range s.children {
		s.children[i] = child.pushNegations(negate)
	}
	switch opposite := opposites[s.operator]; {
	case !negate:
	case opposite != "":
		s.operator = opposite
	case s.operator == "$exists":
		s.arg = s.arg == false
	default:
		s.negated = true
	}
	return s
}

func (s *selector) isLeaf() bool {
	return s.operator != "$and" && s.operator != "$or" && s.operator != "$not"
}

// findsNothing holds for an empty list of conditions. Beside others it is true, but alone CouchDB does not run it.
func (s *selector) findsNothing() bool { return s != nil && !s.isLeaf() && len(s.children) == 0 }

// conjuncts returns the tests of a field that every match must pass.
func (s *selector) conjuncts(name string) (leaves []*selector) {
	switch {
	case s == nil:
	case s.operator == "$and":
		for _, child := range s.children {
			leaves = append(leaves, child.conjuncts(name)...)
		}
	case s.isLeaf() && s.field.name == name && !s.negated:
		leaves = append(leaves, s)
	}
	return leaves
}

// requires reports whether every match has a field.
func (s *selector) requires(name string) bool {
	switch {
	case s == nil:
		return false
	case s.isLeaf():
		return s.field.name == name && !s.asksForAbsence()
	case s.operator == "$and":
		return slices.ContainsFunc(s.children, func(child *selector) bool { return child.requires(name) })
	}
	return len(s.children) > 0 &&
		!slices.ContainsFunc(s.children, func(child *selector) bool { return !child.requires(name) })
}

func (s *selector) asksForAbsence() bool { return s.operator == "$exists" && s.arg == false }
