package evm

import (
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/settings"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// A pair logs its reserves and then the swap that led to them.
func TestPricingGivesWhatRealPoolsPaid(t *testing.T) {
	syncTopic := eth.Keccak([]byte("Sync(uint112,uint112)"))
	swapTopic := eth.Keccak([]byte("Swap(address,uint256,uint256,uint256,uint256,address)"))
	_, logs := realBlocks(t)
	swaps, exact := 0, 0
	for hash, logs := range logs {
		for i, log := range logs[1:] {
			sync := logs[i]
			if len(log.Topics) == 0 || log.Topics[0] != swapTopic || sync.Topics[0] != syncTopic {
				continue
			}
			in, out := 0, 1
			if log.Data.Word(3).Int().Sign() == 0 {
				in, out = 1, 0
			}
			paid, got := log.Data.Word(in).Int(), log.Data.Word(2+out).Int()
			reserveOut := minus(plus(sync.Data.Word(out).Int(), got), log.Data.Word(out).Int())
			offered := pool{base: minus(sync.Data.Word(in).Int(), paid), quote: reserveOut, feeBps: 30}.sell(paid)
			swaps++
			if offered.Cmp(got) == 0 {
				exact++
			} else if offered.Cmp(got) < 0 { // a trader may take less than is offered, and never more
				t.Errorf("%s: the pool paid %s, more than %s", hash, got, offered)
			}
		}
	}
	if swaps != 69 || exact < 55 {
		t.Errorf("%d of %d swaps are priced to the unit", exact, swaps)
	}
}

func TestTheMinimumOutputKeepsTheLimitAndTheSlippage(t *testing.T) {
	base, quote := token{decimals: 18}, token{decimals: 6}
	reserves := pool{base.units(decimal.Int(1_000_000)), quote.units(decimal.Int(100_000_000)), 30}
	for _, c := range []struct {
		side               rules.Side
		value, limit, want string
	}{
		{rules.Buy, "200.6", "101", "200.6 for 1.986138613861386138"},
		{rules.Buy, "200.6", "150", "200.6 for 1.93997866007759946"},
		{rules.Buy, "200.6", "100.2", "price_moved"},
		{rules.Sell, "199.39", "99.1234567", "2 for 198.246913"},
		{rules.Sell, "199.39", "99.69980119", "2 for 199.399602"}, // just the price that the pool gives
		{rules.Sell, "199.39", "0", "2 for 193.4083"},
	} {
		order := &rules.Order{
			Side: c.side, Size: decimal.Int(2), Value: decimal.Must(c.value), Limit: decimal.Must(c.limit),
		}
		s, err := newSwap(order, base, quote, reserves, 300)
		if got := fmt.Sprint(s.from.size(s.input), " for ", s.to.size(s.minimum), err); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestATinyPriceKeepsItsDigits(t *testing.T) {
	if got := price(decimal.Must("0.2"), decimal.Must("3e17")).String(); got != "0.000000000000000000666666666666" {
		t.Errorf("got %s", got)
	}
}

func TestDustDoesNotMakeAPositionOlderThanTheFollow(t *testing.T) {
	for _, c := range [][3]int64{{1, 1e9, 0}, {1e4, 1e9, 1e4}, {90, -100, 100}, {200, -100, 200}} {
		if got := startOf(big.NewInt(c[0]), big.NewInt(c[1])); got.Int64() != c[2] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestFinalityNeverGoesBackAndIsMeasured(t *testing.T) {
	block := func(number eth.Number) eth.Header { return eth.Header{Number: number, Timestamp: 12 * number} }
	var f finality
	f.note(block(1095), block(1000))
	f.note(block(1096), block(1032))
	if final := f.note(block(1095), block(1000)); final.Number != 1032 || f.delay() != 19*time.Minute {
		t.Errorf("block %d is final, after %s", final.Number, f.delay())
	}
	f.note(block(1300), block(1290))
	f.note(block(1500), block(1490))
	if f.delay() != 2*time.Minute {
		t.Errorf("over an hour later the delay is %s", f.delay())
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	load := func(flags ...string) error {
		typed, err := settings.Load[Settings](flags...)
		if err == nil && typed.Wanted() {
			_, err = New(typed, time.Now)
		}
		return err
	}
	url, router := "--evm-url=https://node.invalid", "--evm-router="+weth.String()
	if err := load(url, router, "--evm-finality=12", "--evm-tokens="+weth.String()+", "+weth.String()); err != nil {
		t.Error(err)
	}
	for name, flags := range map[string][]string{
		"--evm-url": {router}, "--evm-router": {url},
		"--evm-quote":        {url, router, "--evm-quote=USDC"},
		"--evm-tokens":       {url, router, "--evm-tokens=" + strings.Repeat(weth.String()+",", maxTokens+1)},
		"--evm-finality":     {url, router, "--evm-finality=latest"},
		"--evm-rate":         {url, router, "--evm-rate=4"},
		"--evm-block-range":  {url, router, "--evm-block-range=0"},
		"--evm-slippage-bps": {url, router, "--evm-slippage-bps=5001"},
	} {
		if err := load(flags...); err == nil || !strings.HasPrefix(err.Error(), name) {
			t.Errorf("%v: got %v", flags, err)
		}
	}
}
