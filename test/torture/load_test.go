//go:build linux

package torture

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/test/torture/probe"
)

// activity is one kind of request, which some clients repeat.
type activity struct {
	name    string
	clients int
	// pause is the mean time between one client's requests.
	pause time.Duration
	// do reports whether the request had its effect.
	do func(*load, context.Context, *rand.Rand) bool
}

var activities = []activity{
	{"transfer", 4, 150 * time.Millisecond, (*load).transfer},
	{"private transfer", 2, 200 * time.Millisecond, (*load).transferPrivately},
	{"range read", 2, 200 * time.Millisecond, probing("survey")},
	{"phantom", 2, 500 * time.Millisecond, probing("toggle")},
	{"inline", 1, 300 * time.Millisecond, probing("pay")},
	{"scheduled", 1, time.Second, probing("promise")},
	{"state read", 2, 200 * time.Millisecond, (*load).readState},
	{"lock", 2, 500 * time.Millisecond, (*load).lock},
	{"swap", 1, 500 * time.Millisecond, (*load).swap},
	{"trade", 1, time.Second, (*load).trade},
	{"upgrade", 1, 6 * time.Second, (*load).upgrade},
}

// load is the clients, and all that they were told.
type load struct {
	*world
	west, east *history
	stop       func()
	notes      atomic.Int64
	done       map[string]*atomic.Int64 // by activity
	// decisions holds the final status that a coordination's requester was told, by its id.
	decisions sync.Map
	// The one client that upgrades counts its requests, and keeps the answers of those that succeeded.
	upgradesAsked int
	upgraded      [][]byte
}

func (w *world) startLoad(seed uint64) *load {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}
	newHistory := func(admin *stacktest.Client) *history {
		size, err := strconv.ParseInt(admin.Get("/v1/ledger").Want(http.StatusOK).Field("head.size"), 10, 64)
		check(w.t, err)
		return &history{t: w.t, http: client, start: size}
	}
	l := &load{
		world: w, west: newHistory(w.west.Admin), east: newHistory(w.east.Admin), done: map[string]*atomic.Int64{},
	}
	ctx, cancel := context.WithCancel(w.t.Context())
	var clients sync.WaitGroup
	for i, a := range activities {
		done := new(atomic.Int64)
		l.done[a.name] = done
		for j := range a.clients {
			random := rand.New(rand.NewPCG(seed, uint64(1+i<<8+j)))
			clients.Go(func() {
				for ; ctx.Err() == nil; sleep.For(ctx, between(random, 0, 2*a.pause)) {
					// A request under way is seen through, so that none arrives while the ledger is checked.
					if a.do(l, w.t.Context(), random) {
						done.Add(1)
					}
				}
			})
		}
	}
	l.stop = func() { cancel(); clients.Wait(); client.CloseIdleConnections() }
	w.t.Cleanup(l.stop)
	w.load = l
	return l
}

func (l *load) answers(activity string) int64 { return l.done[activity].Load() }

// awaitEveryKind is the proof of recovery: nobody helps the product, and all of the load works again.
func (l *load) awaitEveryKind() {
	before := map[string]int64{}
	for name := range l.done {
		before[name] = l.answers(name)
	}
	for name, count := range before {
		if !l.await("another "+name+" succeeds", func() bool { return l.answers(name) > count }) {
			l.t.FailNow()
		}
	}
}

func (l *load) tally() string {
	l.west.mu.Lock()
	defer l.west.mu.Unlock()
	outcomes, done := map[ledger.Status]int{}, map[string]int64{}
	var last time.Time
	var longest time.Duration
	for _, c := range l.west.calls {
		switch {
		case c.receipt != nil:
			longest, last = max(longest, c.answered.Sub(cmp.Or(last, c.answered))), c.answered
			outcomes[c.receipt.Status]++
		case c.accepted != "":
			outcomes[ledger.StatusPending]++
		default:
			outcomes["unknown"]++
		}
	}
	for name := range l.done {
		done[name] = l.answers(name)
	}
	return fmt.Sprintf("calls %v, successes %v, at most %s without a receipt", outcomes, done,
		longest.Round(100*time.Millisecond))
}

func (l *load) note() string { return fmt.Sprint("n", l.notes.Add(1)) }

// as returns an account's client of the gateway or of either executor.
func (l *load) as(account string, random *rand.Rand) *stacktest.Client {
	return l.accounts[account].At(pick(random, []string{l.world.west.URL, l.executors[0].URL, l.executors[1].URL}))
}

func executed(receipt *ledger.Receipt) bool {
	return receipt != nil && receipt.Status == ledger.StatusExecuted
}

func (l *load) pay(ctx context.Context, from *stacktest.Client, to, amount string) *ledger.Receipt {
	return l.west.call(ctx, from, "token", "transfer",
		object{"to": to, "amount": amount, "symbol": probe.Symbol, "memo": l.note()})
}

func (l *load) transfer(ctx context.Context, random *rand.Rand) bool {
	to := pick(random, payers)
	if random.IntN(8) == 0 { // less than it is asked to pay out, so that money does not gather there
		to = "probe"
	}
	return executed(l.pay(ctx, l.as(pick(random, payers), random), to, fmt.Sprint(1+random.IntN(6))))
}

func (l *load) transferPrivately(ctx context.Context, random *rand.Rand) bool {
	return executed(l.west.call(ctx, l.as(pick(random, payers), random), "token", "transfer", object{
		"to": pick(random, payers), "amount": fmt.Sprint(1 + random.IntN(6)), "symbol": privateSymbol, "memo": l.note(),
	}))
}

func probing(action string) func(*load, context.Context, *rand.Rand) bool {
	return func(l *load, ctx context.Context, random *rand.Rand) bool {
		return executed(l.west.call(ctx, l.as(pick(random, payers), random), "probe", action,
			probe.Args{Note: l.note(), Account: pick(random, payers)}))
	}
}

var allBalances = view{key: "balance:" + probe.Symbol + ":", isPrefix: true}

func (l *load) readState(ctx context.Context, random *rand.Rand) bool {
	return l.west.read(ctx, l.as("alice", random),
		pick(random, []view{head, allBalances, balanceOf(pick(random, payers))}))
}

func (l *load) lock(ctx context.Context, random *rand.Rand) bool {
	action, args := pick(random, []string{"set", "set", "commit", "commit", "rollback", "get"}), object{
		"key": pick(random, []string{"door", "gate"}),
	}
	if action != "get" {
		args["value"] = pick(random, []string{"open", "shut"})
	}
	return executed(l.west.call(ctx, l.as("alice", random), ledger.LocksContract, action, args))
}

// swap has alice pay bob on west, and bob pay alice on east. Now and then bob does not agree.
func (l *load) swap(ctx context.Context, random *rand.Rand) bool {
	alice := l.as("alice", random)
	leg := func(from, to string) []object {
		return []object{{"from": from, "to": to, "amount": "1", "symbol": "CHF"}}
	}
	status, answer := l.west.write(ctx, alice, http.MethodPost, "/v1/coordinations",
		object{"propose": true, "timeout": "5s", "participants": []object{
			{"name": "local", "contract": "token", "changes": leg("alice", "bob")},
			{"name": "east", "contract": "token", "changes": leg("bob", "alice")},
		}})
	if status != http.StatusCreated && status != http.StatusOK {
		return false
	}
	id := stacktest.Field(answer, "id")
	hold := func(coordinator, to string) object {
		return object{"global_id": id, "coordinator": coordinator, "to": to, "amount": "1", "symbol": "CHF"}
	}
	l.west.call(ctx, alice, "token", "hold", hold("sys", "bob"))
	if random.IntN(8) > 0 {
		l.east.call(ctx, l.bobAtEast, "token", "hold", hold("west", "alice"))
	}
	status, answer = l.west.write(ctx, alice, http.MethodPost, "/v1/coordinations/"+id+"/start?wait=3s", nil)
	switch status {
	case http.StatusOK:
		l.decisions.Store(id, stacktest.Field(answer, "status"))
	case http.StatusConflict:
		l.decisions.Store(id, stacktest.Field(answer, "coordination.status"))
	}
	return status == http.StatusOK
}

func (l *load) trade(ctx context.Context, random *rand.Rand) bool {
	order := object{"market": market, "side": "buy", "size": "10", "price": "1"}
	return executed(l.west.call(ctx, l.as("leader", random), "exchange", "place", order))
}

// upgrade goes through the registry, which asks the engine for the image.
func (l *load) upgrade(ctx context.Context, _ *rand.Rand) bool {
	next := l.images[(l.answers("upgrade")+1)%int64(len(l.images))]
	status, answer := l.west.write(ctx, l.world.west.Admin, http.MethodPut, "/v1/contracts/probe?wait=3s",
		object{"image": next.Reference})
	l.upgradesAsked++
	if status == http.StatusOK {
		l.upgraded = append(l.upgraded, answer)
	}
	return status == http.StatusOK
}
