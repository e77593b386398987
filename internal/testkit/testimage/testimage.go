// Package testimage makes base images from this machine's installed programs, so that tests pull none.
// An image is made once and found again by its tag, which changes when its files do.
// `docker images indenture-test` lists them.
package testimage

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/filelock"
	"github.com/indenture/indenture/internal/testkit/needs"
)

// Recipe describes an image. Each also has /tmp, and busybox's commands in /busybox, with /bin/sh.
type Recipe struct {
	Name string
	// Paths are files and folders of this machine. They keep their places, and bring along their
	// links' targets and the shared libraries that they need.
	Paths []string
	// Without names files and folders to leave out, such as "test".
	Without []string
	// Files are added by path, with mode 0755.
	Files map[string]string
	// Changes are Dockerfile instructions, such as "ENV A=b".
	Changes []string
}

// Python returns a stand-in for the official python image.
func Python(t testing.TB) string {
	t.Helper()
	return Make(t, python(t))
}

// PythonGRPC returns a stand-in for the official python image after `pip install grpcio protobuf`.
func PythonGRPC(t testing.TB) string {
	t.Helper()
	recipe := python(t)
	recipe.Name = "python-grpc"
	for _, module := range []string{"grpc", "google", "six.py"} {
		recipe.Paths = append(recipe.Paths, needs.PythonModule(t, module))
	}
	return Make(t, recipe)
}

func python(t testing.TB) Recipe {
	t.Helper()
	program, err := filepath.EvalSymlinks(needs.Program(t, "/usr/bin/python3"))
	if err != nil {
		t.Fatal(err)
	}
	library := "/usr/lib/" + filepath.Base(program)
	return Recipe{Name: "python", Paths: []string{"/usr/bin/python3", library},
		Without: []string{"test", "config-*", "distutils", "lib2to3"}}
}

// Node returns a stand-in for the official node image.
func Node(t testing.TB) string {
	t.Helper()
	// Debian's own build of Node keeps some of its built-in modules outside the program.
	var paths []string
	for _, module := range []string{"acorn", "acorn-walk", "cjs-module-lexer", "minimatch", "undici"} {
		if _, err := os.Stat("/usr/share/nodejs/" + module); err == nil {
			paths = append(paths, "/usr/share/nodejs/"+module)
		}
	}
	return Make(t, Recipe{Name: "node", Paths: append(paths, needs.Program(t, "/usr/bin/node"))})
}

// BuildFlags returns what `indenture deploy` needs to build a project that `indenture init` made,
// given the name of its scaffold.Language.
func BuildFlags(t testing.TB, language string) []string {
	t.Helper()
	base := map[string]func(testing.TB) string{"python": Python, "js": Node, "shell": shell}[language]
	if base == nil {
		return nil
	}
	return []string{"--build-arg", "BASE_IMAGE=" + base(t)}
}

func shell(t testing.TB) string {
	t.Helper()
	return Make(t, Recipe{
		Name: "shell", Paths: []string{needs.Program(t, "/usr/bin/curl"), needs.Program(t, "/usr/bin/jq")},
	})
}

// Make returns the tag of the recipe's image. It skips the test where Docker or busybox is missing.
func Make(t testing.TB, recipe Recipe) string {
	t.Helper()
	needs.Docker(t)
	tag, err := recipe.make(t, needs.Program(t, "busybox"))
	if err != nil {
		t.Fatalf("make the image %s: %v", recipe.Name, err)
	}
	return tag
}

func (r Recipe) make(t testing.TB, busybox string) (string, error) {
	files, err := gather(append([]string{busybox}, r.Paths...), r.Without)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(fmt.Append(nil, r, files.fingerprint()))
	tag := fmt.Sprintf("indenture-test:%s-%x", r.Name, digest[:6])
	// Test packages run side by side, and a second import would leave the first without a tag.
	lock, err := filelock.Acquire(t.Context(),
		filepath.Join(os.TempDir(), fmt.Sprintf("indenture-test-%d-%s.lock", os.Getuid(), r.Name)), 20*time.Minute)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if exec.CommandContext(t.Context(), "docker", "image", "inspect", tag).Run() == nil {
		return tag, nil
	}
	args := []string{"import", "--change=ENV PATH=/usr/local/bin:/usr/bin:/bin:/busybox"}
	for _, change := range r.Changes {
		args = append(args, "--change="+change)
	}
	var output bytes.Buffer
	command := exec.CommandContext(t.Context(), "docker", append(args, "-", tag)...)
	archive, writer := io.Pipe()
	defer func() { _ = archive.Close() }()
	go func() { writer.CloseWithError(r.writeArchive(writer, files, busybox)) }()
	command.Stdin, command.Stdout, command.Stderr = archive, &output, &output
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("%w: %s", err, &output)
	}
	return tag, nil
}

func (r Recipe) writeArchive(w io.Writer, files tree, busybox string) error {
	applets, err := exec.Command(busybox, "--list").Output()
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	errs := []error{
		files.write(archive), archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp", Mode: 0o1777}),
	}
	link := func(name string) {
		errs = append(errs,
			archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: busybox, Mode: 0o777}))
	}
	link("bin/sh")
	for _, applet := range strings.Fields(string(applets)) {
		link("busybox/" + applet)
	}
	for name, content := range r.Files {
		errs = append(errs, archive.WriteHeader(&tar.Header{
			Name: strings.TrimPrefix(name, "/"), Mode: 0o755, Size: int64(len(content)),
		}))
		_, err := io.WriteString(archive, content)
		errs = append(errs, err)
	}
	return errors.Join(append(errs, archive.Close())...)
}
