// Package msps is the built-in contract sys.fabric: the CAs whose clients speak for an organisation through the
// Fabric Gateway.
package msps

import (
	_ "embed"
	"errors"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

//go:embed abi.json
var abi []byte

// New returns the contract.
func New() *contract.Builtin {
	return &contract.Builtin{Name: ledger.FabricContract, ABI: abi, Actions: map[string]contract.Handler{
		"reserve_msp": contract.Typed(reserve),
		"set_msp":     contract.Typed(set),
	}}
}

// An id needs the consent of two sides. Chaincode grants rights by it, so the ledger's admins say who gets it. Its
// clients act as the organisation and read what is sealed to it, so those who run the organisation choose its CAs.

func reserve(c *contract.Context, args fabric.ReserveMSP) error {
	if err := c.RequireRole(ledger.RoleAdmin); err != nil {
		return err
	}
	bound, err := checkPair(c, args.ID, args.Organisation)
	if err != nil {
		return err
	}
	if bound {
		return ledger.Refuse("msp_taken/id", args.ID, args.Organisation)
	}
	c.Put(fabric.ReservationKey(args.ID), args.Organisation)
	c.Emit("msp_reserved", args)
	return nil
}

func set(c *contract.Context, args fabric.SetMSP) error {
	bound, err := checkPair(c, args.ID, args.Organisation)
	if err != nil {
		return err
	}
	if _, err := c.RequireManager(args.Organisation); err != nil {
		return err
	}
	if !bound {
		if err := bind(c, args.ID, args.Organisation); err != nil {
			return err
		}
	}
	revocations, err := args.Check()
	if err != nil {
		return ledger.Refuse("invalid_msp", args.ID, err)
	}
	event := fabric.MSPChanged{
		ID: args.ID, Organisation: args.Organisation, Authorities: len(args.Roots) + len(args.Intermediates),
	}
	known, err := c.Reader.Get(c.Ctx, revocations...)
	if err != nil {
		return err
	}
	for i, key := range revocations {
		if known[i] == nil && c.Writes[key.Key] == nil {
			c.Put(key, true)
			event.Revoked++
		}
	}
	c.Put(fabric.MSPKey(args.ID), args.MSP)
	c.Emit("msp_changed", event)
	c.Return(event)
	return nil
}

// checkPair asks what every change needs, and refuses if the id or the organisation belongs to another. It reports
// whether they belong to each other.
func checkPair(c *contract.Context, id, organisation string) (bound bool, _ error) {
	if err := c.RequireUnlimited(); err != nil {
		return false, err
	}
	if c.ByLogin() { // a CA would be a way in that outlasts the person's place at the provider
		return false, ledger.Refuse("limited_key/login")
	}
	if err := c.Govern(); err != nil {
		return false, err
	}
	if err := fabric.CheckMSPID(id); err != nil {
		return false, ledger.Refuse("invalid_msp", id, err)
	}
	if err := c.Require("organisation", organisation, system.OrganisationKey(organisation), nil); err != nil {
		return false, err
	}
	var msp fabric.MSP
	bound, err := c.Get(fabric.MSPKey(id), &msp)
	if err != nil {
		return false, err
	}
	if bound && msp.Organisation != organisation {
		return false, ledger.Refuse("msp_taken/id", id, msp.Organisation)
	}
	var held string
	if _, err := c.Get(fabric.OrganisationKey(organisation), &held); err != nil {
		return false, err
	}
	if held != "" && held != id {
		return false, ledger.Refuse("msp_taken/organisation", organisation, held)
	}
	return bound, nil
}

func bind(c *contract.Context, id, organisation string) error {
	var reservedFor string
	reserved, err := c.Get(fabric.ReservationKey(id), &reservedFor)
	if err != nil {
		return err
	}
	if reservedFor != organisation {
		err := c.RequireRole(ledger.RoleAdmin)
		if _, refused := errors.AsType[*ledger.Error](err); refused {
			return ledger.Refuse("msp_not_reserved", id, organisation)
		}
		if err != nil {
			return err
		}
		if reserved {
			return ledger.Refuse("msp_taken/id", id, reservedFor)
		}
	}
	if reserved {
		c.Delete(fabric.ReservationKey(id))
	}
	c.Put(fabric.OrganisationKey(organisation), id)
	return nil
}
