package onledger_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/onledger"
	"github.com/indenture/indenture/services/copier/internal/venue/venuetest"
)

// exchange is two markets under names of their own, which admin makes.
type exchange struct {
	maker   *stacktest.Client
	quote   string
	traders map[string]*stacktest.Client
	resting map[string][]string
}

func (e *exchange) open(name, deposit string) string {
	trader := e.maker.CreateAccount(name)
	e.maker.Call("token", "issue", object{"to": name, "symbol": e.quote, "amount": deposit}).Want(http.StatusOK)
	trader.Call("token", "transfer", object{"to": "exchange", "symbol": e.quote, "amount": deposit}).Want(http.StatusOK)
	trader.Call("exchange", "grant", object{"agent": "agent"}).Want(http.StatusOK)
	e.traders[name] = trader
	return name
}

func (e *exchange) move(market string, price decimal.Decimal, thin bool) {
	for _, id := range e.resting[market] {
		e.maker.Call("exchange", "cancel", `{"market":"`+market+`","order_id":`+id+`}`) // it may be filled
	}
	e.resting[market] = nil
	size := "100000"
	if thin {
		size = "0.02"
	}
	for side, price := range map[string]decimal.Decimal{"buy": price.Sub(decimal.Must("0.1")), "sell": price} {
		placed := e.maker.Call("exchange", "place",
			object{"market": market, "side": side, "price": price, "size": size})
		e.resting[market] = append(e.resting[market], placed.Want(http.StatusOK).Field("result.order_id"))
	}
}

func (e *exchange) position(account, market string) decimal.Decimal {
	base, _, _ := strings.Cut(market, "/")
	var stored struct {
		Value struct {
			Balances map[string]struct {
				Free decimal.Decimal `json:"free"`
			} `json:"balances"`
		} `json:"value"`
	}
	e.maker.Get("/v1/state/exchange/account:" + account).Want(http.StatusOK).Decode(&stored)
	return stored.Value.Balances[base].Free
}

func TestFollowersEndAtTheirTargets(t *testing.T) {
	stack := stacktest.Dev(t)
	key, err := keyfile.NewEd25519()
	if err != nil {
		t.Fatal(err)
	}
	stack.Admin.Post("/v1/accounts", object{"name": "agent",
		"public_key": keyfile.Public(key)}).Want(http.StatusCreated)
	games := 0
	venuetest.Play(t, func(t *testing.T) venuetest.Arena {
		games++
		e := &exchange{
			maker: stacktest.NewClient(t, stack.URL, stack.Admin.Key), quote: fmt.Sprint("USD", games),
			traders: map[string]*stacktest.Client{}, resting: map[string][]string{},
		}
		e.maker.CreateToken(e.quote, "100000000", "exchange")
		leader := e.open(fmt.Sprint("leader", games), "100000")
		arena := venuetest.Arena{
			Open:   func() venue.Venue { return onledger.New(stack.Admin.Ledger(), "agent", key, time.Now) },
			Leader: leader, Move: e.move, Position: e.position,
			Trade: func(market string, side rules.Side, size decimal.Decimal) {
				limit := decimal.Int(100).Add(side.Signed(decimal.Int(5)))
				e.traders[leader].Call("exchange", "place",
					object{"market": market, "side": side, "price": limit, "size": size}).Want(http.StatusOK)
			},
			Refuse: func(follower string, refuse bool) {
				action := map[bool]string{true: "revoke", false: "grant"}[refuse]
				e.traders[follower].Call("exchange", action, object{"agent": "agent"}).Want(http.StatusOK)
			},
		}
		for _, name := range []string{"GOLD", "OIL"} {
			base := fmt.Sprint(name, games)
			e.maker.CreateToken(base, "1000000", "exchange")
			e.maker.Call("exchange", "create_market",
				object{"base": base, "quote": e.quote, "lot": "0.01", "tick": "0.01"}).Want(http.StatusOK)
			arena.Markets = append(arena.Markets, base+"/"+e.quote)
		}
		for i := range 3 {
			name := e.open(fmt.Sprint("follower", games, "-", i), "10000")
			arena.Followers = append(arena.Followers, venuetest.Follower{Owner: name, Account: name})
		}
		// The leader withdraws half of a position, and deposits its value so that its equity stays.
		arena.Upsets = append(arena.Upsets, func(random *rand.Rand) {
			market := arena.Markets[random.IntN(len(arena.Markets))]
			base, _, _ := strings.Cut(market, "/")
			if half := e.position(leader, market).Div(decimal.Int(2)).Truncate(0); !half.IsZero() {
				value := half.Mul(decimal.Int(100))
				e.maker.Call("token", "issue",
					object{"to": leader, "symbol": e.quote, "amount": value}).Want(http.StatusOK)
				e.traders[leader].Call("token", "transfer",
					object{"to": "exchange", "symbol": e.quote, "amount": value}).Want(http.StatusOK)
				e.traders[leader].Call("exchange", "withdraw",
					object{"symbol": base, "amount": half}).Want(http.StatusOK)
			}
		})
		return arena
	})
}
