package fabricgateway

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

// A transaction that nobody has submitted yet is looked for ever more rarely.
var searchPause = sleep.Backoff{First: 10 * time.Millisecond, Longest: time.Second}

// commit is where a transaction stands in the ledger.
type commit struct {
	code               peer.TxValidationCode
	blockNum, position int64
}

func statusOf(receipt *ledger.Receipt, blockNum, position int64) commit {
	return commit{validationCode(receipt), blockNum, position}
}

// validationCode reports a conflict, which applications retry, wherever the chaincode's answer has changed.
func validationCode(receipt *ledger.Receipt) peer.TxValidationCode {
	if receipt.Status == ledger.StatusExecuted {
		return peer.TxValidationCode_VALID
	}
	if receipt.Status != ledger.StatusFailed || receipt.Error == nil {
		return peer.TxValidationCode_INVALID_OTHER_REASON
	}
	if code, listed := validationCodes[receipt.Error.Code]; listed {
		return code
	}
	if _, responded := fabric.ResponseOfRefusal(receipt.Error); responded {
		return peer.TxValidationCode_MVCC_READ_CONFLICT
	}
	return peer.TxValidationCode_INVALID_OTHER_REASON
}

// validationCodes are for the ledger's own refusals.
var validationCodes = map[string]peer.TxValidationCode{
	fabric.CodeResponseChanged: peer.TxValidationCode_MVCC_READ_CONFLICT,
	"endorsement_policy":       peer.TxValidationCode_ENDORSEMENT_POLICY_FAILURE,
	fabric.CodeFailed:          peer.TxValidationCode_MVCC_READ_CONFLICT,
}

func (s *gatewayService) commitStatus(
	r *request, signed *gateway.SignedCommitStatusRequest,
) (*gateway.CommitStatusResponse, error) {
	if len(signed.GetRequest()) == 0 {
		return nil, status.Error(codes.InvalidArgument, "a commit status request is required")
	}
	var in gateway.CommitStatusRequest
	switch err := proto.Unmarshal(signed.GetRequest(), &in); {
	case err != nil:
		return nil, status.Errorf(codes.InvalidArgument, "invalid status request: %v", err)
	case in.GetIdentity() == nil:
		return nil, status.Error(codes.InvalidArgument, "no identity provided")
	case in.GetChannelId() == "":
		return nil, status.Error(codes.InvalidArgument, "no channel ID provided")
	case in.GetTransactionId() == "":
		return nil, status.Error(codes.InvalidArgument, "transaction ID should not be empty")
	}
	if _, err := s.authenticate(r, in.GetIdentity(), signed.GetRequest(), signed.GetSignature()); err != nil {
		return nil, err
	}
	committed, known := s.statuses.get(in.GetTransactionId())
	if !known {
		var err error
		if committed, err = s.awaitCommit(s.Shares.Streaming(r.ctx, r.holder), in.GetTransactionId()); err != nil {
			return nil, err
		}
	}
	return &gateway.CommitStatusResponse{Result: committed.code, BlockNumber: uint64(committed.blockNum)}, nil
}

// authenticate lets in a request that a member of an MSP has signed.
func (s *gatewayService) authenticate(r *request, identity, message, signature []byte) (fabric.Client, error) {
	client, err := s.Admitter.Authenticate(r.ctx, identity, message, signature)
	if err != nil {
		return client, denied(err)
	}
	return client, s.enter(r, client.Organisation)
}

func denied(err error) error {
	if refusal := finalRefusal(err); refusal != nil {
		return status.Error(codes.PermissionDenied, refusal.Detail)
	}
	return err
}

// awaitCommit waits as long as its client does, also for a transaction that has not been submitted yet.
func (s *gatewayService) awaitCommit(ctx context.Context, txID string) (commit, error) {
	ctx, release := s.whileServing(ctx)
	defer release()
	for searches := 1; ctx.Err() == nil; searches++ {
		committed, pending, err := s.find(ctx, txID)
		switch {
		case ctx.Err() != nil:
		case err != nil:
			return commit{}, err
		case committed != nil:
			return *committed, nil
		case pending == nil:
			sleep.For(ctx, searchPause.After(searches))
		default:
			select {
			case <-pending.Done():
				if outcome := pending.Outcome(); outcome != nil {
					return statusOf(outcome.Receipt, outcome.BlockNum, outcome.Position), nil
				}
			case <-ctx.Done():
			}
		}
	}
	return commit{}, context.Cause(ctx)
}

// find returns neither a commit nor a job for a transaction that is unknown.
func (s *gatewayService) find(ctx context.Context, txID string) (*commit, *engine.Job, error) {
	id, pending, found, err := s.Admitter.FindByTxID(ctx, txID)
	if err != nil || pending != nil {
		return nil, pending, err
	}
	// Chaincode knows an account's call by the ledger's own id, and so do its events.
	if !found && id.UnmarshalText([]byte(txID)) != nil {
		return nil, nil, nil
	}
	stored, err := s.chain.Store.Transaction(ctx, id)
	if err != nil || stored == nil {
		return nil, nil, err
	}
	receipt, err := ledger.OpenReceipt(stored.Leaf, stored.Parts)
	if err != nil {
		return nil, nil, fmt.Errorf("transaction %s: %w", id, err)
	}
	return new(statusOf(receipt, stored.BlockNum, stored.Position)), nil, nil
}

// statusesPerGeneration is several seconds' worth at any rate.
const statusesPerGeneration = 1 << 15

// recentStatuses spares Postgres the CommitStatus that follows a Submit. Its zero value is ready.
type recentStatuses struct {
	mu           sync.Mutex
	newer, older map[string]commit
}

func (r *recentStatuses) add(txID string, committed commit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || len(r.newer) == statusesPerGeneration {
		r.newer, r.older = map[string]commit{}, r.newer
	}
	r.newer[txID] = committed
}

// get forgets what it returns, since few clients ask twice.
func (r *recentStatuses) get(txID string) (commit, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	committed, found := r.newer[txID]
	if found {
		delete(r.newer, txID)
		return committed, true
	}
	committed, found = r.older[txID]
	return committed, found
}
