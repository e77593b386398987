// Package locks tests state locks, token holds and the coordinator on two real ledgers.
package locks

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

type object = map[string]any

// pair is two ledgers, each with its own Postgres. West coordinates, and reaches east over a wire
// that the test can tap. Alice has USD on west, and bob has EUR on east.
type pair struct {
	west, east *stacktest.Stack
	wire       *wire
	warehouse  warehouse
	keys       map[string]string
}

func newPair(t *testing.T) *pair {
	p := &pair{east: stacktest.Dev(t), keys: map[string]string{}}
	p.wire = newWire(t, p.east.URL)
	p.keys["west@east"] = p.east.Admin.CreateAccount("west").Key
	file := filepath.Join(t.TempDir(), "participants.json")
	service := httptest.NewServer(&p.warehouse)
	t.Cleanup(service.Close)
	participants := fmt.Sprintf(`{"participants": [{"name": "east", "kind": "ledger", "url": %q, "key": %q},
		{"name": "warehouse", "kind": "http", "url": "%s/2pc", "accounts": ["alice"]}]}`,
		p.wire.URL, p.keys["west@east"], service.URL)
	if err := os.WriteFile(file, []byte(participants), 0o600); err != nil {
		t.Fatal(err)
	}
	p.west = stacktest.Dev(t, stacktest.WithArgs("--participants", file))
	for side, stack := range map[string]*stacktest.Stack{"west": p.west, "east": p.east} {
		p.keys["admin@"+side] = stack.Admin.Key
		for _, name := range []string{"alice", "bob"} {
			p.keys[name+"@"+side] = stack.Admin.CreateAccount(name).Key
		}
	}
	p.west.Admin.CreateToken("USD", "100000", "alice")
	p.east.Admin.CreateToken("EUR", "100000", "bob")
	return p
}

func (p *pair) atWest(t *testing.T, name string) *stacktest.Client {
	return stacktest.NewClient(t, p.west.URL, p.keys[name+"@west"])
}

func (p *pair) atEast(t *testing.T, name string) *stacktest.Client {
	return stacktest.NewClient(t, p.east.URL, p.keys[name+"@east"])
}

func TestTwoLedgers(t *testing.T) {
	p := newPair(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *pair)
	}{
		{"the table holds case by case", testTable},
		{"keys and bodies are taken as people send them", testInput},
		{"each operation is an event in the feed", testEvents},
		{"only the holder or an admin ends a lock", testOwnership},
		{"old locks are listed and measured, and a lease ends one", testOldLocks},
		{"of 100 concurrent sets exactly one wins", testOneWinner},
		{"concurrent histories are linearizable", testLinearizable},
		{"crossed prepares are all or nothing", testCrossedPrepares},
		{"an HTTP service takes part", testService},
		{"a swap pays both", testSwap},
		{"a leg that nobody authorised pays nobody", testUnauthorisedLeg},
		{"an owner can back out only before the prepare", testBackingOut},
		{"a forced or expired lock is a mixed outcome", testMixedOutcome},
		{"a coordination is made once for its idempotency key", testIdempotentCoordination},
		{"the commands drive locks and coordinations", testCommands},
		{"the coordinator is killed at each step", func(t *testing.T, p *pair) { testKill(t, p, p.west.Dev) }},
		{"the participant is killed at each step", func(t *testing.T, p *pair) { testKill(t, p, p.east.Dev) }},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, p) })
	}
	p.west.MustRun("verify", "--data", p.west.Dir)
	p.east.MustRun("verify", "--data", p.east.Dir)
}

func refused(t *testing.T, response *stacktest.Response, status int, code string) {
	t.Helper()
	if got := response.Want(status).Field("code"); got != code {
		t.Fatalf("got %s, want the code %s", response.Body, code)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func operate(client *stacktest.Client, key, operation string, body any) *stacktest.Response {
	return client.Post("/v1/locks/"+key+"/"+operation+"?wait=60s", body)
}

// shown returns a key as "STATE value lock_value", or "absent".
func shown(response *stacktest.Response) string {
	if response.Status == http.StatusNotFound && response.Field("code") == "DataIsNotExist" {
		return "absent"
	}
	return response.Field("state") + " " + response.Field("value") + " " + response.Field("lock_value")
}

func show(client *stacktest.Client, key string) string { return shown(client.Get("/v1/locks/" + key)) }
