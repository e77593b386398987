package main

import indenture "github.com/indenture/indenture/sdk/go"

// A contact has a key and an action of its own. Erasing it then takes nothing of the invoice's history with it.
type contact struct {
	Invoice  string `json:"invoice"`
	Supplier string `json:"supplier"`
	Buyer    string `json:"buyer"`
	Name     string `json:"name"`
}

type contactArgs struct {
	Invoice string `json:"invoice"`
	Name    string `json:"name"`
}

func setContact(c *indenture.Call, args contactArgs) error {
	i, err := loadForSales(c, args.Invoice)
	if err == nil {
		c.Put("contact:"+i.ID, contact{Invoice: i.ID, Supplier: i.Supplier, Buyer: i.Buyer, Name: args.Name})
	}
	return err
}

func eraseContact(c *indenture.Call, args invoiceArgs) error {
	i, err := loadForSales(c, args.Invoice)
	if err == nil {
		c.Erase("contact:" + i.ID)
	}
	return err
}
