package locks

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// together runs n requests at once, and returns their responses.
func together(t *testing.T, n int, request func(i int) (*stacktest.Response, error)) []*stacktest.Response {
	t.Helper()
	responses, errs, start := make([]*stacktest.Response, n), make([]error, n), make(chan struct{})
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			<-start
			responses[i], errs[i] = request(i)
		})
	}
	close(start)
	all.Wait()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
	return responses
}

func testOneWinner(t *testing.T, p *pair) {
	alice := p.atWest(t, "alice")
	var winners []int
	for i, response := range together(t, 100, func(i int) (*stacktest.Response, error) {
		return alice.Try(http.MethodPost, "/v1/locks/contested/set?wait=60s", object{"value": i})
	}) {
		if response.Status == http.StatusOK {
			winners = append(winners, i)
		} else {
			refused(t, response, 409, "DataIsLocked")
		}
	}
	if len(winners) != 1 {
		t.Fatalf("the winners are %v", winners)
	}
	operate(alice, "contested", "commit", object{"value": winners[0]}).Want(200)
}

type (
	call      struct{ operation, value string }
	lockState struct{ value, lockValue string }
)

// answer is the table of docs/guides/two-phase-commit.md, for one account.
func (s lockState) answer(c call) (string, lockState) {
	switch {
	case c.operation == "show" && s == lockState{}:
		return "absent", s
	case c.operation == "show" && s.lockValue == "":
		return "UNLOCKED " + s.value + " null", s
	case c.operation == "show":
		return "LOCKED " + cmp.Or(s.value, "null") + " " + s.lockValue, s
	case c.operation == "get":
		return cmp.Or(s.value, "DataIsNotExist"), s
	case c.operation == "set" && s.lockValue != "":
		return "DataIsLocked", s
	case c.operation == "set":
		return "", lockState{s.value, c.value}
	case s.lockValue == "":
		return "DataIsNotLocked", s
	case s.lockValue != c.value:
		return "DataIsInconsistent", s
	case c.operation == "commit":
		return "", lockState{value: c.value}
	}
	return "", lockState{value: s.value}
}

var model = porcupine.Model{
	Init: func() any { return lockState{} },
	Step: func(state, input, output any) (bool, any) {
		answer, next := state.(lockState).answer(input.(call))
		return answer == output, next
	},
}

func (c call) send(client *stacktest.Client, key string) (string, error) {
	method, path, body := http.MethodPost, "/v1/locks/"+key+"/"+c.operation+"?wait=60s", object{"value": c.value}
	switch c.operation {
	case "show":
		method, path, body = http.MethodGet, "/v1/locks/"+key, object{}
	case "get":
		body = object{}
	}
	response, err := client.Try(method, path, body)
	switch {
	case err != nil:
		return "", err
	case c.operation == "show":
		return shown(response), nil
	}
	return response.Field("code") + strings.TrimSuffix(response.Field("result"), "null"), nil
}

func testLinearizable(t *testing.T, p *pair) {
	const clients, callsEach = 8, 100
	alice := p.atWest(t, "alice")
	operations := []string{"set", "set", "commit", "commit", "rollback", "get", "show", "show"}
	history := make([]porcupine.Operation, clients*callsEach)
	var clock atomic.Int64
	together(t, clients, func(client int) (*stacktest.Response, error) {
		random := rand.New(rand.NewPCG(1, uint64(client)))
		for i := range callsEach {
			c := call{operations[random.IntN(len(operations))], fmt.Sprint("v", random.IntN(3))}
			began := clock.Add(1)
			answer, err := c.send(alice, "modelled")
			if err != nil {
				return nil, err
			}
			history[client*callsEach+i] = porcupine.Operation{
				ClientId: client, Input: c, Call: began, Output: answer, Return: clock.Add(1),
			}
		}
		return nil, nil
	})
	equal(t, "Porcupine's verdict", porcupine.CheckOperationsTimeout(model, history, stacktest.Patience), porcupine.Ok)

	// The check can fail: no order has a key vanish after a commit.
	stale := porcupine.Operation{
		Input: call{operation: "show"}, Call: clock.Add(1), Output: "absent", Return: clock.Add(1),
	}
	equal(t, "its verdict with a stale read",
		porcupine.CheckOperationsTimeout(model, append(history, stale), stacktest.Patience), porcupine.Illegal)
	operate(p.atWest(t, "admin"), "modelled", "force", nil) // it may have ended unlocked
}

func testCrossedPrepares(t *testing.T, p *pair) {
	alice := p.atWest(t, "alice")
	keys := []string{"ring-0", "ring-1", "ring-2"}
	var winners []string
	// Any two of these share a key, and take it in opposite orders.
	for i, response := range together(t, 30, func(i int) (*stacktest.Response, error) {
		id := fmt.Sprint("ring", i)
		changes := []object{{"key": keys[i%3], "value": id}, {"key": keys[(i+1)%3], "value": id}}
		return alice.Try(http.MethodPost, "/v1/calls/sys.locks/prepare?wait=60s",
			object{"global_id": id, "changes": changes})
	}) {
		if response.Status == http.StatusOK {
			winners = append(winners, fmt.Sprint("ring", i))
		} else {
			refused(t, response, 409, "DataIsLocked")
		}
	}
	if len(winners) != 1 {
		t.Fatalf("the winners are %v", winners)
	}
	id := object{"global_id": winners[0]}
	refused(t, p.atWest(t, "bob").Call("sys.locks", "commit_prepared", id), 409, "not_prepared")
	for range 2 {
		equal(t, "state", alice.Call("sys.locks", "commit_prepared", id).Want(200).Field("result.state"), "committed")
	}
	all := show(alice, keys[0]) + show(alice, keys[1]) + show(alice, keys[2])
	equal(t, all, strings.Count(all, "UNLOCKED "+winners[0]+" null"), 2)
	equal(t, all, strings.Count(all, "absent"), 1)
}
