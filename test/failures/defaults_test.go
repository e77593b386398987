//go:build full

package failures

import (
	"net/http"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/needs"
	"github.com/indenture/indenture/internal/stacktest"
	"github.com/indenture/indenture/test/unruly"
)

// These cases take the time-outs as they come, and so take a minute.
func TestWithTheDefaultSettings(t *testing.T) {
	newWorld(t).besideToken(cases{
		"a loop": func(w *world) {
			w.deploy("spinning", unruly.SDK)
			w.aborts("spinning", "spin", "{}", usedUp, "execution_timeout", "5s")
			w.want("tries", w.logged("spinning", "execution_timeout", 3), 3)
		},
		"a container that never connects": func(w *world) {
			w.deploy("mute", unruly.SDK)
			w.update("mute", unruly.Image(w, unruly.Mute))
			w.aborts("mute", "add", `{"key":"n"}`, usedUp, "startup_timeout", "20s")
		},
		"a lost connection": func(w *world) {
			w.deploy("deaf", unruly.Plain)
			w.aborts("deaf", "hang_up", "{}", usedUp, "connection_lost")
			w.want("tries", w.logged("deaf", "connection_lost", 3), 3)
		},
		"memory": func(w *world) {
			w.deploy("greedy", unruly.SDK)
			w.aborts("greedy", "hog", "{}", usedUp)
			w.logged("greedy", "out of memory at its limit of 512 MB", 1)
		},
		"a breakpoint outlasts the time-out": func(w *world) {
			w.deploy("paused", unruly.SDK)
			settings := w.Post("/v1/debug/paused", nil).Want(http.StatusOK)
			program := w.start([]string{unruly.Program(w), unruly.Doubled},
				"INDENTURE_CONTRACT=paused", "INDENTURE_ADDRESS="+settings.Field("address"), "INDENTURE_TOKEN="+settings.Field("token"))
			stacktest.Eventually(w, "the program has the calls", func() bool { return w.Post("/v1/dry-runs/paused/add", `{"key":"n"}`).Field("result") == "2" })
			program.Freeze()
			id := w.Post("/v1/calls/paused/add?wait="+(20*time.Second).String(), `{"key":"n"}`).Want(http.StatusAccepted).Field("id")
			program.Thaw()
			w.want("the call", w.outcome(id).Field("result"), "2")
		},
		"a candidate's folder": func(w *world) {
			folder := needs.Root(w) + "/examples/counter-go"
			w.run(0, "deploy", folder, "--name", "built")
			w.wantIn(w.replayed(0, "built", "--dir", folder), "1 replayed, 0 different")
		},
	})
}
