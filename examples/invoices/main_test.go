package main

import (
	"testing"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

func TestOverdueInvoicesComeOldestFirst(t *testing.T) {
	ledger := indenture.NewHarness()
	ledger.Deploy("admin", "invoices", contract, nil)
	for number, due := range map[string]string{"1": "2030-01-20", "2": "2030-01-10", "3": "2030-03-01"} {
		ledger.Call("acme", "invoices", "issue", issueArgs{Number: number, Amount: "80", Due: due})
	}
	soon := ledger.Call("acme", "invoices", "issue", issueArgs{Number: "4", Amount: "80", Due: "soon"})
	if indenture.ErrorCode(soon.Err) != "invalid_record" {
		t.Errorf("an invoice without a time gave %v", soon.Err)
	}

	ledger.Advance(31 * 24 * time.Hour)
	receipt := ledger.Call("bank", "invoices", "overdue", overdueArgs{Supplier: "acme"})
	var page indenture.Page
	if err := indenture.Unmarshal(receipt.Result, &page); err != nil || len(page.Items) != 2 ||
		page.Items[0].Key != "inv:acme:2" {
		t.Errorf("overdue are %s, %v", receipt.Result, receipt.Err)
	}
}

func TestTheMigrationGivesOldInvoicesACurrency(t *testing.T) {
	ledger := indenture.NewHarness()
	ledger.Deploy("admin", "invoices", indenture.Contract{}, nil)
	ledger.Put("invoices", "inv:acme:1", invoice{Supplier: "acme", Amount: "80", Due: "2030-01-20"})
	steps := ledger.Upgrade("invoices", contract, "add_currency")
	var converted invoice
	if ledger.Get("invoices", "inv:acme:1", &converted); converted.Currency != "EUR" {
		t.Errorf("the steps %+v left %+v", steps, converted)
	}
}

func TestTheHandlersMatchTheABI(t *testing.T) {
	if err := contract.CheckABI("abi.json"); err != nil {
		t.Error(err)
	}
}
