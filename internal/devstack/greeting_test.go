package devstack

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/bundled"
)

func TestOnlyATerminalIsShownAdminsKey(t *testing.T) {
	running := Running{AdminKey: "the-secret", contracts: &bundled.Set{}}
	for _, terminal := range []bool{true, false} {
		var text strings.Builder
		running.Greet(&text, terminal)
		if strings.Contains(text.String(), running.AdminKey) != terminal {
			t.Errorf("with terminal=%t:\n%s", terminal, &text)
		}
	}
}
