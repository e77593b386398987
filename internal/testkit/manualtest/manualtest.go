// Package manualtest runs the commands that the README and the pages under docs/ show. CONTRIBUTING.md
// describes the comments with which a page steers it.
package manualtest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

var (
	shellBlock = regexp.MustCompile("(?ms)(?:^ *<!-- test: (prints|fails|until|skip) ?([^\n]*?) -->\n+)?^ " +
		"*```(?:sh|bash|shell|console)\n(.*?)^ *```")
	defaultURL = regexp.MustCompile(`(127\.0\.0\.1|localhost):8420`)
)

// prelude makes a refusal fail its command, and carries variables, functions and the folder from one
// block to the next, as one terminal would.
const prelude = `set -ae -o pipefail
trap exit TERM # so that the shell ends after its command
curl() { command curl --silent --show-error --fail-with-body "$@"; }
if [ -f %[1]q ]; then . %[1]q; fi
trap '{ export -p; declare -f; printf "cd %%q\n" "$PWD"; } >%[2]q' EXIT
`

// Block is one fenced block of commands, with the instruction above it.
type Block struct {
	// Place is its page and line.
	Place      string
	Verb, Text string
	Commands   string
}

// Text returns a page, given from the top of the checkout.
func Text(t testing.TB, page string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(needs.Root(t), page))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// Blocks returns a page's blocks, but for those that it says to skip.
func Blocks(t testing.TB, page string) []Block {
	t.Helper()
	return slices.DeleteFunc(allBlocks(t, page), func(block Block) bool { return block.Verb == "skip" })
}

// LeftTo returns the blocks that a page skips by naming the test that runs them.
func LeftTo(t testing.TB, page, test string) []Block {
	t.Helper()
	blocks := slices.DeleteFunc(allBlocks(t, page), func(block Block) bool {
		return block.Verb != "skip" || !strings.Contains(block.Text, test)
	})
	if len(blocks) == 0 {
		t.Fatalf("%s leaves no block to %s", page, test)
	}
	for i := range blocks {
		blocks[i].Verb, blocks[i].Text = "", ""
	}
	return blocks
}

func allBlocks(t testing.TB, page string) (blocks []Block) {
	content := Text(t, page)
	for _, at := range shellBlock.FindAllStringSubmatchIndex(content, -1) {
		part := func(n int) string { return content[max(at[2*n], 0):max(at[2*n+1], 0)] }
		blocks = append(blocks, Block{
			fmt.Sprintf("%s:%d", page, strings.Count(content[:at[6]], "\n")), part(1), part(2), part(3),
		})
	}
	return blocks
}

// Terminal is where blocks run.
type Terminal struct {
	Dir string
	Env []string
	// Address takes the place of 127.0.0.1:8420, which is all that is changed in the commands.
	Address string
}

// Run runs blocks in order, and ends the test at the first that does not do what it says.
func (term Terminal) Run(t testing.TB, blocks ...Block) {
	t.Helper()
	state := filepath.Join(t.TempDir(), "state")
	for _, block := range blocks {
		keep := state
		if block.Verb == "until" {
			keep = os.DevNull
		}
		script := fmt.Sprintf(prelude, state, keep) + defaultURL.ReplaceAllString(block.Commands, term.Address)
		shell := (&stacktest.Process{Name: block.Place, Dir: term.Dir, Env: term.Env, Slow: block.Verb != "until",
			Args: []string{"bash", "-c", script}}).Start(t)
		t.Cleanup(func() { interrupt(shell) })
		if block.Verb == "until" {
			shell.AwaitLog(block.Text)
		} else if status := shell.Wait(); (status != 0) != (block.Verb == "fails") ||
			!strings.Contains(shell.Log(), block.Text) {
			t.Fatalf("%s ended with status %d, against %q %q:\n%s", block.Place, status, block.Verb, block.Text,
				block.Commands)
		}
	}
}

// interrupt stops the shell and what it runs. A test that was started in the background passes on a
// deafness to SIGINT.
func interrupt(shell *stacktest.Process) {
	if shell.Running() {
		_ = syscall.Kill(-shell.Pid(), syscall.SIGTERM)
		shell.Wait()
	}
}

// WithDocker returns a PATH on which a shell script stands before the docker command. The script
// finds that in $docker.
func WithDocker(t testing.TB, script string) string {
	t.Helper()
	folder := t.TempDir()
	script = fmt.Sprintf("#!/bin/sh\ndocker=%q\n%s", needs.Program(t, "docker"), script)
	if err := os.WriteFile(filepath.Join(folder, "docker"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return "PATH=" + strings.Join([]string{folder, filepath.Dir(stacktest.Binary(t)), os.Getenv("PATH")},
		string(filepath.ListSeparator))
}
