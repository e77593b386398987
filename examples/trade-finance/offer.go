package main

import (
	"slices"

	indenture "github.com/indenture/indenture/sdk/go"
)

// An offer is a record of its own, since its audience is smaller than the invoice's.
type offer struct {
	Invoice  string            `json:"invoice"`
	Supplier string            `json:"supplier"`
	Bank     string            `json:"bank"`
	Price    indenture.Decimal `json:"price"`
	Chosen   bool              `json:"chosen"`
}

func offerKey(invoice, bank string) string { return "offer:" + invoice + ":" + bank }

func (i invoice) forSale() bool { return i.State == accepted && i.Payee == i.Supplier }

type offerArgs struct {
	Invoice string            `json:"invoice"`
	Price   indenture.Decimal `json:"price"`
}

// makeOffer replaces the bank's earlier offer, so the supplier has to choose anew.
func makeOffer(c *indenture.Call, args offerArgs) error {
	i, err := load(c, args.Invoice)
	bank := c.Organisation(c.Sender)
	switch {
	case err != nil:
		return err
	case !slices.Contains(i.Banks, bank) || !c.HasOrganisationRole(c.Sender, bank, "dealer"):
		return indenture.Refuse("not_allowed", "this takes the role dealer at one of the invoice's banks")
	case !i.forSale():
		return indenture.Refuse("not_for_sale", "the invoice must be accepted, unpaid and unsold")
	case args.Price.Sign() <= 0:
		return indenture.Refuse("invalid_amount", "the price must be above zero")
	}
	c.Put(offerKey(i.ID, bank), offer{Invoice: i.ID, Supplier: i.Supplier, Bank: bank, Price: args.Price})
	return nil
}

// chooseArgs repeats the price, so that a bank cannot lower it just before it is chosen.
type chooseArgs struct {
	Invoice string            `json:"invoice"`
	Bank    string            `json:"bank"`
	Price   indenture.Decimal `json:"price"`
}

func choose(c *indenture.Call, args chooseArgs) error {
	i, err := loadForSales(c, args.Invoice)
	var o offer
	switch {
	case err != nil:
		return err
	case !i.forSale():
		return indenture.Refuse("not_for_sale", "the invoice must be accepted, unpaid and unsold")
	case !c.Get(offerKey(i.ID, args.Bank), &o) || o.Price.Cmp(args.Price) != 0:
		return indenture.Refuse("unknown_offer", "%s does not offer %s", args.Bank, args.Price)
	}
	o.Chosen = true
	c.Put(offerKey(i.ID, o.Bank), o)
	return nil
}

// buy runs in the bank's transfer, so the money and the invoice change hands together or not at all.
func buy(c *indenture.Call, id string, price indenture.Decimal) error {
	i, err := load(c, id)
	var o offer
	switch {
	case err != nil:
		return err
	case !i.forSale() || !c.Get(offerKey(id, c.Sender), &o) || !o.Chosen:
		return indenture.Refuse("not_chosen", "%s has no chosen offer to pay", c.Sender)
	case price.Cmp(o.Price) != 0:
		return indenture.Refuse("wrong_amount", "the price is %s", o.Price)
	}
	pay(c, i.Supplier, price, id)
	i.Payee, i.Banks = o.Bank, []string{o.Bank}
	i.save(c)
	return nil
}
