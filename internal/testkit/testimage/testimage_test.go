//go:build full

package testimage_test

import (
	"os/exec"
	"testing"

	"github.com/indenture/indenture/internal/testkit/testimage"
)

func TestImagesRunTheirProgramsAsAnyUser(t *testing.T) {
	for script, image := range map[string]func(testing.TB) string{
		`python3 -c 'import decimal, hashlib, http.client; print(6 * 7)'`: testimage.Python,
		`node -p 'require("http") && 6 * 7' | cat`:                        testimage.Node,
	} {
		tag := image(t)
		output, err := exec.CommandContext(t.Context(), "docker", "run", "--rm", "--network=none", "--user=65534", tag,
			"/bin/sh", "-c", script).CombinedOutput()
		if string(output) != "42\n" {
			t.Errorf("%s in %s: %v: %s", script, tag, err, output)
		}
		if again := image(t); again != tag {
			t.Errorf("%s was made again as %s", tag, again)
		}
	}
}
