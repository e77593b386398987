package fairness_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const greedyFolder = "test/fairness/testdata/greedy"

// greedy is an account with no role and no funds, and a contract that it may call.
type greedy struct {
	*stacktest.Stack
	honest              *stacktest.Client
	b                   *testing.B
	name, key, contract string
	ctx                 context.Context
	stop                context.CancelFunc
	running             sync.WaitGroup
	transport           *http.Transport
}

// refusal is an answer other than 200.
type refusal struct {
	status int
	body   string
}

func (r refusal) Error() string { return fmt.Sprintf("%d %.300s", r.status, r.body) }

func newGreedy(b *testing.B) *greedy {
	stack := stacktest.Dev(b, stacktest.InContainers())
	account := stack.Admin.CreateAccount("greedy")
	g := &greedy{Stack: stack, honest: stack.Admin.CreateAccount("honest"), b: b, name: account.Name,
		key: account.Key, contract: "costly", transport: &http.Transport{MaxIdleConnsPerHost: 2000}}
	g.ctx, g.stop = context.WithCancel(b.Context())
	stack.Admin.CreateAccount("nobody")
	stack.Admin.CreateToken("EUR", "100000000", "honest")
	stack.Deploy(greedyFolder, "--name", g.contract)
	return g
}

func (g *greedy) must(err error) {
	g.b.Helper()
	if err != nil {
		g.b.Fatal(err)
	}
}

func (g *greedy) open(key, method, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(g.ctx, method, g.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := g.transport.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	said, _ := io.ReadAll(response.Body)
	return nil, refusal{response.StatusCode, string(said)}
}

func (g *greedy) send(key, method, path, body string) error {
	response, err := g.open(key, method, path, body)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

// keep repeats a request from that many clients. One that is turned away pauses for a second, or else the
// benchmark would measure its own clients taking the ledger's cores.
func (g *greedy) keep(clients int, request func() error) {
	for range clients {
		g.running.Go(func() {
			for g.ctx.Err() == nil {
				err := request()
				refused, _ := errors.AsType[refusal](err)
				if err != nil && refused.status != http.StatusUnprocessableEntity {
					sleep.For(g.ctx, time.Second)
				}
			}
		})
	}
}

func (g *greedy) keepSending(clients int, path, body string) {
	g.keep(clients, func() error { return g.send(g.key, http.MethodPost, path, body) })
}

func (g *greedy) keepCalling(clients int, action, args string) {
	g.keepSending(clients, "/v1/calls/"+g.contract+"/"+action+"?wait=60s", args)
}

func (g *greedy) action(name, args string) string {
	return fmt.Sprintf(`{"contract":%q,"action":%q,"args":%s}`, g.contract, name, args)
}

// holdStreams returns once they are all open, and reads them until the row ends.
func (g *greedy) holdStreams(count int, filter string) {
	for range count {
		response, err := g.open(g.key, http.MethodGet, "/v1/events?"+filter, "")
		g.must(err)
		g.running.Go(func() {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		})
	}
}

func (g *greedy) openStream() error {
	response, err := g.open(g.honest.Key, http.MethodGet, "/v1/events?type=CommitBlock", "")
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (g *greedy) transfer() error {
	return g.send(g.honest.Key, http.MethodPost, "/v1/calls/token/transfer",
		`{"to":"admin","amount":"0.01","symbol":"EUR"}`)
}

func (g *greedy) planBacklog() {
	const due, each = 87_000, 250
	at := time.Now().Format(time.RFC3339)
	for n := range due / each {
		g.must(g.send(g.key, http.MethodPost, "/v1/calls/"+g.contract+"/plan?wait=60s",
			fmt.Sprintf(`{"name":"%d","count":%d,"at":%q,"millis":1000}`, n, each, at)))
	}
}

// runScheduled has another contract schedule an action for now, and returns once that has run.
func (g *greedy) runScheduled() error {
	err := g.send(g.honest.Key, http.MethodPost, "/v1/calls/punctual/plan",
		fmt.Sprintf(`{"name":"own","count":1,"at":%q}`, time.Now().Format(time.RFC3339)))
	for began := time.Now(); err == nil; sleep.For(g.ctx, 5*time.Millisecond) {
		if g.honest.Get("/v1/schedules?contract=punctual").Want(http.StatusOK).Field("items") == "[]" {
			return nil
		}
		if time.Since(began) > besideSpell {
			return errors.New("no run of its scheduled action")
		}
	}
	return err
}

// shutOut is what an admin does about it, while the pressure lasts. It returns how long the revocation took.
func (g *greedy) shutOut() time.Duration {
	admin := g.Admin
	began := time.Now()
	id := admin.Get("/v1/accounts/" + g.name).Want(http.StatusOK).Field("keys.0.id")
	admin.Do(http.MethodDelete, "/v1/accounts/"+g.name+"/keys/"+id, nil).Want(http.StatusOK)
	took := time.Since(began)
	admin.Post("/v1/contracts/"+g.contract+"/disable", nil).Want(http.StatusOK)
	g.stop()
	g.running.Wait()
	g.transport.CloseIdleConnections()
	g.Dev.Stop()
	return took
}
