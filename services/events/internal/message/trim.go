package message

import (
	"bytes"
	"iter"
	"strconv"

	"github.com/indenture/indenture/internal/ledger"
)

// Every transaction passes through here, and most are never read. So receipts are cut and not decoded,
// which takes a fraction of the time. The executor writes them without white space.

const largeArgsBytes = 1 << 10

var (
	executed   = []byte(`"status":"` + ledger.StatusExecuted + `"`)
	sizeMember = []byte(`,"size_bytes":`)
	argsName   = []byte(`"args":`)
	resultName = []byte(`"result":`)
)

// appendTrimmed adds the members of a receipt that messages show: not its writes, results or digests.
// If listedOnly is set, it adds only those that AcceptBlock lists. A receipt that it does not understand
// is added whole, and its reader learns what is wrong with it.
func appendTrimmed(b, receipt []byte, listedOnly bool) []byte {
	start, succeeded := len(b), false
	tail := bytes.LastIndex(receipt, sizeMember) // the size and the CPU time end every receipt
	if tail < 0 || !hasKnownRules(receipt) {
		return append(b, receipt...)
	}
	separator := byte('{')
	for member := range elements(receipt[:tail+1]) {
		name, value, _ := bytes.Cut(member, []byte(":"))
		switch string(name) {
		case `"v"`, `"id"`:
			b = append(append(b, separator), member...)
		case `"status"`:
			b, succeeded = append(append(b, separator), member...), bytes.Equal(member, executed)
		case `"sender"`, `"auth"`, `"error"`:
			if !listedOnly {
				b = append(append(b, separator), member...)
			}
		case `"sealed"`:
			if !listedOnly {
				b = append(append(b, separator), `"sealed":true`...)
			}
		case `"actions"`:
			if !listedOnly {
				b = appendActions(append(append(append(b, separator), name...), ':'), value)
			}
			if succeeded { // no error follows, so the writes need not be looked through
				return append(b, receipt[tail:]...)
			}
		}
		if len(b) > start {
			separator = ','
		}
	}
	return append(b, receipt[tail:]...)
}

func hasKnownRules(receipt []byte) bool {
	rest, found := bytes.CutPrefix(receipt, []byte(`{"v":`))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	version, err := strconv.Atoi(string(digits))
	return found && err == nil && ledger.Rules(version).Check() == nil
}

// appendActions adds a list of actions without their results. Each notification repeats the args of its
// action, and a compressor does not find that far back, so large args give way to the member args_of.
func appendActions(b, actions []byte) []byte {
	// A search is quicker from a letter than from a quote.
	if len(actions) < 2*largeArgsBytes && !bytes.Contains(actions, resultName[1:]) {
		return append(b, actions...)
	}
	separator, number, firstWith := byte('['), 0, map[string]int{}
	for action := range elements(actions) {
		b, separator, number = append(b, separator), '{', number+1
		for member := range elements(action) {
			if len(member) >= largeArgsBytes && bytes.HasPrefix(member, argsName) {
				if first := firstWith[string(member)]; first > 0 {
					member = strconv.AppendInt([]byte(`"args_of":`), int64(first), 10)
				} else {
					firstWith[string(member)] = number
				}
			}
			if !bytes.HasPrefix(member, resultName) {
				b, separator = append(append(b, separator), member...), ','
			}
		}
		b, separator = append(b, '}'), ','
	}
	return append(b, ']')
}

// elements yields the items of an array, or the members of an object with their names. It does not check them.
func elements(container []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		start, depth := 1, 0
		for i := 1; i < len(container); i++ {
			switch container[i] {
			case '"':
				for i++; i < len(container) && container[i] != '"'; i++ {
					if container[i] == '\\' {
						i++
					}
				}
			case '{', '[':
				depth++
			case '}', ']':
				depth--
				if depth < 0 {
					_ = i > start && yield(container[start:i])
					return
				}
			case ',':
				if depth == 0 {
					if !yield(container[start:i]) {
						return
					}
					start = i + 1
				}
			}
		}
	}
}
