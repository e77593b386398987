package copier

import (
	"testing"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// FuzzReplay takes a venue's fills and a user's settings through all the arithmetic of copying.
func FuzzReplay(f *testing.F) {
	const fills = `[{"coin":"SOL","px":"100.5","sz":"20","side":"B","time":1767355200000,"startPosition":"0","hash":"0x1","oid":1,"tid":1,"fee":"0.1"},
		{"coin":"SOL","px":"99","sz":"30","side":"A","time":1767355201000,"startPosition":"20","hash":"0x2","oid":2,"closedPnl":"-30"},
		{"coin":"SOL","px":"0.00000001","sz":"99999999999999999999","side":"B","time":1767355202000,"startPosition":"-10","hash":"0x3","oid":3}]`
	f.Add(fills, "", `{}`)
	f.Add(fills, `{"universe":[{"name":"SOL","szDecimals":0}]}`,
		`{"multiplier":"100","tolerance_bps":"0","max_order_value":"11","max_daily_loss":"1"}`)
	f.Fuzz(func(t *testing.T, fills, meta, settings string) {
		replay := Replay{Fills: []byte(fills), Meta: []byte(meta), LeaderEquity: decimal.Int(10_000),
			FollowerEquity: decimal.Int(1_000)}
		if jsonx.Unmarshal([]byte(settings), &replay.Settings) != nil {
			return
		}
		_, _ = replay.Run(func(record *Record) error {
			var stored Record
			if err := jsonx.Unmarshal(jsonx.MustMarshal(record), &stored); err != nil {
				t.Errorf("a record cannot be read back: %v", err)
			}
			return nil
		})
	})
}
