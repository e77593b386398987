package hyperliquid

import (
	"bytes"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// parrot gives every request the same reply.
type parrot []byte

func (p parrot) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(p))}, nil
}

func FuzzReplies(f *testing.F) {
	const fill = `{"coin":"SOL","px":"100.5","sz":"2","side":"B","time":1767355200000,"startPosition":"-1",` +
		`"hash":"0x1","oid":7,"tid":8,"fee":"0.1","closedPnl":"1"}`
	for _, reply := range []string{
		`[` + fill + `]`, `[{"fill":` + fill + `}]`, `{"universe":[{"name":"SOL","szDecimals":2}]}`, `{"SOL":"100.5"}`,
		`{"levels":[[{"px":"99","sz":"1"}],[{"px":"101","sz":"2"}]]}`,
		`{"time":1,"marginSummary":{"accountValue":"10"},"assetPositions":[{"position":{"coin":"SOL","szi":"-1"}}],` +
			`"status":"order","order":{"status":"canceled","order":{"oid":7,"sz":"1","origSz":"2","timestamp":1}}}`,
		`{"status":"ok","response":{"data":{"statuses":[{"filled":{"totalSz":"2","avgPx":"100"}}]}}}`,
		`{"status":"err","response":"no"}`,
	} {
		f.Add([]byte(reply))
	}
	f.Fuzz(func(t *testing.T, reply []byte) {
		v, ctx := New(Options{URL: "http://venue.invalid", WeightPerMinute: 1 << 30, Now: time.Now}), t.Context()
		v.http.Transport = parrot(reply)
		// Most of these fail on a reply that is meant for another. None may panic or go on for ever.
		_, _ = v.Prices(ctx, nil, venue.Background)
		_, _ = v.Book(ctx, "SOL", venue.Exit)
		_, _ = v.Accounts(ctx, venue.AccountQuery{Names: []string{"0x1"}, Quote: Quote, Priority: venue.Exit})
		pages := v.pager("0x1", venue.Exit)
		_, _ = pages.read(ctx, 0, func() bool { return false }), pages.readSlices(ctx, 0)
		if market, err := v.Market(ctx, "SOL", venue.Exit); err == nil && market.Untradable == "" &&
			(market.Lot.Sign() <= 0 || market.Tick.Sign() <= 0) {
			t.Errorf("nothing can be rounded in %+v", market)
		}
		order := &rules.Order{Size: decimal.Int(2)}
		sent, _ := v.send(ctx, order, true)
		resolved, err := v.resolve(ctx, order)
		if sent.Size.Sign() < 0 || order.Size.Less(sent.Size) ||
			err == nil && (resolved.Size.Sign() < 0 || order.Size.Less(resolved.Size)) {
			t.Errorf("an order of 2 was filled with %s or %s", sent.Size, resolved.Size)
		}
	})
}
