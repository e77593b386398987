package hyperliquid_test

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/hyperliquidtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
	"github.com/indenture/indenture/services/copier/internal/venue/venuetest"
)

const unlimited = 1 << 30

func open(t *testing.T, weight int) (*hyperliquidtest.Server, *hyperliquid.Venue) {
	fake := hyperliquidtest.New(t)
	return fake, hyperliquid.New(hyperliquid.Options{URL: fake.URL, WeightPerMinute: weight, Now: fake.Now})
}

func poll(t *testing.T, feed venue.Feed, from time.Time) venue.Reply {
	t.Helper()
	reply, err := feed.Poll(t.Context(), venue.PollQuery{From: from})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestVenue(t *testing.T) {
	for _, market := range []string{"SOL", "xyz:CL", "io:ANTH"} {
		t.Run(market, func(t *testing.T) {
			venuetest.Run(t, func(t *testing.T) venuetest.World {
				fake, v := open(t, unlimited)
				leader, follower := fake.Open("10000"), fake.Open("1000")
				if market != "SOL" {
					fake.SetMode(follower, "unifiedAccount")
				}
				return venuetest.World{
					Venue: v, Owner: "bob", Leader: leader, Follower: follower,
					AgentKey: fake.Approve(follower), Market: market,
					Offer:      func(size string) { fake.SetBook(market, "99", "100", size) },
					LeaderBuys: func(size string) { fake.Trade(leader, market, "buy", size, "100") },
				}
			})
		})
	}
}

func TestFeedFindsEveryRecordedFillInOrderHoweverPagesAreCut(t *testing.T) {
	for seed, name := range hyperliquidtest.LeaderRecordings {
		fake, v := open(t, unlimited)
		recording := hyperliquidtest.Recording(t, name)
		want, err := hyperliquid.ParseFills(recording)
		var rows []jsonx.Raw
		if err != nil || jsonx.Unmarshal(recording, &rows) != nil {
			t.Fatal(name, err)
		}
		random, cuts := rand.New(rand.NewPCG(uint64(seed), 0)), rand.New(rand.NewPCG(uint64(seed), 1))
		fake.CutPages(func() int { return 1 + cuts.IntN(60) })
		fake.SetTime(want[0].Time.Add(-time.Second))
		leader := fake.Open("100000")
		feed, window := v.Watch(leader), rules.NewWindow(time.Hour, fake.Now(), time.Time{})

		var got []rules.Fill
		for quiet := 0; quiet < 40; { // past a sweep, which finds the markets that the state leaves out
			count := min(len(rows), random.IntN(40))
			fake.Publish(leader, rows[:count])
			if len(rows) == 0 {
				quiet++
			}
			rows = rows[count:]
			if random.IntN(10) == 0 {
				feed = v.Watch(leader) // a restart
			}
			for _, fill := range poll(t, feed, window.Cursor.Add(-30*time.Second)).Fills {
				if window.Admit(&fill) == rules.Fresh {
					got = append(got, fill)
				}
			}
		}
		if !slices.EqualFunc(got, want, func(a, b rules.Fill) bool { return a.Key() == b.Key() }) {
			t.Errorf("%s: got %d fills, want %d in the same order", name, len(got), len(want))
		}
	}
}

func TestFeedFollowsFullPagesAndFindsTWAPSlices(t *testing.T) {
	fake, v := open(t, unlimited)
	leader, from := fake.Open("10000"), fake.Now()
	feed := v.Watch(leader)
	poll(t, feed, from)
	for range 2100 {
		fake.Trade(leader, "BTC", "buy", "0.001", "66411")
	}
	fake.TradeSlice(leader, "BTC", "buy", "1", "66411")
	if reply := poll(t, feed, from); len(reply.Fills) != 2101 || reply.Gap != "" {
		t.Errorf("got %d fills and the gap %q", len(reply.Fills), reply.Gap)
	}
}

func TestFeedReportsAChangeThatNoFillExplains(t *testing.T) {
	fake, v := open(t, unlimited)
	fake.SetTime(time.UnixMilli(1000))
	leader := fake.Open("10000")
	feed := v.Watch(leader)
	poll(t, feed, time.UnixMilli(1000))
	fake.Publish(leader, []jsonx.Raw{
		jsonx.Raw(`{"coin":"BTC","side":"B","sz":"1","px":"9","startPosition":"5","time":2000,"tid":1}`),
	})
	for range 2 {
		if reply := poll(t, feed, time.UnixMilli(1000)); len(reply.Fills) > 0 {
			t.Fatal("a fill was handed over while earlier ones might still come")
		}
	}
	if reply := poll(t, feed, time.UnixMilli(1000)); len(reply.Fills) != 1 || reply.Gap == "" {
		t.Errorf("got %+v", reply)
	}
}

func TestIdleLeaderCostsOnlyCheapReads(t *testing.T) {
	fake, v := open(t, unlimited)
	feed := v.Watch(fake.Open("10000"))
	for range 60 {
		poll(t, feed, fake.Now())
	}
	if heavy := fake.Requests("userFillsByTime"); heavy != 3 { // twice at the start, and at one sweep
		t.Errorf("fills were read %d times in 60 polls", heavy)
	}
}

func TestBudgetKeepsRoomForExitsAndNeverPassesTheLimit(t *testing.T) {
	fake, v := open(t, 1200)
	begin := time.Now()
	fake.SetTime(begin)
	spend := func(priority venue.Priority) (reads int) {
		for ; ; reads++ {
			if _, err := v.Book(t.Context(), "BTC", priority); problem.StatusOf(err) == http.StatusTooManyRequests {
				return reads
			} else if err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, priority := range []venue.Priority{venue.Background, venue.Polling, venue.Entry, venue.Exit} {
		if spend(priority) < 10 {
			t.Errorf("those below priority %d left it no room", priority)
		}
	}
	for second := range 60 {
		fake.SetTime(begin.Add(time.Duration(second+1) * time.Second))
		spend(venue.Exit)
	}
	if weight := 2 * fake.Requests("l2Book"); weight > 1200 || weight < 1190 {
		t.Errorf("a minute spent %d", weight)
	}
	if few, many := v.PollInterval(5), v.PollInterval(50); few > 2*time.Second || many <= 3*time.Second {
		t.Errorf("5 leaders can be polled every %s, and 50 every %s", few, many)
	}
}
