package hyperliquidtest

import (
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

func wireSide(side string) string { return map[string]string{"buy": "B", "sell": "A"}[side] }

func signed(side string, size decimal.Decimal) decimal.Decimal {
	if side == "A" {
		return size.Neg()
	}
	return size
}

// apply leaves spot markets out of the state, as the venue does. It returns the profit that the fill took.
func (a *account) apply(fill *hyperliquid.WireFill) (profit decimal.Decimal) {
	a.volume = a.volume.Add(fill.Size.Mul(fill.Price))
	if strings.ContainsAny(fill.Coin, "@#/") {
		return profit
	}
	p, start, change := a.positions[fill.Coin], *fill.Start, signed(fill.Side, fill.Size)
	p.size = start.Add(change)
	if start.Sign() == -change.Sign() {
		profit = signed(fill.Side, p.entry.Sub(fill.Price)).Mul(decimal.Min(fill.Size, start.Abs()))
	}
	switch {
	case p.size.Sign() != start.Sign():
		p = position{size: p.size, entry: fill.Price}
	case change.Sign() == start.Sign() && !p.size.IsZero():
		p.entry = p.entry.Mul(start).Add(fill.Price.Mul(change)).Div(p.size)
	}
	dex := dexOf(fill.Coin)
	a.positions[fill.Coin], a.cash[dex] = p, a.cash[dex].Sub(change.Mul(fill.Price))
	return profit
}

// nextEvent returns a time after every state that has been shown, and a new id.
func (s *Server) nextEvent() (int64, uint64) {
	s.shown = max(s.millis(), s.shown+1)
	s.lastID++
	return s.shown, s.lastID
}

// fill makes up the ids that the fill lacks.
func (s *Server) fill(a *account, fill hyperliquid.WireFill) row {
	if fill.OID == 0 {
		fill.Time, fill.OID = s.nextEvent()
	}
	if fill.TID == nil {
		s.lastID++
		fill.TID, fill.Hash = new(s.lastID), fmt.Sprintf("0x%064x", fill.OID)
	}
	fill.Start = new(a.positions[fill.Coin].size)
	fill.Profit = a.apply(&fill)
	return row{fill, jsonx.MustMarshal(fill)}
}

func trade(coin, side, size, price string, crossed bool) hyperliquid.WireFill {
	return hyperliquid.WireFill{
		Coin: coin, Side: wireSide(side), Size: decimal.Must(size), Price: decimal.Must(price), Crossed: crossed,
	}
}

// Trade has an account buy or sell, and leaves the book alone.
func (s *Server) Trade(user, coin, side, size, price string) {
	defer s.lock()()
	a := s.account(user)
	a.fills = append(a.fills, s.fill(a, trade(coin, side, size, price, true)))
}

// TradeResting is Trade for a resting order that the rest of the world has met, in the same block as the last event.
func (s *Server) TradeResting(user, coin, side, size, price string) {
	defer s.lock()()
	a, fill := s.account(user), trade(coin, side, size, price, false)
	s.lastID++
	fill.Time, fill.OID = s.shown, s.lastID
	a.fills = append(a.fills, s.fill(a, fill))
}

// TradeSlice is Trade for a slice of a TWAP order, which is listed apart.
func (s *Server) TradeSlice(user, coin, side, size, price string) {
	defer s.lock()()
	a := s.account(user)
	a.slices = append(a.slices, s.fill(a, trade(coin, side, size, price, true)))
}

// Liquidate closes an account's position at a price.
func (s *Server) Liquidate(user, coin, price string) {
	defer s.lock()()
	s.close(s.account(user), hyperliquid.WireFill{
		Coin: coin, Price: decimal.Must(price), Liquidation: &hyperliquid.Liquidation{User: user},
	})
}

// close gives a fill the side and size that end the account's position, if it has one.
func (s *Server) close(a *account, fill hyperliquid.WireFill) {
	size := a.positions[fill.Coin].size
	if size.IsZero() {
		return
	}
	fill.Side, fill.Size, fill.Crossed = "A", size.Abs(), true
	if size.Sign() < 0 {
		fill.Side = "B"
	}
	a.fills = append(a.fills, s.fill(a, fill))
}

// Publish makes recorded fills an account's, byte for byte, and moves the clock to the last.
func (s *Server) Publish(user string, fills []jsonx.Raw) {
	defer s.lock()()
	a := s.account(user)
	for _, raw := range fills {
		recorded := row{raw: raw}
		s.decode(raw, &recorded.WireFill)
		a.apply(&recorded.WireFill)
		a.fills, s.frozen = append(a.fills, recorded), recorded.Time
	}
}
