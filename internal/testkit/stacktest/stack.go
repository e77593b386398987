// Package stacktest runs the real binary on real Postgres for tests of the whole system: as one
// `indenture dev`, or as separate `indenture serve` processes.
//
//	stack := stacktest.Dev(t)
//	alice := stack.Admin.CreateAccount("alice")
//	stack.Admin.CreateToken("EUR", "100", "alice")
//	alice.Call("token", "transfer", `{"to":"admin","amount":"1","symbol":"EUR"}`).Want(200)
//	stack.Dev.Kill()
//	stack.Dev.Restart()
package stacktest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/ownerkeys"
	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

// Stack is a running ledger with the bundled contracts.
type Stack struct {
	URL string
	// Dir holds admin.key, admin.pem and the executor's keys.
	Dir   string
	Admin *Client
	// Env is the environment of the stack's processes.
	Env []string

	// Dev is set by the function Dev.
	Dev *Process
	// These are set by the function Services.
	Postgres                                    *pgserver.Server
	Executor, Registry, Events, Copier, Gateway *Process
	// ExecutorDir is the executors' own folder, which lacks admin.pem and recovery.pem.
	ExecutorDir string

	// Validators are those of AddValidators.
	Validators []*Process

	t       testing.TB
	binary  string
	runtime string
	args    []string
}

// Option changes how a stack starts.
type Option func(*Stack)

// InContainers runs the bundled contracts in Docker, and skips the test where there is none. By default
// they are child processes, which start faster. Contracts that a test deploys run in Docker either way.
func InContainers() Option {
	return func(s *Stack) {
		needs.Docker(s.t)
		s.runtime = "containers"
	}
}

// WithEnv gives every process settings such as "INDENTURE_LOG_LEVEL=debug".
func WithEnv(settings ...string) Option { return func(s *Stack) { s.Env = append(s.Env, settings...) } }

// WithArgs adds flags to `dev`, or to `serve executor`.
func WithArgs(args ...string) Option { return func(s *Stack) { s.args = append(s.args, args...) } }

// WithBinary runs another build of the command, such as one from PatchedBinary.
func WithBinary(path string) Option { return func(s *Stack) { s.binary = path } }

// WithPostgres has Services use this server, and start none.
func WithPostgres(server *pgserver.Server) Option { return func(s *Stack) { s.Postgres = server } }

func newStack(t testing.TB, options []Option) *Stack {
	t.Helper()
	s := &Stack{t: t, Dir: filepath.Join(t.TempDir(), "data"), runtime: "processes"}
	for _, option := range options {
		option(s)
	}
	if s.binary == "" {
		s.binary = Binary(t)
	}
	s.Env = append(environment(t, s.binary), s.Env...)
	return s
}

// Dev starts `indenture dev`, and returns when it is ready.
func Dev(t testing.TB, options ...Option) *Stack {
	t.Helper()
	s, address := newStack(t, options), testport.Address(t)
	s.URL = "http://" + address
	args := append([]string{s.binary, "dev", "--data", s.Dir, "--listen", address, "--bundled", s.runtime}, s.args...)
	s.Dev = &Process{Name: "dev", URL: s.URL, MetricsURL: s.URL + "/metrics", Args: args, Env: s.Env, Dir: t.TempDir()}
	s.Dev.Start(t).AwaitReady()
	s.signIn()
	return s
}

// Services starts Postgres, the four services and the gateway as processes of their own, and returns
// when they are ready.
func Services(t testing.TB, options ...Option) *Stack {
	t.Helper()
	s := newStack(t, options)
	if s.Postgres == nil {
		s.Postgres = pgtest.Server(t)
	}
	s.Env = slices.Concat([]string{
		"INDENTURE_DATABASE_URL=" + s.Postgres.URL(), "INDENTURE_SERVICE_TOKEN=" + rand.Text() + rand.Text(),
		"INDENTURE_KEYS_DIR=" + s.Dir,
	}, s.Env)
	s.ExecutorDir = filepath.Join(s.Dir, "executor")
	s.copyExecutorKeys(s.Dir, s.ExecutorDir)
	if _, err := ownerkeys.Take(s.ExecutorDir, s.Dir); err != nil {
		t.Fatal(err)
	}
	s.Executor = s.Serve("executor", s.args...)
	s.Env = append(s.Env, "INDENTURE_EXECUTOR_URL="+s.Executor.URL)
	s.Registry, s.Events, s.Copier = s.Serve("registry"), s.Serve("events"), s.Serve("copier")
	s.Gateway = s.Serve("gateway", "--registry-url", s.Registry.URL, "--events-url", s.Events.URL, "--copier-url",
		s.Copier.URL)
	s.URL = s.Gateway.URL
	for _, process := range []*Process{s.Executor, s.Registry, s.Events, s.Copier, s.Gateway} {
		process.AwaitReady()
	}
	s.copyExecutorKeys(s.ExecutorDir, s.Dir)
	s.signIn()
	s.MustRun("bundled", "deploy", "--bundled", s.runtime)
	s.MustRun("copier", "enrol")
	return s
}

// Serve starts one more `indenture serve` beside those of Services, such as a replica or a standby,
// and does not wait for it.
func (s *Stack) Serve(service string, args ...string) *Process {
	s.t.Helper()
	address, metrics := testport.Address(s.t), testport.Address(s.t)
	if service == "executor" || service == "validator" {
		args = append([]string{"--bundled", s.runtime}, args...)
	}
	if service == "executor" && s.ExecutorDir != "" {
		args = append([]string{"--keys-dir", s.ExecutorDir}, args...)
	}
	process := &Process{
		Name: service, URL: "http://" + address, MetricsURL: "http://" + metrics + "/metrics", Env: slices.Clone(s.Env),
		Dir:  s.t.TempDir(),
		Args: append([]string{s.binary, "serve", service, "--listen", address, "--metrics-listen", metrics}, args...),
	}
	return process.Start(s.t)
}

// copyExecutorKeys copies those that exist, and replaces none.
func (s *Stack) copyExecutorKeys(from, to string) {
	s.t.Helper()
	for _, name := range []string{"executor.pem", "token.pem", "admin.key"} {
		content, err := os.ReadFile(filepath.Join(from, name))
		if err == nil {
			err = keyfile.Create(filepath.Join(to, name), content)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			s.t.Fatal(err)
		}
	}
}

func (s *Stack) signIn() {
	s.t.Helper()
	key, err := devdir.Dev{Dir: s.Dir}.AdminKey()
	if err != nil {
		s.t.Fatal(err)
	}
	s.Admin = &Client{Name: "admin", URL: s.URL, Key: key, t: s.t}
}

// Command prepares a client command such as "call", as admin.
func (s *Stack) Command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), s.binary, args...)
	command.Env = append(slices.Clone(s.Env), "INDENTURE_URL="+s.URL, "INDENTURE_KEY="+s.Admin.Key,
		"INDENTURE_SIGNING_KEY="+devdir.Dev{Dir: s.Dir}.AdminSigningKeyPath())
	return command
}

// MustRun runs a client command that has to succeed, and returns its standard output.
func (s *Stack) MustRun(args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	command := s.Command(args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		s.t.Fatalf("indenture %q: %v\n%s%s", args, err, output, &stderr)
	}
	return string(output)
}

// Deploy runs `indenture deploy` on a folder, given from the top of the checkout. It needs Docker.
func (s *Stack) Deploy(folder string, flags ...string) {
	s.t.Helper()
	needs.Docker(s.t)
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(needs.Root(s.t), folder)
	}
	s.MustRun(append([]string{"deploy", folder}, flags...)...)
}
