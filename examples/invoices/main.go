// Invoices in a collection, with a find and a migration.
// docs/guides/collections.md and docs/guides/migrations.md walk through it.
package main

import (
	"cmp"
	_ "embed"

	indenture "github.com/indenture/indenture/sdk/go"
)

//go:embed abi.json
var abi []byte

var contract = indenture.Contract{ABI: abi, Actions: indenture.Handlers{
	"issue":        indenture.Typed(issue),
	"overdue":      indenture.Typed(overdue),
	"add_currency": indenture.Migration("inv:", addCurrency),
}}

func main() { indenture.Main(contract) }

// invoice leaves it to the ledger to check its amount and its time.
type invoice struct {
	Supplier string `json:"supplier"`
	Amount   string `json:"amount"`
	Due      string `json:"due"`
	Currency string `json:"currency,omitempty"`
}

type issueArgs struct {
	Number   string `json:"number"`
	Amount   string `json:"amount"`
	Due      string `json:"due"`
	Currency string `json:"currency,omitempty"`
}

func issue(c *indenture.Call, args issueArgs) error {
	key := "inv:" + c.Sender + ":" + args.Number
	if c.Get(key, nil) {
		return indenture.Refuse("number_used", "%s has issued invoice %s before", c.Sender, args.Number)
	}
	c.Put(key, invoice{Supplier: c.Sender, Amount: args.Amount, Due: args.Due, Currency: args.Currency})
	return nil
}

type overdueArgs struct {
	Supplier string `json:"supplier"`
	After    string `json:"after,omitempty"`
}

func overdue(c *indenture.Call, args overdueArgs) error {
	c.Return(c.FindPage(indenture.Query{
		Collection: "invoices", Index: []string{"supplier", "due"}, Equal: []any{args.Supplier}, LT: c.Time,
		After: args.After,
	}))
	return nil
}

func addCurrency(c *indenture.Call, item indenture.Item) error {
	var old invoice
	item.Decode(&old)
	old.Currency = cmp.Or(old.Currency, "EUR")
	c.Put(item.Key, old)
	return nil
}
