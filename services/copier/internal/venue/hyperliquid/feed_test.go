package hyperliquid_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

func TestAFirstTradeOnABuildersDexIsSeenAtOnce(t *testing.T) {
	r := newRig(t, 1200)
	r.SetMode(r.leader, "unifiedAccount")
	feed := r.watch(r.leader)
	r.pass(time.Minute)
	r.Trade(r.leader, "xyz:CL", "buy", "2", "85")
	reply := r.poll(feed)
	r.equal("fills, holding, gap", []any{len(reply.Fills), reply.Holdings["xyz:CL"].Size, reply.Gap}, "[1 2 ]")
}

func TestAnOutcomeFillIsNoGapInThePositions(t *testing.T) {
	r := newRig(t, unlimited)
	feed := r.watch(r.leader)
	r.Trade(r.leader, "#10", "buy", "50", "0.6")
	r.Trade(r.leader, "SOL", "buy", "1", "100")
	reply := r.poll(feed)
	r.equal("fills, holdings, gap", []any{len(reply.Fills), len(reply.Holdings), reply.Gap}, "[2 1 ]")
}

func TestHoldingsAreGivenOnlyWhereTheFillsLeadToThem(t *testing.T) {
	r := newRig(t, unlimited)
	holding := func(reply venue.Reply) any {
		if reply.Holdings == nil {
			return "unknown"
		}
		return reply.Holdings["SOL"].Size
	}
	r.Trade(r.leader, "SOL", "buy", "3", "100")
	feed := r.venue.Watch(r.leader)
	r.equal("at the start", holding(r.poll(feed)), "unknown")
	r.equal("once the fills have been read again", holding(r.poll(feed)), "3")
	r.equal("at a quiet poll", holding(r.poll(feed)), "3")

	r.Publish(r.leader, []jsonx.Raw{fmt.Appendf(nil,
		`{"coin":"SOL","side":"A","sz":"1","px":"99","startPosition":"2","time":%d,"tid":77}`, r.Now().UnixMilli()+5)})
	r.equal("while a fill is missing", []any{holding(r.poll(feed)), holding(r.poll(feed))}, "[unknown unknown]")
	r.equal("once it has been given up", holding(r.poll(feed)), "1")
}

func TestOnlyAFillThatACopyMetIsCaused(t *testing.T) {
	r := newRig(t, unlimited)
	feed := r.watch(r.leader)
	r.Rest(r.leader, "SOL", "sell", "5", "99.9")
	missed, _ := r.send("SOL", rules.Buy, "2", "99.8")
	met, _ := r.send("SOL", rules.Buy, "2", "100")
	r.TradeResting(r.leader, "SOL", "sell", "2", "99.9") // the same in all but its trade id
	r.Trade(r.leader, "SOL", "sell", "2", "99.9")
	for _, feed := range []venue.Feed{feed, r.venue.Watch(r.leader)} { // the second as after a restart
		var caused []bool
		for _, fill := range r.poll(feed, missed, met).Fills {
			caused = append(caused, fill.Caused)
		}
		r.equal("caused", caused, "[true false false]")
	}
	r.equal("copies that were asked about", r.Requests("orderStatus"), "2")
}

func TestSixUnifiedLeadersStayWithinTheBudget(t *testing.T) {
	for market, interval := range map[string]time.Duration{"SOL": 2 * time.Second, "xyz:CL": 2800 * time.Millisecond} {
		r := newRig(t, 1200)
		var feeds []venue.Feed
		for range 6 {
			leader := r.Open("100000")
			r.SetMode(leader, "unifiedAccount")
			r.Trade(leader, market, "buy", "1", "100")
			feeds = append(feeds, r.venue.Watch(leader))
		}
		// run polls as the engine does, and counts the polls that fail.
		run := func(span time.Duration) (failed int) {
			for end := r.Now().Add(span); r.Now().Before(end); r.pass(max(2*time.Second, r.venue.PollInterval(6))) {
				for _, feed := range feeds {
					if _, err := feed.Poll(t.Context(), venue.PollQuery{From: r.begin}); err != nil {
						failed++
					}
				}
			}
			return failed
		}
		run(time.Minute) // the first poll of each is heavy
		before := r.Weight()
		r.equal("failed polls", run(3*time.Minute), "0")
		r.equal("interval", max(2*time.Second, r.venue.PollInterval(6)), interval.String())
		if perMinute := (r.Weight() - before) / 3; perMinute > 1000 {
			t.Errorf("%s: a minute weighs %d", market, perMinute)
		}
		r.account(r.follower, "SOL", venue.Entry) // and an entry has room
	}
}

func TestWaitingEntriesHoldUpNeitherEachOtherNorAnExit(t *testing.T) {
	r := newRig(t, 1200)
	r.Trade(r.leader, "SOL", "buy", "3", "100")
	feed := r.watch(r.leader)
	var followers []string
	for range 40 {
		followers = append(followers, r.Open("1000"))
		r.pass(time.Minute / 6)
		r.account(followers[len(followers)-1], "SOL", venue.Entry)
	}
	// round reads the accounts that the budget has room for, and leaves the others waiting.
	round := func(waiting []string, priority venue.Priority) (left []string) {
		for _, follower := range waiting {
			if _, err := r.read(follower, "SOL", priority); err != nil {
				left = append(left, follower)
			}
		}
		r.pass(2 * time.Second)
		return left
	}
	r.pass(time.Minute)
	waiting := followers
	for range 15 {
		waiting = round(waiting, venue.Entry)
	}
	if entered := len(followers) - len(waiting); entered < 25 {
		t.Errorf("only %d followers could enter within 30 s", entered)
	}
	r.Trade(r.leader, "SOL", "sell", "3", "100")
	r.equal("fills that are seen meanwhile", len(r.poll(feed).Fills), "2")
	waiting = followers
	for range 30 {
		waiting = round(waiting, venue.Exit)
	}
	r.equal("followers that cannot leave within a minute", len(waiting), "0")
}
