// Command bank is chaincode for tests, on Fabric's contract API.
package main

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/hyperledger/fabric-contract-api-go/v2/contractapi"
)

// Account is stored under its id.
type Account struct {
	ID      string `json:"id"`
	MSP     string `json:"msp"`
	Balance int    `json:"balance"`
}

// Bank is the default contract.
type Bank struct{ contractapi.Contract }

// GetEvaluateTransactions marks functions as queries in the metadata.
func (*Bank) GetEvaluateTransactions() []string { return []string{"Read", "List"} }

// Open makes an account for the client's organisation.
func (*Bank) Open(ctx contractapi.TransactionContextInterface, id string, balance int) error {
	stored, err := ctx.GetStub().GetState(id)
	if err != nil {
		return err
	}
	if stored != nil {
		return fmt.Errorf("the account %s exists", id)
	}
	msp, err := ctx.GetClientIdentity().GetMSPID()
	if err != nil {
		return err
	}
	return put(ctx, &Account{ID: id, MSP: msp, Balance: balance})
}

// Read returns an account.
func (*Bank) Read(ctx contractapi.TransactionContextInterface, id string) (*Account, error) {
	stored, err := ctx.GetStub().GetState(id)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, fmt.Errorf("there is no account %s", id)
	}
	var account Account
	return &account, json.Unmarshal(stored, &account)
}

// List returns all accounts.
func (*Bank) List(ctx contractapi.TransactionContextInterface) ([]Account, error) {
	results, err := ctx.GetStub().GetStateByRange("", "")
	if err != nil {
		return nil, err
	}
	accounts := []Account{}
	for results.HasNext() {
		result, err := results.Next()
		if err != nil {
			return nil, err
		}
		var account Account
		if err := json.Unmarshal(result.GetValue(), &account); err != nil {
			return nil, err
		}
		accounts = append(accounts, account)
	}
	return accounts, results.Close()
}

// Transfer returns nothing, and sets the event Transferred.
func (b *Bank) Transfer(ctx contractapi.TransactionContextInterface, from, to string, amount int) error {
	payer, err := b.Read(ctx, from)
	if err != nil {
		return err
	}
	payee, err := b.Read(ctx, to)
	if err != nil {
		return err
	}
	if from == to || amount < 1 || amount > payer.Balance {
		return fmt.Errorf("%s cannot pay %d to %s", from, amount, to)
	}
	payer.Balance, payee.Balance = payer.Balance-amount, payee.Balance+amount
	if err := put(ctx, payer); err != nil {
		return err
	}
	if err := put(ctx, payee); err != nil {
		return err
	}
	return ctx.GetStub().SetEvent("Transferred", fmt.Appendf(nil, "%s>%s:%d", from, to, amount))
}

// Deposit returns the new balance.
func (b *Bank) Deposit(ctx contractapi.TransactionContextInterface, id string, amount int) (int, error) {
	account, err := b.Read(ctx, id)
	if err != nil {
		return 0, err
	}
	account.Balance += amount
	return account.Balance, put(ctx, account)
}

func put(ctx contractapi.TransactionContextInterface, account *Account) error {
	encoded, err := json.Marshal(account)
	if err != nil {
		return err
	}
	return ctx.GetStub().PutState(account.ID, encoded)
}

// Desk is a second contract, so its function is called Desk:Whoami.
type Desk struct{ contractapi.Contract }

// Whoami returns the client's MSP.
func (*Desk) Whoami(ctx contractapi.TransactionContextInterface) (string, error) {
	return ctx.GetClientIdentity().GetMSPID()
}

func main() {
	chaincode, err := contractapi.NewChaincode(&Bank{}, &Desk{})
	if err == nil {
		err = chaincode.Start()
	}
	log.Fatal(err)
}
