package failures

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

const breakerMetric = "indenture_executor_breaker_state"

type breaker struct {
	Contract string    `json:"contract"`
	State    string    `json:"state"`
	Failures int       `json:"failures"`
	Openings int       `json:"openings"`
	Waiting  int       `json:"waiting"`
	RetryAt  time.Time `json:"retry_at"`
}

func (w *world) breaker(contract string) breaker {
	w.Helper()
	var page httpx.Page[breaker]
	w.Get("/v1/breakers").Want(http.StatusOK).Decode(&page)
	i := slices.IndexFunc(page.Items, func(b breaker) bool { return b.Contract == contract })
	if i < 0 {
		w.Fatalf("no breaker is listed for %s", contract)
	}
	return page.Items[i]
}

func brokenAction(w *world) {
	w.deploy("limping", unruly.SDK)
	for range 10 {
		w.aborts("limping", "fatal", "{}", "corrupt")
	}
	w.want("the reason", w.Call("limping", "fatal", "{}").Want(http.StatusAccepted).Field("reason"), "breaker_open")
	w.want("a healthy action", w.result("limping", "add", `{"key":"n"}`), "1")
	w.want("the contract's breaker", w.breaker("limping").State, "closed")
	w.bob.Call("limping", "fatal", "{}").Want(http.StatusFailedDependency)
}

// openBreaker has a contract fail for everybody. It leaves calls waiting, and returns their ids.
func openBreaker(w *world) (parked []string) {
	w.deploy("tripped", unruly.SDK)
	w.want("the metric while closed", w.metric(breakerMetric, `contract="tripped"`), "0")
	for i := range 10 {
		w.want("the state", w.breaker("tripped"), breaker{Contract: "tripped", State: "closed", Failures: i})
		if i%2 == 0 {
			w.aborts("tripped", "fatal", "{}", "corrupt")
		} else {
			w.bob.Call("tripped", "panic", "{}").Want(http.StatusFailedDependency)
		}
	}
	open := w.breaker("tripped")
	if left := time.Until(open.RetryAt); open.State != "open" || open.Openings != 1 || left < 50*time.Minute ||
		left > time.Hour {
		w.Errorf("after ten failures: %+v", open)
	}
	w.want("the metric while open", w.metric(breakerMetric, `contract="tripped"`), "1")

	// Call waits a minute, so the answer shows that it did not.
	began := time.Now()
	for _, call := range [][2]string{{"print", `{"text":"reached"}`}, {"add", `{"key":"n"}`}, {"add", `{"key":"n"}`}} {
		answer := w.Call("tripped", call[0], call[1]).Want(http.StatusAccepted)
		w.want("the reason", answer.Field("reason"), "breaker_open")
		w.want("the location", answer.Header.Get("Location"), "/v1/transactions/"+answer.Field("id"))
		parked = append(parked, answer.Field("id"))
	}
	if took := time.Since(began); took > time.Minute {
		w.Errorf("the calls were held for %s", took)
	}
	for _, path := range []string{"/v1/dry-runs/tripped/print", "/v1/dry-runs/tripped/add"} {
		w.want("a dry run", w.Post(path, `{"key":"n","text":"reached"}`).Want(http.StatusServiceUnavailable).
			Field("code"), "breaker_open")
	}

	var waiting httpx.Page[api.Pending]
	w.Get("/v1/pending?contract=tripped").Want(http.StatusOK).Decode(&waiting)
	w.want("listed as waiting", len(waiting.Items), len(parked))
	for i, item := range waiting.Items {
		if item.ID != parked[i] || item.Reason != "breaker_open" || httpx.Value(item.Attempts) != 0 {
			w.Errorf("waiting: %+v", item)
		}
	}
	w.want("the breaker's count of them", w.breaker("tripped").Waiting, len(parked))
	w.want("calls that reached the container", w.logged("tripped", "reached", 0), 0)
	return parked
}

// backlog opens the breaker while calls that have passed it still wait for a container.
func backlog(w *world) {
	const calls, containers = 30, 4
	w.deploy("swamped", unruly.Plain) // which takes one call at a time
	for range calls {
		w.begin("swamped", "hang", "{}")
	}
	stacktest.Eventually(w, "the breaker has opened", func() bool { return w.breaker("swamped").Openings > 0 })
	stacktest.Eventually(w, "the calls wait for the breaker", func() bool {
		return strings.Count(string(w.Get("/v1/pending?contract=swamped").Body), `"breaker_open"`) >= calls/2
	})
	if reached := w.logged("swamped", `"text":"hanging"`, 3); reached > 3*containers {
		w.Errorf("%d calls have reached a container", reached)
	}
	w.Post("/v1/contracts/swamped/disable?wait=60s", nil).Want(http.StatusOK)
}

func resumed(w *world, parked []string) {
	if len(parked) == 0 {
		w.Skip("no calls were left waiting")
	}
	for _, id := range parked {
		w.want("a call that waited through the restart", w.outcome(id).Field("status"), "executed")
	}
	w.want("the counter", w.State("tripped", "n"), "2")
}

func breakerCloses(w *world) {
	w.deploy("mending", unruly.SDK)
	for range 3 {
		w.aborts("mending", "fatal", "{}", "corrupt")
	}
	stacktest.Eventually(w, "the breaker is half open", func() bool {
		return w.breaker("mending").State == "half_open"
	})
	w.want("the metric while half open", w.metric(breakerMetric, `contract="mending"`), "2")

	// A failed trial opens it for twice as long.
	began := time.Now()
	w.aborts("mending", "fatal", "{}", "corrupt")
	if again := w.breaker("mending"); again.Openings != 2 ||
		again.State == "open" && again.RetryAt.Before(began.Add(800*time.Millisecond)) {
		w.Errorf("after a trial that failed at %s: %+v", began, again)
	}
	w.want("the next trial", w.outcome(w.begin("mending", "add", `{"key":"n"}`)).Field("status"), "executed")
	w.want("afterwards", w.breaker("mending"), breaker{Contract: "mending", State: "closed"})
	w.want("the metric afterwards", w.metric(breakerMetric, `contract="mending"`), "0")
}

func breakerGivesUp(w *world) {
	w.deploy("hopeless", unruly.SDK)
	w.update("hopeless", unruly.Image(w, unruly.Stillborn))
	// Calls keep coming, as they would, until one is aborted by the breaker and not for its own attempts.
	var ids []string
	stacktest.Eventually(w, "the breaker gives up", func() bool {
		if len(ids) < 200 {
			ids = append(ids, w.begin("hopeless", "add", `{"key":"n"}`))
		}
		var ended httpx.Page[api.Receipt]
		w.Get("/v1/transactions?contract=hopeless").Want(http.StatusOK).Decode(&ended)
		return slices.ContainsFunc(ended.Items, func(r api.Receipt) bool {
			return r.Error != nil && r.Error.Code == givenUp
		})
	})
	w.update("hopeless", unruly.Image(w, unruly.SDK))

	executed := 0
	for _, id := range ids {
		switch receipt := w.outcome(id); receipt.Field("error.code") {
		case "":
			executed++
		case givenUp:
			w.wantAborted(receipt, givenUp, "exit code 7")
		default:
			w.wantAborted(receipt, usedUp, "exit code 7")
		}
	}
	w.want("a call to the mended contract", w.outcome(w.begin("hopeless", "add", `{"key":"n"}`)).Field("result"),
		fmt.Sprint(executed+1))
}

// givenUp is the code of the transactions that waited when the opening limit was passed.
const givenUp = "opening_limit_exceeded"
