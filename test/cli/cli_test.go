// Package cli_test runs the client commands as a user would, beside `indenture dev`.
package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

func TestMain(m *testing.M) {
	defer unruly.Cleanup()
	defer removeImages()
	m.Run()
}

func TestCommands(t *testing.T) {
	dockerConfig := t.TempDir()
	stack := stacktest.Dev(t, stacktest.WithEnv("DOCKER_CONFIG="+dockerConfig))
	for _, test := range []struct {
		name string
		run  func(*terminal)
	}{
		{"calls and state", callsAndState}, {"args", args}, {"signing", signing}, {"key files", keyFiles},
		{"empty values", emptyValues}, {"numbers", numbers}, {"accounts", accounts}, {"groups", groups},
		{"shared control", sharedControl}, {"organisations", organisations}, {"limited keys", limitedKeys},
		{"a private proposal", privateProposal}, {"P-256 keys", p256Keys}, {"a key in an HSM", keyInAnHSM},
		{"an erasure by proposal", erasureByProposal},
		{"deploy a Go package", deployGo}, {"deploy a Dockerfile", deployDockerfile},
		{"folders that cannot deploy", badFolders},
		{"private registry", func(term *terminal) { privateRegistry(term, dockerConfig) }},
		{"waiting transactions", waiting},
		{"lost admin key", lostAdminKey}, {"validators", validators}, // last, since they change who may do what
	} {
		t.Run(test.name, func(t *testing.T) { test.run(&terminal{T: t, stack: stack, dir: t.TempDir()}) })
	}
}

// terminal has set no variable, so its commands find the dev and admin's keys by themselves.
type terminal struct {
	*testing.T
	stack      *stacktest.Stack
	dir, input string
	env        []string
}

func (term terminal) with(env ...string) *terminal {
	term.env = slices.Concat(term.env, env)
	return &term
}

func (term terminal) typing(input string) *terminal {
	term.input = input
	return &term
}

// account creates one, and returns a terminal that has its API key.
func (term *terminal) account(name string, flags ...string) *terminal {
	term.Helper()
	return term.with("INDENTURE_KEY=" + term.json("account create "+name, flags...).field("api_key"))
}

// output is what a command printed.
type output struct {
	term                    *terminal
	command, stdout, stderr string
}

// try splits command at its spaces, and adds the words as they are.
func (term *terminal) try(command string, words []string) (output, error) {
	var stdout, stderr bytes.Buffer
	process := term.stack.Command(append(strings.Fields(command), words...)...)
	process.Env, process.Dir = slices.Concat(term.stack.Env, term.env), term.dir
	process.Stdin, process.Stdout, process.Stderr = strings.NewReader(term.input), &stdout, &stderr
	err := process.Run()
	return output{term, command, stdout.String(), stderr.String()}, err
}

func (term *terminal) run(command string, words ...string) output {
	term.Helper()
	printed, err := term.try(command, words)
	if err != nil {
		term.Fatalf("indenture %s %.200q: %v\n%s%s", command, words, err, printed.stdout, printed.stderr)
	}
	return printed
}

func (term *terminal) json(command string, words ...string) output {
	term.Helper()
	return term.run(command, append(words, "--json")...)
}

// fails wants a status other than 0, and the cause on standard error.
func (term *terminal) fails(cause, command string, words ...string) output {
	term.Helper()
	printed, err := term.try(command, words)
	if err == nil || !strings.Contains(printed.stderr, cause) {
		term.Errorf("indenture %s %.200q must fail with %q: %v\n%s%s", command, words, cause, err, printed.stdout,
			printed.stderr)
	}
	return printed
}

func (term *terminal) write(name, content string) string {
	term.Helper()
	path := filepath.Join(term.dir, name)
	term.must(os.MkdirAll(filepath.Dir(path), 0o755))
	term.must(os.WriteFile(path, []byte(content), 0o755))
	return name
}

func (term *terminal) read(path string) string {
	term.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(term.dir, path)
	}
	content, err := os.ReadFile(path)
	term.must(err)
	return string(content)
}

func (term *terminal) must(err error) {
	term.Helper()
	if err != nil {
		term.Fatal(err)
	}
}

// field gives a member of each line of JSON, with spaces between.
func (o output) field(path string) string {
	var values []string
	for line := range strings.Lines(o.stdout) {
		values = append(values, stacktest.Field([]byte(line), path))
	}
	return strings.Join(values, " ")
}

// has wants fields, given as path, value, path, value.
func (o output) has(fields ...string) output {
	o.term.Helper()
	for i := 0; i < len(fields); i += 2 {
		if got := o.field(fields[i]); got != fields[i+1] {
			o.term.Errorf("indenture %s: %s is %.300q, not %q, in %.1000s", o.command, fields[i], got, fields[i+1],
				o.stdout)
		}
	}
	return o
}

// says wants texts on either stream, whatever the width of the columns.
func (o output) says(texts ...string) output {
	o.term.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(o.stdout+o.stderr), " "), text) {
			o.term.Errorf("indenture %s does not say %q:\n%s%s", o.command, text, o.stdout, o.stderr)
		}
	}
	return o
}

// saved gives a text as editors and shells on Windows save it.
func saved(text string) []string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	return []string{crlf, "\uFEFF" + crlf, utf16}
}
