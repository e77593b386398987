package onledger_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/onledger"
	"github.com/indenture/indenture/services/copier/internal/venue/venuetest"
)

type object = map[string]any

func TestVenue(t *testing.T) {
	stack := stacktest.Dev(t)
	key, err := keyfile.NewEd25519()
	if err != nil {
		t.Fatal(err)
	}
	stack.Admin.Post("/v1/accounts", object{"name": "agent", "public_key": keyfile.Public(key)}).
		Want(http.StatusCreated)
	v, worlds := onledger.New(stack.Admin.Ledger(), "agent", key, time.Now), 0

	open := func(t *testing.T) venuetest.World {
		worlds++
		maker := stacktest.NewClient(t, stack.URL, stack.Admin.Key)
		base, quote := fmt.Sprint("GOLD", worlds), fmt.Sprint("USD", worlds)
		market := base + "/" + quote
		leader, follower := maker.CreateAccount(fmt.Sprint("leader", worlds)),
			maker.CreateAccount(fmt.Sprint("follower", worlds))
		maker.CreateToken(base, "1000", "exchange")
		maker.CreateToken(quote, "10000", "exchange", leader.Name, follower.Name)
		for account, amount := range map[*stacktest.Client]string{leader: "10000", follower: "1000"} {
			account.Call("token", "transfer", object{"to": "exchange", "symbol": quote, "amount": amount}).
				Want(http.StatusOK)
		}
		maker.Call("exchange", "create_market", object{"base": base, "quote": quote, "lot": "0.01", "tick": "0.5"}).
			Want(http.StatusOK)
		follower.Call("exchange", "grant", object{"agent": "agent"}).Want(http.StatusOK)

		var resting []string
		return venuetest.World{
			Venue: v, Owner: follower.Name, Leader: leader.Name, Follower: follower.Name, Market: market,
			Offer: func(size string) {
				for _, id := range resting {
					maker.Call("exchange", "cancel", `{"market":"`+market+`","order_id":`+id+`}`) // it may be filled
				}
				for side, price := range map[string]string{"buy": "99", "sell": "100"} {
					placed := maker.Call("exchange", "place",
						object{"market": market, "side": side, "price": price, "size": size})
					resting = append(resting, placed.Want(http.StatusOK).Field("result.order_id"))
				}
			},
			LeaderBuys: func(size string) {
				leader.Call("exchange", "place", object{"market": market, "side": "buy", "price": "100", "size": size}).
					Want(http.StatusOK)
			},
		}
	}
	venuetest.Run(t, open)

	t.Run("a fill waits until its block is irreversible", func(t *testing.T) {
		world := open(t)
		world.Offer("9")
		world.LeaderBuys("1")
		before := stack.Admin.Get("/v1/ledger").Field("irreversible")
		world.LeaderBuys("2")
		// The proxy stands for validators who have yet to cosign the newest block.
		var cosigned atomic.Bool
		target, _ := url.Parse(stack.URL)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/v1/ledger" && !cosigned.Load() {
				fmt.Fprintf(w, `{"irreversible":%s}`, before)
				return
			}
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}))
		defer proxy.Close()
		feed := onledger.New(stack.Admin.At(proxy.URL).Ledger(), "agent", key, time.Now).Watch(world.Leader)
		// The third poll is of a ledger that was restored, where that block's number is not irreversible.
		for _, want := range []int{1, 2, 1} {
			if reply, err := feed.Poll(t.Context(), venue.PollQuery{}); err != nil || len(reply.Fills) != want {
				t.Errorf("got %d fills, want %d: %v", len(reply.Fills), want, err)
			}
			cosigned.Store(want == 1)
		}
	})
}
