package rest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/registry/internal/catalog"
)

type contractView struct {
	Name            string          `json:"name"`
	Owner           string          `json:"owner"`
	OfferedTo       string          `json:"offered_to,omitzero"`
	Version         int             `json:"version"`
	Image           string          `json:"image"`
	ImageHash       string          `json:"image_hash"`
	ABIHash         ledger.Hash     `json:"abi_hash"`
	ProtocolVersion int             `json:"protocol_version"`
	Protocol        ledger.Protocol `json:"protocol,omitzero"`
	Scratch         bool            `json:"scratch,omitzero"`
	SystemToken     string          `json:"system_token,omitzero"`
	Policy          ledger.Policy   `json:"policy"`
	Validators      []string        `json:"validators"`
	SignedOnly      bool            `json:"signed_only"`
	Disabled        bool            `json:"disabled"`
	// SealedValidators is left out where the contract names none.
	SealedValidators []string `json:"sealed_validators,omitempty"`
	Migrating        string   `json:"migrating,omitzero"`
	disabling
	Time time.Time `json:"time,omitzero"`
	origin
	Warnings []string  `json:"warnings,omitempty"`
	ABI      jsonx.Raw `json:"abi,omitzero"`

	checksFormats bool
}

type disabling struct {
	DisabledBy     string `json:"disabled_by,omitzero"`
	DisabledReason string `json:"disabled_reason,omitzero"`
}

// viewContract also shows the current record, which reads as a version with no time and no transaction.
func viewContract(contract stored[system.Version]) contractView {
	c := contract.record
	return contractView{
		Name: c.Name, Owner: c.Owner, Version: c.Version, Image: c.Image, ImageHash: c.ImageHash, ABIHash: c.ABIHash,
		ProtocolVersion: c.ProtocolVersion, Protocol: c.Protocol, Scratch: c.Scratch, SystemToken: c.SystemToken,
		Policy: c.Policy, Validators: c.Validators, SignedOnly: c.SignedOnly, Disabled: c.Disabled, Time: c.Time,
		OfferedTo: c.OfferedTo,
		disabling: disabling{c.DisabledBy, c.DisabledReason}, SealedValidators: c.SealedValidators,
		Migrating: c.Migrating, checksFormats: c.ChecksFormats,
		origin: origin{contract.blockNum, cmp.Or(contract.transactionID, c.TransactionID)},
	}
}

func (s *server) viewWithABI(ctx context.Context, contract stored[system.Version]) (view contractView, err error) {
	view = viewContract(contract)
	view.ABI, err = s.abi(ctx, view.ABIHash)
	return view, err
}

func (s *server) contract(ctx context.Context, name string) (stored[system.Version], error) {
	if ledger.IsSystemName(name) {
		return stored[system.Version]{}, problem.New(http.StatusNotFound, "unknown_contract",
			"%.80q is kept for what is built in, which has no image or versions; /openapi.yaml has its routes", name)
	}
	return readNamed[system.Version](ctx, s, catalog.Contracts, name, ledger.ContractKey)
}

func (s *server) ListContracts(w http.ResponseWriter, r *http.Request, params api.ListContractsParams) {
	policies := []ledger.Policy{ledger.PolicyAny, ledger.PolicyMajority, ledger.PolicyMajorityWithOneOf}
	if policy := ledger.Policy(httpx.Value(params.Policy)); policy != "" && !slices.Contains(policies, policy) {
		httpx.Error(w, r, problem.New(http.StatusBadRequest, "invalid_policy", "no policy %.80q; the policies are %s",
			policy, policies))
		return
	}
	query := catalog.Search{
		Kind: catalog.Contracts, Text: httpx.Value(params.Q), After: httpx.Value(params.Cursor),
		Has: map[string]string{"owner": httpx.Value(params.Owner), "policy": httpx.Value(params.Policy)},
	}
	if params.Disabled != nil {
		query.Has["disabled"] = strconv.FormatBool(*params.Disabled)
	}
	page, err := search(r, s, query, params.Limit, viewContract)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) GetContract(w http.ResponseWriter, r *http.Request, name string) {
	contract, err := s.contract(r.Context(), name)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	view, err := s.viewWithABI(r.Context(), contract)
	httpx.Respond(w, r, http.StatusOK, view, err)
}

func (s *server) CreateContract(w http.ResponseWriter, r *http.Request, _ api.CreateContractParams) {
	s.apply(w, r, func() (change, error) {
		var request struct {
			system.CreateContract
			assigned
		}
		body, err := httpx.Decode(w, r, &request)
		args := request.CreateContract
		caller, senderErr := s.sender(r)
		planned := change{body: body, status: http.StatusCreated, location: "/v1/contracts/" + args.Name,
			answer: s.answerContract(r, false)}
		if err := cmp.Or(err, senderErr, caller.RequireRole(ledger.RoleDeveloper), checkName(args.Name)); err != nil {
			return planned, err
		}
		if args.Image == "" {
			return change{}, problem.Invalid(
				"image is missing: name the contract's image, or let `indenture deploy` build it")
		}
		if request.Disabled || cmp.Or(request.Owner, caller.Account) != caller.Account {
			return change{}, problem.Invalid(
				"a new contract is enabled, and its owner is whoever creates it; leave disabled and owner out")
		}
		planned.warnings, err = s.complete(r.Context(), args.Name, &args.Definition, nil)
		planned.action = system.Contracts("create", args)
		return planned, err
	})
}

type contractUpdate struct {
	system.UpdateContract
	assigned
}

// assigned holds the members of a contractView that the ledger sets, so that what GET shows can be
// edited and sent back, under its own name or a new one.
type assigned struct {
	Version   int    `json:"version"`
	Owner     string `json:"owner"`
	Disabled  bool   `json:"disabled"`
	ABIHash   string `json:"abi_hash"`
	Migrating string `json:"migrating"`
	OfferedTo string `json:"offered_to"`
	disabling
	origin
}

func (s *server) UpdateContract(w http.ResponseWriter, r *http.Request, name string, params api.UpdateContractParams) {
	s.apply(w, r, func() (change, error) {
		request := contractUpdate{UpdateContract: system.UpdateContract{Name: name}}
		body, err := httpx.Decode(w, r, &request)
		if err != nil {
			return change{}, err
		}
		args := request.UpdateContract
		args.IfVersion = cmp.Or(args.IfVersion, request.Version)
		args.AllowBreaking = args.AllowBreaking || httpx.Value(params.AllowBreaking)
		current, err := s.contract(r.Context(), name)
		caller, senderErr := s.sender(r)
		planned := change{body: body, answer: s.answerContract(r, true)}
		switch err := cmp.Or(err, senderErr); {
		case err != nil:
			return change{}, err
		case args.Name != name:
			return change{}, problem.Invalid("the body names %.80q and the path %q; a contract cannot be renamed",
				args.Name, name)
		case cmp.Or(request.Owner, current.record.Owner) != current.record.Owner:
			return change{}, problem.Invalid("an update cannot change the owner; PUT /v1/contracts/%s/offer does", name)
		case request.Disabled && !current.record.Disabled:
			return planned, problem.Invalid("an update cannot disable a contract; POST /v1/contracts/%s/disable does",
				name)
		case current.record.Owner != caller.Account:
			return change{}, problem.New(http.StatusForbidden, "not_owner",
				"only %q, its owner, can change contract %q", current.record.Owner, name)
		case !caller.HasRole(ledger.RoleDeveloper):
			return planned, caller.RequireRole(ledger.RoleDeveloper)
		}
		warnings, err := s.complete(r.Context(), args.Name, &args.Definition, &current.record.Contract)
		if err == nil && isPrepare(r) {
			var breaks []string
			breaks, err = s.wouldBreak(r.Context(), &current.record.Contract, args)
			warnings = append(warnings, breaks...)
		}
		planned.action, planned.warnings = system.Contracts("update", args), warnings
		return planned, err
	})
}

func (s *server) DisableContract(w http.ResponseWriter, r *http.Request, name string, _ api.DisableContractParams) {
	s.apply(w, r, func() (change, error) {
		var request api.ContractDisabling
		body, err := httpx.Decode(w, r, &request)
		args := system.DisableContract{Name: name, Reason: httpx.Value(request.Reason)}
		planned := change{action: system.Contracts("disable", args), answer: s.answerContract(r, false)}
		if args.Reason != "" { // no body and an empty one are the same request
			planned.body = body
		}
		return planned, cmp.Or(err, checkName(name))
	})
}

func (s *server) EnableContract(w http.ResponseWriter, r *http.Request, name string, _ api.EnableContractParams) {
	s.apply(w, r, func() (change, error) {
		action := system.Contracts("enable", system.EnableContract{Name: name})
		return change{action: action, answer: s.answerContract(r, false)}, checkName(name)
	})
}

func (s *server) answerContract(r *http.Request, withBreaks bool) func(change, *ledger.Result) (any, error) {
	return func(done change, result *ledger.Result) (any, error) {
		// The transaction's result may be the constructor's.
		first := *result
		first.Result = result.Actions[0].Result
		contract, err := returned[system.Version]("", &first)
		if err != nil {
			return nil, err
		}
		view, err := s.viewWithABI(r.Context(), contract)
		if err == nil && withBreaks {
			view.Warnings, err = s.brokenBy(r.Context(), view)
		}
		view.Warnings = append(view.Warnings, done.warnings...)
		return view, err
	}
}
