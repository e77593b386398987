package fabricgateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hyperledger/fabric-protos-go-apiv2/common"
	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

const (
	// blockWait is how long Submit waits for a block before it stores the transaction as pending. Applications
	// commonly give Submit five seconds.
	blockWait = time.Second
	// storeTimeout is how long it then waits while Postgres is away.
	storeTimeout = 10 * time.Second

	codeNonceUsed = "nonce_used"
)

// submit answers once the transaction will survive a crash. Whether it is valid is for CommitStatus to say.
func (s *gatewayService) submit(r *request, in *gateway.SubmitRequest) (*gateway.SubmitResponse, error) {
	envelope := in.GetPreparedTransaction()
	if envelope == nil {
		return nil, status.Error(codes.InvalidArgument, "a prepared transaction is required")
	}
	if len(envelope.GetSignature()) == 0 {
		return nil, status.Error(codes.InvalidArgument, "prepared transaction must be signed")
	}
	admission := s.Admitter.Envelope(r.ctx, envelope.GetPayload(), envelope.GetSignature())
	s.checked(r)
	if admission.Err != nil {
		return &gateway.SubmitResponse{}, s.answerRefused(r.ctx, admission)
	}
	job := admission.Job
	s.Shares.Usage.Add(share.Account(job.Sender), share.Requests, 1)
	s.Shares.Activity.Note(job.Sender)
	s.unsubmitted.noteSubmission(job.Sender)
	_ = s.place(r.connection, job.Sender) // too late to refuse; the connection stays a stranger's
	if err := s.awaitStored(r.ctx, job); err != nil {
		return nil, err
	}
	if outcome := job.Outcome(); outcome != nil {
		committed := statusOf(outcome.Receipt, outcome.BlockNum, outcome.Position)
		s.statuses.add(string(job.Nonce), committed)
		s.metrics.submissions.WithLabelValues(committed.code.String()).Inc()
	}
	return &gateway.SubmitResponse{}, nil
}

func (s *gatewayService) awaitStored(ctx context.Context, job *engine.Job) error {
	waiting, cancel := context.WithTimeout(ctx, blockWait)
	defer cancel()
	s.Admitter.Engine.Await(waiting, job)
	if err := s.Admitter.Engine.StorePending(ctx, storeTimeout, job); err != nil && job.Outcome() == nil {
		return status.Error(codes.Unavailable, "the transaction could not be stored yet, and may or may not run: "+
			"submit the same one again, or ask for its commit status")
	}
	return nil
}

// answerRefused returns nil for a repeat, as an orderer does. The first transaction's status then stands for both.
func (s *gatewayService) answerRefused(ctx context.Context, admission admit.Admission) error {
	refusal, isProblem := errors.AsType[*problem.Problem](admission.Err)
	switch {
	case !isProblem:
		return admission.Err
	case refusal.Code == codeNonceUsed && admission.Job != nil:
		_, first, _, err := s.Admitter.FindByTxID(ctx, string(admission.Job.Nonce))
		if first != nil {
			return s.awaitStored(ctx, first)
		}
		return err
	case refusal.Code == "overloaded" && admission.Job != nil:
		return s.Shares.Usage.Refuse(admission.Job.Sender, "queue", refusal)
	case problem.IsTemporary(refusal):
		return refusal
	}
	answer := common.Status_BAD_REQUEST
	switch refusal.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		answer = common.Status_FORBIDDEN
	case http.StatusRequestEntityTooLarge:
		answer = common.Status_REQUEST_ENTITY_TOO_LARGE
	}
	return status.Errorf(codes.Aborted, "received unsuccessful response from orderer: status=%s, info=%s", answer,
		refusal.Detail)
}
