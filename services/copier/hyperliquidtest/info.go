package hyperliquidtest

import (
	"cmp"
	"slices"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

const fullPage = 2000

// weights are those of the requests that do not weigh 20.
var weights = map[string]int{
	"l2Book": 2, "allMids": 2, "clearinghouseState": 2, "spotClearinghouseState": 2, "orderStatus": 2, "userRole": 60,
}

func (s *Server) info(body []byte) any {
	var request struct {
		Type  string `json:"type"`
		User  string `json:"user"`
		Dex   string `json:"dex"`
		Coin  string `json:"coin"`
		OID   string `json:"oid"`
		Start int64  `json:"startTime"`
	}
	s.decode(body, &request)
	s.requests[request.Type]++
	s.weight += cmp.Or(weights[request.Type], 20)
	a, d := s.account(request.User), s.dex(request.Dex)
	if d == nil {
		return nil
	}
	switch request.Type {
	case "perpDexs":
		reply := []any{nil}
		for _, builder := range s.dexes[1:] {
			reply = append(reply, object{"name": builder.name, "deployerFeeScale": builder.feeScale})
		}
		return reply
	case "meta":
		return d.meta
	case "l2Book":
		return cmp.Or(s.books[request.Coin], &book{})
	case "allMids":
		return s.mids(d.name)
	case "frontendOpenOrders":
		return s.openOrders(a, d.name)
	case "clearinghouseState":
		return s.state(a, d.name)
	case "spotClearinghouseState":
		return object{"balances": []object{{"coin": "USDC", "total": a.spot()}}}
	case "userAbstraction":
		return a.mode
	case "userRateLimit":
		return object{"cumVlm": a.volume, "nRequestsUsed": a.requests,
			"nRequestsCap": a.requestCap(), "nRequestsSurplus": 0}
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

func (s *Server) mids(dex string) object {
	mids := object{}
	for coin, b := range s.books {
		if bids, asks := b.Levels[0], b.Levels[1]; dexOf(coin) == dex && len(bids) > 0 && len(asks) > 0 {
			mids[coin] = bids[0].Price.Add(asks[0].Price).Div(decimal.Int(2))
		}
	}
	return mids
}

func (s *Server) state(a *account, dex string) object {
	if a.staleReads > 0 {
		a.staleReads--
		return a.lastStates[dex]
	}
	var positions []object
	for coin, p := range a.positions {
		if dexOf(coin) == dex && !p.size.IsZero() {
			positions = append(positions, object{"type": "oneWay", "position": object{
				"coin": coin, "szi": p.size, "entryPx": p.entry, "cumFunding": object{"sinceOpen": p.funding},
			}})
		}
	}
	value, cash := a.funds[dex], a.cash[dex]
	s.shown = s.millis()
	if a.pooled() { // the documentation calls both meaningless
		value, cash = decimal.Decimal{}, decimal.Int(s.shown%1000*int64(len(positions)))
	}
	a.lastStates[dex] = object{"time": s.shown, "assetPositions": positions,
		"marginSummary": object{"accountValue": value, "totalRawUsd": cash}}
	return a.lastStates[dex]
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
	s.weight += size / 20
	for _, r := range rows[:size] {
		page = append(page, r.raw)
	}
	return page
}
