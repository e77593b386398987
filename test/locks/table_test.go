package locks

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func testTable(t *testing.T, p *pair) {
	alice := p.atWest(t, "alice")
	for _, step := range []struct {
		key, operation, body string
		status               int
		// answer is the refusal's code, or the result.
		answer, after string
	}{
		{"", "set", `{}`, 400, "DataKeyIsNull", "absent"},
		{"", "commit", `{}`, 400, "DataKeyIsNull", "absent"},
		{"", "rollback", `{}`, 400, "DataKeyIsNull", "absent"},
		{"", "get", ``, 400, "DataKeyIsNull", "absent"},
		{"seat", "set", `{}`, 400, "DataValueIsNull", "absent"},
		{"seat", "set", `{"value":null}`, 400, "DataValueIsNull", "absent"},
		{"seat", "commit", `{"value":""}`, 400, "DataValueIsNull", "absent"},
		{"seat", "rollback", ``, 400, "DataValueIsNull", "absent"},
		{"seat", "commit", `{"value":"a"}`, 409, "DataIsNotLocked", "absent"},
		{"seat", "rollback", `{"value":"a"}`, 409, "DataIsNotLocked", "absent"},
		{"seat", "get", ``, 404, "DataIsNotExist", "absent"},

		{"seat", "set", `{"value":"a"}`, 200, "", "LOCKED null a"},
		{"seat", "get", ``, 404, "DataIsNotExist", "LOCKED null a"},
		{"seat", "set", `{}`, 400, "DataValueIsNull", "LOCKED null a"},
		{"seat", "set", `{"value":"a"}`, 409, "DataIsLocked", "LOCKED null a"},
		{"seat", "commit", `{"value":"b"}`, 409, "DataIsInconsistent", "LOCKED null a"},
		{"seat", "rollback", `{"value":"b"}`, 409, "DataIsInconsistent", "LOCKED null a"},
		{"seat", "rollback", `{"value":"a"}`, 200, "", "absent"},

		{"seat", "set", `{"value":"a"}`, 200, "", "LOCKED null a"},
		{"seat", "commit", `{"value":"a"}`, 200, "", "UNLOCKED a null"},
		{"seat", "commit", `{"value":"a"}`, 409, "DataIsNotLocked", "UNLOCKED a null"},
		{"seat", "get", ``, 200, "a", "UNLOCKED a null"},
		{"seat", "set", `{"value":"b"}`, 200, "", "LOCKED a b"},
		{"seat", "get", ``, 200, "a", "LOCKED a b"},
		{"seat", "commit", `{"value":"a"}`, 409, "DataIsInconsistent", "LOCKED a b"},
		{"seat", "rollback", `{"value":"b"}`, 200, "", "UNLOCKED a null"},
	} {
		what := step.operation + " " + step.key + " " + step.body
		response := operate(alice, step.key, step.operation, step.body)
		equal(t, what, response.Status, step.status)
		equal(t, what, response.Field("code")+strings.TrimSuffix(response.Field("result"), "null"), step.answer)
		equal(t, "after "+what, show(alice, "seat"), step.after)
	}
	refused(t, alice.Get("/v1/locks/"), 400, "DataKeyIsNull")
	refused(t, alice.Call("sys.locks", "set", `{"value":"a"}`), 400, "DataKeyIsNull")

	head := alice.Get("/v1/ledger").Field("head.block_num")
	equal(t, "owner", alice.Get("/v1/locks/seat").Field("owner"), "alice")
	equal(t, "the head after a plain GET", alice.Get("/v1/ledger").Field("head.block_num"), head)
}

func testInput(t *testing.T, p *pair) {
	alice := p.atWest(t, "alice")
	for _, key := range []string{"a/b", "100%", "é ü?#", "a%2Fb", "a+b", "set"} {
		operate(alice, url.PathEscape(key), "set", "\uFEFF{\"value\": 9007199254740993}\r\n").Want(200)
		operate(alice, url.PathEscape(key), "commit", `{"value":9007199254740993}`).Want(200)
		lock := alice.Get("/v1/locks/" + url.PathEscape(key))
		equal(t, "key and value", lock.Field("key")+" "+lock.Field("value"), key+" 9007199254740993")
	}
	first := alice.Get("/v1/locks?prefix=a&limit=2").Want(200)
	equal(t, "the first page", first.Field("items.0.key")+" "+first.Field("items.1.key"), "a%2Fb a+b")
	equal(t, "the next",
		alice.Get("/v1/locks?prefix=a&cursor="+url.QueryEscape(first.Field("next"))).Field("items.0.key"), "a/b")

	for _, body := range []string{`"v"`, `null`, `{"value":`, `{"key":"other","value":"v"}`, `{"value":"v","valeu":1}`,
		`{"value":"v","lease":"soon"}`} {
		equal(t, body, operate(alice, "input", "set", body).Status, 400)
	}
	for _, query := range []string{"older_than=old", "older_than=1s&prefix=a", "limit=0"} {
		refused(t, alice.Get("/v1/locks?"+query), 400, "invalid_request")
	}
	operate(alice, strings.Repeat("k", 481), "set", `{"value":"v"}`).Want(400)
	stranger := p.atWest(t, "nobody")
	for _, path := range []string{"/v1/locks", "/v1/locks/seat", "/v1/coordinations", "/v1/participants"} {
		stranger.Get(path).Want(401)
	}

	once := func(value string) *stacktest.Response {
		return alice.Post("/v1/locks/input/set?wait=60s", object{"value": value}, "Idempotency-Key", "input")
	}
	equal(t, "a repeat's transaction", once("v").Want(200).Field("id"), once("v").Want(200).Field("id"))
	once("w").Want(422)
	operate(alice, "input", "rollback", `{"value":"v"}`).Want(200)
}

func testEvents(t *testing.T, p *pair) {
	alice := p.atWest(t, "alice")
	operations := []string{"set", "rollback", "set", "commit", "get"}
	var first string
	for _, operation := range operations {
		body := `{"value":"v"}`
		if operation == "get" {
			body = ""
		}
		if block := operate(alice, "watched", operation, body).Want(200).Field("block_num"); first == "" {
			first = block
		}
	}
	query := "type=ApplyTrx&contract=sys.locks&from_block=" + first
	feed := alice.Events(query)
	for _, operation := range operations {
		event := stacktest.Message{Data: []byte(feed.Next().Field("actions.0.events.0"))}
		equal(t, "event", event.Field("event")+" "+event.Field("args.key")+" "+event.Field("args.value"),
			operation+"Event watched v")
	}
	equal(t, "the first commitEvent", alice.Events(query+"&event=commitEvent").Next().Field("actions.0.action"),
		"commit")
}

func testOwnership(t *testing.T, p *pair) {
	admin, alice, bob := p.atWest(t, "admin"), p.atWest(t, "alice"), p.atWest(t, "bob")
	const mine, yours = `{"value":"mine"}`, `{"value":"yours"}`
	operate(alice, "owned", "set", mine).Want(200)
	refused(t, operate(bob, "owned", "commit", mine), 403, "not_lock_holder")
	refused(t, operate(admin, "owned", "rollback", mine), 403, "not_lock_holder")
	operate(alice, "owned", "commit", mine).Want(200)
	refused(t, operate(bob, "owned", "set", yours), 403, "not_key_owner")

	operate(alice, "owned", "allow", `{"writer":"bob"}`).Want(200)
	operate(bob, "owned", "set", yours).Want(200)
	refused(t, operate(alice, "owned", "force", nil), 403, "missing_role")
	forced := alice.Get("/v1/transactions/" +
		operate(admin, "owned", "force", `{"reason":"bob is away"}`).Want(200).Field("id"))
	equal(t, "the ledger's record", forced.Field("sender")+", "+forced.Field("actions.0.events.0.event")+", "+
		forced.Field("actions.0.args.reason"), "admin, forceEvent, bob is away")
	equal(t, "after force", show(bob, "owned"), "UNLOCKED mine null")

	operate(alice, "owned", "disallow", `{"writer":"bob"}`).Want(200)
	refused(t, operate(bob, "owned", "set", yours), 403, "not_key_owner")

	refused(t, operate(bob, "owned", "reassign", `{"owner":"bob"}`), 403, "missing_role")
	operate(admin, "owned", "reassign", `{"owner":"bob","reason":"alice took it"}`).Want(200)
	equal(t, "who reassigned it", alice.Get("/v1/locks/owned").Field("reassigned_by"), "admin")
	refused(t, operate(alice, "owned", "set", mine), 403, "not_key_owner")
	operate(bob, "owned", "set", yours).Want(200)
	operate(bob, "owned", "commit", yours).Want(200)
}

func testOldLocks(t *testing.T, p *pair) {
	alice := p.atWest(t, "alice")
	operate(alice, "older", "set", `{"value":"v"}`).Want(200)
	operate(alice, "newer", "set", `{"value":"v"}`).Want(200)
	operate(alice, "leased", "set", `{"value":"v","lease":"200ms"}`).Want(200)
	stacktest.Eventually(t, "the lease ends", func() bool { return show(alice, "leased") == "absent" })

	held := alice.Get("/v1/locks?older_than=0s").Want(http.StatusOK)
	equal(t, "held", held.Field("items.0.key")+" "+held.Field("items.1.key")+" "+held.Field("items.2.key"),
		"older newer ")
	equal(t, "held for an hour", alice.Get("/v1/locks?older_than=1h").Field("items"), "[]")
	metrics := alice.Get("/metrics").Body
	for _, pattern := range []string{`locks_held\S* 2\n`, `locks_old\S* 0\n`, `oldest_lock_age_seconds\S* \d+\.\d+`} {
		if !regexp.MustCompile("indenture_executor_" + pattern).Match(metrics) {
			t.Errorf("no metric matches %s", pattern)
		}
	}
	operate(alice, "older", "rollback", `{"value":"v"}`).Want(200)
	operate(alice, "newer", "rollback", `{"value":"v"}`).Want(200)
}
