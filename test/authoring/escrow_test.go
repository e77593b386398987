package authoring

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func escrow(a author) {
	a.start("escrow", "--example", "escrow").deploy()
	a.as("admin").CreateToken("ESC", "100", "alice")
	terms := func(id string, deadline time.Time) any {
		return map[string]any{
			"id": id, "seller": "bob", "arbiter": "carol", "amount": "30", "symbol": "ESC", "deadline": deadline,
		}
	}
	pay := func(id, amount string) any { return payment("escrow", amount, "ESC", id) }

	a.call("alice", "escrow", "open", terms("sofa", time.Now().Add(time.Hour)))
	a.refused("wrong_payment", "alice", "token", "transfer", pay("sofa", "29"))
	a.call("alice", "token", "transfer", pay("sofa", "30"))
	a.balances("ESC", "alice=70 escrow=30 bob=")
	a.refused("not_allowed", "bob", "escrow", "release", `{"id":"sofa"}`)
	a.call("carol", "escrow", "release", `{"id":"sofa"}`)
	a.balances("ESC", "alice=70 escrow=0 bob=30")

	id := a.beatDeadline(func(id string, deadline time.Time) bool {
		return a.succeeds("alice", "escrow", "open", terms(id, deadline)) &&
			a.succeeds("alice", "token", "transfer", pay(id, "30"))
	})
	a.awaitState("escrow", "deal:"+id, "expired")
	a.balances("ESC", "alice=70 escrow=0 bob=30")
	a.refused("deal_ended", "alice", "escrow", "release", map[string]string{"id": id})
}

func payment(to, amount, symbol, memo string) any {
	return map[string]string{"to": to, "amount": amount, "symbol": symbol, "memo": memo}
}

// beatDeadline finds a deadline that is near, and yet far enough for the steps on this machine.
func (a author) beatDeadline(steps func(id string, deadline time.Time) bool) (id string) {
	a.Helper()
	for allowed := time.Second; allowed < stacktest.Patience; allowed *= 2 {
		id = fmt.Sprint("within-", allowed)
		if steps(id, time.Now().Add(allowed)) {
			return id
		}
	}
	a.Fatal("no deadline was far enough")
	return ""
}

func (a author) succeeds(sender, contract, action string, args any) bool {
	a.Helper()
	answer := a.as(sender).Call(contract, action, args)
	if answer.Status != http.StatusOK {
		a.Logf("%s %s: %s", contract, action, answer.Body)
	}
	return answer.Status == http.StatusOK
}

func (a author) awaitState(contract, key, state string) {
	a.Helper()
	stacktest.Eventually(a.T, key+" is "+state, func() bool {
		return stacktest.Field([]byte(a.as("alice").State(contract, key)), "state") == state
	})
}

// balances takes pairs such as "alice=70 bob=", where bob has never held any.
func (a author) balances(symbol, pairs string) {
	a.Helper()
	for pair := range strings.FieldsSeq(pairs) {
		account, want, _ := strings.Cut(pair, "=")
		a.same("the balance of "+account, a.as("alice").State("token", "balance:"+symbol+":"+account), want)
	}
}
