package overlay

import (
	"os/exec"
	"strings"
	"testing"
)

const greet = "internal/testkit/overlay/testdata/greet"

func TestTheBinaryHasEveryPatchOfAFile(t *testing.T) {
	file := greet + "/main.go"
	binary := Build(t, "./"+greet, Patch{file, "good", "bad"}, Patch{file, "morning", "night"})
	output, err := exec.CommandContext(t.Context(), binary).CombinedOutput()
	if err != nil || string(output) != "bad night\n" {
		t.Errorf("it printed %q (%v)", output, err)
	}
}

func TestAPatchMustApplyExactlyOnce(t *testing.T) {
	for name, patch := range map[string]Patch{
		"the text is gone":      {File: greet + "/main.go", Old: "evening"},
		"the text is ambiguous": {File: greet + "/main.go", Old: "main"},
		"the file is gone":      {File: greet + "/moved.go", Old: "good"},
	} {
		_, err := write(moduleRoot(t), t.TempDir(), []Patch{patch})
		if err == nil || !strings.Contains(err.Error(), "no longer applies") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
