package exchange

import (
	"cmp"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

// Resting is an order in the book. Its Size is what is left.
type Resting struct {
	ID       int64     `json:"order_id"`
	Account  string    `json:"account"`
	Market   string    `json:"market"`
	Side     string    `json:"side"`
	Price    decimal   `json:"price"`
	Size     decimal   `json:"size"`
	ClientID string    `json:"client_id,omitempty"`
	Time     time.Time `json:"time"`
}

// firstPage is small because most orders meet only the best few.
const firstPage = 8

// bookSide is the front of one side of a book, as far as a call has read it.
type bookSide struct {
	orders []*Resting
	unread indenture.Range
	ended  bool
}

// best returns the order that is next in line, or nil.
func (w *workset) best(market, side string) *Resting {
	prefix := bookPrefix(market, side)
	front := w.sides[prefix]
	if front == nil {
		front = &bookSide{unread: indenture.Range{Prefix: prefix, Limit: firstPage}}
		w.sides[prefix] = front
	}
	for {
		switch {
		case len(front.orders) > 0 && front.orders[0].Size.Sign() > 0:
			return front.orders[0]
		case len(front.orders) > 0:
			front.orders = front.orders[1:]
		case front.ended:
			return nil
		default:
			w.readOn(front)
		}
	}
}

func (w *workset) readOn(front *bookSide) {
	page := w.Page(front.unread)
	front.unread.After, front.unread.Limit, front.ended = page.Next, min(4*front.unread.Limit, minOrderMatches),
		page.Next == ""
	for _, item := range page.Items {
		order := new(Resting)
		item.Decode(order)
		front.orders = append(front.orders, order)
	}
}

// loadMakers reads in one round trip the accounts of the orders at hand that a taker will meet.
func (w *workset) loadMakers(taker *Resting) {
	var names []string
	left := taker.Size
	for _, maker := range w.sides[bookPrefix(taker.Market, opposite(taker.Side))].orders {
		if left.Sign() <= 0 || !crosses(taker, maker) {
			break
		}
		names, left = append(names, maker.Account), left.Sub(maker.Size)
	}
	w.loadAccounts(names...)
}

// rest puts an order, whose funds are locked, into the book.
func (w *workset) rest(order *Resting) {
	w.edit(order.Account).OpenOrders++
	w.Put(bookKey(order), order)
	w.Put(orderKey(order.Account, order.Market, order.ID), bookKey(order))
	delete(w.sides, bookPrefix(order.Market, order.Side)) // it may belong ahead of what was read
	w.Emit("rested", order)
}

// shrink stores what is left of an order in the book.
func (w *workset) shrink(order *Resting) {
	if order.Size.Sign() > 0 {
		w.Put(bookKey(order), order)
		return
	}
	w.edit(order.Account).OpenOrders--
	w.Delete(bookKey(order))
	w.Delete(orderKey(order.Account, order.Market, order.ID))
}

// release unlocks the funds behind a part of an order, and takes that part off it.
func (w *workset) release(market *Market, order *Resting, size decimal) {
	symbol, amount := market.escrow(order.Side, size, order.Price)
	balance := w.edit(order.Account).balance(symbol)
	balance.Free, balance.Locked, order.Size = balance.Free.Add(amount), balance.Locked.Sub(amount),
		order.Size.Sub(size)
}

func (w *workset) withdrawOrder(market *Market, order *Resting) {
	w.Emit("cancelled", order)
	w.release(market, order, order.Size)
	w.shrink(order)
}

type cancelArgs struct {
	Account string `json:"account,omitempty"`
	Market  string `json:"market"`
	ID      int64  `json:"order_id"`
}

func cancel(w *workset, args cancelArgs) error {
	name := cmp.Or(args.Account, w.Sender)
	market, err := w.market(args.Market)
	err = cmp.Or(err, w.checkAgent(name))
	if err != nil {
		return err
	}
	var key string
	if !w.Get(orderKey(name, args.Market, args.ID), &key) {
		return indenture.Refuse("unknown_order", "%s has no open order %d in %s; it may be filled or cancelled", name,
			args.ID, args.Market)
	}
	var order Resting
	w.Get(key, &order)
	w.Return(order)
	w.withdrawOrder(market, &order)
	return nil
}
