// Package fairness_test measures what an honest client keeps beside an account that wants more than its share.
package fairness_test

import (
	"crypto/rand"
	"net/http"
	"strings"
)

// row is one way to be greedy.
type row struct {
	name string
	// fillsCores is set where the greedy work is itself enough to keep the processors busy.
	fillsCores bool
	// prepare, if set, runs before the honest client starts.
	prepare func(g *greedy)
	// press starts the greedy account's requests, which go on until the row ends.
	press func(g *greedy)
	// request is the honest client's, by default a transfer.
	request func(g *greedy) error
}

const supply = `{"contract":"token","action":"supply","args":{"symbol":"EUR"}}`

var rows = []row{
	{name: "large transactions", press: func(g *greedy) {
		slow := g.action("sleep", `{"millis":4000,"pad":"`+strings.Repeat("x", 1_000_000)+`"}`)
		g.keepSending(26, "/v1/transactions?wait=60s", `{"actions":[`+supply+`,`+slow+`]}`)
		g.keepSending(25, "/v1/transactions?wait=60s", `{"actions":[`+slow+`]}`)
		g.keepCalling(50, "sleep", `{"millis":4000}`)
	}},
	{name: "slow second actions", press: func(g *greedy) {
		g.keepSending(300, "/v1/transactions?wait=60s",
			`{"actions":[`+supply+`,`+g.action("sleep", `{"millis":4000}`)+`]}`)
	}},
	{name: "empty lists", fillsCores: true, prepare: (*greedy).fill, press: func(g *greedy) {
		g.keep(100, func() error {
			return g.send(g.key, http.MethodGet, "/v1/transactions?contract=token&account=nobody", "")
		})
	}},
	{name: "reports", press: func(g *greedy) { g.keepCalling(4, "report", `{"millis":2000}`) }},
	{name: "slow queries", press: func(g *greedy) {
		g.keepSending(1030, "/v1/queries/"+g.contract+"/ponder", `{"millis":4000}`)
	}, request: func(g *greedy) error {
		return g.send(g.honest.Key, http.MethodPost, "/v1/queries/token/balance", `{"symbol":"EUR"}`)
	}},
	{name: "idle streams", press: func(g *greedy) { g.holdStreams(10_000, "contract="+g.contract+"&type=ApplyTrx") },
		request: func(g *greedy) error { return g.openStream() }},
	{name: "busy streams", fillsCores: true, press: func(g *greedy) { g.holdStreams(10_000, "") }},
	{name: "a broken action", press: func(g *greedy) { g.keepCalling(10, "broken", `{}`) },
		request: func(g *greedy) error {
			return g.send(g.honest.Key, http.MethodPost, "/v1/calls/"+g.contract+"/add", `{}`)
		}},
	{name: "due actions", press: (*greedy).planBacklog},
	{name: "late actions", prepare: func(g *greedy) { g.Deploy(greedyFolder, "--name", "punctual") },
		press: (*greedy).planBacklog, request: (*greedy).runScheduled},
	{name: "doubling actions", fillsCores: true, press: func(g *greedy) {
		g.must(g.send(g.key, http.MethodPost, "/v1/calls/"+g.contract+"/double", `{}`))
	}},
	{name: "large refusals", fillsCores: true, press: func(g *greedy) {
		var pad strings.Builder
		for pad.Len() < 1_000_000 {
			pad.WriteString(rand.Text())
		}
		g.keepCalling(4, "refuse", `{"pad":"`+pad.String()+`"}`)
	}},
	{name: "large writes", fillsCores: true, press: func(g *greedy) { g.keepCalling(4, "bloat", `{}`) }},
}
