// Package monitoring tests the files under deploy/ with Prometheus's own programs.
package monitoring

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
)

func TestTheAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"check", "config", "prometheus.yml"}, {"test", "rules", "alerts_test.yml"}} {
		command := exec.CommandContext(t.Context(), needs.Program(t, "promtool"), args...)
		command.Dir = filepath.Join(needs.Root(t), "deploy", "prometheus")
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
}
