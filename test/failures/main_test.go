package failures

import (
	"os"
	"testing"

	"github.com/indenture/indenture/internal/testkit/line"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

func TestMain(m *testing.M) {
	code := m.Run()
	unruly.Cleanup()
	os.Exit(code)
}

// One ledger serves all cases, since its start costs more than most of them. At first nothing times
// out, so that a loaded machine cannot turn one failure into another. Then it is killed, and comes
// back impatient.
func TestContractsThatMisbehave(t *testing.T) {
	engine := line.ToEngine(t)
	w := newWorld(t, stacktest.WithEnv("DOCKER_HOST=unix://"+engine.Address, "INDENTURE_EXECUTION_TIMEOUT=2m",
		"INDENTURE_STARTUP_TIMEOUT=2m", "INDENTURE_RESET_TIMEOUT=1h", "INDENTURE_MAX_RESET_TIMEOUT=1h",
		"INDENTURE_CONTRACT_MEMORY_MB=128"))
	var parked []string
	w.besideToken(cases{
		"the contract's own errors":       ownErrors,
		"a crash":                         crash,
		"a contract that omits used":      forgetful,
		"a scheduled action that is held": heldSchedule,
		"memory":                          memory,
		"the protocol and tokens":         protocol,
		"a missing image":                 missingImage,
		"a swapped image":                 swappedImage,
		"the sandbox":                     sandbox,
		"a poisonous call":                poison,
		"an open breaker":                 func(w *world) { parked = openBreaker(w) },
		"one broken action":               brokenAction,
		"logs":                            logs,
		"a debugger":                      debugger,
		"revoked keys":                    revokedKeys,
		"replay":                          replay,
		"replay with other contracts in":  replayWithToken,
	})
	w.besideToken(cases{"the engine is away": func(w *world) { engineAway(w, engine) }})

	left := w.containers("")
	w.Dev.Kill()
	w.Dev.Env = append(w.Dev.Env, "INDENTURE_EXECUTION_TIMEOUT=1500ms", "INDENTURE_IDLE_TIMEOUT=1s",
		"INDENTURE_MAX_ATTEMPTS=2",
		"INDENTURE_MAX_FAILURES=3", "INDENTURE_RESET_TIMEOUT=400ms", "INDENTURE_MAX_RESET_TIMEOUT=1s",
		"INDENTURE_CONTRACT_OPENING_LIMIT=2")
	w.Dev.Restart()
	w.besideToken(cases{
		"containers are reconciled":        func(w *world) { reconciled(w, left) },
		"waiting transactions are kept":    func(w *world) { resumed(w, parked) },
		"a hang":                           hang,
		"a hang in a notification":         hangWhenNotified,
		"a flood of output":                flood,
		"the breaker closes after a try":   breakerCloses,
		"the breaker stops a backlog":      backlog,
		"the breaker gives up":             breakerGivesUp,
		"idle containers go, and are back": idle,
	})
	w.Dev.Stop()
	if left := w.containers(""); len(left) > 0 {
		t.Errorf("Ctrl-C has left containers: %v", left)
	}
}
