package failures

import (
	"net/http"
	"strings"

	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

func revokedKeys(w *world) {
	const keys = "/v1/accounts/leaver/keys"
	w.deploy("watched", unruly.SDK)
	created := w.admin.Post("/v1/accounts", `{"name":"leaver","roles":["admin"]}`).Want(http.StatusCreated)
	key := created.Field("api_key")
	follower := w.command("logs", "watched", "-f", "--api-key", key)
	w.result("watched", "print", `{"text":"at first"}`)
	follower.AwaitLog("at first")

	w.deploy("borrowed", unruly.SDK)
	// The debugged program adds 2 where the container adds 1.
	step := func() string { return w.Post("/v1/dry-runs/borrowed/add", `{"key":"fresh"}`).Field("result") }
	env := strings.Fields(w.run(0, "debug", "borrowed", "--api-key", key))
	program := w.start([]string{unruly.Program(w), unruly.Doubled}, env...)
	stacktest.Eventually(w, "the program has the calls", func() bool { return step() == "2" })

	w.admin.Post(keys, map[string]string{"id": "second", "replaces": created.Field("keys.0.id")}).
		Want(http.StatusCreated)
	w.result("watched", "print", `{"text":"after a rotation"}`)
	follower.AwaitLog("after a rotation")
	w.want("the step after a rotation", step(), "2")

	w.admin.Do(http.MethodDelete, keys+"/second", nil).Want(http.StatusOK)
	w.want("the step with no key left", step(), "1")
	program.Wait()
	w.result("watched", "print", `{"text":"too late"}`)
	w.want("the follower's status", follower.Wait(), 1)
	w.wantIn(follower.Log(), "revoked")
	w.want("a line after the revocation", strings.Contains(follower.Log(), "too late"), false)
}
