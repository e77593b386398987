package hyperliquidtest

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/decred/dcrd/dcrec/secp256k1/v4/ecdsa"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

// throttledMillis is how often an address may send an order once its allowance is spent.
const throttledMillis = 10_000

var (
	minValue = decimal.Int(10)
	takerFee = decimal.Must("0.00045")
)

func signer(request *hyperliquid.Request) string {
	compact := []byte{request.Signature.V}
	for _, text := range []string{request.Signature.R, request.Signature.S} {
		number, ok := new(big.Int).SetString(text, 0)
		if !ok {
			return ""
		}
		compact = append(compact, number.FillBytes(make([]byte, 32))...)
	}
	hash, err := hyperliquid.ActionHash(request.Action, request.Nonce, nil, request.ExpiresAfter)
	if err != nil {
		return ""
	}
	key, _, err := ecdsa.RecoverCompact(compact, hyperliquid.Digest(hash, false))
	if err != nil {
		return ""
	}
	return hyperliquid.Address(key)
}

// exchange takes a nonce once, and a client id any number of times.
func (s *Server) exchange(body []byte) any {
	var request hyperliquid.Request
	s.decode(body, &request)
	s.weight++
	agent := signer(&request)
	nonce := fmt.Sprint(agent, request.Nonce)
	switch {
	case s.masters[agent] == "":
		return jsonx.Raw(Recording(s.t, "exchange_err_unknownSigner.json"))
	case s.nonces[nonce]:
		return object{"status": "err", "response": "Invalid nonce: duplicate nonce"}
	case request.ExpiresAfter != 0 && s.millis() > request.ExpiresAfter:
		return object{"status": "err", "response": "Action already expired"}
	}
	a := s.account(s.masters[agent])
	if a.requests >= a.requestCap() && s.millis()-a.lastRequest < throttledMillis {
		return object{"status": "err", "response": fmt.Sprintf(
			"Too many cumulative requests sent (%d > %d) for cumulative volume traded $%s.",
			a.requests+1, a.requestCap(), a.volume)}
	}
	s.nonces[nonce], a.requests, a.lastRequest = true, a.requests+1, s.millis()
	var statuses []object
	for _, order := range request.Action.Orders {
		statuses = append(statuses, s.place(a, order))
	}
	return object{"status": "ok", "response": object{"type": "order", "data": object{"statuses": statuses}}}
}

func (s *Server) place(a *account, order hyperliquid.WireOrder) object {
	asset, size, limit := s.asset(order.Asset), decimal.Must(order.Size), decimal.Must(order.Price)
	side, facing := "A", 0
	if order.Buy {
		side, facing = "B", 1
	}
	at, oid := s.nextEvent()
	end := func(status string, left decimal.Decimal) {
		a.orders[order.ClientID] = object{"status": status,
			"order": object{"coin": asset.Name, "oid": oid, "sz": left, "origSz": size, "timestamp": at}}
	}
	if status, message := a.refuse(&order, asset, signed(side, a.positions[asset.Name].size).Neg()); status != "" {
		end(status, size)
		return object{"error": fmt.Sprintf("%s asset=%d", message, order.Asset)}
	}

	var filled, value decimal.Decimal
	for b := s.books[asset.Name]; b != nil && len(b.Levels[facing]) > 0 && filled.Less(size); {
		best := &b.Levels[facing][0]
		if signed(side, best.Price.Sub(limit)).Sign() > 0 {
			break
		}
		if best.owner == a { // the venue prevents a self-trade by cancelling the resting order
			b.Levels[facing] = b.Levels[facing][1:]
			continue
		}
		part := decimal.Min(best.Size, size.Sub(filled))
		taken := s.fill(a, hyperliquid.WireFill{Coin: asset.Name, Side: side, Size: part,
			Price: best.Price, Time: at, OID: oid, Fee: part.Mul(best.Price).Mul(takerFee),
			Crossed: true, ClientID: order.ClientID})
		a.fills = append(a.fills, taken)
		if maker := best.owner; maker != nil {
			maker.fills = append(maker.fills, s.fill(maker, hyperliquid.WireFill{Coin: asset.Name,
				Side: bookSides[facing], Size: part, Price: best.Price, Time: at,
				OID: best.oid, TID: taken.TID, Hash: taken.Hash}))
		}
		filled, value = filled.Add(part), value.Add(part.Mul(best.Price))
		best.Size = best.Size.Sub(part)
		if best.Size.IsZero() {
			b.Levels[facing] = b.Levels[facing][1:]
		}
	}
	if filled.IsZero() {
		end("iocCancelRejected", size)
		return object{
			"error": fmt.Sprintf("Order could not immediately match against any resting orders. asset=%d", order.Asset),
		}
	}
	end("filled", size.Sub(filled))
	return object{"filled": object{"totalSz": filled, "avgPx": value.Div(filled), "oid": oid}}
}

// refuse applies the venue's rules for an order, of which closable would reduce the position.
func (a *account) refuse(
	order *hyperliquid.WireOrder, asset hyperliquid.Asset, closable decimal.Decimal,
) (status, message string) {
	size, limit := decimal.Must(order.Size), decimal.Must(order.Price)
	_, fraction, _ := strings.Cut(order.Price, ".")
	figures := len(strings.TrimLeft(strings.ReplaceAll(order.Price, ".", ""), "0"))
	switch {
	case a.refusal != "":
		return "rejected", a.refusal
	case asset.IsDelisted:
		return "rejected", "Trading is halted."
	case !order.ReduceOnly && a.funds[dexOf(asset.Name)].Add(a.spot()).IsZero():
		return "perpMarginRejected", "Insufficient margin to place order."
	case order.Type.Limit.TimeInForce != "Ioc":
		return "rejected", "The fake takes only Ioc orders."
	case len(fraction) > 6-asset.SzDecimals || fraction != "" && figures > 5 || limit.String() != order.Price:
		return "tickRejected", "Price must be divisible by tick size."
	case !size.MultipleOf(decimal.New(1, -asset.SzDecimals)) || size.String() != order.Size:
		return "rejected", "Order has invalid size."
	case order.ReduceOnly && closable.Less(size):
		return "reduceOnlyRejected", "Reduce only order would increase position."
	case size.Mul(limit).Less(minValue) && !closable.Equal(size):
		return "minTradeNtlRejected", "Order must have minimum value of $10."
	}
	return "", ""
}
