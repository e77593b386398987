//go:build full

package authoring

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// These need base images, which take a while to make.
func TestProjectsWithADockerfile(t *testing.T) {
	share(t, map[string]func(author){
		"counter-python": counter("python"), "counter-js": counter("js"),
		"token-python": token("python"), "token-js": token("js"),
		"auction": auction, "custody": custody, "notary": notary,
	})
}

func auction(a author) {
	a.start("auction", "--example", "auction").deploy()
	a.as("admin").CreateToken("AUC", "100", "bob", "carol")
	offer := func(id string, closes time.Time) any {
		return map[string]any{
			"id": id, "description": "Stuhl, grün", "symbol": "AUC", "reserve": "10", "closes": closes,
		}
	}
	bid := func(id, amount string) any { return payment("auction", amount, "AUC", id) }

	a.call("alice", "auction", "open", offer("chair", time.Now().Add(time.Hour)))
	a.refused("bid_too_low", "bob", "token", "transfer", bid("chair", "9.99"))
	a.call("bob", "token", "transfer", bid("chair", "10"))
	a.refused("bid_too_low", "carol", "token", "transfer", bid("chair", "10.00"))
	a.call("carol", "token", "transfer", bid("chair", "12.5"))
	a.balances("AUC", "bob=100 carol=87.5 auction=12.5")
	a.refused("too_early", "alice", "auction", "close", `{"id":"chair"}`)

	id := a.beatDeadline(func(id string, closes time.Time) bool {
		return a.succeeds("alice", "auction", "open", offer(id, closes)) &&
			a.succeeds("bob", "token", "transfer", bid(id, "20"))
	})
	a.awaitState("auction", "lot:"+id, "sold")
	a.balances("AUC", "alice=20 bob=80 auction=12.5")
}

func custody(a author) {
	a.start("custody", "--example", "custody").deploy()
	a.call("alice", "custody", "register", `{"id":"crate-1","description":"Vaccines","condition":"sealed, 4 °C"}`)
	a.refused("not_custodian", "bob", "custody", "offer", `{"id":"crate-1","to":"bob"}`)
	a.call("alice", "custody", "offer", `{"id":"crate-1","to":"bob"}`)
	a.refused("not_offered", "carol", "custody", "accept", `{"id":"crate-1","condition":"fine"}`)
	accepted := a.call("bob", "custody", "accept", `{"id":"crate-1","condition":"dented"}`)

	chain := a.query("custody", "chain", `{"id":"crate-1"}`)
	a.same("the first condition", chain.Field("result.items.0.condition"), "sealed, 4 °C")
	a.same("the second link's transaction", chain.Field("result.items.1.transaction"), accepted.Field("id"))
	a.same("what alice holds", a.query("custody", "held", `{"custodian":"alice"}`).Field("result.items"), `[]`)
	a.same("what bob holds", a.query("custody", "held", `{"custodian":"bob"}`).Field("result.items"), `["crate-1"]`)
}

// notary has no SDK. Of many who show one document at once, one is first.
func notary(a author) {
	a.start("notary", "--example", "notary").deploy()
	hash := strings.Repeat("c0", 32)
	first := a.call("alice", "notary", "notarise", map[string]string{"sha256": hash})
	a.same("the result", first.Field("result.sender"), "alice")
	a.same("the event", first.Field("actions.0.events.0.args.sha256"), hash)
	a.same("the record", a.as("bob").State("notary", "document:"+hash), first.Field("result"))
	a.refused("already_notarised", "bob", "notary", "notarise", map[string]string{"sha256": strings.ToUpper(hash)})

	statuses := a.race(6, "notary", "notarise", map[string]string{"sha256": strings.Repeat("d1", 32)})
	a.same("the statuses", statuses, "map[200:1 422:5]")
}

// token must do as the bundled one does, so that a benchmark compares like with like.
func token(language string) func(author) {
	return func(a author) {
		name := "token-" + language
		a.start(name, "--example", name).deploy()
		for _, step := range [][3]string{
			{"alice", "create", `"decimals":2`}, {"bob", "create", `"decimals":0`},
			{"bob", "issue", `"to":"bob","amount":"1"`},
			{"alice", "issue", `"to":"alice","amount":"90071992547409.93"`},
			{"alice", "issue", `"to":"alice","amount":"1` + strings.Repeat("0", 38) + `"`},
			{"alice", "transfer", `"to":"bob","amount":"0.50"`}, {"alice", "transfer", `"to":"bob","amount":"0.001"`},
			{"alice", "transfer", `"to":"alice","amount":"1"`}, {"alice", "transfer", `"to":"nobody","amount":"1"`},
			{"alice", "transfer", `"to":"sys","amount":"1"`}, {"alice", "issue", `"to":"token","amount":"1"`},
			{"bob", "transfer", `"to":"carol","amount":"0.51"`}, {"bob", "transfer", `"to":"carol","amount":"0.5"`},
		} {
			args := fmt.Sprintf(`{"symbol":%q,%s}`, language, step[2])
			got, want := a.as(step[0]).Call(name, step[1], args), a.as(step[0]).Call("token", step[1], args)
			for _, field := range []string{"status", "code", "actions.0.events"} {
				a.same(fmt.Sprint(field, " of ", step), got.Field(field), want.Field(field))
			}
		}
		a.call("alice", name, "create", `{"symbol":"HOT","decimals":0}`)
		a.call("alice", name, "issue", `{"symbol":"HOT","to":"alice","amount":"150"}`)
		a.same("the statuses", a.race(200, name, "transfer", `{"symbol":"HOT","to":"bob","amount":"1"}`),
			"map[200:150 422:50]")
		a.same("bob's balance", a.as("bob").State(name, "balance:HOT:bob"), "150")
	}
}

// race sends one call many times at once, as alice, and counts the answers by status.
func (a author) race(count int, contract, action string, args any) string {
	var group sync.WaitGroup
	var mutex sync.Mutex
	statuses := map[int]int{}
	for range count {
		group.Go(func() {
			answer, err := a.as("alice").Try(http.MethodPost, "/v1/calls/"+contract+"/"+action+"?wait=60s", args)
			if err != nil {
				a.Error(err)
				return
			}
			mutex.Lock()
			defer mutex.Unlock()
			statuses[answer.Status]++
		})
	}
	group.Wait()
	return fmt.Sprint(statuses)
}
