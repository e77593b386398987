package failures

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

// world is a ledger as one test sees it. Its client is alice's, who owns the contracts.
type world struct {
	testing.TB
	*stacktest.Stack
	*stacktest.Client
	admin, bob *stacktest.Client
	engine     *docker.Client
	ledgerID   string
}

func newWorld(t testing.TB, options ...stacktest.Option) *world {
	stack := stacktest.Dev(t, append(options, stacktest.InContainers())...)
	engine, err := docker.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	admin := stack.Admin
	w := &world{
		TB: t, Stack: stack, Client: admin.CreateAccount("alice"), admin: admin, bob: admin.CreateAccount("bob"),
		engine: engine, ledgerID: admin.Get("/v1/ledger").Want(http.StatusOK).Field("id"),
	}
	admin.Do(http.MethodPut, "/v1/accounts/alice/roles/contract_developer", nil).Want(http.StatusOK)
	admin.CreateToken("EUR", "1000000", "bob")
	return w
}

// Name is the test's, and not the client's.
func (w *world) Name() string { return w.TB.Name() }

func (w *world) seenBy(t testing.TB) *world {
	own := *w
	own.TB = t
	for _, client := range []**stacktest.Client{&own.Client, &own.admin, &own.bob} {
		*client = stacktest.NewClient(t, w.Stack.URL, (*client).Key)
	}
	return &own
}

type cases map[string]func(*world)

// besideToken runs the cases at once, since they mostly wait, while token must keep answering.
func (w *world) besideToken(all cases) {
	var running, paying sync.WaitGroup
	ctx, stop := context.WithCancel(w.Context())
	paying.Go(func() {
		for ticks := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-ticks {
			answer, err := w.bob.Try(http.MethodPost, "/v1/calls/token/transfer?wait=60s",
				`{"to":"admin","amount":"0.01","symbol":"EUR"}`)
			if err != nil || answer.Status != http.StatusOK {
				w.Errorf("token did not answer: %v, %s", err, describe(answer))
				return
			}
		}
	})
	for name, run := range all {
		running.Go(func() { w.TB.(*testing.T).Run(name, func(t *testing.T) { run(w.seenBy(t)) }) })
	}
	running.Wait()
	stop()
	paying.Wait()
}

func describe(answer *stacktest.Response) string {
	if answer == nil {
		return "no answer"
	}
	return fmt.Sprintf("%d %.1500s", answer.Status, answer.Body)
}

func (w *world) deploy(name, mode string) {
	w.Helper()
	w.Post("/v1/contracts?wait=60s", map[string]string{"name": name, "image": unruly.Image(w, mode).Reference}).
		Want(http.StatusCreated)
}

func (w *world) deployListening(name string) {
	w.Helper()
	body := map[string]any{
		"name": name, "image": unruly.Image(w, unruly.SDK).Reference, "abi": jsonx.Raw(unruly.ListeningABI()),
	}
	w.Post("/v1/contracts?wait=60s", body).Want(http.StatusCreated)
}

// update runs no constructor, so it takes an image that cannot run.
func (w *world) update(name string, to image.Image) {
	w.Helper()
	w.Do(http.MethodPut, "/v1/contracts/"+name+"?wait=60s", to.Definition()).Want(http.StatusOK)
}

func (w *world) result(contract, action, args string) string {
	w.Helper()
	return w.Call(contract, action, args).Want(http.StatusOK).Field("result")
}

// begin sends a call that cannot end at once, and returns its id.
func (w *world) begin(contract, action, args string) string {
	w.Helper()
	return w.Post("/v1/calls/"+contract+"/"+action+"?wait=0s", args).Field("id")
}

// outcome waits for a transaction's receipt.
func (w *world) outcome(id string) (receipt *stacktest.Response) {
	w.Helper()
	stacktest.Eventually(w, "transaction "+id+" has ended", func() bool {
		receipt = w.Get("/v1/transactions/" + id + "?wait=30s").Want(http.StatusOK)
		return receipt.Field("status") != "pending"
	})
	return receipt
}

// aborts checks that a call is aborted, in a block, with the code and the phrases.
func (w *world) aborts(contract, action, args, code string, phrases ...string) (id string) {
	w.Helper()
	answer := w.Call(contract, action, args)
	receipt := w.outcome(answer.Field("id"))
	if answer.Status != http.StatusAccepted &&
		(answer.Status != http.StatusFailedDependency || answer.Field("code") != code) {
		w.Errorf("%s was answered with %s, not 424 %s", action, describe(answer), code)
	}
	w.wantAborted(receipt, code, phrases...)
	return answer.Field("id")
}

func (w *world) wantAborted(receipt *stacktest.Response, code string, phrases ...string) {
	w.Helper()
	if receipt.Field("status") != "aborted" || receipt.Field("error.code") != code ||
		receipt.Field("block_num") == "" || receipt.Field("writes") != "[]" {
		w.Errorf("got %s, want it aborted with %s", describe(receipt), code)
	}
	w.wantIn(receipt.Field("error.message"), phrases...)
}

func (w *world) wantIn(text string, phrases ...string) {
	w.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			w.Errorf("%q is not in:\n%.3000s", phrase, text)
		}
	}
}

func (w *world) want(what string, got, want any) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// logged counts a phrase in a contract's log, once it is there so many times.
func (w *world) logged(contract, phrase string, atLeast int) (times int) {
	w.Helper()
	stacktest.Eventually(w, fmt.Sprintf("%s has logged %q %d times", contract, phrase, atLeast), func() bool {
		times = strings.Count(string(w.Get("/v1/logs/"+contract+"?tail=100000").Want(http.StatusOK).Body), phrase)
		return times >= atLeast
	})
	return times
}

// containers returns the ids of one contract's, or of all.
func (w *world) containers(contract string) (ids []string) {
	w.Helper()
	labels := map[string]string{"io.indenture.ledger": w.ledgerID}
	if contract != "" {
		labels["io.indenture.contract"] = contract
	}
	found, err := w.engine.Containers(w.Context(), labels)
	if err != nil {
		w.Fatal(err)
	}
	for _, container := range found {
		ids = append(ids, container.ID)
	}
	return ids
}

// metric returns the value of the series that has a label, such as `code="x"`, or "".
func (w *world) metric(name, label string) string {
	w.Helper()
	series := regexp.MustCompile(`(?m)^` + name + `\{[^}]*` + label + `[^}]*\} (\S+)$`)
	if found := series.FindSubmatch(w.Get("/metrics").Want(http.StatusOK).Body); found != nil {
		return string(found[1])
	}
	return ""
}
