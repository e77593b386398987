package failures

import (
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

// start runs a program in the background, with alice's settings and more.
func (w *world) start(args []string, env ...string) *stacktest.Process {
	env = slices.Concat(w.Env, []string{"INDENTURE_URL=" + w.Stack.URL, "INDENTURE_KEY=" + w.Key}, env)
	return (&stacktest.Process{Name: strings.Join(args, " "), Args: args, Env: env}).Start(w.TB)
}

func (w *world) command(args ...string) *stacktest.Process {
	return w.start(append([]string{stacktest.Binary(w)}, args...))
}

// run runs a client command as alice, and returns what it printed.
func (w *world) run(status int, args ...string) string {
	w.Helper()
	command := w.command(args...)
	if got := command.Wait(); got != status {
		w.Fatalf("%s ended with status %d, not %d", command.Name, got, status)
	}
	return command.Log()
}

func logs(w *world) {
	w.deploy("chatty", unruly.SDK)
	w.result("chatty", "print", `{"text":"first\nsecond \u001b[2J $INDENTURE_TOKEN größer"}`)
	w.logged("chatty", "second", 1)
	shown := w.run(0, "logs", "chatty", "--tail", "1")
	w.wantIn(shown, `stdout   second \u001b[2J [INDENTURE_TOKEN] größer`)
	w.want("lines", strings.Count(shown, "\n"), 1)
	first, _, _ := strings.Cut(w.run(0, "logs", "chatty", "--json"), "\n")
	w.want("the first line as JSON", stacktest.Field([]byte(first), "text"), "first")

	follower := w.command("logs", "chatty", "-f")
	follower.AwaitLog("second")
	w.result("chatty", "print", `{"text":"third"}`)
	follower.AwaitLog("third")
	follower.Signal(syscall.SIGINT)
	w.want("the status after Ctrl-C", follower.Wait(), 130)
	w.want("lines followed", strings.Count(follower.Log(), "\n"), 3)

	w.admin.Get("/v1/logs/chatty").Want(http.StatusOK)
	w.bob.Get("/v1/logs/chatty").Want(http.StatusForbidden)
	stacktest.NewClient(w, w.Stack.URL, "").Get("/v1/logs/chatty").Want(http.StatusUnauthorized)
	w.Get("/v1/logs/nobody").Want(http.StatusNotFound)
	w.Get("/v1/logs/chatty?tail=-1").Want(http.StatusBadRequest)
}

func debugger(w *world) {
	w.deploy("studied", unruly.SDK)
	past := w.Call("studied", "print", `{"text":"long ago"}`).Want(http.StatusOK).Field("id")
	// The debugged program adds 2 where the container adds 1.
	adds := func(step string) func() bool {
		return func() bool { return w.Post("/v1/dry-runs/studied/add", `{"key":"fresh"}`).Field("result") == step }
	}
	program := []string{unruly.Program(w), unruly.Doubled}
	wrapped := w.command(append([]string{"debug", "studied", "--"}, program...)...)
	stacktest.Eventually(w, "the program has the calls", adds("2"))
	w.want("a call", w.result("studied", "add", `{"key":"n"}`), "2")
	w.run(0, "replay", past)
	wrapped.AwaitLog("long ago")
	wrapped.Signal(syscall.SIGTERM)
	wrapped.Wait()
	stacktest.Eventually(w, "the container has the calls again", adds("1"))

	// An editor starts the program itself, again and again, with one environment.
	env := strings.Fields(w.run(0, "debug", "studied"))
	for range 2 {
		own := w.start(program, env...)
		stacktest.Eventually(w, "the program has the calls", adds("2"))
		own.Kill()
		stacktest.Eventually(w, "the container has the calls again", adds("1"))
	}
	own := w.start(program, env...)
	stacktest.Eventually(w, "the program has the calls", adds("2"))
	w.run(0, "debug", "studied", "--stop")
	own.Wait()
	w.want("a call afterwards", w.result("studied", "add", `{"key":"n"}`), "3")

	w.bob.Post("/v1/debug/studied", nil).Want(http.StatusForbidden)
	w.wantIn(w.run(1, "debug", "studied", "--", "no-such-program"), exec.ErrNotFound.Error())
}
