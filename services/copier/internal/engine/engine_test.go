package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/hyperliquidtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

// scramble answers each poll with a stretch of the fills that begins somewhere before the time asked
// for and ends anywhere, sometimes twice over, and with hashes in either case.
func scramble(fills []rules.Fill, seed uint64) func(string, time.Time) venue.Reply {
	var mutex sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(_ string, from time.Time) venue.Reply {
		mutex.Lock()
		defer mutex.Unlock()
		first, _ := slices.BinarySearchFunc(fills, from, func(f rules.Fill, at time.Time) int {
			return f.Time.Compare(at)
		})
		end := min(len(fills), first+random.IntN(80))
		stretch := slices.Repeat(fills[max(0, first-random.IntN(30)):end], 1+random.IntN(2))
		for i := range stretch {
			stretch[i].Equity = decimal.Int(10_000)
			if random.IntN(2) == 0 {
				stretch[i].Hash = strings.ToUpper(stretch[i].Hash)
			}
		}
		return venue.Reply{Fills: stretch, More: end < len(fills)}
	}
}

func TestEveryRecordedFillIsAccountedForOnceHoweverPollsAreCut(t *testing.T) {
	for seed, name := range append(hyperliquidtest.LeaderRecordings, "userFills_2023.json") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fills, err := hyperliquid.ParseFills(hyperliquidtest.Recording(t, name))
			r := newRig(t)
			r.must(err)
			v := &tape{poll: scramble(fills, uint64(seed))}
			follows := []*store.Follow{r.follow("live", "leader", rules.Live), r.follow("paper", "leader", rules.Paper)}

			// The replica is replaced whenever it is seen to have got further.
			stop, seen := r.start(v), int64(0)
			stacktest.Eventually(t, "every fill has a record", func() bool {
				if records := r.find("live").Seq; records > seen {
					stop()
					stop, seen = r.start(v), records
				}
				return min(seen, r.find("paper").Seq) >= int64(len(fills)) && !r.find("live").Busy()
			})
			stop()

			for _, f := range follows {
				records, err := r.store.Journal(t.Context(), f.Num, 0, false, 2*len(fills))
				r.must(err)
				var got, want []string
				for _, record := range records {
					if record.Kind.OfFill() {
						got = append(got, fmt.Sprint(record.Market, strings.ToLower(record.Hash), record.LeaderTime,
							record.Side, record.LeaderSize))
					}
					for _, id := range record.Orders {
						if _, traded := v.traded.LoadAndDelete(id); !traded {
							t.Errorf("the order %s never traded, or is in two records", id)
						}
					}
				}
				for _, fill := range fills {
					want = append(want, fmt.Sprint(fill.Market, fill.Hash, fill.Time, fill.Side, fill.Size))
				}
				if f.Mode == rules.Live { // an order that a restart left unknown lets later fills pass its own
					slices.Sort(got)
					slices.Sort(want)
				}
				if !slices.Equal(got, want) {
					t.Errorf("%s has %d records for %d fills, or has them in another order", f.ID, len(got), len(want))
				}
			}
			for id := range v.traded.Range {
				t.Errorf("the order %s traded, and is in no record", id)
			}
		})
	}
}

func buyAt(at time.Time, hash string) rules.Fill {
	return rules.Fill{Time: at, Hash: hash, Market: "A", Side: rules.Buy, Size: decimal.Int(10),
		Price: decimal.Int(100), Equity: decimal.Int(10_000)}
}

func TestFillOlderThanTheWindowIsCountedAndNeverCopied(t *testing.T) {
	r, now := newRig(t), time.Now().Truncate(time.Second)
	r.follow("bob", "leader", rules.Live)
	var once sync.Once
	r.start(&tape{poll: func(string, time.Time) (reply venue.Reply) {
		once.Do(func() {
			reply.Fills = []rules.Fill{
				buyAt(now, "new"), buyAt(now.Add(-2*time.Hour), "old"), buyAt(now.Add(-10*time.Second), "late"),
			}
			reply.Fills[2].Market = "B"
		})
		return reply
	}})
	stacktest.Eventually(t, "two are copied", func() bool { return r.find("bob").Totals.Copied == 2 })
	if f := r.find("bob"); f.OutsideWindow != 1 || f.Records != 2 {
		t.Errorf("%d outside the window, and %d records", f.OutsideWindow, f.Records)
	}
}

func TestRoundThatIsCutShortIsContinued(t *testing.T) {
	r, names := newRig(t), strings.Fields("a b c d e f g")
	for _, name := range names {
		r.follow(name, "leader", rules.Live)
	}
	fills := []rules.Fill{buyAt(time.Now().Truncate(time.Second), "one")}
	v := &tape{roundOrders: 2, poll: func(string, time.Time) venue.Reply { return venue.Reply{Fills: fills} }}
	r.start(v)
	for _, name := range names {
		stacktest.Eventually(t, name+" has copied", func() bool { return r.find(name).Totals.Copied == 1 })
	}
	if most := v.mostSent.Load(); most != 2 {
		t.Errorf("%d orders were sent at once", most)
	}
}

func TestFillsThatTheVenueForgotDuringDowntimeAreReported(t *testing.T) {
	r, now := newRig(t), time.Now().Truncate(time.Second)
	r.follow("bob", "leader", rules.Paper)
	var fills []rules.Fill
	for i := range 4 {
		fills = append(fills, buyAt(now.Add(time.Duration(i)*time.Second), fmt.Sprint(i)))
	}
	for i, listed := range [][]rules.Fill{fills[:1], fills[:2], fills[3:]} {
		stop := r.start(&tape{poll: func(string, time.Time) venue.Reply { return venue.Reply{Fills: listed} }})
		stacktest.Eventually(t, "only the lost fill is a gap", func() bool {
			f := r.find("bob")
			return f.Records == int64(i+1) && (f.Status.Gap != "") == (i == 2)
		})
		stop()
	}
}

func TestReplicasShareOutLeadersAndTakeOver(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		r.follow(name, "leader "+name, rules.Live)
	}
	holders := func(want string) {
		stacktest.Eventually(t, "the replicas hold "+want, func() bool {
			leaders, err := r.store.Leaders(t.Context(), []string{"tape"})
			r.must(err)
			counts := map[string]int{}
			for _, leader := range leaders {
				counts[leader.Holder]++
			}
			return counts[""] == 0 && fmt.Sprint(len(counts), "x", counts[leaders[0].Holder]) == want
		})
	}
	idle := &tape{poll: func(string, time.Time) venue.Reply { return venue.Reply{} }}
	stop := r.start(idle)
	holders("1x4")
	r.start(idle)
	holders("2x2")
	stop()
	holders("1x4")
}

func TestStepIsNotStoredAfterItsOwnersChangeOrAnotherClaim(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	f := r.follow("bob", "leader", rules.Live)
	claim, err := r.store.Claim(ctx, "one", f.LeaderID)
	r.must(err)
	r.must(pgx.BeginFunc(ctx, r.pool, func(tx pgx.Tx) error {
		_, err := store.Change(ctx, tx, "bob", "bob", func(f *store.Follow) error {
			f.State = rules.Paused
			return nil
		})
		return err
	}))
	records := []rules.Record{{Num: 1}}
	if saved, err := claim.Save(ctx, []store.Step{{Follow: f, Records: records}}); err != nil || saved[f.Num] {
		t.Errorf("a step from before the pause: %v, %v", saved, err)
	}
	_, err = r.store.Claim(ctx, "two", f.LeaderID)
	r.must(err)
	if _, err := claim.Save(ctx, []store.Step{{Follow: r.find("bob"), Records: records}}); !errors.Is(err,
		store.ErrFenced) {
		t.Errorf("a step of the old claim: %v", err)
	}
	if err := claim.Ingest(ctx, []rules.Fill{buyAt(time.Now(), "")},
		rules.NewWindow(time.Hour, claim.Cursor, claim.Floor), 0, 0); !errors.Is(err, store.ErrFenced) {
		t.Errorf("fills of the old claim: %v", err)
	}
	if journal, err := r.store.Journal(ctx, f.Num, 0, false, 10); err != nil || len(journal) > 0 {
		t.Errorf("the journal has %v, %v", journal, err)
	}
}
