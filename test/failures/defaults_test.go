//go:build full

package failures

import (
	"net/http"
	"os/exec"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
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
		"the limits": func(w *world) {
			w.deploy("limited", unruly.SDK)
			format := `{{with .HostConfig}}{{.Memory}} {{.MemorySwap}} {{.CpuQuota}} {{.PidsLimit}} {{index ` +
				`.LogConfig.Config "max-size"}}{{end}}`
			limits, err := exec.Command("docker", "inspect", "--format", format, w.containers("limited")[0]).Output()
			w.want("docker inspect", err, nil)
			w.want("the limits", string(limits), "536870912 536870912 100000 256 1048576\n")
		},
		"a breakpoint outlasts the time-out": func(w *world) {
			w.deploy("paused", unruly.SDK)
			settings := w.Post("/v1/debug/paused", nil).Want(http.StatusOK)
			program := w.start([]string{unruly.Program(w), unruly.Doubled},
				"INDENTURE_CONTRACT=paused", "INDENTURE_ADDRESS="+settings.Field("address"),
				"INDENTURE_TOKEN="+settings.Field("token"))
			stacktest.Eventually(w, "the program has the calls", func() bool {
				return w.Post("/v1/dry-runs/paused/add", `{"key":"n"}`).Field("result") == "2"
			})
			args := map[string]string{"key": "n", "text": w.result("paused", "identify", "{}")}
			waiting := w.Post("/v1/calls/paused/linger?wait=20s", args).Want(http.StatusAccepted)
			w.want("the call", waiting.Field("reason")+" after "+waiting.Field("attempts")+" failures",
				"running after 0 failures")
			program.Kill()
			w.want("in the container", w.outcome(waiting.Field("id")).Field("result"), "1")
		},
		"a candidate's folder": func(w *world) {
			folder := needs.Root(w) + "/examples/counter-go"
			w.run(0, "deploy", folder, "--name", "built")
			w.result("built", "add", `{"amount":1}`)
			w.wantIn(w.replayed(0, "built", "--dir", folder), "1 replayed, 0 different")
		},
	})
}
