package main

import (
	"slices"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

// The states of an invoice.
const (
	issued   = "issued"
	accepted = "accepted"
	paid     = "paid"
)

type invoice struct {
	ID       string            `json:"id"`
	Supplier string            `json:"supplier"`
	Buyer    string            `json:"buyer"`
	Amount   indenture.Decimal `json:"amount"`
	Due      time.Time         `json:"due"`
	State    string            `json:"state"`
	// Payee is the supplier, until a bank buys the invoice.
	Payee string `json:"payee"`
	// Banks may see it and make offers. After a sale only the payee is left.
	Banks []string `json:"banks"`
}

func (i invoice) parties() []string { return append([]string{i.Supplier, i.Buyer}, i.Banks...) }

// load answers a stranger as if there were no such invoice, since a contract reads all its own keys whoever calls.
func load(c *indenture.Call, id string) (invoice, error) {
	var i invoice
	if !c.Get("invoice:"+id, &i) ||
		c.Sender != c.Receiver && !slices.Contains(i.parties(), c.Organisation(c.Sender)) {
		return invoice{}, indenture.Refuse("unknown_invoice", "there is no invoice %q", id)
	}
	return i, nil
}

// loadForSales is load for the supplier's sales staff.
func loadForSales(c *indenture.Call, id string) (invoice, error) {
	i, err := load(c, id)
	if err == nil && !c.HasOrganisationRole(c.Sender, i.Supplier, "sales") {
		err = indenture.Refuse("not_allowed", "this takes the role sales at %s", i.Supplier)
	}
	return i, err
}

// loadForBuyer is load for the buyer's own account, which no member can use alone if it is under shared control.
func loadForBuyer(c *indenture.Call, id, state string) (invoice, error) {
	i, err := load(c, id)
	switch {
	case err != nil:
	case c.Sender != i.Buyer:
		err = indenture.Refuse("not_allowed", "only the account %s can do this", i.Buyer)
	case i.State != state:
		err = indenture.Refuse("wrong_state", "the invoice is %s", i.State)
	}
	return i, err
}

// save names no audience for the record, since abi.json does.
func (i invoice) save(c *indenture.Call) {
	c.Put("invoice:"+i.ID, i)
	c.EmitFor(indenture.For(i.parties()...), "changed", map[string]string{"invoice": i.ID, "state": i.State})
}

type invoiceArgs struct {
	Invoice string `json:"invoice"`
}

type issueArgs struct {
	Number string            `json:"number"`
	Buyer  string            `json:"buyer"`
	Amount indenture.Decimal `json:"amount"`
	Due    time.Time         `json:"due"`
	Banks  []string          `json:"banks,omitempty"`
}

func issue(c *indenture.Call, args issueArgs) error {
	supplier := c.Organisation(c.Sender)
	id := supplier + ":" + args.Number
	switch {
	case supplier == "" || !c.HasOrganisationRole(c.Sender, supplier, "sales"):
		return indenture.Refuse("not_allowed", "this takes the role sales in an organisation")
	case c.Get("invoice:"+id, nil):
		return indenture.Refuse("number_used", "the invoice %s exists", id)
	case args.Amount.Sign() <= 0:
		return indenture.Refuse("invalid_amount", "the amount must be above zero")
	}
	for _, name := range append([]string{args.Buyer}, args.Banks...) {
		if c.Organisation(name) != name {
			return indenture.Refuse("unknown_organisation", "%q is no organisation", name)
		}
	}
	invoice{
		ID: id, Supplier: supplier, Buyer: args.Buyer, Amount: args.Amount, Due: args.Due, State: issued,
		Payee: supplier, Banks: args.Banks,
	}.save(c)
	c.Return(id)
	return nil
}

// acceptArgs repeats the amount, so that a proposal shows its approvers what they promise.
type acceptArgs struct {
	Invoice string            `json:"invoice"`
	Amount  indenture.Decimal `json:"amount"`
}

func accept(c *indenture.Call, args acceptArgs) error {
	i, err := loadForBuyer(c, args.Invoice, issued)
	if err != nil {
		return err
	}
	if args.Amount.Cmp(i.Amount) != 0 {
		return indenture.Refuse("wrong_amount", "the invoice is for %s", i.Amount)
	}
	i.State = accepted
	i.schedule(c)
	return nil
}

type bringForwardArgs struct {
	Invoice string    `json:"invoice"`
	Due     time.Time `json:"due"`
}

func bringForward(c *indenture.Call, args bringForwardArgs) error {
	i, err := loadForBuyer(c, args.Invoice, accepted)
	if err != nil {
		return err
	}
	if !args.Due.Before(i.Due) {
		return indenture.Refuse("not_earlier", "the invoice is due at %s", i.Due.Format(time.RFC3339))
	}
	i.Due = args.Due
	i.schedule(c)
	return nil
}

// schedule replaces the invoice's earlier scheduled action, which has the same name.
func (i invoice) schedule(c *indenture.Call) {
	c.Schedule(i.ID, i.Due, c.Receiver, "settle", invoiceArgs{i.ID})
	i.save(c)
}
