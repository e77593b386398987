package compose

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/indenture/indenture/internal/testkit/manualtest"
)

// These matter only to what cannot run in the tests: Compose 2, SELinux and the official postgres:18.
func TestTheFileSuitsOtherMachines(t *testing.T) {
	var file struct {
		Services map[string]struct {
			Image, Restart    string
			PullPolicy        string   `yaml:"pull_policy"`
			SecurityOpt       []string `yaml:"security_opt"`
			Profiles, Volumes []string
			Environment       map[string]any
		}
	}
	if err := yaml.Unmarshal([]byte(manualtest.Text(t, "compose.yaml")), &file); err != nil {
		t.Fatal(err)
	}
	down, _, _ := strings.Cut(manualtest.LeftTo(t, "docs/guides/operations.md", "test/compose")[1].Commands, " down")
	for name, service := range file.Services {
		if strings.Contains(service.Image, "indenture.local") != (service.PullPolicy == "never") {
			t.Errorf("%s has the image %s and the pull policy %q", name, service.Image, service.PullPolicy)
		}
		hasEngine := false
		for _, volume := range service.Volumes {
			hasEngine = hasEngine || strings.HasSuffix(volume, "docker.sock")
			if strings.HasPrefix(volume, "./") && !strings.HasSuffix(volume, ",z") {
				t.Errorf("SELinux would keep %s from %s", name, volume)
			}
		}
		if hasEngine != slices.Contains(service.SecurityOpt, "label=disable") {
			t.Errorf("%s has the engine's socket: %t, and the options %v", name, hasEngine, service.SecurityOpt)
		}
		for _, profile := range service.Profiles {
			if service.Restart != "" && !strings.Contains(down, "--profile "+profile) {
				t.Errorf("the manual's down leaves %s running", name)
			}
		}
	}
	postgres := file.Services["postgres"]
	if data, _ := postgres.Environment["PGDATA"].(string); !slices.Contains(postgres.Volumes, "postgres:"+data) {
		t.Errorf("PGDATA is %q, and the volumes are %v", data, postgres.Volumes)
	}
}
