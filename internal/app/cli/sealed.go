package cli

import (
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// sealedText spells a value with who can see it. names is nil for a public one.
func sealedText(value []byte, names []string, erased bool) string {
	text := string(value)
	if len(value) == 0 {
		text = "null"
	}
	if erased && jsonx.IsNull(value) {
		text = "(erased)"
	}
	return text + sealedFor(names)
}

func sealedFor(names []string) string {
	switch {
	case names == nil:
		return ""
	case len(names) == 0:
		return "  (sealed for auditors)"
	}
	return "  (sealed for " + strings.Join(names, ", ") + ")"
}

// argsText is sealedText for an action's args, which show as sealed where they are hidden.
func argsText(args []byte, private bool, names []string, erased bool) string {
	if private && names == nil {
		return "(sealed)"
	}
	return sealedText(args, names, erased)
}

func namesOf(audience ledger.Audience) []string {
	if audience == "" {
		return nil
	}
	return audience.Names()
}

func traceText(action ledger.Trace) string {
	return action.Code + " " + action.Action + " " +
		argsText(action.Args, action.Private, namesOf(action.Audience), action.Erased)
}
