//go:build full

package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/testkit/manualtest"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
	"github.com/indenture/indenture/internal/testkit/testport"
)

// Tagging the stand-ins with the official names would replace images that the engine's owner has.
const buildOnStandIns = `[ "$1" = build ] || exec "$docker" "$@"
shift
for folder; do :; done
case $(sed -n 's/^ARG BASE_IMAGE=//p' "$folder/Dockerfile") in
  python*) base=%s ;;
  node*) base=%s ;;
  *) base=%s ;;
esac
exec "$docker" build --build-arg BASE_IMAGE="$base" "$@"
`

func TestThePagesRunAsWritten(t *testing.T) {
	tools := testimage.Make(t, testimage.Recipe{
		Name: "curl-jq", Paths: []string{needs.Program(t, "curl"), needs.Program(t, "jq")},
	})
	path := manualtest.WithDocker(t, fmt.Sprintf(buildOnStandIns, testimage.Python(t), testimage.Node(t), tools))
	for _, page := range pages(t) {
		blocks := manualtest.Blocks(t, page)
		if !strings.HasPrefix(page, "docs/") || len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			terminal := manualtest.Terminal{Dir: stacktest.Checkout(t)}
			if strings.Contains(manualtest.Text(t, page), "<!-- test: no dev -->") {
				terminal.Address = testport.Address(t)
				terminal.Env = append(stacktest.Environment(t), path, "INDENTURE_LISTEN="+terminal.Address)
			} else {
				stack := stacktest.Dev(t, stacktest.InContainers())
				if err := os.Symlink(stack.Dir, filepath.Join(terminal.Dir, devdir.DefaultName)); err != nil {
					t.Fatal(err)
				}
				terminal.Address = strings.TrimPrefix(stack.URL, "http://")
				terminal.Env = slices.Concat(stack.Env,
					[]string{path, "INDENTURE_URL=" + stack.URL, "INDENTURE_KEY=" + stack.Admin.Key})
			}
			terminal.Run(t, blocks...)
		})
	}
}
