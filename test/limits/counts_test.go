package limits_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// quota wants limit creations to succeed and the next to be refused. It returns the last one's location.
func (w *world) quota(limit int, create func(n int) *stacktest.Response) (last string) {
	w.Helper()
	for n := range limit {
		last = create(n).Want(http.StatusCreated).Header.Get("Location")
	}
	w.refused(create(limit), http.StatusConflict, fmt.Sprint("at most ", limit))
	return last
}

func subscriptions(w *world) {
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	create := func(n int) *stacktest.Response {
		return w.admin.Post("/v1/subscriptions",
			object{"name": fmt.Sprint("s", n), "paused": true, "sink": object{"type": "webhook", "url": receiver.URL}})
	}
	last := w.quota(100, create)
	w.admin.Do(http.MethodDelete, last, nil).Want(http.StatusNoContent)
	create(100).Want(http.StatusCreated)
}

func follows(w *world) {
	w.admin.CreateToken("GOLD", "1")
	w.admin.CreateToken("USD", "1")
	w.admin.Call("exchange", "create_market", `{"base":"GOLD","quote":"USD","lot":"0.01","tick":"0.01"}`).
		Want(http.StatusOK)
	create := func(int) *stacktest.Response {
		return w.admin.Post("/v1/follows", `{"leader":"sid","mode":"paper","paper_equity":"100"}`)
	}
	last := w.quota(100, create)
	w.streams(last+"/journal/stream", 2000)
	w.edge(500, 400, "500", func(n int) *stacktest.Response {
		return w.admin.Do(http.MethodPatch, last, object{"markets": listOf(n, strings.ToUpper)})
	})
	w.admin.Do(http.MethodDelete, last, nil).Want(http.StatusOK)
	stacktest.Eventually(w, "a stopped follow makes room", func() bool {
		return create(0).Status == http.StatusCreated
	})
}

func coordinations(w *world) {
	w.edge(60, 400, "60s", func(n int) *stacktest.Response {
		return w.admin.Post("/v1/coordinations", fmt.Sprintf(
			`{"propose":true,"timeout":"%ds","participants":[{"name":"local","changes":[{"key":"k","value":1}]}]}`, n))
	})
	w.edge(256, 400, "256", func(n int) *stacktest.Response {
		return w.admin.Call(ledger.LocksContract, "prepare",
			object{"global_id": letters(n), "changes": []object{{"key": fmt.Sprint("global", n), "value": 1}}})
	})
}

func members(w *world) {
	names := listOf(1000, strings.Clone)
	for chunk := range slices.Chunk(names, 250) {
		var actions []ledger.Action
		for _, name := range chunk {
			actions = append(actions, system.Accounts("create",
				system.CreateAccount{Name: name, Keys: []ledger.Credential{ledger.APIKeyCredential(name)}}))
		}
		w.submit(object{"actions": actions}).Want(http.StatusOK)
	}
	w.edge(1000, 409, "1000 members", func(n int) *stacktest.Response {
		// and its creator
		return w.admin.Post("/v1/groups?wait=60s", object{"name": fmt.Sprint("crowd", n), "members": names[:n-1]})
	})
	w.edge(100, 400, "100 writers", func(n int) *stacktest.Response {
		key := object{"key": fmt.Sprint("shared", n), "value": 1}
		actions := []object{{"contract": ledger.LocksContract, "action": "set", "args": key},
			{"contract": ledger.LocksContract, "action": "commit", "args": key}}
		for _, name := range names[:n] {
			actions = append(actions, object{
				"contract": ledger.LocksContract, "action": "allow", "args": object{"key": key["key"], "writer": name},
			})
		}
		return w.submit(object{"actions": actions})
	})
}
