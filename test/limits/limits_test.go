// Package limits_test tries the limits that the docs state, each at its value and one past it. The numbers are
// written out, so that the docs and the code cannot part unnoticed.
package limits_test

import (
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const (
	kib, mib = 1 << 10, 1 << 20
	// The caps are on what all four services have used by the end. Processor time stands for time, since
	// a busy machine does not lengthen it.
	memoryCapMiB = 640
	processorCap = 40 * time.Second
	maxStreams   = 3
)

type object = map[string]any

// world is one subtest's view of the shared ledger. Admin owns the contract puppet, and sid has a private key.
type world struct {
	*testing.T
	*shared
	admin *stacktest.Client
}

type shared struct {
	stack    *stacktest.Stack
	ledgerID string
	sid      ed25519.PrivateKey
	puppet   *puppet
}

func TestLimits(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t, stacktest.WithEnv(fmt.Sprint("INDENTURE_MAX_STREAMS=", maxStreams),
		"INDENTURE_EXECUTION_TIMEOUT=2m", "INDENTURE_WEBHOOK_ALLOW=localhost"))
	public, private, _ := ed25519.GenerateKey(nil)
	stack.Admin.Post("/v1/accounts", object{"name": "sid", "public_key": hex.EncodeToString(public)}).
		Want(http.StatusCreated)
	s := &shared{stack, stack.Admin.Get("/v1/ledger").Field("id"), private, newPuppet(t, stack)}
	for _, test := range []struct {
		name string
		run  func(*world)
	}{
		{"open streams", openStreams}, // first, while the blocks that they send are small
		{"requests", requests}, {"signed transactions", signedTransactions}, {"records", records}, {"ABIs", abis},
		{"schema cost", schemaCost},
		{"effects", effects}, {"reads", reads}, {"saved files", savedFiles},
		{"dry runs", dryRuns}, {"block size", blockSize}, {"coordinations", coordinations}, {"members", members},
		{"subscriptions", subscriptions}, {"follows", follows},
		{"duplicate names", duplicateNames}, // after those that need the puppet, which it gets hung up on
		{"memory and time", withinCaps},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(&world{t, s, stacktest.NewClient(t, stack.URL, stack.Admin.Key)})
		})
	}
}

// edge wants try to succeed at the limit, and one past it to be refused with a status and a detail that holds cause.
func (w *world) edge(limit, status int, cause string, try func(n int) *stacktest.Response) {
	w.Helper()
	if at := try(limit); at.Status > http.StatusCreated {
		w.Errorf("at %d: %d %.300s", limit, at.Status, at.Body)
	}
	w.refused(try(limit+1), status, cause)
}

func (w *world) refused(response *stacktest.Response, status int, cause string) {
	w.Helper()
	if response.Status != status || !strings.Contains(response.Field("detail"), cause) {
		w.Errorf("got %d, want %d about %q: %.300s", response.Status, status, cause, response.Body)
	}
}

func (w *world) claims(actions ...ledger.Action) ledger.Claims {
	return ledger.Claims{Ledger: w.ledgerID, Sender: "sid", Nonce: ledger.NewNonce(),
		Exp: float64(time.Now().Add(ledger.DefaultLifetime).Unix()), Actions: actions}
}

// submit asks before it sends, since a refusal may not wait for the body.
func (w *world) submit(body any) *stacktest.Response {
	return w.admin.Post("/v1/transactions?wait=60s&brief=true", body, "Expect", "100-continue")
}

func letters(n int) string { return strings.Repeat("x", n) }

// text is a JSON string of n bytes, its quotes included.
func text(n int) jsonx.Raw { return jsonx.Raw(`"` + letters(n-2) + `"`) }

func nested(depth int) jsonx.Raw {
	return jsonx.Raw(strings.Repeat("[", depth) + strings.Repeat("]", depth))
}

func listOf[T any](n int, item func(name string) T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = item(fmt.Sprintf("n%05d", i))
	}
	return list
}

func objectOf(n int, value any) object {
	members := object{}
	for _, name := range listOf(n, strings.Clone) {
		members[name] = value
	}
	return members
}

func withinCaps(w *world) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.stack.Dev.Pid()))
	if err != nil {
		w.Skip("this system has no /proc to show a process's peak of memory")
	}
	number := func(pattern string, in []byte) float64 {
		value, _ := strconv.ParseFloat(string(regexp.MustCompile(pattern).FindSubmatch(in)[1]), 64)
		return value
	}
	peak := number(`VmHWM:\s*(\d+)`, status) / kib
	spent := time.Duration(number(`(?m)^process_cpu_seconds_total\S* (\S+)`,
		w.admin.Get("/metrics").Body) * float64(time.Second))
	w.Logf("%.0f MiB at most, and %s of processor time", peak, spent)
	if peak > memoryCapMiB || spent > processorCap {
		w.Errorf("the caps are %d MiB and %s", memoryCapMiB, processorCap)
	}
}
