package ledger

import (
	"bytes"
	"iter"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// EachNamed visits the names that a receipt's actions hold beside its sender: each action's own sender, and every
// string in the args of an action or event that could name an account. It passes over what is sealed, and may
// visit a name twice. It runs for every transaction, so it scans the args and does not decode them.
func (r *Receipt) EachNamed(visit func(name []byte)) {
	for i := range r.Actions {
		trace := &r.Actions[i]
		if trace.Sender != r.Sender && trace.Sender != "" {
			visit([]byte(trace.Sender))
		}
		if trace.Receiver == trace.Code && !trace.Private { // a notification repeats its action's args
			eachName(trace.Args, r.Sender, visit)
		}
		for _, event := range trace.Events {
			if event.Audience == "" {
				eachName(event.Args, r.Sender, visit)
			}
		}
	}
}

// Audiences yields those that put a sealed transaction in statements. Erasure changes none of them.
func (p Parts) Audiences() iter.Seq[Audience] {
	return func(yield func(Audience) bool) {
		var last Audience
		for i := range p {
			part := &p[i]
			if part.Kind == "" || part.Audience == Nobody || part.Audience == last || part.Contract == IndexContract {
				continue
			}
			if last = part.Audience; !yield(last) {
				return
			}
		}
	}
}

// HasParty reports whether what is public of a transaction puts it in an account's statement.
func (r *Receipt) HasParty(account string) bool {
	found := r.Sender == account
	for i := range r.Actions {
		found = found || r.Actions[i].Receiver == account
	}
	r.EachNamed(func(name []byte) { found = found || string(name) == account })
	return found
}

func eachName(value []byte, except string, visit func([]byte)) {
	var member []byte
	for i := 0; i < len(value); i++ {
		if value[i] != '"' {
			continue
		}
		start, escaped := i, false
		for i++; i < len(value) && value[i] != '"'; i++ {
			if value[i] == '\\' {
				i, escaped = i+1, true
			}
		}
		if i >= len(value) {
			return
		}
		text := value[start+1 : i]
		if escaped && len(text) <= len(`\u0000`)*MaxNameBytes {
			var unescaped string
			_ = jsonx.Unmarshal(bytes.Clone(value[start:i+1]), &unescaped) // what is not text names nobody
			text = []byte(unescaped)
		}
		if i+1 < len(value) && value[i+1] == ':' {
			member = text
		} else if couldBeAccount(member, text) && string(text) != except {
			visit(text)
		}
	}
}

// couldBeAccount takes digits alone for an amount, unless the member's name says otherwise.
func couldBeAccount(member, text []byte) bool {
	if len(text) == 0 || len(text) > MaxNameBytes {
		return false
	}
	numeric := true
	for i, c := range text {
		switch {
		case c >= '0' && c <= '9', c == '.' && i > 0:
		case c >= 'a' && c <= 'z', (c == '_' || c == '-') && i > 0:
			numeric = false
		default:
			return false
		}
	}
	switch string(member) {
	case "account", "from", "to", "owner", "recipient":
		return true
	}
	return !numeric
}
