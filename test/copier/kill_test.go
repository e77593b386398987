package copier_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/hyperliquidtest"
)

// The moments at which a replica is struck.
const (
	whileDeciding = "while it reads the book"
	beforeSending = "before the order reaches the venue"
	whileSending  = "after the venue has traded, and before it answers"
	afterSending  = "as it gets the answer"
)

// ambush waits for a moment, and then tells which replica has come to it.
type ambush struct {
	moment string
	sprung chan int
	struck chan struct{}
}

// replicas are two copiers, each behind a proxy of its own to the venues.
type replicas struct {
	t         *testing.T
	processes [2]*stacktest.Process
	ambush    atomic.Pointer[ambush]
}

func startReplicas(t *testing.T, stack *stacktest.Stack, hyperliquidURL string) *replicas {
	r := &replicas{t: t}
	stack.Copier.Stop()
	for i := range r.processes {
		proxy := httptest.NewServer(r.proxy(i, stack.Executor.URL, hyperliquidURL))
		t.Cleanup(proxy.Close)
		r.processes[i] = stack.Serve("copier", "--executor-url", proxy.URL, "--hyperliquid-url", proxy.URL,
			"--copier-lease", "1s", "--copier-poll-interval", "100ms")
	}
	for _, process := range r.processes {
		process.AwaitReady()
	}
	return r
}

func (r *replicas) proxy(replica int, executorURL, hyperliquidURL string) http.HandlerFunc {
	forward := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(p *httputil.ProxyRequest) {
		target, _ := url.Parse(hyperliquidURL)
		if strings.HasPrefix(p.In.URL.Path, "/v1/") {
			target, _ = url.Parse(executorURL)
		}
		p.SetURL(target)
	}}
	return func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		path, a := request.URL.Path, r.ambush.Load()
		reads, sends := strings.HasSuffix(path, "/book") ||
			bytes.Contains(body, []byte("l2Book")), path == "/exchange" || path == "/v1/transactions"
		if a == nil || !reads && !sends || reads != (a.moment == whileDeciding) || !r.ambush.CompareAndSwap(a, nil) {
			forward.ServeHTTP(w, request)
			return
		}
		switch a.moment {
		case whileSending:
			forward.ServeHTTP(httptest.NewRecorder(), request)
		case afterSending:
			forward.ServeHTTP(w, request)
			_ = http.NewResponseController(w).Flush()
		}
		a.sprung <- replica
		select {
		case <-a.struck:
		case <-r.t.Context().Done():
		}
		panic(http.ErrAbortHandler)
	}
}

// strike has the leader trade, and deals a blow to the replica that copies it, at a moment of doing so.
func (r *replicas) strike(
	moment string, trade func(), blow func(*stacktest.Process),
) (victim, survivor *stacktest.Process) {
	a := &ambush{moment, make(chan int, 1), make(chan struct{})}
	defer close(a.struck)
	r.ambush.Store(a)
	trade()
	select {
	case i := <-a.sprung:
		blow(r.processes[i])
		return r.processes[i], r.processes[1-i]
	case <-time.After(stacktest.Patience):
		r.t.Fatalf("no replica came to the moment %s", moment)
		return nil, nil
	}
}

// check strikes at every moment. Each trade of the leader's must add exactly 1 to the follower's holding.
func (r *replicas) check(f *follow, trade func(), holding func() string) {
	copies := 0
	settled := func(survivor *stacktest.Process, when string) {
		copies++
		r.t.Log(when)
		f.owner = f.owner.At(survivor.URL)
		f.expect(fmt.Sprint("copied entry 1 -> ", copies))
		equal(r.t, holding(), fmt.Sprint(copies))
	}
	for _, moment := range []string{whileDeciding, beforeSending, whileSending, afterSending} {
		victim, survivor := r.strike(moment, trade, (*stacktest.Process).Kill)
		settled(survivor, "killed "+moment)
		victim.Restart()
	}
	victim, survivor := r.strike(beforeSending, trade, (*stacktest.Process).Freeze)
	settled(survivor, "frozen with an order in hand")
	victim.Thaw()
	survivor.Kill()
	trade()
	settled(victim, "woken, and alone")
	equal(r.t, f.field("totals.copied")+f.field("totals.skipped")+f.field("totals.rejected"), fmt.Sprint(copies, "00"))
}

func TestKilledReplicaOnTheLedgerCopiesNothingTwiceAndDropsNothing(t *testing.T) {
	t.Parallel()
	stack := stacktest.Services(t)
	m := openMarket(t, stack, "kill")
	f := m.follow("bob")
	m.place(m.maker, "sell", "999", "100")
	asker := &follow{owner: f.owner}
	startReplicas(t, stack, "").check(f, func() { m.place(m.leader, "buy", "10", "100") }, func() string {
		return m.holding(asker)
	})
}

func TestKilledReplicaOnHyperliquidCopiesNothingTwiceAndDropsNothing(t *testing.T) {
	t.Parallel()
	fake := hyperliquidtest.New(t)
	stack := stacktest.Services(t, onFake(fake))
	leader, follower := fake.Open("10000"), fake.Open("1000")
	fake.SetBook("SOL", "99", "100", "999")
	f := newFollow(t, stack.Admin,
		object{"venue": "hyperliquid", "leader": leader, "follower": follower, "max_entry_age": "1h"})
	f.owner.Post(f.path+"/arm", object{"agent_key": fake.Approve(follower)}).Want(http.StatusOK)
	startReplicas(t, stack, fake.URL).check(f, func() { fake.Trade(leader, "SOL", "buy", "10", "100") }, func() string {
		return fake.Position(follower, "SOL")
	})
}
