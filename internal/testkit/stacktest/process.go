package stacktest

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/childproc"
)

// Patience bounds every wait. It is long because only a failing test spends it.
const Patience = 3 * time.Minute

const (
	pollInterval = 20 * time.Millisecond
	shownLogTail = 8 << 10
)

// Process is a program that a test can stop, kill, freeze and start again at the same address.
// Its methods are for the test's own goroutine.
type Process struct {
	Name string
	// URL answers /readyz. MetricsURL is where /metrics is.
	URL, MetricsURL string
	// Args begins with the program. These three may be changed between starts.
	Args, Env []string
	Dir       string
	// Slow gives Wait more patience, for a process that builds programs or images.
	Slow bool

	t       testing.TB
	logPath string
	command *exec.Cmd
	exited  chan struct{}
}

// Start starts the process without waiting for it. When the test ends it is stopped, and the end of
// its log is shown if the test failed.
func (p *Process) Start(t testing.TB) *Process {
	t.Helper()
	if p.t == nil {
		p.t, p.logPath = t, filepath.Join(t.TempDir(), "log")
		t.Cleanup(p.cleanUp)
	}
	if p.Running() {
		t.Fatalf("%s is running already", p.Name)
	}
	log, err := os.OpenFile(p.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	command, exited := exec.Command(p.Args[0], p.Args[1:]...), make(chan struct{})
	command.Env, command.Dir, command.Stdout, command.Stderr = p.Env, p.Dir, log, log
	command.SysProcAttr = childproc.Tied(syscall.SIGTERM)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	p.command, p.exited = command, exited
	go func() {
		_ = command.Wait() // Wait reports the status
		close(exited)
	}()
	return p
}

// AwaitReady returns when /readyz answers 200.
func (p *Process) AwaitReady() {
	p.t.Helper()
	client := &http.Client{Timeout: 10 * time.Second}
	Eventually(p.t, p.Name+" is ready", func() bool {
		if !p.Running() {
			p.t.Fatalf("%s ended: %s", p.Name, p.command.ProcessState)
		}
		response, err := client.Get(p.URL + "/readyz")
		if err != nil {
			return false
		}
		_, _ = io.Copy(io.Discard, response.Body)
		return response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// Restart starts the process again, after stopping it if it runs, and waits until it is ready.
func (p *Process) Restart() {
	p.t.Helper()
	if p.Running() {
		p.Stop()
	}
	p.Start(p.t).AwaitReady()
}

// Stop is Ctrl-C. The test fails unless the process ends with status 0.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGINT)
	p.Thaw()
	if status := p.Wait(); status != 0 {
		p.t.Errorf("%s ended with status %d", p.Name, status)
	}
}

// Kill is kill -9, of this process alone.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Freeze suspends the process. Its connections stay open.
func (p *Process) Freeze() { p.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (p *Process) Thaw() { p.Signal(syscall.SIGCONT) }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Wait returns the exit status, or -1 after a signal.
func (p *Process) Wait() int {
	p.t.Helper()
	patience := Patience
	if p.Slow {
		patience = buildPatience
	}
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Errorf("%s did not end", p.Name)
		p.Signal(syscall.SIGQUIT) // for the goroutines' stacks
		<-p.exited
	}
	return p.command.ProcessState.ExitCode()
}

// Running reports whether the process has started and not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.command != nil
	}
}

// Pid is the process id of the latest start.
func (p *Process) Pid() int { return p.command.Process.Pid }

// Log returns the standard output and error of all starts.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

// AwaitLog returns when the log holds text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	Eventually(p.t, p.Name+" logs "+text, func() bool {
		running := p.Running()
		found := strings.Contains(p.Log(), text)
		if !found && !running {
			p.t.Fatalf("%s ended without logging %q", p.Name, text)
		}
		return found
	})
}

func (p *Process) cleanUp() {
	if p.Running() {
		p.Signal(syscall.SIGTERM)
		p.Thaw()
		p.Wait()
	}
	if log := p.Log(); p.t.Failed() {
		p.t.Logf("the end of %s's log:\n%s", p.Name, log[max(0, len(log)-shownLogTail):])
	}
}

// Eventually polls for what another process gives no signal of.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
