package consumer_test

import (
	"os/exec"
	"strings"
	"testing"
)

// An application that imports the package builds all that it depends on, directly or not.
func TestItPullsInNothingThatOnlyAServerNeeds(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(listed), "jackc/pgx") {
		t.Fatalf("%v: %s", err, listed)
	}
	for _, heavy := range []string{"go-chi", "prometheus", "golang-migrate", "docker"} {
		if strings.Contains(string(listed), heavy) {
			t.Errorf("it depends on %s", heavy)
		}
	}
}
