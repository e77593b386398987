package hyperliquidtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

const fullPage = 2000

// account has a fixed equity, so that a test can tell the size of every copy.
type account struct {
	mode          string
	equity, cash  decimal.Decimal
	positions     map[string]decimal.Decimal
	fills, slices []row
	orders        map[string]object // by client id
}

type row struct {
	hyperliquid.WireFill
	raw jsonx.Raw
}

func (s *Server) account(user string) *account {
	user = strings.ToLower(user)
	if s.accounts[user] == nil {
		s.accounts[user] = &account{mode: "default", positions: map[string]decimal.Decimal{}, orders: map[string]object{}}
	}
	return s.accounts[user]
}

func signed(side string, size decimal.Decimal) decimal.Decimal {
	if side == "A" {
		return size.Neg()
	}
	return size
}

// apply leaves spot markets and builder exchanges out of the state, as the venue does.
func (a *account) apply(fill *hyperliquid.WireFill) {
	if !strings.ContainsAny(fill.Coin, "@/:") {
		change := signed(fill.Side, fill.Size)
		a.positions[fill.Coin], a.cash = fill.Start.Add(change), a.cash.Sub(change.Mul(fill.Price))
	}
}

// nextEvent returns a time after every state that has been shown, and a new id.
func (s *Server) nextEvent() (int64, uint64) {
	s.shown = max(s.millis(), s.shown+1)
	s.lastID++
	return s.shown, s.lastID
}

func (s *Server) fill(a *account, fill hyperliquid.WireFill) row {
	s.lastID++
	fill.Start, fill.TID, fill.Hash = new(a.positions[fill.Coin]), new(s.lastID), fmt.Sprintf("0x%064x", fill.OID)
	a.apply(&fill)
	return row{fill, jsonx.MustMarshal(fill)}
}

func (s *Server) trade(a *account, coin, side, size, price string) row {
	at, oid := s.nextEvent()
	return s.fill(a, hyperliquid.WireFill{Coin: coin, Side: map[string]string{"buy": "B", "sell": "A"}[side],
		Size: decimal.Must(size), Price: decimal.Must(price), Time: at, OID: oid})
}

// Trade has an account buy or sell, and leaves the book alone.
func (s *Server) Trade(user, coin, side, size, price string) {
	defer s.lock()()
	a := s.account(user)
	a.fills = append(a.fills, s.trade(a, coin, side, size, price))
}

// TradeSlice is Trade for a slice of a TWAP order, which is listed apart.
func (s *Server) TradeSlice(user, coin, side, size, price string) {
	defer s.lock()()
	a := s.account(user)
	a.slices = append(a.slices, s.trade(a, coin, side, size, price))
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

// Position returns what an account holds of a coin.
func (s *Server) Position(user, coin string) string {
	defer s.lock()()
	return s.account(user).positions[coin].String()
}

func (s *Server) info(body []byte) any {
	var request struct {
		Type  string `json:"type"`
		User  string `json:"user"`
		Coin  string `json:"coin"`
		OID   string `json:"oid"`
		Start int64  `json:"startTime"`
	}
	s.decode(body, &request)
	s.requests[request.Type]++
	a := s.account(request.User)
	switch request.Type {
	case "meta":
		return s.rawMeta
	case "l2Book":
		return cmp.Or(s.books[request.Coin], &book{})
	case "allMids":
		return s.mids()
	case "clearinghouseState":
		return s.state(a)
	case "spotClearinghouseState":
		return object{"balances": []object{{"coin": "USDC", "total": a.equity}}}
	case "userAbstraction":
		return a.mode
	case "userRole":
		if master := s.masters[request.User]; master != "" {
			return object{"role": "agent", "data": object{"user": master}}
		}
		return object{"role": "missing"}
	case "userFillsByTime":
		return s.page(a.fills, request.Start)
	case "userTwapSliceFillsByTime":
		var reply []object
		for _, fill := range s.page(a.slices, request.Start) {
			reply = append(reply, object{"fill": fill, "twapId": 1})
		}
		return reply
	case "orderStatus":
		if order := a.orders[request.OID]; order != nil {
			return object{"status": "order", "order": order}
		}
		return jsonx.Raw(Recording(s.t, "orderStatus_unknownOid.json"))
	}
	s.t.Errorf("the fake venue does not know the request %s", body)
	return nil
}

func (s *Server) mids() object {
	mids := object{}
	for coin, b := range s.books {
		if bids, asks := b.Levels[0], b.Levels[1]; len(bids) > 0 && len(asks) > 0 {
			mids[coin] = bids[0].Price.Add(asks[0].Price).Div(decimal.Int(2))
		}
	}
	return mids
}

func (s *Server) state(a *account) object {
	var positions []object
	for coin, size := range a.positions {
		if !size.IsZero() {
			positions = append(positions, object{"type": "oneWay", "position": object{"coin": coin, "szi": size}})
		}
	}
	value := a.equity
	if a.mode == "unifiedAccount" {
		value = decimal.Decimal{}
	}
	s.shown = s.millis()
	return object{"time": s.shown, "assetPositions": positions, "marginSummary": object{"accountValue": value, "totalRawUsd": a.cash}}
}

func (s *Server) page(rows []row, from int64) (page []jsonx.Raw) {
	search := func(at int64) int {
		i, _ := slices.BinarySearchFunc(rows, at, func(r row, at int64) int { return cmp.Compare(r.Time, at) })
		return i
	}
	rows = rows[search(from):]
	size := min(len(rows), fullPage)
	if s.pageSize != nil && size > 0 {
		size = min(size, search(rows[0].Time+1)+s.pageSize())
	}
	for _, r := range rows[:size] {
		page = append(page, r.raw)
	}
	return page
}
