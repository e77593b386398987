package rest

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/registry/internal/catalog"
)

func parseProposalID(text string) (ledger.Hash, error) {
	id, err := ledger.ParseHash(text)
	if err != nil {
		return id, problem.Invalid("a proposal's id is 64 hexadecimal digits")
	}
	return id, nil
}

func (s *server) CreateProposal(w http.ResponseWriter, r *http.Request, _ api.CreateProposalParams) {
	s.apply(w, r, func() (change, error) {
		var request struct {
			Account     string          `json:"account"`
			Actions     []ledger.Action `json:"actions"`
			Description string          `json:"description"`
			Expires     *string         `json:"expires"`
		}
		body, err := httpx.Decode(w, r, &request)
		if err := cmp.Or(err, checkName(request.Account)); err != nil {
			return change{}, err
		}
		if err := ledger.NormalizeActions(request.Actions); err != nil {
			return change{}, problem.Invalid("actions: %v", err)
		}
		args := system.Propose{Account: request.Account, Actions: request.Actions, Description: request.Description}
		args.Expires, err = parseEnd("expires", request.Expires)
		if err != nil {
			return change{}, err
		}
		return change{
			action: system.Proposals("propose", args), body: body, status: http.StatusCreated,
			answer: func(_ change, result *ledger.Result) (any, error) {
				w.Header().Set("Location", "/v1/proposals/"+result.ID.String())
				return s.answerProposal(r, result.ID, result)
			},
		}, nil
	})
}

func (s *server) ApproveProposal(w http.ResponseWriter, r *http.Request, id string, _ api.ApproveProposalParams) {
	s.changeProposal(w, r, "approve", id)
}

func (s *server) WithdrawApproval(w http.ResponseWriter, r *http.Request, id string, _ api.WithdrawApprovalParams) {
	s.changeProposal(w, r, "withdraw", id)
}

func (s *server) CancelProposal(w http.ResponseWriter, r *http.Request, id string, _ api.CancelProposalParams) {
	s.changeProposal(w, r, "cancel", id)
}

func (s *server) changeProposal(w http.ResponseWriter, r *http.Request, action, text string) {
	s.apply(w, r, func() (change, error) {
		id, err := parseProposalID(text)
		if err != nil {
			return change{}, err
		}
		return change{
			action: system.Proposals(action, system.ProposalID{ID: id}),
			answer: func(_ change, result *ledger.Result) (any, error) { return s.answerProposal(r, id, result) },
		}, nil
	})
}

func (s *server) answerProposal(r *http.Request, id ledger.Hash, result *ledger.Result) (proposalView, error) {
	proposal, err := written[system.Proposal]("", system.ProposalKey(id), result)
	if err != nil {
		return proposalView{}, err
	}
	return s.viewWithActions(r, proposal)
}

func (s *server) GetProposal(w http.ResponseWriter, r *http.Request, text string) {
	id, err := parseProposalID(text)
	var proposal stored[system.Proposal]
	if err == nil {
		proposal, err = read[system.Proposal](r.Context(), s, "", system.ProposalKey(id),
			problem.New(http.StatusNotFound, "unknown_proposal", "there is no proposal %s", id))
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	view, err := s.viewWithActions(r, proposal)
	httpx.Respond(w, r, http.StatusOK, view, err)
}

// storedStatus gives, for each status, the one that the ledger stores for it.
var storedStatus = map[system.ProposalStatus]system.ProposalStatus{
	"": "", system.ProposalExecuted: system.ProposalExecuted, system.ProposalCancelled: system.ProposalCancelled,
	system.ProposalOpen: system.ProposalOpen, system.ProposalExpired: system.ProposalOpen,
	system.ProposalSuperseded: system.ProposalOpen,
}

func (s *server) ListProposals(w http.ResponseWriter, r *http.Request, params api.ListProposalsParams) {
	wanted := system.ProposalStatus(httpx.Value(params.Status))
	status, known := storedStatus[wanted]
	if !known {
		httpx.Error(w, r,
			problem.Invalid("status is open, executed, cancelled, expired or superseded, not %.80q", wanted))
		return
	}
	query := catalog.Search{Kind: catalog.Proposals, After: httpx.Value(params.Cursor), Has: map[string]string{
		"account": httpx.Value(params.Account), "status": string(status),
	}}
	// A controlled account has no keys, so only its controllers can read its inbox.
	if caller := auth.From(r.Context()); httpx.Value(params.Approver) == caller.Account && len(caller.Controls) > 0 {
		query.Controllers = append([]string{caller.Account}, caller.Controls...)
	} else {
		query.Has["controller"] = httpx.Value(params.Approver)
	}
	viewer := s.newProposalViewer(r.Context())
	page, err := search(r, s, query, params.Limit, viewer.view)
	page.Items = slices.DeleteFunc(page.Items, func(view proposalView) bool {
		return wanted != "" && view.Status != wanted
	})
	httpx.Respond(w, r, http.StatusOK, page, cmp.Or(err, viewer.err))
}

func (s *server) DryRunProposal(w http.ResponseWriter, r *http.Request, text string) {
	id, err := parseProposalID(text)
	var receipt jsonx.Raw
	if err == nil {
		body := map[string]any{"actions": []ledger.Action{system.Proposals("rehearse", system.ProposalID{ID: id})}}
		err = s.Ledger.As(auth.Bearer(r)).Do(r.Context(), http.MethodPost, "/v1/dry-runs", body, &receipt)
	}
	if err == nil {
		err = whyNotRun(receipt)
	}
	w.Header().Set("Cache-Control", "no-store")
	httpx.Respond(w, r, http.StatusOK, receipt, err)
}

// whyNotRun makes a problem of a dry run that did not come to the proposal's actions.
func whyNotRun(receipt jsonx.Raw) error {
	var outcome struct {
		Actions []struct{}    `json:"actions"`
		Error   *ledger.Error `json:"error"`
	}
	if err := jsonx.Unmarshal(receipt, &outcome); err != nil || outcome.Error == nil || len(outcome.Actions) > 1 {
		return err
	}
	refusal := outcome.Error
	return problem.New(cmp.Or(refusal.HTTPStatus, http.StatusConflict), refusal.Code, "%s", refusal.Message)
}

// sender returns whose action a request plans: the caller's, or with the parameter for, that of an account which
// the caller controls.
func (s *server) sender(r *http.Request) (auth.Identity, error) {
	caller, name := auth.From(r.Context()), r.URL.Query().Get("for")
	switch {
	case name == "":
		return caller, nil
	case !isPrepare(r):
		return caller, problem.Invalid("for needs prepare=true; give the actions that it answers with to /v1/proposals")
	case !slices.Contains(caller.Controls, name):
		return caller, problem.New(http.StatusForbidden, "not_controller", "%q is not a controller of %.80q",
			caller.Account, name)
	}
	account, err := s.account(r.Context(), name)
	return auth.Identity{Account: name, Roles: account.record.RolesAt(s.Now())}, err
}
