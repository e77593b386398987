package failures

import (
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

// usedUp is the code of a transaction whose every attempt failed.
const usedUp = "retries_exhausted"

func ownErrors(w *world) {
	w.deploy("erring", unruly.SDK)
	for range 12 {
		w.want("a refusal", w.Call("erring", "refuse", "{}").Want(http.StatusUnprocessableEntity).Field("code"),
			"not_today")
	}
	w.want("failures after refusals", w.breaker("erring").Failures, 0)

	w.aborts("erring", "fatal", "{}", "corrupt", "the books do not add up")
	id := w.aborts("erring", "panic", "{}", "unexpected_error", "the cause is in the contract's log")
	w.want("tries of a panic", w.logged("erring", "failed in transaction "+id+": panic: on purpose", 1), 1)
	id = w.aborts("erring", "fragile", `{"account":"nobody"}`, usedUp, "not_yet", "nobody does not exist")
	w.want("tries of a recoverable error", w.logged("erring", "fragile "+id, 3), 3)

	if w.breaker("erring").Failures == 0 {
		w.Error("the breaker has counted no failure")
	}
	w.result("erring", "add", `{"key":"n"}`)
	w.want("failures after a success", w.breaker("erring").Failures, 0)

	w.want("a second attempt's result", w.result("erring", "stumble", "{}"), "2")
}

func crash(w *world) {
	w.deploy("crashing", unruly.SDK)
	id := w.aborts("crashing", "crash", "{}", usedUp, "contract_crashed", "exit code 3", "indenture logs crashing")
	for _, path := range []string{"/v1/transactions/" + id, "/v1/breakers", "/v1/pending"} {
		if body := string(w.bob.Get(path).Want(http.StatusOK).Body); strings.Contains(body, "last words") {
			w.Errorf("%s shows the owner's log to anybody: %s", path, body)
		}
	}
	w.want("tries", w.logged("crashing", "last words", 3), 3)
	w.want("afterwards", w.result("crashing", "add", `{"key":"n"}`), "1")
	if w.metric("indenture_executor_container_failures_total", `code="contract_crashed"`) == "" {
		w.Error("the metrics show no crash")
	}
}

func forgetful(w *world) {
	const additions = 40
	w.deploy("forgetful", unruly.Forgetful)
	ids := make([]string, additions)
	var sending sync.WaitGroup
	for i := range ids {
		// A first action of another contract keeps them from queueing for the key one after another.
		const body = `{"actions":[{"contract":"token","action":"supply","args":{"symbol":"EUR"}},
			{"contract":"forgetful","action":"add","args":{"key":"count"}}]}`
		path, sent := "/v1/transactions?wait=0s", body
		if i%2 == 0 {
			path, sent = "/v1/calls/forgetful/add?wait=0s", `{"key":"count"}`
		}
		sending.Go(func() {
			if answer, err := w.Try(http.MethodPost, path, sent); err == nil {
				ids[i] = answer.Field("id")
			}
		})
	}
	sending.Wait()
	for _, id := range ids {
		w.want("an addition", w.outcome(id).Field("status"), "executed")
	}
	w.want("the count", w.State("forgetful", "count"), fmt.Sprint(additions))
}

func memory(w *world) {
	w.deploy("greedy", unruly.SDK)
	w.aborts("greedy", "hog", "{}", usedUp, "exit code 137")
	w.logged("greedy", "out of memory at its limit of 128 MB", 1)
}

func protocol(w *world) {
	w.deploy("rude", unruly.Plain)
	w.deploy("victim", unruly.Plain)
	say := func(text, bearer string) string {
		return string(jsonx.MustMarshal(map[string]string{"text": text, "bearer": bearer}))
	}
	secrets := w.Call("victim", "secrets", "{}").Want(http.StatusOK)
	w.wantIn(w.result("rude", "say", say(`{"token":"$TOKEN","get":[]}`, "")), `200 {"values":[]}`)
	w.wantIn(w.result("rude", "say", say(`{"token":"$TOKEN","get":[]}`, secrets.Field("result.bearer"))), "401 ")
	w.wantIn(w.result("rude", "say", say(`{"token":"$EARLIER","success":{"writes":{"late":1}}}`, "")), "invalid_token")
	w.wantIn(w.result("rude", "say", say(`{"token":"`+secrets.Field("result.token")+`","get":[]}`, "")),
		"invalid_token")
	w.want("a write under an ended call's token", w.State("rude", "late"), "")

	w.aborts("rude", "say", say("hello", ""), "protocol_violation", "malformed message")
	w.want("tries", w.logged("rude", "protocol_violation", 1), 1)
	w.aborts("rude", "say", say(`{"token":"$TOKEN","success":{},"used":["never sent"]}`, ""), "protocol_violation",
		"never sent")
}

func poison(w *world) {
	const bystanders = 30
	w.deploy("poisoned", unruly.SDK)
	container := w.result("poisoned", "identify", "{}")
	ids := make([]string, bystanders)
	var sending sync.WaitGroup
	for i := range ids {
		// They stay in the container until the poisonous call has brought it down.
		sending.Go(func() {
			answer, err := w.Try(http.MethodPost, "/v1/calls/poisoned/linger?wait=0s",
				fmt.Sprintf(`{"key":"n%d","text":%q}`, i%10, container))
			if err == nil {
				ids[i] = answer.Field("id")
			}
		})
	}
	sending.Wait()
	w.logged("poisoned", "hanging", 1)
	poisonous := w.begin("poisoned", "crash", "{}")
	w.wantAborted(w.outcome(poisonous), usedUp, "exit code 3")
	for _, id := range ids {
		w.want("a bystander's call", w.outcome(id).Field("status"), "executed")
	}
	for i := range 10 {
		w.want("a counter", w.State("poisoned", fmt.Sprint("n", i)), fmt.Sprint(bystanders/10))
	}
	w.want("the breaker", w.breaker("poisoned").State, "closed")
}

func hang(w *world) {
	w.deploy("hanging", unruly.SDK)
	first := w.containers("hanging")
	id := w.begin("hanging", "hang", "{}")
	w.logged("hanging", "hanging\"", 1)
	w.wantAborted(w.outcome(id), usedUp, "execution_timeout", "1.5s")
	w.want("tries", w.logged("hanging", `"text":"hanging"`, 2), 2)
	stacktest.Eventually(w, "the hung container is gone", func() bool {
		return len(first) == 0 || !strings.Contains(strings.Join(w.containers("hanging"), " "), first[0])
	})
	w.want("afterwards", w.result("hanging", "add", `{"key":"n"}`), "1")
}

// hangWhenNotified has token's own transactions hang, on the keys that its other calls want.
func hangWhenNotified(w *world) {
	w.deployListening("listener")
	id := w.bob.Post("/v1/calls/token/transfer?wait=0s", `{"to":"listener","amount":"1","symbol":"EUR","memo":"hang"}`).
		Field("id")
	receipt := w.outcome(id)
	w.wantAborted(receipt, usedUp, "execution_timeout")
	w.want("the contract to blame", receipt.Field("error.contract"), "listener")
	w.want("its balance", w.State("token", "balance:EUR:listener"), "")
	w.want("token's breaker", w.breaker("token").State, "closed")
}

func flood(w *world) {
	w.deploy("flooding", unruly.SDK)
	w.aborts("flooding", "flood", "{}", usedUp, "execution_timeout")
	if kept := len(w.Get("/v1/logs/flooding?tail=100000000").Want(http.StatusOK).Body); kept < 100<<10 || kept > 2<<20 {
		w.Errorf("%d bytes of the log are kept", kept)
	}
	if size := len(w.Dev.Log()); size > 1<<20 {
		w.Errorf("the executor's own log has grown to %d bytes", size)
	}
}
