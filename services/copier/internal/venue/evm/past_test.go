//go:build full

package evm_test

import (
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/evmtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// send has a stranger give the leader some of a token.
func (r *rig) send(token evmtest.Token, size string) {
	r.SetBalance(token, r.follower.Address, size)
	r.Transact(r.follower, evmtest.To(token.Address, "transfer(address,uint256)", r.leader.Address, token.Units(size)))
}

// followFromNow leaves what the leader has done so far in its past.
func (r *rig) followFromNow() {
	r.Settle()
	r.query = venue.PollQuery{From: r.Head().Time().Add(time.Second)}
	r.restart()
}

// catchUp polls until the feed has read all, and returns the fills.
func (r *rig) catchUp() (fills []rules.Fill) {
	r.t.Helper()
	r.Settle()
	for more := true; more; {
		reply := r.poll()
		fills, more = append(fills, reply.Fills...), reply.More
	}
	return fills
}

func TestALeadersEquityCountsTheTokensThatItWasSent(t *testing.T) {
	r := newRig(t)
	r.settings.BlockRange = 1 // so that the search takes several polls
	silver, copper := r.NewMarket(), r.NewMarket()
	r.send(silver, "1000")
	r.send(r.NewToken(18), "1000")
	for range 30 {
		r.Mine()
	}
	r.followFromNow()
	equity := func() any {
		r.Buy(r.leader, r.gold, "0.01")
		fills := r.catchUp()
		return fills[len(fills)-1].Equity.Truncate(0)
	}
	r.equal("with what it had before the follow", equity(), "109610")
	r.send(copper, "1000")
	r.catchUp()
	r.restart()
	r.equal("with what came since", equity(), "209211")
}

func TestTokensThatWereNotYetFinalWhenTheFollowBeganCount(t *testing.T) {
	r := newRig(t)
	r.send(r.NewMarket(), "1000")
	r.query.From = r.Head().Time().Add(time.Second)
	r.poll()
	r.Buy(r.leader, r.gold, "0.01")
	r.equal("equity", r.catchUp()[0].Equity.Truncate(0), "109610")
}

func TestGiftsDoNotPushALeadersWealthOutOfItsEquity(t *testing.T) {
	r := newRig(t)
	r.send(r.NewMarket(), "1000")
	for range 21 {
		r.send(r.NewMarket(), "0.000001")
	}
	r.followFromNow()
	r.Buy(r.leader, r.gold, "0.01")
	r.equal("equity", r.catchUp()[0].Equity.Truncate(0), "109610")
}

func TestANodeWithoutOldLogsEndsTheSearch(t *testing.T) {
	r := newRig(t)
	oldest := r.Head().Number
	r.send(r.NewMarket(), "1000")
	r.followFromNow()
	r.Provider.Intercept(func(method string, params []jsonx.Raw) string {
		if method == "eth_getLogs" {
			if first, _ := blockRange(params); first < oldest {
				return `"error":{"code":4444,"message":"pruned history unavailable"}`
			}
		}
		return ""
	})
	r.Buy(r.leader, r.gold, "0.01")
	r.equal("equity", r.catchUp()[0].Equity.Truncate(0), "109610")
}

func TestAnEntryPriceIsWorkedOutFromTheLeadersPast(t *testing.T) {
	r := newRig(t)
	buyAt := func(size, price string) {
		r.SetPool(r.gold, r.Quote, "1000000", price+"000000")
		r.Buy(r.leader, r.gold, size)
	}
	buyAt("5", "50")
	r.Swap(r.leader, r.Balance(r.gold, r.leader.Address).String(), r.gold, r.Quote)
	buyAt("20", "100")
	r.Swap(r.leader, "10", r.gold, r.Quote)
	buyAt("30", "200")
	gift := r.NewMarket()
	r.send(gift, "7")
	r.followFromNow()
	r.query.Entries = true
	holdings := func() string {
		r.catchUp()
		var texts []string
		for _, token := range []evmtest.Token{r.gold, gift} {
			holding := r.poll().Holdings[token.String()]
			texts = append(texts, round(holding.Size).String()+" at "+round(holding.Entry).String())
		}
		return strings.Join(texts, ", ")
	}
	r.equal("10 at 100 and 30 at 200, with the fee", holdings(), "40 at 175.53, 7 at 0")
	buyAt("40", "25")
	r.equal("after another purchase", holdings(), "80 at 100.3, 7 at 0")
}
