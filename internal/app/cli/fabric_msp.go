package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/indenture/indenture/internal/app/mspdir"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
)

// MSPCmd groups the commands about MSPs.
type MSPCmd struct {
	List    MSPListCmd    `cmd:"" default:"withargs" help:"List the MSPs."`
	Add     MSPAddCmd     `cmd:"" aliases:"update" help:"Trust the CAs of an MSP's folder, and revoke what its CRLs list."`
	Remove  MSPRemoveCmd  `cmd:"" help:"Trust none of an MSP's CAs any more. Its organisation keeps the id."`
	Reserve MSPReserveCmd `cmd:"" help:"Let an organisation that governs itself add an MSP, as an admin."`
}

const mspHeader = "MSP\tORGANISATION\tROOTS\tINTERMEDIATES\tNODE OUS"

func mspRow(m fabric.MSP) []any {
	return []any{m.ID, m.Organisation, len(m.Roots), len(m.Intermediates), len(m.NodeUnits)}
}

// MSPListCmd lists MSPs.
type MSPListCmd struct {
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *MSPListCmd) Run(ctx context.Context) error {
	type item struct {
		Value fabric.MSP `json:"value"`
	}
	return table[item]{route("state", ledger.FabricContract), url.Values{"prefix": {fabric.MSPPrefix}}, mspHeader,
		func(listed item) []any { return mspRow(listed.Value) }}.print(ctx, &c.Connection, c.Listing)
}

// MSPAddCmd adds an MSP, or replaces its CAs.
type MSPAddCmd struct {
	Dir          string `arg:"" type:"path" help:"The folder that has cacerts, such as peerOrganizations/org1.example.com/msp. No private key is read."`
	ID           string `name:"id" required:"" help:"The MSP's id, such as Org1MSP. Letter case counts."`
	Organisation string `aliases:"organization" help:"The organisation for which its clients act. Default: a new one, org1 for Org1MSP."`
	Connection   `embed:""`
}

// Run implements the command.
func (c *MSPAddCmd) Run(ctx context.Context) error {
	set, err := mspdir.Read(c.Dir, c.ID)
	if err != nil {
		return err
	}
	return c.withSession(func(s *Session) error {
		var known fabric.MSP
		var reserved string
		if _, err := s.Ledger.State(ctx, fabric.MSPKey(c.ID), &known); err != nil {
			return err
		}
		if _, err := s.Ledger.State(ctx, fabric.ReservationKey(c.ID), &reserved); err != nil {
			return err
		}
		chosen := cmp.Or(c.Organisation, known.Organisation, reserved)
		set.Organisation = cmp.Or(chosen, strings.TrimRight(strings.TrimSuffix(strings.ToLower(c.ID), "msp"), "._-"))
		if err := ledger.CheckName(set.Organisation); err != nil {
			return fmt.Errorf("--organisation: %w", err)
		}
		exists, err := s.Ledger.State(ctx, system.OrganisationKey(set.Organisation), new(system.Organisation))
		switch {
		case err != nil:
			return err
		case exists && chosen == "":
			// A name that only happens to match must not hand an organisation to a CA.
			return fmt.Errorf("the organisation %s exists; say --organisation %[1]s if the clients of %s are to act "+
				"for it, or name a new one", set.Organisation, c.ID)
		case exists:
			return setMSP(ctx, s, c.Output, set)
		}
		create := system.Accounts("create_organisation", system.CreateOrganisation{Name: set.Organisation})
		return setMSP(ctx, s, c.Output, set, create)
	})
}

func setMSP(ctx context.Context, s *Session, output Output, set fabric.SetMSP, first ...ledger.Action) error {
	result, err := s.send(ctx, sending{governed: true}, append(first, set.Action())...)
	if err != nil {
		return err
	}
	return printDecoded(output, result.Result, func(w io.Writer, changed fabric.MSPChanged) {
		printRow(w, "MSP", changed.ID)
		printRow(w, "organisation", changed.Organisation)
		printRow(w, "CAs", changed.Authorities)
		printRow(w, "newly revoked", changed.Revoked)
	})
}

// MSPRemoveCmd takes all CAs from an MSP.
type MSPRemoveCmd struct {
	ID         string `arg:"" name:"id" help:"The MSP's id."`
	Connection `embed:""`
}

// Run implements the command.
func (c *MSPRemoveCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		var known fabric.MSP
		found, err := s.Ledger.State(ctx, fabric.MSPKey(c.ID), &known)
		if err != nil {
			return err
		}
		if !found {
			return fmt.Errorf("there is no MSP %q; letter case counts", c.ID)
		}
		return setMSP(ctx, s, c.Output, fabric.SetMSP{MSP: fabric.MSP{ID: c.ID, Organisation: known.Organisation}})
	})
}

// MSPReserveCmd reserves an id.
type MSPReserveCmd struct {
	ID           string `arg:"" name:"id" help:"The MSP's id."`
	Organisation string `arg:"" help:"The organisation whose admins may then add it."`
	Connection   `embed:""`
}

// Run implements the command.
func (c *MSPReserveCmd) Run(ctx context.Context) error {
	args := fabric.ReserveMSP{ID: c.ID, Organisation: c.Organisation}
	return c.withSession(func(s *Session) error {
		if _, err := s.send(ctx, sending{governed: true}, args.Action()); err != nil {
			return err
		}
		return c.Print(args, func(w io.Writer) { printRow(w, c.ID, "is reserved for "+c.Organisation) })
	})
}
