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
func expandHints(hints []hint, sender string, args map[string]any) []string {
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

// expand returns "" where the args do not fill the template.
func (h hint) expand(sender string, args map[string]any) string {
	key := make([]byte, 0, ledger.MaxKeyBytes)
	for i, part := range h {
		switch {
		case i%2 == 0:
		case part == senderPlaceholder:
			part = sender
		default:
			switch arg := args[part].(type) {
			case string:
				part = arg
			case json.Number:
				part = string(arg)
			default:
				return ""
			}
		}
		if len(key)+len(part) > ledger.MaxKeyBytes {
			return ""
		}
		key = append(key, part...)
	}
	return string(key)
}
