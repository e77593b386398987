package hyperliquid_test

import (
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

func TestMarketsThatCannotBeTradedSayWhy(t *testing.T) {
	r := newRig(t, unlimited)
	for coin, want := range map[string]string{
		"@107": "spot", "PURR/USDC": "spot", "#10": "spot", "MATIC": "delisted", "flx:OIL": "another token",
		"CASHCAT": "not among", "xyz:NOSUCH": "not among", "nosuch:CL": "not among",
	} {
		market := r.market(coin)
		if !strings.Contains(market.Untradable, want) || market.Delisted != (want == "delisted") {
			t.Errorf("%s: %+v", coin, market)
		}
	}
}

func TestABuildersMarketHasItsOwnFeeAndPrices(t *testing.T) {
	r := newRig(t, unlimited)
	// The recorded fills paid 0.009% in xyz:CL.
	for coin, want := range map[string]string{
		"SOL": "0.00045", "xyz:TSLA": "0.0009", "xyz:CL": "0.00009", "io:ANTH": "0.000675",
	} {
		r.equal(coin, r.market(coin).FeeRate, want)
	}
	_, outcome := r.send("xyz:CL", rules.Sell, "10", "85")
	r.equal("without funds on that dex", outcome.Refusal, "Insufficient margin to place order. asset=110001")
	r.SetFunds(r.follower, "xyz", "1000")
	_, outcome = r.send("xyz:CL", rules.Sell, "10", "85")
	r.equal("value and fee", []any{outcome.Value, outcome.Fee}, "[854.92 0.0769428]")
	r.SetBook("xyz:CL", "85", "86", "1")
	prices, err := r.venue.Prices(t.Context(), []string{"SOL", "xyz:CL"}, venue.Polling)
	r.check(err)
	r.equal("prices", []any{prices["SOL"], prices["xyz:CL"]}, "[99.5 85.5]")
}

func TestADelistingIsNoticedByASettlementOrAnEmptyBook(t *testing.T) {
	r := newRig(t, unlimited)
	r.Trade(r.leader, "SOL", "buy", "1", "100")
	feed := r.watch(r.leader)
	r.equal("delisted at first", []bool{r.market("SOL").Delisted, r.market("xyz:CL").Delisted}, "[false false]")
	r.Delist("SOL", "90")
	r.poll(feed)
	r.equal("after the leader's settlement", r.market("SOL").Delisted, "true")

	r.pass(time.Minute)
	r.Delist("xyz:CL", "80")
	_, err := r.venue.Book(t.Context(), "xyz:CL", venue.Exit)
	r.check(err)
	r.equal("after an empty book", r.market("xyz:CL").Delisted, "true")
}
