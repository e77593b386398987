package fabricgateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hyperledger/fabric-protos-go-apiv2/common"
	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/queries"
)

// failureKind is a way in which a proposal fails. A peer words each differently for Evaluate and Endorse.
type failureKind int

const (
	malformed failureKind = iota
	refused               // before any chaincode ran
	noChaincode
	noOrganisation
	chaincodeError
	noResponse // the chaincode crashed, took too long or passed a limit
)

const shimFailed = "error in simulation: transaction returned with failure: "

// failure is a proposal's.
type failure struct {
	kind     failureKind
	message  string
	proposal *fabric.Proposal // nil if it is malformed
}

func (f *failure) Error() string { return f.message }

// simulation is a proposal that has succeeded in a dry run.
type simulation struct {
	request  *interpret.Request
	response fabric.Response
	sealed   bool
}

func (s *gatewayService) evaluate(r *request, in *gateway.EvaluateRequest) (*gateway.EvaluateResponse, error) {
	if len(in.GetProposedTransaction().GetProposalBytes()) == 0 {
		return nil, status.Error(codes.InvalidArgument,
			"failed to unpack transaction proposal: a signed proposal is required")
	}
	ran, err := s.simulate(r, s.Queries, in.GetProposedTransaction(), in.GetTargetOrganizations())
	if err == nil {
		return &gateway.EvaluateResponse{Result: &peer.Response{
			Status: ran.response.Status, Message: ran.response.Message, Payload: ran.response.Payload,
		}}, nil
	}
	f, known := errors.AsType[*failure](err)
	if !known {
		return nil, err
	}
	const returned = "evaluate call to endorser returned error: "
	switch p := f.proposal; f.kind {
	case malformed:
		return nil, status.Error(codes.InvalidArgument, "failed to unpack transaction proposal: "+f.message)
	case refused:
		return nil, r.withDetail(codes.FailedPrecondition, returned+f.message, p.Creator.MSP, f.message)
	case noChaincode, noOrganisation:
		return nil, status.Errorf(codes.FailedPrecondition,
			"no peers available to evaluate chaincode %s in channel %s%s", p.Chaincode, p.Channel,
			systemChaincodes[p.Chaincode])
	case chaincodeError:
		return nil, r.withDetail(codes.Unknown, returned+f.message, p.Creator.MSP, f.message)
	default:
		return nil, r.withDetail(codes.Aborted, "failed to evaluate transaction, see attached details for more info",
			p.Creator.MSP, f.message)
	}
}

func (s *gatewayService) endorse(r *request, in *gateway.EndorseRequest) (*gateway.EndorseResponse, error) {
	if len(in.GetProposedTransaction().GetProposalBytes()) == 0 {
		return nil, status.Error(codes.InvalidArgument, "the proposed transaction must contain a signed proposal")
	}
	named := in.GetEndorsingOrganizations()
	ran, err := s.simulate(r, s.endorsements, in.GetProposedTransaction(), named)
	if r.holder != "" {
		s.unsubmitted.add(r.holder, 1)
	}
	if err == nil {
		payload, err := s.Admitter.Endorse(ran.request, ran.response, ran.sealed)
		if refusal := finalRefusal(err); refusal != nil {
			return nil, status.Error(codes.Aborted, "failed to assemble transaction: "+refusal.Detail)
		}
		return &gateway.EndorseResponse{PreparedTransaction: &common.Envelope{Payload: payload}}, err
	}
	f, known := errors.AsType[*failure](err)
	if !known {
		return nil, err
	}
	switch p := f.proposal; {
	case f.kind == malformed:
		return nil, status.Error(codes.InvalidArgument, f.message)
	case f.kind == noOrganisation:
		return nil, status.Error(codes.Unavailable, "failed to find any endorsing peers for org(s): "+f.message)
	case f.kind == noChaincode:
		return nil, status.Errorf(codes.FailedPrecondition, "no combination of peers can be derived which satisfy the "+
			"endorsement policy: No metadata was found for chaincode %s in channel %s%s", p.Chaincode, p.Channel,
			systemChaincodes[p.Chaincode])
	case len(named) > 0:
		return nil, r.withDetail(codes.Aborted,
			"failed to collect enough transaction endorsements, see attached details for more info", p.Creator.MSP,
			f.message)
	default:
		return nil, r.withDetail(codes.Aborted, "failed to endorse transaction, see attached details for more info",
			p.Creator.MSP, f.message)
	}
}

// systemChaincodes are on every peer, so a client is told why they are missing.
var systemChaincodes = map[string]string{
	"qscc":       ": Indenture has no system chaincode; read /v1/blocks and /v1/transactions",
	"cscc":       ": Indenture has no system chaincode; use `indenture fabric msp`",
	"lscc":       ": Indenture has no system chaincode; use `indenture deploy`",
	"_lifecycle": ": Indenture has no system chaincode; use `indenture deploy`",
}

// simulate checks a proposal and runs it on the committed state. Its error may be a *failure.
func (s *gatewayService) simulate(
	r *request, runner *queries.Runner, signed *peer.SignedProposal, organisations []string,
) (simulation, error) {
	admitted, err := s.Admitter.Propose(r.ctx, signed.GetProposalBytes(), signed.GetSignature())
	if refusal := finalRefusal(err); refusal != nil {
		return simulation{}, explainRefusal(refusal, signed)
	} else if err != nil {
		return simulation{}, err
	}
	proposal, err := admitted.Proposal()
	if err == nil {
		err = s.enter(r, admitted.Sender)
	}
	if err == nil && len(organisations) > 0 {
		err = s.checkOrganisations(r.ctx, proposal, organisations)
	}
	if err != nil {
		return simulation{}, err
	}
	var receipt *ledger.Receipt
	err = queries.AwaitUpgrade(r.ctx, func() error {
		ctx, end, err := runner.Begin(r.ctx, admitted.Sender)
		if err != nil {
			return err
		}
		defer end()
		receipt, _, err = s.Admitter.Engine.DryRun(ctx, admitted, runner)
		return err
	})
	if err != nil {
		return simulation{}, err
	}
	ran := simulation{request: admitted, sealed: receipt.IsSealed()}
	if ran.sealed {
		viewer, err := s.chain.Viewer(r.ctx, admitted.Sender, receipt.Time)
		if err != nil {
			return simulation{}, err
		}
		receipt = viewer.View(receipt)
	}
	if response, responded := fabric.ResponseOfRefusal(receipt.Error); responded {
		return ran, &failure{
			chaincodeError, fmt.Sprintf("chaincode response %d, %s", response.Status, response.Message), proposal,
		}
	} else if e := receipt.Error; e != nil && e.Code == fabric.CodeFailed {
		return ran, &failure{noResponse, shimFailed + e.Message, proposal}
	} else if e != nil {
		return ran, &failure{noResponse, fmt.Sprintf("error in simulation: %s: %s", e.Code, e.Message), proposal}
	}
	ran.response, err = fabric.ResponseOf(receipt.Result)
	return ran, err
}

func explainRefusal(refusal *problem.Problem, signed *peer.SignedProposal) *failure {
	p, err := fabric.ParseProposal(signed.GetProposalBytes(), signed.GetSignature())
	switch {
	case errors.Is(err, fabric.ErrTransactionID):
		return &failure{refused, "error validating proposal: " + refusal.Detail, &fabric.Proposal{}}
	case err != nil:
		return &failure{malformed, refusal.Detail, nil}
	case refusal.Code == "unknown_chaincode":
		return &failure{noChaincode, refusal.Detail, p}
	case refusal.Code == "proposal_time":
		return &failure{refused, "request unauthorized due to incorrect timestamp: " + refusal.Detail, p}
	case refusal.Code == "invalid_signature" || refusal.Code == "invalid_identity":
		return &failure{refused, fmt.Sprintf(
			"error validating proposal: access denied: channel [%.250s] creator org [%.80s]: %s", p.Channel,
			p.Creator.MSP, refusal.Detail), p}
	case refusal.Code == codeNonceUsed:
		return &failure{
			refused, fmt.Sprintf("duplicate transaction found [%s]. Creator [%x]", p.TxID, p.Creator.Serialize()), p,
		}
	}
	return &failure{refused, refusal.Detail, p}
}

// maxOrganisations bounds those that one request names.
const maxOrganisations = 256

// checkOrganisations refuses a choice of peers that the one run of the chaincode cannot stand for.
func (s *gatewayService) checkOrganisations(ctx context.Context, p *fabric.Proposal, named []string) error {
	if len(named) > maxOrganisations {
		return problem.Invalid("a request names at most %d organisations, not %d", maxOrganisations, len(named))
	}
	view := s.chain.State.Durable()
	defer view.Close()
	get := func(ctx context.Context, key ledger.Key) (jsonx.Raw, error) {
		values, err := view.Get(ctx, key)
		if err != nil {
			return nil, err
		}
		return values[0], nil
	}
	var missing []string
	for _, msp := range named {
		if organisation, err := fabric.OrganisationOf(ctx, get, msp); err != nil {
			return err
		} else if organisation == "" {
			missing = append(missing, fmt.Sprintf("%.80s", msp))
		}
	}
	if len(missing) > 0 {
		return &failure{noOrganisation, strings.Join(missing, ", "), p}
	}
	if !slices.Contains(named, p.Creator.MSP) {
		return status.Errorf(codes.FailedPrecondition, "Indenture runs chaincode as a peer of the client's "+
			"organisation, so the organisations that a request names must include %s", p.Creator.MSP)
	}
	return nil
}

// maxUnsubmitted is well above what an application has between Endorse and Submit.
const maxUnsubmitted = 4096

// unsubmitted tells the organisations that endorse in order to submit from those that use Endorse as a query. Only the
// first are spared the pace of queries. Its zero value is ready.
type unsubmitted struct {
	mu     sync.Mutex
	counts map[string]int
}

func (u *unsubmitted) add(organisation string, count int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.counts == nil {
		u.counts = map[string]int{}
	}
	u.counts[organisation] = min(max(u.counts[organisation]+count, 0), maxUnsubmitted+maxUnsubmitted/8)
}

// noteSubmission makes up for two endorsements, so that the chaincode may refuse every second one.
func (u *unsubmitted) noteSubmission(organisation string) { u.add(organisation, -2) }

func (u *unsubmitted) isHigh(organisation string) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.counts[organisation] > maxUnsubmitted
}
