package abi

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
)

const senderPlaceholder = "$sender"

// hint is a key's template: literal text at even positions, placeholders' names at odd ones.
type hint []string

func parseHints(templates []string) []hint {
	hints := make([]hint, len(templates))
	for i, rest := range templates {
		for {
			text, after, _ := strings.Cut(rest, "{")
			name, after, closed := strings.Cut(after, "}")
			if !closed {
				break
			}
			hints[i], rest = append(hints[i], text, name), after
		}
		hints[i] = append(hints[i], rest)
	}
	return hints
}

// expandHints returns the distinct keys that hints stand for, without those that cannot be keys.
func expandHints(hints []hint, sender string, args []member) []string {
	if len(hints) == 0 {
		return nil
	}
	keys := make([]string, 0, len(hints))
	for _, hint := range hints {
		if key := hint.expand(sender, args); ledger.CheckKey(key) == nil && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// hintedMembers returns the strings and numbers in decoded args that the hints name.
func hintedMembers(args any, reads, writes []hint) (members []member) {
	object, _ := args.(map[string]any)
	for _, hint := range slices.Concat(reads, writes) {
		for i := 1; i < len(hint); i += 2 {
			var text string
			switch arg := object[hint[i]].(type) {
			case string:
				text = arg
			case json.Number:
				text = string(arg)
			default:
				continue
			}
			if len(text) <= ledger.MaxKeyBytes && find(members, hint[i]) < 0 {
				members = append(members, member{[]byte(hint[i]), []byte(text)})
			}
		}
	}
	return members
}

func find(members []member, name string) int {
	return slices.IndexFunc(members, func(m member) bool { return string(m.name) == name })
}

// expand returns "" where the args do not fill the template.
func (h hint) expand(sender string, args []member) string {
	key := make([]byte, 0, 128)
	for i, part := range h {
		switch {
		case i%2 == 0:
			key = append(key, part...)
		case part == senderPlaceholder:
			key = append(key, sender...)
		default:
			at := find(args, part)
			if at < 0 {
				return ""
			}
			key = append(key, args[at].text...)
		}
		if len(key) > ledger.MaxKeyBytes {
			return ""
		}
	}
	return string(key)
}
