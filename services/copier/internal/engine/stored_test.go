package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

func TestFollowInFormat1GetsNewDefaultsAndClosesItsDrift(t *testing.T) {
	r := newRig(t)
	r.follow("bob", "leader", rules.Paper)
	_, err := r.pool.Exec(t.Context(), `UPDATE follows SET format = 1, settings = $1, progress = $2`,
		`{"multiplier":"2","tolerance_bps":"50","max_entry_age":"30s"}`,
		`{"positions":{"A":{"size":"2","cost":"200","mark":"100","drift":"0.5","joined":"buy"}}}`)
	r.must(err)
	v := &tape{poll: func(string, time.Time) venue.Reply { return venue.Reply{} }}
	v.prices.Store("A", decimal.Int(100))
	r.start(v)
	stacktest.Eventually(t, "the drift is closed", func() bool { return r.find("bob").Records == 1 })
	var format int
	r.must(r.pool.QueryRow(t.Context(), `SELECT format FROM follows`).Scan(&format))
	f := r.find("bob")
	if got := fmt.Sprint(format, f.Positions["A"].Size, f.Settings.Multiplier,
		f.Settings.MaxLeaderRatio); got != "2 1.5 2 10" {
		t.Errorf("format, size, multiplier and max_leader_ratio: %s", got)
	}
}

func TestPruningKeepsTotalsAndTheRecentAndNewestRecords(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	const records = 7000
	for name, c := range map[string]struct{ old, first int64 }{
		"busy": {5500, 5501}, "quiet": {records, records - store.KeptRecords + 1}, "young": {0, 1},
	} {
		f := r.follow(name, name+"'s leader", rules.Paper)
		claim, err := r.store.Claim(ctx, "one", f.LeaderID)
		r.must(err)
		step := store.Step{Follow: f}
		for f.Records < records {
			f.Records++
			step.Records = append(step.Records, rules.Record{Num: f.Records})
		}
		f.Totals.Copied = records
		_, err = claim.Save(ctx, []store.Step{step})
		r.must(err)
		_, err = r.pool.Exec(ctx,
			`UPDATE journal SET stored_at = now() - interval '91 days' WHERE follow_num = $1 AND num <= $2`,
			f.Num, c.old)
		r.must(err)

		r.must(r.store.PruneJournals(ctx, 90*24*time.Hour))
		kept, err := r.store.Journal(ctx, f.Num, 0, false, records)
		r.must(err)
		if copied := r.find(name).Totals.Copied; kept[0].Num != c.first || int64(len(kept)) != records-c.first+1 ||
			copied != records {
			t.Errorf("%s keeps %d records from %d, and counts %d", name, len(kept), kept[0].Num, copied)
		}
	}
}
