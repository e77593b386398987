package nearest_test

import (
	"testing"

	"github.com/indenture/indenture/internal/platform/nearest"
)

func TestName(t *testing.T) {
	known := []string{"prefix", "at_block", "cursor", "limit", "wait"}
	for typed, want := range map[string]string{
		"block": "at_block", "atBlock": "at_block", "LIMIT": "limit", "wiat": "wait", "cusror": "cursor",
		"prefixes": "prefix",
	} {
		if got, likely := nearest.Name(typed, known); got != want || !likely {
			t.Errorf("%s: got %q, %t", typed, got, likely)
		}
	}
	for _, typed := range []string{"dry_run", "", "é"} {
		if got, likely := nearest.Name(typed, known); got == "" || likely {
			t.Errorf("%q: got %q, %t", typed, got, likely)
		}
	}
	if got, likely := nearest.Name("a", nil); got != "" || likely {
		t.Errorf("among none: got %q, %t", got, likely)
	}
}
