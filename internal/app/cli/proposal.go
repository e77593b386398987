package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ProposalCmd groups the commands about proposals.
type ProposalCmd struct {
	List     ProposalListCmd   `cmd:"" default:"withargs" help:"List the open proposals that you are asked to approve, or others."`
	Show     ProposalShowCmd   `cmd:"" help:"Show a proposal's actions and approvals."`
	DryRun   ProposalDryRunCmd `cmd:"" help:"Show what a proposal would do now."`
	Create   ProposalCreateCmd `cmd:"" help:"Propose several actions. For one, give --for to the command that would send it."`
	Approve  ProposalAnswerCmd `cmd:"" action:"approve" help:"Approve a proposal, which runs it if enough have."`
	Withdraw ProposalAnswerCmd `cmd:"" action:"withdraw" help:"Take your approval back."`
	Cancel   ProposalAnswerCmd `cmd:"" action:"cancel" help:"Close a proposal that you made."`
}

// ProposalListCmd lists proposals.
type ProposalListCmd struct {
	Account    string `help:"Those of this account."`
	Approver   string `help:"Those that this account is asked to approve. Default: you and the accounts that you control, unless --account is given."`
	Status     string `default:"open" enum:"open,executed,cancelled,expired,superseded,all" help:"One of ${enum}."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *ProposalListCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) (err error) {
		if c.Account == "" && c.Approver == "" {
			if c.Approver, err = s.whoami(ctx); err != nil {
				return err
			}
		}
		query := url.Values{"account": {c.Account}, "approver": {c.Approver}, "status": {c.Status}}
		if c.Status == "all" {
			query.Del("status")
		}
		return table[api.Proposal]{route("proposals"), query, "ID\tACCOUNT\tSTATUS\tAPPROVALS\tCALLS",
			func(p api.Proposal) []any {
				if p.Private {
					p.Calls = []string{"(private)"}
				}
				return []any{p.ID, p.Account, p.Status, tally(p), p.Calls}
			}}.printWith(ctx, s, c.Output, c.Listing)
	})
}

func tally(proposal api.Proposal) string {
	counted := 0
	for _, approval := range proposal.Approvals {
		if approval.Counts {
			counted++
		}
	}
	return fmt.Sprintf("%d of %d", counted, proposal.Threshold)
}

// ProposalShowCmd shows a proposal.
type ProposalShowCmd struct {
	ID         string `arg:"" help:"The proposal's id."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ProposalShowCmd) Run(ctx context.Context) error {
	return printOne(ctx, &c.Connection, route("proposals", c.ID), func(w io.Writer, p api.Proposal) {
		printRow(w, "proposal", p.ID)
		printRow(w, "account", p.Account)
		printRow(w, "proposer", p.Proposer)
		printRow(w, "status", p.Status)
		printRow(w, "expires", p.Expires.Format(time.RFC3339))
		if p.Description != nil {
			printRow(w, "description", *p.Description)
		}
		if p.Actions == nil {
			printRow(w, "actions", "sealed")
		}
		for _, action := range httpx.Value(p.Actions) {
			printRow(w, "action", action.Contract+" "+action.Action+" "+string(action.Args))
		}
		printRow(w, "approvers", p.Approvers)
		printRow(w, "approvals", tally(p))
		for _, approval := range p.Approvals {
			if !approval.Counts {
				approval.Account += " (does not count)"
			}
			printRow(w, "approved by", approval.Account)
		}
	})
}

// ProposalDryRunCmd shows a proposal's effects.
type ProposalDryRunCmd struct {
	ID         string `arg:"" help:"The proposal's id."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ProposalDryRunCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		var answer jsonx.Raw
		if err := s.Ledger.Do(ctx, http.MethodPost, route("proposals", c.ID, "dry-run"), nil, &answer); err != nil {
			return err
		}
		return printDryRun(c.Output, answer)
	})
}

// ProposalCreateCmd proposes a list of actions.
type ProposalCreateCmd struct {
	Account     string `arg:"" help:"The account that would send them."`
	Actions     string `arg:"" help:"A JSON list of {contract, action, args}, @FILE, or - for standard input."`
	Description string `help:"For the approvers."`
	Expires     string `placeholder:"TIME" help:"A time or a date, at most 90 days away. Default: in 7 days."`
	Connection  `embed:""`
}

// Run implements the command.
func (c *ProposalCreateCmd) Run(ctx context.Context) error {
	args := system.Propose{Account: c.Account, Description: c.Description}
	list, err := readJSON(c.Actions)
	if err != nil {
		return err
	}
	if err := jsonx.UnmarshalStrict(list, &args.Actions); err != nil {
		return fmt.Errorf("the actions: %w", jsonx.Explain(err))
	}
	if c.Expires != "" {
		if args.Expires, err = system.ParseEnd("--expires", c.Expires); err != nil {
			return err
		}
	}
	return c.withSession(func(s *Session) error {
		if c.For == "" {
			return s.propose(ctx, sending{}, args)
		}
		_, err := s.send(ctx, sending{}, system.Proposals("propose", args))
		return err
	})
}

// ProposalAnswerCmd changes a proposal, by the action that its tag names.
type ProposalAnswerCmd struct {
	ID         string `arg:"" help:"The proposal's id."`
	Sign       bool   `help:"Sign with your private key, as a contract that takes only signed calls demands."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ProposalAnswerCmd) Run(ctx context.Context, command *kong.Context) error {
	id, err := ledger.ParseHash(c.ID)
	if err != nil {
		return errors.New("a proposal's id is 64 hexadecimal digits; `indenture proposal list` shows them")
	}
	action := system.Proposals(command.Selected().Tag.Get("action"), system.ProposalID{ID: id})
	return c.withSession(func(s *Session) error {
		if c.For != "" {
			_, err := s.send(ctx, sending{sign: c.Sign}, action)
			return err
		}
		err := s.sendProposal(ctx, sending{sign: c.Sign}, action)
		if hasCode(err, "not_controller") {
			note("to approve for an account that you control, give --for ACCOUNT")
		}
		return err
	})
}
