package limits_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

const puppetABI = `{"abi":1,"events":{"said":{}},"actions":{"echo":{},"obey":{},"descend":{},
	"small":{"args":{"properties":{"n":{"maximum":5}}}},
	"costly":{"args":{"anyOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}}}}`

// puppet is a contract. Its action obey does what the test has set, and descend calls itself args times.
type puppet struct {
	orders atomic.Pointer[func(standin.Call)]
	calls  atomic.Int64
}

func newPuppet(t *testing.T, stack *stacktest.Stack) *puppet {
	p := &puppet{}
	standin.Create(stack.Admin, "puppet", puppetABI)
	standin.Serve(t, stack, "puppet", func(call standin.Call) {
		p.calls.Add(1)
		var levels int
		switch {
		case call.Action == "obey":
			(*p.orders.Load())(call)
		case call.Action == "descend" && jsonx.Unmarshal(call.Args, &levels) == nil && levels > 0:
			call.Send("success", object{
				"inline": []object{{"contract": "puppet", "action": "descend", "args": levels - 1}},
			})
		default:
			call.Send("success", object{})
		}
	})
	return p
}

func (w *world) obey(orders func(standin.Call)) *stacktest.Response {
	w.puppet.orders.Store(&orders)
	return w.admin.Call("puppet", "obey", nil)
}

// succeed has the contract end a call with one kind of effect.
func (w *world) succeed(member string, value any) *stacktest.Response {
	return w.obey(func(call standin.Call) { call.Send("success", object{member: value}) })
}

// read has the contract make one read, and succeed if it may.
func (w *world) read(member string, query any) (response *stacktest.Response, found jsonx.Raw) {
	answers := make(chan jsonx.Raw, 1)
	response = w.obey(func(call standin.Call) {
		answers <- call.Send(member, query)
		call.Send("success", object{})
	})
	return response, <-answers
}

func effects(w *world) {
	for _, limit := range []struct {
		at     int
		cause  string
		member string
		value  func(n int) any
	}{
		{512, "512", "writes", func(n int) any { return object{letters(n): 1} }},
		{256 * kib, "262144", "writes", func(n int) any { return object{"k": text(n)} }},
		{64, "64 levels", "writes", func(n int) any { return object{"k": nested(n)} }},
		{256 * kib, "262144", "result", func(n int) any { return text(n) }},
		{256 * kib, "262144", "events", func(n int) any { return []object{{"event": "said", "args": text(n)}} }},
		{4096, "4096 writes", "writes", func(n int) any { return objectOf(n, 1) }},
		{4096, "4096 writes", "deletes", func(n int) any {
			return listOf(n, func(key string) string { return "absent" + key })
		}},
		{4096, "4096 events", "events", func(n int) any { return slices.Repeat([]object{{"event": "said"}}, n) }},
		{256, "256 actions", "inline", func(n int) any {
			return slices.Repeat([]object{{"contract": "puppet", "action": "echo"}}, n-1)
		}},
		{256, "256 actions", "schedule", func(n int) any { return listOf(n, later) }},
		{160, "160 bytes", "schedule", func(n int) any { return []object{later(letters(n))} }},
		{4 * mib, "4194304", "writes", func(n int) any {
			writes := objectOf(16, text(256*kib-len("n00000")))
			writes["n00000"] = text(n - 15*256*kib - len("n00000"))
			return writes
		}},
	} {
		w.edge(limit.at, 422, limit.cause, func(n int) *stacktest.Response {
			return w.succeed(limit.member, limit.value(n))
		})
	}
	w.edge(8, 422, "deeper than 8", func(n int) *stacktest.Response { return w.admin.Call("puppet", "descend", n) })

	cut := w.obey(func(call standin.Call) {
		call.Send("error", object{"kind": "refusal", "code": letters(65), "message": letters(4097)})
	})
	if code, message := cut.Field("code"), cut.Field("detail"); code != letters(64) || message != letters(4096) {
		w.Errorf("a refusal keeps a code of %d bytes and a message of %d", len(code), len(message))
	}
}

func later(name string) object {
	return object{"name": name, "at": "2999-01-01T00:00:00Z", "contract": "puppet", "action": "echo"}
}

func reads(w *world) {
	get := func(prefix string, n int) *stacktest.Response {
		response, _ := w.read("get", listOf(n, func(key string) object { return object{"key": prefix + key} }))
		return response
	}
	const records = 2 // the sender's and the contract's
	w.edge(10_000, 422, "10000 reads", func(n int) *stacktest.Response { return get("absent", n-records) })

	w.succeed("writes", objectOf(1001, 1)).Want(http.StatusOK)
	w.edge(1000, 422, "1 to 1000", func(n int) *stacktest.Response {
		response, page := w.read("range", object{"prefix": "n", "limit": n})
		if response.Status == http.StatusOK && stacktest.Field(page, "next") != "n00999" {
			w.Errorf("a full page ends at %q", stacktest.Field(page, "next"))
		}
		return response
	})

	// The 128th of these would make 32 MiB exactly, but for the records.
	for _, keys := range slices.Collect(slices.Chunk(listOf(128, strings.Clone), 15)) {
		writes := object{}
		for _, key := range keys {
			writes["big"+key] = text(256 * kib)
		}
		w.succeed("writes", writes).Want(http.StatusOK)
	}
	w.edge(127, 422, "33554432", func(n int) *stacktest.Response { return get("big", n) })
	response, _ := w.read("range", object{"prefix": "big", "limit": 1000})
	w.refused(response, 422, "33554432")
}

// duplicateNames would let the ABI's check read one value and the contract another.
func duplicateNames(w *world) {
	w.admin.Call("puppet", "small", `{"n":5}`).Want(http.StatusOK)
	w.refused(w.admin.Call("puppet", "small", `{"n":6}`), 400, "at most 5")
	calls := w.puppet.calls.Load()
	for _, args := range []string{`{"n":1,"n":9}`, `{"n":9,"n":1}`, `{"n":1,"\u006e":9}`, `{"in":[{"n":1,"n":9}]}`} {
		action := `[{"contract":"puppet","action":"small","args":` + args + `}]`
		for path, body := range map[string]string{
			"/v1/calls/puppet/small": args, "/v1/dry-runs/puppet/small": args, "/v1/queries/puppet/small": args,
			"/v1/dry-runs": `{"actions":` + action + `}`, "/v1/transactions": `{"actions":` + action + `}`,
			"/v1/coordinations":   `{"participants":[{"name":"local","changes":[{"key":"k","value":` + args + `}]}]}`,
			"/v1/contracts":       `{"name":"twice","init":` + args + `}`,
			"/v1/locks/twice/set": `{"value":` + args + `}`,
		} {
			w.refused(w.admin.Post(path, body), 400, `n"`)
		}
		w.refused(w.submit(w.signRaw(fmt.Sprintf(`{"ledger":%q,"sender":"sid","nonce":1,"exp":9e9,"actions":%s}`,
			w.ledgerID, action))), 400, `n"`)
	}
	if calls != w.puppet.calls.Load() {
		w.Error("the contract was called")
	}

	// Nor can one contract pass them to another.
	inline := w.obey(func(call standin.Call) {
		call.SendRaw(`"success":{"inline":[{"contract":"puppet","action":"small","args":{"n":1,"n":9}}]}`)
	})
	if inline.Field("code") != "protocol_violation" {
		w.Errorf("as an inline action: %.300s", inline.Body)
	}
}

func (w *world) signRaw(claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"EdDSA"}`)) + "." + encode([]byte(claims))
	return signed + "." + encode(ed25519.Sign(w.sid, []byte(signed)))
}
