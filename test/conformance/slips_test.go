package conformance

import (
	"os/exec"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
)

func TestSlipsThatOneLanguageAllowsAreLoud(t *testing.T) {
	for language, words := range map[string][]string{
		"python": {"python3", "-m", "unittest", "test_slips.py"}, "js": {"node", "--test", "slips.test.js"},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			command := exec.CommandContext(t.Context(), needs.Program(t, words[0]), words[1:]...)
			command.Dir = project(t, language)
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
