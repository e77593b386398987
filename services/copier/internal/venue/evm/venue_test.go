//go:build full

package evm_test

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/evmtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
	"github.com/indenture/indenture/services/copier/internal/venue/venuetest"
)

func TestSuite(t *testing.T) {
	venuetest.Run(t, func(t *testing.T) venuetest.World {
		r := newRig(t)
		offer := func(string) { r.SetPool(r.gold, r.Quote, "1000000", "99600000") }
		offer("")
		return venuetest.World{
			Venue: r.venue, Leader: r.leader.String(), Follower: r.follower.String(), AgentKey: r.follower.Key,
			Market: r.gold.String(), Pool: true, Settle: r.Settle, Offer: offer,
			LeaderBuys: func(size string) {
				r.Buy(r.leader, r.gold, size)
				r.Settle()
			},
		}
	})
}

func TestPlay(t *testing.T) {
	venuetest.Play(t, func(t *testing.T) venuetest.Arena {
		t.Parallel()
		a := &arena{
			Chain: evmtest.Start(t), t: t, tokens: map[string]evmtest.Token{}, wallets: map[string]evmtest.Wallet{},
		}
		return a.open()
	})
}

type arena struct {
	*evmtest.Chain
	t       *testing.T
	leader  evmtest.Wallet
	markets []string
	tokens  map[string]evmtest.Token
	wallets map[string]evmtest.Wallet
	// clock is the newest block's time, since the chain gains a second with each block.
	clock atomic.Int64
}

func (a *arena) open() venuetest.Arena {
	a.leader = a.NewWallet("99990")
	a.wallets[a.leader.String()] = a.leader
	a.Approve(a.leader, a.Quote)
	for range 2 {
		token := a.NewMarket()
		a.Approve(a.leader, token)
		a.tokens[token.String()], a.markets = token, append(a.markets, token.String())
	}
	var followers []venuetest.Follower
	for range 3 {
		wallet := a.NewWallet("9990")
		a.wallets[wallet.String()] = wallet
		followers = append(followers, venuetest.Follower{
			Owner: "owner", Account: wallet.String(), AgentKey: wallet.Key,
		})
	}
	a.settle()
	return venuetest.Arena{
		Open: a.venue, Leader: a.leader.String(), Followers: followers, Markets: a.markets, Now: a.now,
		Move: a.move, Trade: a.trade, Position: a.position, Refuse: a.refuse, Tick: a.tick,
		Upsets: []func(*rand.Rand){a.reorganise, a.reorganise, a.congest, a.withdraw},
	}
}

func (a *arena) now() time.Time { return time.Unix(a.clock.Load(), 0) }

func (a *arena) venue() venue.Venue {
	v, err := evm.New(settingsFor(a.Chain), a.now)
	if err != nil {
		a.t.Fatal(err)
	}
	return v
}

func (a *arena) tick() {
	a.Mine()
	a.clock.Store(a.Head().Time().Unix())
}

// settle also puts what the test has set beyond the reach of reorganise.
func (a *arena) settle() {
	for range evmtest.Depth {
		a.tick()
	}
}

func (a *arena) move(market string, price decimal.Decimal, thin bool) {
	depth := decimal.Int(1_000_000)
	if thin {
		depth = decimal.Int(1)
	}
	a.SetPool(a.tokens[market], a.Quote, depth.String(), depth.Mul(price).String())
	a.settle()
}

func (a *arena) trade(market string, side rules.Side, size decimal.Decimal) {
	if side == rules.Buy {
		a.Buy(a.leader, a.tokens[market], size.String())
		return
	}
	// A purchase is not exact, so the last sale takes the fraction along.
	if held := a.position(a.leader.String(), market); held.Sub(size).Less(decimal.Int(1)) {
		size = held
	}
	a.Swap(a.leader, size.String(), a.tokens[market], a.Quote)
}

func (a *arena) position(account, market string) decimal.Decimal {
	return a.Balance(a.tokens[market], a.wallets[account].Address)
}

func (a *arena) refuse(follower string, refuse bool) {
	a.Freeze(a.Quote, a.wallets[follower].Address, refuse)
	a.settle()
}

// busy has the leader buy, and waits until a copy is on its way, if one comes.
func (a *arena) busy(random *rand.Rand) {
	market := a.markets[random.IntN(len(a.markets))]
	a.move(market, decimal.Int(100), false)
	a.trade(market, rules.Buy, decimal.Int(5))
	for range 10 {
		a.tick()
		for _, wallet := range a.wallets {
			if a.Waiting(wallet) > 0 {
				return
			}
		}
	}
}

// reorganise replaces the blocks that are not final, with the copies in them. Their transactions are
// mined again, or lost.
func (a *arena) reorganise(random *rand.Rand) {
	if random.IntN(3) > 0 {
		a.busy(random)
		a.tick()
	}
	a.Rewind(evmtest.Depth)
	if random.IntN(2) == 0 {
		a.Drop()
	}
	a.settle()
}

// congest mines nothing of the followers' for a while, which may be past their deadlines.
func (a *arena) congest(random *rand.Rand) {
	a.busy(random)
	a.DemandTip(1e15)
	for range 1 + random.IntN(4) {
		a.Pass(45 * time.Second)
		a.tick()
	}
	a.DemandTip(1)
}

func (a *arena) withdraw(random *rand.Rand) {
	token := a.tokens[a.markets[random.IntN(len(a.markets))]]
	half := a.Balance(token, a.leader.Address).Div(decimal.Int(2)).Truncate(0)
	a.Transact(a.leader,
		evmtest.To(token.Address, "transfer(address,uint256)", eth.Address{1}, token.Units(half.String())))
	a.SetBalance(a.Quote, a.leader.Address,
		a.Balance(a.Quote, a.leader.Address).Add(half.Mul(decimal.Int(100))).String())
}
