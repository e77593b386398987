package rest

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
)

type proposalView struct {
	ID          ledger.Hash           `json:"id"`
	Account     string                `json:"account"`
	Proposer    string                `json:"proposer"`
	Status      system.ProposalStatus `json:"status"`
	Threshold   int                   `json:"threshold"`
	Approvers   []string              `json:"approvers"`
	Approvals   []approvalView        `json:"approvals"`
	Private     bool                  `json:"private"`
	Calls       []string              `json:"calls"`
	Description string                `json:"description,omitzero"`
	Actions     []ledger.Action       `json:"actions,omitempty"`
	Versions    map[string]int        `json:"versions,omitempty"`
	Created     time.Time             `json:"created"`
	Expires     time.Time             `json:"expires"`
	ClosedBy    ledger.Hash           `json:"closed_by,omitzero"`
	origin
}

type approvalView struct {
	Account string    `json:"account"`
	Time    time.Time `json:"time"`
	Signed  bool      `json:"signed"`
	Counts  bool      `json:"counts"`
}

// proposalViewer reads each account that a page of proposals rests on once.
type proposalViewer struct {
	s         *server
	ctx       context.Context
	now       time.Time
	validated bool
	accounts  map[string]*ledger.Account
	// err is the first read that failed. The views are then worthless.
	err error
}

func (s *server) newProposalViewer(ctx context.Context) *proposalViewer {
	v := &proposalViewer{s: s, ctx: ctx, now: s.Now(), accounts: map[string]*ledger.Account{}}
	v.validated, v.err = s.Ledger.State(ctx, ledger.ValidatorsKey, new([]ledger.Validator))
	return v
}

func (v *proposalViewer) account(name string) *ledger.Account {
	if v.accounts[name] == nil {
		v.accounts[name] = &ledger.Account{}
		if v.err == nil {
			_, v.err = v.s.Ledger.State(v.ctx, ledger.AccountKey(name), v.accounts[name])
		}
	}
	return v.accounts[name]
}

func (v *proposalViewer) view(proposal stored[system.Proposal]) proposalView {
	p := &proposal.record
	view := proposalView{
		ID: p.ID, Account: p.Account, Proposer: p.Proposer, Status: p.StatusAt(v.now, &p.Control),
		Threshold: p.Control.Threshold, Approvers: p.Control.Accounts, Private: p.Private, Calls: p.Calls,
		Description: p.Description, Created: p.Created, Expires: p.Expires, ClosedBy: p.ClosedBy,
		origin: proposal.origin(),
	}
	if view.Status == system.ProposalOpen {
		view.Status = p.StatusAt(v.now, v.account(p.Account).Control)
	}
	for _, approval := range p.Approvals {
		counts := view.Status == system.ProposalExecuted ||
			view.Status == system.ProposalOpen && p.Counts(approval, v.account(approval.Account), v.now, v.validated)
		view.Approvals = append(view.Approvals, approvalView{approval.Account, approval.Time, approval.Signed, counts})
	}
	return view
}

// viewWithActions reads the body as the caller, to whom a private one is absent unless it is in its audience.
func (s *server) viewWithActions(r *http.Request, proposal stored[system.Proposal]) (proposalView, error) {
	viewer, reader := s.newProposalViewer(r.Context()), s.Ledger
	view := viewer.view(proposal)
	if view.Private {
		reader = s.Ledger.As(auth.Bearer(r))
	}
	body, err := readBody(r.Context(), reader, view)
	view.Description, view.Actions, view.Versions = body.Description, body.Actions, body.Versions
	return view, cmp.Or(err, viewer.err)
}

// readBody finds that of a private proposal which has run in the history, behind its deletion.
func readBody(ctx context.Context, reader *client.Client, view proposalView) (body system.ProposalBody, err error) {
	key := system.ProposalBodyKey(view.ID)
	if !view.Private || view.Status != system.ProposalExecuted {
		_, err = reader.State(ctx, key, &body)
		return body, err
	}
	var history httpx.Page[struct {
		Value *system.ProposalBody `json:"value"`
	}]
	err = reader.Do(ctx, http.MethodGet, "/v1/history/"+key.Contract+"/"+key.Key, nil, &history)
	for _, revision := range history.Items {
		if revision.Value != nil {
			body = *revision.Value
		}
	}
	return body, err
}
