package authoring

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
)

func TestGoProjects(t *testing.T) {
	share(t, map[string]func(author){"counter": counter("go"), "escrow": escrow})
}

// share runs the stories side by side on one ledger.
func share(t *testing.T, stories map[string]func(author)) {
	needs.Docker(t)
	stack := stacktest.Dev(t, stacktest.WithEnv("INDENTURE_EXECUTION_TIMEOUT=2m", "INDENTURE_STARTUP_TIMEOUT=2m"))
	keys := map[string]string{"admin": stack.Admin.Key}
	for _, name := range []string{"alice", "bob", "carol"} {
		keys[name] = stack.Admin.CreateAccount(name).Key
	}
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(author{t, stack, keys})
		})
	}
}

type author struct {
	*testing.T
	stack *stacktest.Stack
	keys  map[string]string
}

func (a author) as(account string) *stacktest.Client {
	return stacktest.NewClient(a.T, a.stack.URL, a.keys[account])
}

type project struct {
	author
	dir, language, testCommand string
}

// start runs `indenture init`. The folder's name is the contract's.
func (a author) start(name string, flags ...string) project {
	a.Helper()
	parent := filepath.Join(a.TempDir(), "meine Verträge")
	printed := a.run(a.stack.Command(append([]string{"init", filepath.Join(parent, name), "--json"}, flags...)...))
	return project{a, filepath.Join(parent, name), stacktest.Field(printed, "lang"), stacktest.Field(printed, "test")}
}

func (p project) test() {
	p.Helper()
	words := strings.Fields(p.testCommand)
	command := exec.CommandContext(p.Context(), needs.Program(p.T, words[0]), words[1:]...)
	command.Dir, command.Env = p.dir, append(os.Environ(), "GOPROXY=off")
	p.run(command)
}

// deploy returns what changed: created, updated or unchanged.
func (p project) deploy() string {
	p.Helper()
	return stacktest.Field(p.run(p.deployCommand()), "change")
}

func (p project) deployFails(want string) {
	p.Helper()
	if output, err := p.deployCommand().CombinedOutput(); err == nil || !bytes.Contains(output, []byte(want)) {
		p.Fatalf("deploy: %v, want %q in\n%s", err, want, output)
	}
}

func (p project) deployCommand() *exec.Cmd {
	command := p.stack.Command(append([]string{"deploy", ".", "--json"}, testimage.BuildFlags(p.T, p.language)...)...)
	command.Dir, command.Env = p.dir, append(command.Env, "GOPROXY=off")
	return command
}

func (p project) edit(file, old, replacement string) {
	p.Helper()
	path := filepath.Join(p.dir, file)
	text, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, bytes.ReplaceAll(text, []byte(old), []byte(replacement)), 0o644)
	}
	if err != nil {
		p.Fatal(err)
	}
}

func (a author) run(command *exec.Cmd) []byte {
	a.Helper()
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		a.Fatalf("%s: %v\n%s%s", command, err, output, &complaints)
	}
	return output
}

func (a author) call(sender, contract, action string, args any) *stacktest.Response {
	a.Helper()
	return a.as(sender).Call(contract, action, args).Want(http.StatusOK)
}

func (a author) refused(code, sender, contract, action string, args any) {
	a.Helper()
	a.same("the refusal", a.as(sender).Call(contract, action, args).Want(http.StatusUnprocessableEntity).Field("code"),
		code)
}

func (a author) query(contract, action, args string) *stacktest.Response {
	a.Helper()
	return a.as("alice").Post("/v1/queries/"+contract+"/"+action, args).Want(http.StatusOK)
}

func (a author) same(what, got, want string) {
	a.Helper()
	if got != want {
		a.Fatalf("%s is %s, want %s", what, got, want)
	}
}
