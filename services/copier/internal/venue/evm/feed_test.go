//go:build full

package evm_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/evmtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

func TestOnlyFinalBlocksAreRead(t *testing.T) {
	for _, finality := range []string{"finalized", "Safe", strconv.Itoa(evmtest.Depth)} {
		t.Run(finality, func(t *testing.T) {
			r := newRig(t)
			r.settings.Finality = finality
			r.restart()
			r.Buy(r.leader, r.gold, "10")
			for range evmtest.Depth {
				reply := r.poll()
				r.equal("fills and holdings before finality",
					[]any{len(reply.Fills), reply.Holdings[r.gold.String()].Size}, "[0 0]")
				r.Mine()
			}
			reply := r.poll()
			r.equal("fills", r.describe(reply.Fills), "buy 10 gold at 100.3 from 0")
			r.equal("equity", reply.Fills[0].Equity.Truncate(0), "10009") // with the coin for gas
			r.equal("holdings", round(reply.Holdings[r.gold.String()].Size), "10")
			r.equal("the time to finality", r.venue.Traits().Finality >= evmtest.Depth*time.Second, "true")
			r.expectFills("")
		})
	}
}

func TestATradeIsTheNetChangeWhateverItsRoute(t *testing.T) {
	r := newRig(t)
	silver := r.NewMarket()
	r.Give(r.leader.Address, "5")

	r.SwapFromNative(r.leader, "1", r.Wrapped, r.Quote, r.gold)
	r.expectFills("sell 1 coin at 997 from 5.01; buy 9.94 gold at 100.3 from 0")
	r.Swap(r.leader, "4", r.gold, r.Quote, silver)
	r.expectFills("sell 4 gold at 99.7 from 9.94; buy 3.98 other at 100.3 from 0")
	r.SwapToNative(r.leader, "5", r.gold, r.Quote, r.Wrapped)
	r.expectFills("sell 5 gold at 99.7 from 5.94; buy 0.5 coin at 1003.01 from 4.01")
}

func TestTheNativeCoinPaysAsTheDefaultQuote(t *testing.T) {
	r := newRig(t)
	r.settings.Quote = ""
	r.restart()
	r.SetPool(r.gold, r.Wrapped, "1000000", "100000")
	r.Give(r.leader.Address, "5")
	wrap := evmtest.To(r.Wrapped.Address, "deposit()")
	wrap.Value = (*eth.Amount)(r.Wrapped.Units("2"))
	r.Transact(r.leader, wrap)
	r.SwapFromNative(r.leader, "1", r.Wrapped, r.gold)
	r.SwapToNative(r.leader, "5", r.gold, r.Wrapped)
	fills := r.expectFills("buy 9.97 gold at 0.1 from 0; sell 5 gold at 0.1 from 9.97")
	r.equal("equity before each", []any{round(fills[0].Equity), round(fills[1].Equity)}, "[5.01 5]")
}

func TestTradesInOneBlockFollowEachOther(t *testing.T) {
	r := newRig(t)
	buy, sell := r.SwapCall(r.leader, "1003", r.Quote, r.gold), r.SwapCall(r.leader, "4", r.gold, r.Quote)
	r.Submit(r.leader, buy)
	r.Submit(r.leader, sell)
	r.Submit(r.leader, buy)
	r.expectFills("buy 10 gold at 100.3 from 0; sell 4 gold at 99.7 from 10; buy 10 gold at 100.3 from 6")
}

func TestTransfersAreNoTrades(t *testing.T) {
	r := newRig(t)
	stranger := r.NewWallet("0")
	r.SetBalance(r.gold, stranger.Address, "50")
	r.Transact(stranger, evmtest.To(r.gold.Address, "transfer(address,uint256)", r.leader.Address, r.gold.Units("7")))
	r.Transact(r.leader, evmtest.To(r.gold.Address, "transfer(address,uint256)", stranger.Address, r.gold.Units("2")))
	r.Settle()
	reply := r.poll()
	r.equal("fills and holdings", []any{len(reply.Fills), reply.Holdings[r.gold.String()].Size}, "[0 5]")
}

func TestAReorganisationBeforeFinalityIsNeverSeen(t *testing.T) {
	r := newRig(t)
	r.Buy(r.leader, r.gold, "10")
	r.Mine()
	r.poll()
	r.Rewind(2)
	r.Drop()
	r.Settle()
	reply := r.poll()
	r.equal("fills and gap", []any{len(reply.Fills), reply.Gap}, "[0 ]")
}

func TestAReorganisationOfFinalBlocksIsNoticedByItsHashes(t *testing.T) {
	r := newRig(t)
	r.settings.Finality = "1"
	r.restart()
	r.Buy(r.leader, r.gold, "10")
	first := r.expectFills("buy 10 gold at 100.3 from 0")

	// The same transaction comes again in another block, while the copier is down.
	r.Rewind(4)
	r.Pass(time.Minute)
	r.Settle()
	r.restart()
	reply := r.poll()
	if !strings.Contains(reply.Gap, "reorganisation") || len(reply.Fills) != 1 {
		t.Fatalf("the gap is %q, and the fills are %s", reply.Gap, r.describe(reply.Fills))
	}
	if again := reply.Fills[0]; again.Time.Equal(first[0].Time) || again.Key() != first[0].Key() {
		t.Errorf("the moved trade is not known again: %+v after %+v", again, first[0])
	}

	// Then it is undone for good.
	r.Rewind(4)
	r.Drop()
	r.Mine()
	r.Settle()
	reply = r.poll()
	r.equal("gap, fills, holdings", []any{reply.Gap != "", len(reply.Fills), reply.Holdings[r.gold.String()].Size},
		"[true 0 0]")
	r.equal("the next gap", r.poll().Gap, "")
}

func blockRange(params []jsonx.Raw) (first, last eth.Number) {
	var filter struct {
		From eth.Number `json:"fromBlock"`
		To   eth.Number `json:"toBlock"`
	}
	_ = jsonx.Unmarshal(params[0], &filter)
	return filter.From, filter.To
}

func TestCatchingUpKeepsWithinAProvidersRangeAndSurvivesItsFailures(t *testing.T) {
	r := newRig(t)
	r.poll()
	const trades = 30
	for range trades {
		r.Buy(r.leader, r.gold, "1")
		r.Mine()
	}
	r.Settle()
	r.Provider.Intercept(func(method string, params []jsonx.Raw) string {
		if r.Provider.Requests.Load()%53 == 0 {
			return `"error":{"code":-32603,"message":"internal error"}`
		}
		if method == "eth_getLogs" {
			if first, last := blockRange(params); last-first >= 5 {
				return `"error":{"code":-32614,"message":"limited to a 5 range"}`
			}
		}
		return ""
	})
	var starts []string
	seen := map[rules.Key]bool{}
	for polls, done := 0, false; !done; polls++ {
		reply, _ := r.tryPoll()
		for _, fill := range reply.Fills {
			if !seen[fill.Key()] {
				seen[fill.Key()], starts = true, append(starts, round(fill.Start).String())
			}
		}
		done = reply.Holdings != nil
		if polls > 100 {
			t.Fatalf("still at %s", r.query.Checkpoint)
		}
	}
	var want []int
	for n := range trades {
		want = append(want, n)
	}
	r.equal("the balances before the fills", starts, fmt.Sprint(want))
}

func TestTheOverlapFindsLogsThatANodeLeftOut(t *testing.T) {
	r := newRig(t)
	r.Buy(r.leader, r.gold, "10")
	r.Provider.Intercept(func(method string, _ []jsonx.Raw) string {
		return map[string]string{"eth_getLogs": `"result":[]`}[method]
	})
	r.expectFills("")
	r.Provider.Intercept(nil)
	r.expectFills("buy 10 gold at 100.3 from 0")
}

func TestARestartReadsOnFromTheCheckpoint(t *testing.T) {
	r := newRig(t)
	for range 20 {
		r.Mine()
	}
	r.poll()
	reached := r.Head().Number - evmtest.Depth
	r.Buy(r.leader, r.gold, "1")
	r.restart()
	r.Provider.Intercept(func(method string, params []jsonx.Raw) string {
		if method == "eth_getLogs" {
			if first, _ := blockRange(params); first < reached-8 {
				t.Errorf("it read from block %d, and had reached %d", first, reached)
			}
		}
		return ""
	})
	r.expectFills("buy 1 gold at 100.3 from 0")

	r.query.Checkpoint = strings.Replace(r.query.Checkpoint, `"chain":"0x539"`, `"chain":"0x1"`, 1)
	_, err := r.tryPoll()
	r.failsWith(err, "followed on chain 1")
}

func TestATradeWhoseBalancesArePrunedIsStillAccountedFor(t *testing.T) {
	r := newRig(t)
	r.Approve(r.leader, r.Quote)
	pruned := r.Head().Hash.String()
	r.Buy(r.leader, r.gold, "10")
	r.Provider.Intercept(func(_ string, params []jsonx.Raw) string {
		if len(params) == 2 && strings.Contains(string(params[1]), pruned) {
			return `"error":{"code":-32000,"message":"missing trie node"}`
		}
		return ""
	})
	r.Settle()
	_, err := r.tryPoll()
	r.failsWith(err, "missing trie node") // so recent a block is worth asking for again
	for range 100 {
		r.Mine()
	}
	r.expectFills("buy gold: the node no longer has the balances of that block")
}
