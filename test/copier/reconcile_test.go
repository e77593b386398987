package copier_test

import (
	"net/http"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestReconcilingOnTheLedger(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t, stacktest.WithEnv("INDENTURE_COPIER_SAMPLE_INTERVAL=100ms",
		"INDENTURE_COPIER_POLL_INTERVAL=200ms"))
	for prefix, test := range map[string]func(*testing.T, *market){
		"bids": leavesWhenBidsReturn, "quotes": ignoresFillsThatItCaused, "junk": buysTenTimesTheLeadersJunk,
		"sweep": netsASweep,
		"own":   countsTheOwnersOrders, "withdraw": closesWhatTheLeaderWithdrew, "allin": goesAllInAndFlattensPastDust,
		"join": joinsAndStopsALoss, "keys": stopsWithItsOwnersLastKey,
	} {
		t.Run(prefix, func(t *testing.T) { test(t, openMarket(t, stack, prefix)) })
	}
}

// holder returns a follow that has bought 2 at 100 after its leader's 20, and leaves the book empty.
func (m *market) holder(name string) *follow {
	m.t.Helper()
	f := m.follow(name)
	m.place(m.maker, "sell", "22", "100")
	m.place(m.leader, "buy", "20", "100")
	f.expect("copied entry 2 -> 2")
	return f
}

func leavesWhenBidsReturn(t *testing.T, m *market) {
	f := m.holder("bids-follower")
	m.place(m.maker, "buy", "20", "99.9")
	m.place(m.maker, "buy", "50", "99.3")
	m.place(m.leader, "sell", "20", "99.9")
	f.expect("rejected slippage_exceeded 0 -> 2")
	equal(t, f.field("positions.0.target")+" "+f.field("alerts.0.code")+" "+f.field("alerts.0.market"),
		"0 drift "+m.name)
	m.place(m.maker, "buy", "50", "99.95")
	equal(t, f.expect("copied reconcile 2 -> 0").Price+" "+f.field("alerts"), "99.95 []")
}

func ignoresFillsThatItCaused(t *testing.T, m *market) {
	f := m.follow("quotes-follower")
	m.place(m.maker, "sell", "20", "100.2")
	m.place(m.leader, "buy", "10", "100.2")
	f.expect("copied entry 1 -> 1")
	m.place(m.leader, "buy", "10", "100")
	m.place(m.leader, "sell", "10", "100.4")
	m.place(m.leader, "buy", "9", "100.2") // the last that others offer
	f.expect("copied entry 0.9 -> 1.9")
	f.expect("skipped caused_by_copy 0 -> 1.9")
	// The next record is that of the next fill by somebody else.
	m.place(m.maker, "sell", "1", "100")
	equal(t, f.next().LeaderSize, "1")
}

func buysTenTimesTheLeadersJunk(t *testing.T, m *market) {
	m.leader = m.trader("junk-poor", "10")
	owner := m.trader("junk-follower", "10000")
	owner.Call("exchange", "grant", object{"agent": "copier"}).Want(http.StatusOK)
	f := newFollow(t, owner, object{"leader": m.leader.Name, "quote": m.quote, "max_entry_age": "1h"})
	m.place(m.maker, "sell", "100000", "1")
	m.place(m.leader, "buy", "9", "1")
	f.expect("partial leader_ratio_cap 90 -> 90")
	equal(t, m.holding(f), "90")
}

func netsASweep(t *testing.T, m *market) {
	f := m.follow("sweep-follower")
	asks := make([]object, 55)
	for i := range asks {
		asks[i] = object{"market": m.name, "side": "sell", "size": "1", "price": "100"}
	}
	m.maker.Call("exchange", "place_many", object{"orders": asks}).Want(http.StatusOK)
	m.place(m.maker, "sell", "99", "100")
	m.place(m.leader, "buy", "55", "100")
	for range 54 {
		f.expect("skipped netted 0 -> 0")
	}
	if record := f.expect("copied entry 5.5 -> 5.5"); len(record.Orders) != 1 {
		t.Errorf("the orders are %v", record.Orders)
	}
}

func countsTheOwnersOrders(t *testing.T, m *market) {
	f := m.holder("own-follower")
	m.place(f.owner, "sell", "2", "100.3")
	m.place(m.maker, "sell", "10", "100")
	m.place(m.maker, "sell", "10", "100.4")
	m.place(m.leader, "buy", "10", "100")
	f.expect("rejected own_order 0 -> 2")
	m.place(m.maker, "buy", "99", "100")
	m.place(m.leader, "sell", "30", "100")
	f.expect("rejected own_order 0 -> 2")
	equal(t, f.owner.Post("/v1/queries/exchange/account", nil).Want(http.StatusOK).Field("result.open_orders"), "1")
	m.place(m.maker, "buy", "2", "100.3")
	equal(t, f.expect("booked closed_elsewhere 2 -> 0").Profit, "0.6")
}

func closesWhatTheLeaderWithdrew(t *testing.T, m *market) {
	f := m.holder("withdraw-follower")
	m.place(m.maker, "buy", "99", "99")
	m.leader.Call("exchange", "withdraw", object{"symbol": m.base, "amount": "20"}).Want(http.StatusOK)
	f.expect("copied reconcile 2 -> 0")
	equal(t, f.field("alerts.0.code"), "leader_reduced")
}

func goesAllInAndFlattensPastDust(t *testing.T, m *market) {
	f := m.follow("allin-follower")
	m.place(m.maker, "sell", "110", "100")
	m.place(m.leader, "buy", "100", "100")
	f.expect("copied entry 10 -> 10")
	m.place(m.maker, "buy", "99", "100")
	m.place(m.maker, "buy", "0.01", "101")
	f.owner.Post(f.path+"/flatten", nil).Want(http.StatusOK)
	f.expect("copied flatten 10 -> 0")
}

func joinsAndStopsALoss(t *testing.T, m *market) {
	m.place(m.maker, "sell", "22", "100")
	m.place(m.leader, "buy", "20", "100")
	f := m.follow("join-follower")
	contains(t, m.stack.MustRun("follow", "change", f.id, "--join-open", "--stop-loss-bps", "500", "--api-key",
		f.owner.Key), "join_open")
	f.expect("copied join 2 -> 2")
	m.place(m.maker, "buy", "99", "94")
	other := m.trader("join-other", "1000")
	m.place(m.maker, "sell", "1", "94.5")
	m.place(other, "buy", "1", "94.5")
	equal(t, f.expect("copied stop_loss 2 -> 0").Profit+" "+f.field("alerts.0.code"), "-12 stop_loss")
}

func stopsWithItsOwnersLastKey(t *testing.T, m *market) {
	f := m.holder("keys-follower")
	keys := "/v1/accounts/keys-follower/keys"
	m.place(m.maker, "sell", "99", "100")
	addKey := func(by *stacktest.Client) (id string) {
		added := by.Post(keys, `{}`).Want(http.StatusCreated)
		f.owner = stacktest.NewClient(t, m.stack.URL, added.Field("api_key"))
		return f.owner.Get("/v1/whoami").Want(http.StatusOK).Field("key_id")
	}
	first := f.owner.Get("/v1/whoami").Want(http.StatusOK).Field("key_id")
	second := addKey(f.owner)
	f.owner.Do(http.MethodDelete, keys+"/"+first, nil).Want(http.StatusOK)
	m.place(m.leader, "buy", "10", "100")
	f.expect("copied entry 1 -> 3")

	witness := m.follow("keys-witness")
	m.maker.Do(http.MethodDelete, keys+"/"+second, nil).Want(http.StatusOK)
	m.place(m.leader, "buy", "10", "100")
	witness.next()
	addKey(m.maker)
	f.expect("skipped keys_revoked 0 -> 3")
	equal(t, f.field("state")+" "+f.field("alerts.0.code")+" "+m.holding(f), "paused keys_revoked 3")
	f.owner.Post(f.path+"/resume", nil).Want(http.StatusOK)
	m.place(m.leader, "buy", "10", "100")
	f.expect("copied entry 1 -> 4")
}
