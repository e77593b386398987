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
func (d *desk) best(market, side string) *Resting {
	prefix := bookPrefix(market, side)
	front := d.sides[prefix]
	if front == nil {
		front = &bookSide{unread: indenture.Range{Prefix: prefix, Limit: firstPage}}
		d.sides[prefix] = front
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
			d.readOn(front)
		}
	}
}

func (d *desk) readOn(front *bookSide) {
	page := d.Page(front.unread)
	front.unread.After, front.unread.Limit, front.ended = page.Next, min(4*front.unread.Limit, minOrderMatches),
		page.Next == ""
	var makers []string
	for _, item := range page.Items {
		order := new(Resting)
		item.Decode(order)
		front.orders, makers = append(front.orders, order), append(makers, order.Account)
	}
	d.loadAccounts(makers...)
}

// rest puts an order, whose funds are locked, into the book.
func (d *desk) rest(order *Resting) {
	d.edit(order.Account).OpenOrders++
	d.Put(bookKey(order), order)
	d.Put(orderKey(order.Account, order.Market, order.ID), bookKey(order))
	delete(d.sides, bookPrefix(order.Market, order.Side)) // it may belong ahead of what was read
	d.Emit("rested", order)
}

// shrink stores what is left of an order in the book.
func (d *desk) shrink(order *Resting) {
	if order.Size.Sign() > 0 {
		d.Put(bookKey(order), order)
		return
	}
	d.edit(order.Account).OpenOrders--
	d.Delete(bookKey(order))
	d.Delete(orderKey(order.Account, order.Market, order.ID))
}

// release unlocks the funds behind a part of an order, and takes that part off it.
func (d *desk) release(market *Market, order *Resting, size decimal) {
	symbol, amount := market.escrow(order.Side, size, order.Price)
	balance := d.edit(order.Account).balance(symbol)
	balance.Free, balance.Locked, order.Size = balance.Free.Add(amount), balance.Locked.Sub(amount),
		order.Size.Sub(size)
}

func (d *desk) withdrawOrder(market *Market, order *Resting) {
	d.Emit("cancelled", order)
	d.release(market, order, order.Size)
	d.shrink(order)
}

type cancelArgs struct {
	Account string `json:"account"`
	Market  string `json:"market"`
	ID      int64  `json:"order_id"`
}

func cancel(d *desk, args cancelArgs) error {
	name := cmp.Or(args.Account, d.Sender)
	market, err := d.market(args.Market)
	if err = cmp.Or(err, d.checkAgent(name)); err != nil {
		return err
	}
	var key string
	if !d.Get(orderKey(name, args.Market, args.ID), &key) {
		return indenture.Refuse("unknown_order", "%s has no open order %d in %s; it may be filled or cancelled", name,
			args.ID, args.Market)
	}
	var order Resting
	d.Get(key, &order)
	d.Return(order)
	d.withdrawOrder(market, &order)
	return nil
}
