package exchange

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

// ImmediateOrCancel is the time in force of an order that never rests.
const ImmediateOrCancel = "ioc"

// Order holds the args of place.
type Order struct {
	Account     string  `json:"account,omitempty"`
	Market      string  `json:"market"`
	Side        string  `json:"side"`
	Price       decimal `json:"price"`
	Size        decimal `json:"size"`
	TimeInForce string  `json:"time_in_force,omitempty"`
	// KeepResting ends the order where it meets one of the same account, which is otherwise cancelled.
	KeepResting bool `json:"keep_resting,omitempty"`
	// ClientID makes placing idempotent: the same sender gets the first outcome again.
	ClientID string     `json:"client_id,omitempty"`
	Deadline *time.Time `json:"deadline,omitempty"`
}

// terms are what a repeat must have in common with its first. A later deadline makes no other order.
func (o *Order) terms() string {
	return fmt.Sprintf("%s %s %s at %s, %s", o.Side, o.Size, o.Market, o.Price, cmp.Or(o.TimeInForce, "gtc"))
}

// The statuses of an outcome.
const (
	StatusFilled    = "filled"
	StatusResting   = "resting"
	StatusCancelled = "cancelled" // what was not filled at once
	StatusRefused   = "refused"
	StatusDeferred  = "deferred" // the batch had used up its matches; place it again
)

// CodeExpired refuses an order that arrives after its deadline.
const CodeExpired = "order_expired"

// Outcome is what placing an order did at once.
type Outcome struct {
	Status  string  `json:"status"`
	OrderID int64   `json:"order_id,omitempty"`
	Filled  decimal `json:"filled"`
	Value   decimal `json:"value"`
	Code    string  `json:"code,omitempty"`
	Message string  `json:"message,omitempty"`
}

// placed is what is kept under a client id. Records of release 1 have no terms.
type placed struct {
	Outcome
	Terms string `json:"terms,omitempty"`
}

// answer gives a repeat the first outcome, which would tell another order that it had traded.
func (p placed) answer(again *Order) Outcome {
	if p.Terms == "" || p.Terms == again.terms() {
		return p.Outcome
	}
	return Outcome{Status: StatusRefused, Code: "client_id_reused", Message: fmt.Sprintf(
		"the client id %q was used for another order (%s), whose status was %s", again.ClientID, p.Terms, p.Status)}
}

func place(w *workset, order Order) error {
	outcome := w.placeAll([]Order{order})[0]
	if outcome.Status == StatusRefused {
		return indenture.Refuse(outcome.Code, "%s", outcome.Message)
	}
	w.Return(outcome)
	return nil
}

type batchArgs struct {
	Orders []Order `json:"orders"`
}

// placeMany lets each order stand or fall alone, so that one account cannot hold up the others.
func placeMany(w *workset, args batchArgs) error {
	w.Return(w.placeAll(args.Orders))
	return nil
}

func (w *workset) placeAll(orders []Order) []Outcome {
	var names []string
	var keys []indenture.Key
	for i := range orders {
		order := &orders[i]
		order.Account = cmp.Or(order.Account, w.Sender)
		names = append(names, order.Account)
		if order.ClientID != "" {
			keys = append(keys, indenture.Key{Key: clientKey(w.Sender, order)})
		}
	}
	w.loadAccounts(names...)
	earlier := map[string]placed{}
	for _, item := range w.GetMany(keys...) {
		if first := (placed{}); item.Decode(&first) {
			earlier[item.Key] = first
		}
	}
	outcomes := make([]Outcome, len(orders))
	for i := range orders {
		key := clientKey(w.Sender, &orders[i])
		if first, repeated := earlier[key]; repeated {
			outcomes[i] = first.answer(&orders[i])
			continue
		}
		outcomes[i] = w.placeOne(&orders[i])
		// A refusal is kept too, so that a copy of the order still under way cannot trade later.
		if orders[i].ClientID != "" && outcomes[i].Status != StatusDeferred {
			earlier[key] = placed{outcomes[i], orders[i].terms()}
			w.Put(key, earlier[key])
		}
	}
	return outcomes
}

func (w *workset) placeOne(order *Order) Outcome {
	if maxCallMatches-w.matches < minOrderMatches {
		return Outcome{Status: StatusDeferred}
	}
	market, err := w.market(order.Market)
	if err == nil {
		err = cmp.Or(w.checkAgent(order.Account), w.checkOrder(market, order))
	}
	if refusal, refused := errors.AsType[*indenture.Error](err); refused {
		return Outcome{Status: StatusRefused, Code: refusal.Code, Message: refusal.Message}
	}

	market.Orders++
	w.changed[MarketKey(market.Name)] = market
	account := w.edit(order.Account)
	account.balance(market.Base)
	account.balance(market.Quote)
	symbol, amount := market.escrow(order.Side, order.Size, order.Price)
	funds := account.balance(symbol)
	funds.Free, funds.Locked = funds.Free.Sub(amount), funds.Locked.Add(amount)

	taker := &Resting{
		market.Orders, order.Account, market.Name, order.Side, order.Price, order.Size, order.ClientID, w.Time,
	}
	value, crossed := w.match(market, taker, order.KeepResting)
	outcome := Outcome{Status: StatusFilled, OrderID: taker.ID, Filled: order.Size.Sub(taker.Size), Value: value}
	switch {
	case taker.Size.Sign() == 0:
	case crossed || order.TimeInForce == ImmediateOrCancel:
		outcome.Status = StatusCancelled
		w.release(market, taker, taker.Size)
	default:
		outcome.Status = StatusResting
		w.rest(taker)
	}
	return outcome
}

func (w *workset) checkOrder(market *Market, order *Order) error {
	account, mayRest := w.account(order.Account), order.TimeInForce != ImmediateOrCancel
	switch value := order.Size.Mul(order.Price); {
	case order.Deadline != nil && w.Time.After(*order.Deadline):
		return indenture.Refuse(CodeExpired, "the order's deadline has passed")
	case order.Price.Sign() <= 0 || order.Price.Cmp(priceBound) >= 0 || !isMultiple(order.Price, market.Tick):
		return indenture.Refuse("invalid_price", "the price must be a multiple of %s, above zero and below 10^%d, "+
			"unlike %s", market.Tick, priceDigits, order.Price)
	case order.Size.Sign() <= 0 || !isMultiple(order.Size, market.Lot):
		return indenture.Refuse("invalid_size", "the size must be a multiple of %s and above zero, unlike %s",
			market.Lot, order.Size)
	case value.Cmp(market.MinValue) < 0 && (mayRest || order.Side == Buy): // a small holding can always be sold
		return indenture.Refuse("below_minimum", "the order is worth %s %s, and the least is %s", value, market.Quote,
			market.MinValue)
	case mayRest && account.OpenOrders >= MaxOpenOrders:
		return indenture.Refuse("too_many_orders", "an account has at most %d open orders", MaxOpenOrders)
	}
	symbol, amount := market.escrow(order.Side, order.Size, order.Price)
	return cmp.Or(account.checkFunds(order.Account, symbol, amount), account.checkRoom(market.Base),
		account.checkRoom(market.Quote))
}
