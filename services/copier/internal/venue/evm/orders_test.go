//go:build full

package evm_test

import (
	"math/big"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/evmtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// bought has the follower buy 2 gold.
func (r *rig) bought() {
	r.t.Helper()
	order := r.order(rules.Buy, "2", "101")
	r.expect(order, "open")
	r.Settle()
	r.expect(order, "2 for 200.6")
}

func TestASwapIsBookedWhenFinalAndLeavesNoApproval(t *testing.T) {
	r := newRig(t)
	order := r.order(rules.Buy, "2", "101")
	r.equal("transactions sent by preparing", r.Waiting(r.follower), "0")
	for range 1 + evmtest.Depth {
		r.expect(order, "open")
		r.Mine()
	}
	outcome := r.expect(order, "2 for 200.6")
	r.equal("size", outcome.Size, r.Balance(r.gold, r.follower.Address).String())
	r.equal("whole, with gas", outcome.Whole && outcome.Fee.Sign() > 0, "true")

	sale := r.order(rules.Sell, outcome.Size.String(), "99")
	r.expect(sale, "open")
	r.Settle()
	r.expect(sale, "2 for 199.4")
	r.equal("gold and allowances left",
		[]any{r.Balance(r.gold, r.follower.Address), r.Allowance(r.gold, r.follower), r.Allowance(r.Quote, r.follower)},
		"[0 0 0]")
}

func TestADroppedSwapIsSentAgain(t *testing.T) {
	r := newRig(t)
	order := r.order(rules.Buy, "2", "101")
	r.expect(order, "open")
	r.Drop()
	r.Settle()
	r.expectGold("0")
	r.expect(order, "open")
	r.Settle()
	r.expect(order, "2 for 200.6")
}

func TestAStuckSwapIsReplacedAtAHigherFeeAndTradesOnce(t *testing.T) {
	r := newRig(t)
	price, err := r.Client.GasPrice(t.Context())
	r.check(err)
	order := r.order(rules.Buy, "2", "101")
	r.DemandTip(3 * (price.Int64() - r.Head().BaseFee.Int().Int64()))
	for range 2 {
		r.expect(order, "open")
		r.Pass(30 * time.Second)
		r.equal("waiting", r.Waiting(r.follower), "2")
	}
	r.restart()
	r.expect(order, "open")
	r.Settle()
	r.expect(order, "2 for 200.6")
	r.DemandTip(1)
	r.Settle()
	r.expectGold("2")
}

func TestASwapStuckPastItsDeadlineIsCancelledAndBlocksNoOther(t *testing.T) {
	r := newRig(t)
	price, err := r.Client.GasPrice(t.Context())
	r.check(err)
	order := r.order(rules.Buy, "2", "101")
	r.DemandTip(6 * (price.Int64() - r.Head().BaseFee.Int().Int64()))
	r.expect(order, "open")
	r.Pass(3 * time.Minute)
	r.expect(order, "open") // the late block is not final
	r.Settle()
	r.equal("waiting", r.Waiting(r.follower), "0")
	r.equal("gas is booked", r.expect(order, "lapsed").Fee.Sign(), "1")
	r.DemandTip(1)
	r.bought()
	r.expectGold("2")
}

func TestTheGasOfACancellationAfterTheDeadlinesBlockIsBooked(t *testing.T) {
	r := newRig(t)
	price, err := r.Client.GasPrice(t.Context())
	r.check(err)
	order := r.order(rules.Buy, "2", "101")
	r.DemandTip(6 * (price.Int64() - r.Head().BaseFee.Int().Int64()))
	r.expect(order, "open")
	r.Pass(3 * time.Minute)
	r.Settle() // the copier was away, and cancels only now
	for range 1 + evmtest.Depth {
		r.expect(order, "open")
		r.Mine()
	}
	r.equal("gas is booked", r.expect(order, "lapsed").Fee.Sign(), "1")
}

func TestASwapThatLapsedCannotTradeWhenItIsMinedAfterAll(t *testing.T) {
	r := newRig(t)
	order := r.order(rules.Buy, "2", "101")
	r.DemandTip(1e15)
	r.expect(order, "open")
	r.Provider.Intercept(func(method string, _ []jsonx.Raw) string {
		return map[string]string{"eth_sendRawTransaction": `"error":{"code":-32000,"message":"no"}`}[method]
	})
	r.Pass(3 * time.Minute)
	r.Settle()
	r.expect(order, "lapsed")
	r.DemandTip(1)
	r.Settle()
	r.equal("mined", r.Nonce(r.follower, eth.Latest), "2")
	r.expect(order, "lapsed")
	r.expectGold("0")
}

func TestTheMinimumOutputHoldsWhenThePriceMoves(t *testing.T) {
	for name, c := range map[string]struct{ limit, reserve string }{
		"past the limit":                        {"101", "101000000"},
		"within the limit, by much of slippage": {"150", "104000000"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			order := r.order(rules.Buy, "2", c.limit)
			r.expect(order, "open")
			r.SetPool(r.gold, r.Quote, "1000000", c.reserve)
			r.Settle()
			r.equal("gas is booked", r.expect(order, "refused").Fee.Sign(), "1")
			r.SetPool(r.gold, r.Quote, "1000000", "100000000")
			r.expect(order, "refused")
			r.Settle()
			r.expectGold("0")
			r.equal("the approval left", round(r.Allowance(r.Quote, r.follower)), "200.6")

			// The next is larger, so the old approval must be taken back first.
			order = r.order(rules.Buy, "3", "101")
			r.expect(order, "open")
			r.Settle()
			r.expect(order, "3 for 300.9")
		})
	}
}

func TestAReorganisedSwapTradesOnce(t *testing.T) {
	r := newRig(t)
	order := r.order(rules.Buy, "2", "101")
	for range 2 {
		r.expect(order, "open")
		r.Mine()
		r.expectGold("2")
		r.expect(order, "open")
		r.Rewind(1)
		r.Drop()
		r.Mine()
		r.expectGold("0")
	}
	r.expect(order, "open")
	r.Settle()
	r.expect(order, "2 for 200.6")
	r.Settle()
	r.expectGold("2")
}

func TestASwapThatItsOwnerReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		replace       func(r *rig, input eth.Bytes) eth.Unsigned
		outcome, gold string
	}{
		"with itself at a higher fee is booked": {
			func(r *rig, input eth.Bytes) eth.Unsigned {
				return eth.Unsigned{To: &r.Router, Input: input}
			}, "2 for 200.6", "2"},
		"with nothing lapses": {
			func(r *rig, _ eth.Bytes) eth.Unsigned { return eth.Unsigned{To: &r.follower.Address} }, "lapsed", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			order := r.order(rules.Buy, "2", "101")
			r.expect(order, "open")
			r.Mine()
			block, err := r.Client.FullBlock(t.Context(), r.Head().Number)
			r.check(err)
			r.Rewind(1)
			tx := c.replace(r, block.Transactions[1].Input)
			tx.Nonce, tx.MaxFee, tx.Tip = 1, big.NewInt(1e10), big.NewInt(1e10)
			r.Replace(r.follower, tx)
			r.Settle()
			r.expect(order, c.outcome)
			r.expectGold(c.gold)
		})
	}
}

func TestAMissingReceiptDoesNotMakeASwapLapse(t *testing.T) {
	r := newRig(t)
	order := r.order(rules.Buy, "2", "101")
	r.expect(order, "open")
	r.Mine()
	r.Pass(time.Hour)
	r.Settle()
	r.Provider.Intercept(func(method string, _ []jsonx.Raw) string {
		return map[string]string{"eth_getTransactionReceipt": `"result":null`}[method]
	})
	outcomes, err := r.venue.Resolve(t.Context(), []rules.Order{order})
	r.failsWith(err, "no receipt")
	r.equal("outcomes", len(outcomes), "0")
	r.Provider.Intercept(nil)
	r.expect(order, "2 for 200.6")
}

func TestOrdersOfOneWallet(t *testing.T) {
	t.Run("queue in one replica", func(t *testing.T) {
		r := newRig(t)
		silver := r.NewMarket()
		first := r.order(rules.Buy, "2", "101")
		second, err := r.tryOrder(silver, rules.Buy, "3", "101")
		r.check(err)
		r.expect(second, "open")
		r.expect(first, "open")
		r.Settle()
		r.expect(first, "2 for 200.6")
		r.expect(second, "3 for 300.9")
	})
	t.Run("with one nonce trade once", func(t *testing.T) {
		r := newRig(t)
		first, second := r.order(rules.Buy, "2", "101"), r.order(rules.Buy, "2", "101")
		r.expect(first, "open")
		_, err := r.venue.Send(t.Context(), []rules.Order{second})
		r.failsWith(err, "underpriced")
		r.Settle()
		r.expect(first, "2 for 200.6")
		r.expect(second, "lapsed")
		r.expectGold("2")
	})
}

func TestATokenThatCannotBeSoldCostsGasOnce(t *testing.T) {
	for name, spoil := range map[string]func(r *rig){
		"frozen": func(r *rig) { r.Freeze(r.gold, r.follower.Address, true) },
		"taxed":  func(r *rig) { r.SetTax(r.gold, 5000) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.bought()
			spoil(r)
			sale := r.order(rules.Sell, "1", "99")
			r.expect(sale, "open")
			r.Settle()
			r.expect(sale, "refused")
			_, err := r.tryOrder(r.gold, rules.Sell, "1", "99")
			r.failsWith(err, "swap_reverts")
		})
	}
}

func TestATaxWithinTheLimitIsBookedAsItFell(t *testing.T) {
	r := newRig(t)
	r.SetTax(r.gold, 100)
	order := r.order(rules.Buy, "2", "102")
	r.expect(order, "open")
	r.Settle()
	r.expect(order, "1.98 for 200.6")
	sale := r.order(rules.Sell, "1", "98")
	r.expect(sale, "open")
	r.Settle()
	r.expect(sale, "1 for 98.7")
}

func TestWhatCannotTradeIsRefusedUnsigned(t *testing.T) {
	r := newRig(t)
	refused := func(side rules.Side, size, limit, code string) {
		t.Helper()
		order, err := r.tryOrder(r.gold, side, size, limit)
		r.failsWith(err, code)
		r.equal("status and signed bytes", []int{problem.StatusOf(err), len(order.Signed)}, "[422 0]")
	}
	refused(rules.Buy, "20", "101", "insufficient_funds")
	refused(rules.Sell, "1", "99", "insufficient_funds")
	refused(rules.Sell, "1", "100", "price_moved")
	r.Mine()
	r.Provider.Intercept(func(method string, _ []jsonx.Raw) string {
		return map[string]string{"eth_gasPrice": `"result":"0x174876e800"`}[method] // 100 gwei
	})
	refused(rules.Buy, "1", "101", "no_gas")
}

func TestAChainWithoutBaseFeesGetsTheOlderTransactions(t *testing.T) {
	r := newRig(t)
	head := r.Head()
	head.BaseFee = nil
	r.Provider.Intercept(func(method string, params []jsonx.Raw) string {
		if method == "eth_getBlockByNumber" && string(params[0]) == `"latest"` {
			return `"result":` + string(jsonx.MustMarshal(head))
		}
		if method == "eth_sendRawTransaction" && strings.HasPrefix(string(params[0]), `"0x02`) {
			t.Error("a transaction has the form of EIP-1559")
		}
		return ""
	})
	r.bought()
}

func TestAccountsAreFinalAndFundsAreFresh(t *testing.T) {
	r := newRig(t)
	r.bought()
	r.Swap(r.follower, "0.5", r.gold, r.Quote)
	market := r.gold.String()
	accounts, err := r.venue.Accounts(t.Context(), venue.AccountQuery{
		Names: []string{r.follower.String(), r.leader.String()}, Markets: []string{market}, Trading: market,
		Priority: venue.Entry,
	})
	r.check(err)
	holding := accounts[0].Holdings[market]
	r.equal("size, locked, funds", []any{round(holding.Size), holding.Locked, round(*holding.Funds)}, "[2 0.5 849.25]")
	r.equal("equities", []any{accounts[0].Equity.Truncate(0), accounts[1].Equity.Truncate(0)}, "[1008 10009]")
}

func TestAdmission(t *testing.T) {
	r := newRig(t)
	admit := func(leader, follower, key string) error {
		_, err := r.venue.Admit(t.Context(), &venue.Parties{Leader: leader, Follower: follower, Mode: rules.Live}, key)
		return err
	}
	leader, follower := r.leader.String(), r.follower.String()
	r.check(admit(leader, follower, " "+strings.ToUpper(r.follower.Key[2:])+"\r\n"))
	r.failsWith(admit(leader, follower, r.leader.Key), "wrong_key")
	r.failsWith(admit(leader, follower, ""), "64 hexadecimal digits")
	r.failsWith(admit(leader, leader, r.leader.Key), "cannot follow itself")
	err := admit(leader, r.follower.Key, "")
	if problem.StatusOf(err) != http.StatusBadRequest || strings.Contains(err.Error(), r.follower.Key[2:12]) {
		t.Errorf("a key in place of an address: %v", err)
	}
	unfunded, err := eth.ParseKey(strings.Repeat("11", 32))
	r.check(err)
	r.failsWith(admit(leader, unfunded.Address().String(), strings.Repeat("11", 32)), "no_gas")

	good, poolless := r.settings, r.NewToken(18)
	for want, spoil := range map[string]func(){
		"is no Uniswap v2 router": func() { r.settings.Router = leader },
		"is no ERC-20 token":      func() { r.settings.Quote = leader },
		"has no pool":             func() { r.settings.Tokens = poolless.String() },
		"check the key":           func() { r.settings.URL += "0" },
	} {
		r.settings = good
		spoil()
		r.restart()
		r.failsWith(admit(leader, follower, r.follower.Key), want)
	}
}

func TestACopyKeepsToItsNumberOfRequests(t *testing.T) {
	r := newRig(t)
	r.bought()
	market, before := r.gold.String(), r.Provider.Requests.Load()
	_, err := r.venue.Accounts(t.Context(), venue.AccountQuery{
		Names: []string{r.follower.String()}, Markets: []string{market}, Trading: market, Priority: venue.Entry,
	})
	r.check(err)
	order := r.order(rules.Buy, "2", "101")
	r.expect(order, "open")
	r.Settle()
	r.expect(order, "2 for 200.6")
	if requests := r.Provider.Requests.Load() - before; requests > 30 {
		t.Errorf("a copy took %d requests", requests)
	}
}
