package copier_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tmaxmax/go-sse"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestOnTheLedger(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t, stacktest.WithEnv("INDENTURE_COPIER_SAMPLE_INTERVAL=100ms",
		"INDENTURE_COPIER_POLL_INTERVAL=200ms"))
	for prefix, test := range map[string]func(*testing.T, *market){
		"proportion": copiesInProportion, "thin": rejectsOnAThinBook, "pause": pausesFlattensAndStops,
		"revoke":  losesItsRight,
		"private": isVisibleOnlyToItsOwner, "input": refusesBadInput, "journal": streamsAndExports,
		"cli":  worksFromTheCommandLine,
		"hook": refusesAPrivateWebhook,
	} {
		t.Run(prefix, func(t *testing.T) { test(t, openMarket(t, stack, prefix)) })
	}
}

func copiesInProportion(t *testing.T, m *market) {
	bob, carol := m.follow("bob"), m.follow("carol")
	carol.owner.Do(http.MethodPatch, carol.path, `{"multiplier":0.5}`).Want(http.StatusOK)
	m.place(m.maker, "sell", "20", "100")
	m.place(m.maker, "sell", "50", "100.1")
	m.place(m.leader, "buy", "20", "100")
	record := bob.expect("copied entry 2 -> 2")
	carol.expect("copied entry 1 -> 1")
	equal(t, record.Price+" "+record.SlippageBps+" "+m.holding(bob), "100.1 10 2")

	m.place(m.maker, "buy", "50", "99")
	m.place(m.leader, "sell", "5", "99")
	record = bob.expect("copied exit 0.5 -> 1.5")
	equal(t, record.Profit+" "+record.LeaderProfit+" "+m.holding(bob), "-0.55 -5 1.5")
	equal(t, bob.field("totals.net_profit"), "-2.2")
	stacktest.Eventually(t, "equity is sampled", func() bool {
		newest := bob.owner.Get(bob.path + "/equity?limit=1").Want(http.StatusOK)
		return newest.Field("items.0.equity")+" "+newest.Field("items.0.leader_equity") == "997.8 9980"
	})
}

func rejectsOnAThinBook(t *testing.T, m *market) {
	f := m.follow("dave")
	m.place(m.maker, "sell", "10.5", "100")
	m.place(m.maker, "sell", "50", "101")
	m.place(m.leader, "buy", "10", "100")
	f.expect("rejected slippage_exceeded 0 -> 0")
	m.place(m.maker, "sell", "50", "100")
	m.place(m.leader, "buy", "0.5", "100")
	f.expect("copied entry 0.05 -> 0.05") // nothing was carried forward

	m.place(m.maker, "buy", "10.5", "99")
	m.place(m.maker, "buy", "10", "90")
	m.place(m.leader, "sell", "10.5", "99")
	f.expect("rejected slippage_exceeded 0 -> 0.05")
	equal(t, f.field("alerts.0.code")+" "+f.field("positions.0.drift"), "drift 0.05")
	stacktest.Eventually(t, "the drift is a metric", func() bool {
		return metric(t, m.stack.Dev, "drift_positions") == 1
	})
	f.owner.Post(f.path+"/flatten", nil).Want(http.StatusOK)
	f.expect("copied flatten 0.05 -> 0")
	equal(t, f.field("alerts"), "[]")
}

func pausesFlattensAndStops(t *testing.T, m *market) {
	f := m.follow("erin")
	m.place(m.maker, "sell", "99", "100")
	m.place(m.maker, "buy", "99", "99")
	equal(t, f.owner.Post(f.path+"/pause", nil).Want(http.StatusOK).Field("state"), "paused")
	m.place(m.leader, "buy", "10", "100")
	f.expect("skipped paused 0 -> 0")
	f.owner.Post(f.path+"/resume", nil).Want(http.StatusOK)
	m.place(m.leader, "buy", "10", "100")
	f.expect("copied entry 1 -> 1")
	equal(t, f.owner.Post(f.path+"/disarm", nil).Want(http.StatusConflict).Field("code"), "not_flat")
	equal(t, f.owner.Do(http.MethodDelete, f.path, nil).Want(http.StatusOK).Field("state"), "stopped")
	equal(t, f.owner.Post(f.path+"/resume", nil).Want(http.StatusConflict).Field("code"), "follow_stopped")
	m.place(m.leader, "buy", "10", "100")
	f.owner.Post(f.path+"/flatten", nil).Want(http.StatusOK)
	f.expect("copied flatten 1 -> 0")
	equal(t, f.owner.Get("/v1/follows?state=Active").Want(http.StatusOK).Field("items"), "[]")
}

func losesItsRight(t *testing.T, m *market) {
	f := m.follow("frank")
	f.owner.Call("exchange", "revoke", object{"agent": "copier"}).Want(http.StatusOK)
	m.place(m.maker, "sell", "99", "100")
	m.place(m.leader, "buy", "10", "100")
	contains(t, f.expect("rejected venue_refused 0 -> 0").Detail, "not_agent")
}

func isVisibleOnlyToItsOwner(t *testing.T, m *market) {
	f := m.follow("grace")
	for _, request := range []string{"GET ", "PATCH ", "DELETE ", "GET /journal", "GET /journal.csv",
		"GET /journal/stream", "GET /equity",
		"POST /pause", "POST /resume", "POST /flatten", "POST /arm", "POST /disarm"} {
		method, suffix, _ := strings.Cut(request, " ")
		equal(t, m.maker.Do(method, f.path+suffix, nil).Want(http.StatusNotFound).Field("code"), "unknown_follow")
		stacktest.NewClient(t, m.stack.URL, "").Do(method, f.path+suffix, nil).Want(http.StatusUnauthorized)
	}
	equal(t, m.leader.Get("/v1/follows").Field("items"), "[]")
	reader := stacktest.NewClient(t, m.stack.URL,
		f.owner.Post("/v1/accounts/grace/keys", `{"read_only":true}`).Want(http.StatusCreated).Field("api_key"))
	equal(t, reader.Get("/v1/follows").Field("items.0.id"), f.id)
	reader.Post(f.path+"/pause", nil).Want(http.StatusForbidden)
}

func refusesBadInput(t *testing.T, m *market) {
	f := m.follow("heidi")
	for _, c := range [][2]string{
		{`"leader":""`, "400 invalid_request"}, {`"leader":"admin","leverage":"2"`, "400 invalid_request"},
		{`"leader":"admin","mode":"real"`, "400 invalid_request"},
		{`"leader":"admin","paper_equity":"5"`, "400 invalid_request"},
		{`"leader":"nobody"`, "422 unknown_leader"}, {`"leader":"admin","venue":"hyperliquid"`, "422 unknown_venue"},
		{`"leader":"admin","follower":"input-leader"`, "403 not_your_account"},
		{`"leader":"heidi"`, "409 circular_follow"}, {`"leader":" Input-Leader "`, "409 already_following"},
	} {
		refusal := f.owner.Post("/v1/follows", `{"quote":"inputusd",`+c[0]+`}`)
		equal(t, c[0]+fmt.Sprint(refusal.Status, " ", refusal.Field("code")), c[0]+c[1])
	}
	back := object{"leader": "heidi", "quote": m.quote}
	equal(t, m.leader.Post("/v1/follows", back).Want(http.StatusUnprocessableEntity).Field("code"), "not_granted")
	m.leader.Call("exchange", "grant", object{"agent": "copier"}).Want(http.StatusOK)
	equal(t, m.leader.Post("/v1/follows", back).Want(http.StatusConflict).Field("code"), "circular_follow")

	back["mode"] = "paper"
	first := m.leader.Post("/v1/follows", back, "Idempotency-Key", "once").Want(http.StatusCreated)
	equal(t, m.leader.Post("/v1/follows", back, "Idempotency-Key", "once").Want(http.StatusCreated).Field("id"),
		first.Field("id"))
	equal(t, m.leader.Post(first.Header.Get("Location")+"/arm", nil).Want(http.StatusConflict).Field("code"),
		"circular_follow")

	f.owner.Do(http.MethodPatch, f.path, `{"multiplier":"2","tolerance_bps":"-1"}`).Want(http.StatusBadRequest)
	equal(t, f.field("multiplier"), "1")
	for _, query := range []string{
		"/journal?cursor=x", "/journal?order=up", "/journal?limit=0", "/equity?from=today", "/journal/stream?cursor=9",
	} {
		f.owner.Get(f.path + query).Want(http.StatusBadRequest)
	}
}

func streamsAndExports(t *testing.T, m *market) {
	f := m.follow("ivan")
	m.place(m.maker, "sell", "99", "100")
	for range 2 {
		m.place(m.leader, "buy", "10", "100")
		f.next()
	}
	response, err := f.owner.Ledger().Open(t.Context(), http.MethodGet, f.path+"/journal/stream?cursor=0",
		http.Header{"Last-Event-Id": {"1"}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	m.place(m.leader, "buy", "10", "100")
	var got []string
	for event, err := range sse.Read(response.Body, nil) {
		if event.Data != "" {
			got = append(got, event.LastEventID+" "+event.Type+" "+stacktest.Field([]byte(event.Data), "position"))
		}
		if err != nil || len(got) == 2 {
			break
		}
	}
	equal(t, strings.Join(got, "; "), "2 record 2; 3 record 3")

	newest := f.owner.Get(f.path + "/journal?order=desc&limit=2").Want(http.StatusOK)
	equal(t, newest.Field("items.0.num")+newest.Field("next"), "32")
	rows, err := csv.NewReader(bytes.NewReader(f.owner.Get(f.path + "/journal.csv").Want(http.StatusOK).Body)).ReadAll()
	if err != nil || len(rows) != 4 {
		t.Fatal(rows, err)
	}
	for i, column := range rows[0][:len(rows[0])-1] { // the last is a list
		equal(t, column+" "+rows[3][i], column+" "+newest.Field("items.0."+column))
	}
}

func worksFromTheCommandLine(t *testing.T, m *market) {
	owner := m.trader("judy", "1000")
	run := func(args ...string) string {
		return m.stack.MustRun(append(append([]string{"follow"}, args...), "--api-key", owner.Key)...)
	}
	id := stacktest.Field([]byte(run("create", m.leader.Name, "--quote", m.quote, "--mode", "paper", "--markets", "A,B",
		"--max-entry-age", "1h", "--json")), "id")
	contains(t, run("change", id, "--markets=", "--multiplier", "2", "--json"), `"markets":[]`, `"multiplier":"2"`,
		`"max_entry_age":"1h0m0s"`)
	m.place(m.maker, "sell", "99", "100")
	m.place(m.leader, "buy", "10", "100")
	(&follow{t: t, owner: owner, path: "/v1/follows/" + id}).expect("copied entry 2 -> 2")
	contains(t, run("journal", id), "10 at 100", "2 at 100", "copied")
	contains(t, run("journal", id, "--csv"), "num,time,", ",paper,")
	contains(t, run("show", id), "1 copied", m.name)
	contains(t, run("equity", id), "EQUITY")
	watch := (&stacktest.Process{Name: "watch", Env: m.stack.Env,
		Args: []string{stacktest.Binary(t), "follow", "journal", id, "--watch", "--cursor", "0", "--url", m.stack.URL,
			"--api-key", owner.Key}}).Start(t)
	m.place(m.leader, "buy", "30", "100")
	watch.AwaitLog("6 at 100")
	contains(t, watch.Log(), "2 at 100")
	contains(t, run("pause", id), "paper and paused")
	contains(t, run("stop", id), "paper and stopped")
	contains(t, run("list"), id, "stopped")
	contains(t, run("venues"), "ledger")
	contains(t, m.stack.MustRun("copier", "enrol"), "copier")
}
