package hyperliquidtest

import (
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

type dex struct {
	name, feeScale string
	meta           hyperliquid.Meta
}

// builderDexes are xyz, whose CL is in growth mode, flx, whose margin is not USDC, and io.
func builderDexes() []*dex {
	list := func(collateral int, assets ...hyperliquid.Asset) hyperliquid.Meta {
		return hyperliquid.Meta{Universe: assets, Collateral: collateral}
	}
	return []*dex{
		{"xyz", "1.0", list(0, hyperliquid.Asset{Name: "xyz:TSLA", SzDecimals: 3},
			hyperliquid.Asset{Name: "xyz:CL", SzDecimals: 3, GrowthMode: "enabled"})},
		{"flx", "1.0", list(360, hyperliquid.Asset{Name: "flx:OIL", SzDecimals: 2})},
		{"io", "0.5", list(0, hyperliquid.Asset{Name: "io:ANTH", SzDecimals: 2})},
	}
}

func dexOf(coin string) string { return coin[:max(0, strings.Index(coin, ":"))] }

func (s *Server) dex(name string) *dex {
	if at := slices.IndexFunc(s.dexes, func(d *dex) bool { return d.name == name }); at >= 0 {
		return s.dexes[at]
	}
	return nil
}

// asset finds the market that an order names by its id.
func (s *Server) asset(id int) hyperliquid.Asset {
	if id < 100_000 {
		return s.dexes[0].meta.Universe[id]
	}
	return s.dexes[(id-100_000)/10_000].meta.Universe[id%10_000]
}

type level struct {
	Price decimal.Decimal `json:"px"`
	Size  decimal.Decimal `json:"sz"`
	// owner is nil for an order of the rest of the world.
	owner *account
	oid   uint64
}

type book struct {
	Levels [2][]level `json:"levels"` // bids, asks
}

// bookSides are the sides of orders, in the order of a book's levels.
var bookSides = [2]string{"B", "A"}

// SetBook replaces a coin's book by one level a side.
func (s *Server) SetBook(coin, bid, ask, size string) {
	defer s.lock()()
	one := func(price string) []level { return []level{{Price: decimal.Must(price), Size: decimal.Must(size)}} }
	s.books[coin] = &book{[2][]level{one(bid), one(ask)}}
}

// Rest puts an account's order into a book that has been set, ahead of the others at its price.
func (s *Server) Rest(user, coin, side, size, price string) {
	defer s.lock()()
	_, oid := s.nextEvent()
	levels := &s.books[coin].Levels[slices.Index(bookSides[:], wireSide(side))]
	*levels = slices.Insert(*levels, 0, level{decimal.Must(price), decimal.Must(size), s.account(user), oid})
	slices.SortStableFunc(*levels, func(a, b level) int { return signed(wireSide(side), b.Price.Sub(a.Price)).Sign() })
}

// SetStop gives an account a stop order, which is listed among its open orders and is not in the book.
func (s *Server) SetStop(user, coin, side, price string) {
	defer s.lock()()
	a := s.account(user)
	a.stops = append(a.stops, object{"coin": coin, "side": wireSide(side), "limitPx": price, "isTrigger": true})
}

// Resting counts an account's open orders on the venue's own dex.
func (s *Server) Resting(user string) int {
	defer s.lock()()
	return len(s.openOrders(s.account(user), ""))
}

func (s *Server) openOrders(a *account, dex string) (orders []object) {
	for _, stop := range a.stops {
		if dexOf(stop["coin"].(string)) == dex {
			orders = append(orders, stop)
		}
	}
	for coin, b := range s.books {
		for i, side := range bookSides {
			for _, l := range b.Levels[i] {
				if l.owner == a && dexOf(coin) == dex {
					orders = append(orders, object{"coin": coin, "side": side,
						"limitPx": l.Price, "sz": l.Size, "isTrigger": false})
				}
			}
		}
	}
	return orders
}

// Delist ends a market, and settles every position in it at a price.
func (s *Server) Delist(coin, price string) {
	defer s.lock()()
	universe := s.dex(dexOf(coin)).meta.Universe
	at := slices.IndexFunc(universe, func(asset hyperliquid.Asset) bool { return asset.Name == coin })
	universe[at].IsDelisted = true
	delete(s.books, coin)
	for _, a := range s.accounts {
		s.close(a, hyperliquid.WireFill{Coin: coin, Price: decimal.Must(price), Direction: hyperliquid.Settlement})
	}
}
