package seal

import (
	"bytes"
	"strings"
	"testing"
)

func TestKeyOpensOnlyForItsFollowUnderItsSecret(t *testing.T) {
	box, _ := New(strings.Repeat("a", minSecretBytes))
	other, _ := New(strings.Repeat("b", minSecretBytes))
	sealed := box.Seal("one", "the agent key")
	if key, err := box.Open("one", sealed); key != "the agent key" || err != nil ||
		bytes.Contains(sealed, []byte("agent")) {
		t.Errorf("%q opens to %q, %v", sealed, key, err)
	}
	if _, err := box.Open("two", sealed); err == nil {
		t.Error("it opened for another follow")
	}
	if _, err := other.Open("one", sealed); err == nil {
		t.Error("it opened under another secret")
	}
	if _, err := New(""); err == nil {
		t.Error("an empty secret was taken")
	}
}
