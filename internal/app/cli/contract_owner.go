package cli

import (
	"context"
	"errors"

	"github.com/indenture/indenture/internal/ledger/system"
)

// ContractOfferCmd names the account that can take a contract over.
type ContractOfferCmd struct {
	Name       string `arg:"" help:"The contract."`
	To         string `arg:"" optional:"" help:"The account that can then accept it."`
	Withdraw   bool   `help:"Take the offer back."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractOfferCmd) Run(ctx context.Context) error {
	if c.Withdraw != (c.To == "") {
		return errors.New("name the new owner, or give --withdraw")
	}
	change := "offered"
	if c.Withdraw {
		change = "offer_withdrawn"
	}
	action := system.Contracts("offer", system.OfferContract{Name: c.Name, To: c.To})
	return c.switchContract(ctx, c.Name, change, action)
}

// ContractAcceptCmd makes the user a contract's owner.
type ContractAcceptCmd struct {
	Name       string `arg:"" help:"The contract, which its owner has offered to you."`
	IfVersion  int    `type:"positive" placeholder:"N" help:"Refuse unless it is at this version."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractAcceptCmd) Run(ctx context.Context) error {
	action := system.Contracts("accept", system.AcceptContract{Name: c.Name, IfVersion: c.IfVersion})
	return c.switchContract(ctx, c.Name, "accepted", action)
}
