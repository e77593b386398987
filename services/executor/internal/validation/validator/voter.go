package validator

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// MaxClockSkew is how far a ballot's time may be from the validator's own.
const MaxClockSkew = time.Minute

// Voter works out a validator's replies to ballots. It does not talk to the executor.
type Voter struct {
	Chain       *chain.Chain
	Interpreter *interpret.Interpreter
	Containers  contract.Runner
	Key         ed25519.PrivateKey
	Now         func() time.Time
}

// Answer returns a signed reply, and what the checker can reuse of the calls that it agrees with.
// The reply is good even with an error: on a call that could not be run, it neither agrees nor differs.
func (v Voter) Answer(ctx context.Context, ballot *quorum.Ballot) (quorum.Reply, []*check.VotedCall, error) {
	v.Chain.Await(ctx, func(tip chain.Tip) bool { return tip.Head.Num >= ballot.Block || !v.isTimely(ballot) })
	gaps := v.Chain.Tip().Gaps
	attempts, requests, err := v.repeat(ctx, ballot, gaps)
	var reply quorum.Reply
	results := make([]*check.VotedCall, 0, len(attempts))
	for i, attempt := range attempts {
		if lacked := v.lacked(ctx, attempt, gaps); lacked != "" {
			reply.Lacks = lacked
		} else if digest := attempt.Receipt.ResultDigest(); digest == ballot.Items[i].Result {
			reply.Results = append(reply.Results, digest[:]...)
			results = append(results, &check.VotedCall{
				Transaction: requests[i].Transaction, Receipt: new(attempt.Receipt), Digest: digest,
				Rules: attempt.Rules, Reads: new(attempt.Reads), Requirement: attempt.Requirement,
			})
		} else if reply.Differs == nil && reply.Lacks == "" {
			reply.Differs = attempt.Receipt.Append(nil)
		}
	}
	statement := ledger.Vote{Version: ledger.FormatVersion, Block: ballot.Block, Results: reply.Results}
	reply.Signature = ed25519.Sign(v.Key, statement.Statement(v.Chain.ID))
	return reply, results, err
}

// lacked names a contract that an attempt ran or read, and whose sealed keys may only look absent here. It passes over
// one whose results are the executor's word anyway.
func (v Voter) lacked(ctx context.Context, attempt *interpret.Attempt, gaps chain.Gaps) string {
	if len(gaps) == 0 {
		return ""
	}
	for _, name := range attempt.Contracts() {
		if !gaps[name].Stale {
			continue
		}
		record, err := v.Chain.Contract(ctx, name)
		if err != nil || record == nil || record.Policy != ledger.PolicyAny || len(record.SealedValidators) > 0 {
			return name
		}
	}
	return ""
}

func (v Voter) isTimely(ballot *quorum.Ballot) bool {
	return v.Now().Sub(ballot.Time).Abs() <= MaxClockSkew
}

// repeat runs a ballot's calls, and returns the attempts up to the first that has no receipt.
func (v Voter) repeat(
	ctx context.Context, ballot *quorum.Ballot, gaps chain.Gaps,
) ([]*interpret.Attempt, []*interpret.Request, error) {
	if !v.isTimely(ballot) {
		return nil, nil, fmt.Errorf("the executor's clock and this one differ by %s",
			v.Now().Sub(ballot.Time).Abs().Round(time.Second))
	}
	requests, err := v.parse(ballot)
	if err != nil {
		return nil, nil, err
	}
	view, closeView, err := v.stateAfter(ctx, ballot.Block)
	if err != nil {
		return nil, nil, err
	}
	defer closeView()
	view = check.WithoutStale(view, gaps, true)
	if err := checkSignatures(ctx, view, requests); err != nil {
		return nil, nil, err
	}
	rules, err := interpret.RulesOf(ctx, view)
	if err != nil {
		return nil, nil, err
	}
	attempts, errs := make([]*interpret.Attempt, len(requests)), make([]error, len(requests))
	for i, request := range requests {
		attempts[i] = v.Interpreter.Attempt(view, rules, request, ballot.Time.UTC())
		attempts[i].Blocks = contract.Blocks{Height: ballot.Block, Source: v.Chain}
	}
	batch := interpret.Batch{Containers: v.Containers}
	batch.Run(ctx, attempts, errs)
	for i, attempt := range attempts {
		if errs[i] == nil && attempt.Receipt.Height != 0 {
			errs[i] = v.checkHeight(ctx, ballot)
		}
	}
	if failed := slices.IndexFunc(errs, func(err error) bool { return err != nil }); failed >= 0 {
		return attempts[:failed], requests, errs[failed]
	}
	return attempts, requests, nil
}

// checkHeight keeps an executor from showing a contract a height that is long past, as to get round a deadline.
// An honest one meets this only after a very slow commit, and then lacks a vote until it asks again.
func (v Voter) checkHeight(ctx context.Context, ballot *quorum.Ballot) error {
	next, err := v.Chain.Header(ctx, ballot.Block+1)
	if next != nil && ballot.Time.Sub(next.Time) > MaxClockSkew {
		return fmt.Errorf("a contract was shown block %d as the newest, but block %d is %s older than the call",
			ballot.Block, next.Num, ballot.Time.Sub(next.Time).Round(time.Second))
	}
	return err
}

func (v Voter) parse(ballot *quorum.Ballot) ([]*interpret.Request, error) {
	if ballot.Version != ledger.FormatVersion {
		return nil, fmt.Errorf("ballot format %d is not supported", ballot.Version)
	}
	requests := make([]*interpret.Request, len(ballot.Items))
	for i, item := range ballot.Items {
		tx, err := ledger.ParseTransaction(item.Body)
		if err != nil {
			return nil, err
		}
		vouched := item.Auth == ledger.AuthAPIKey || item.Auth == ledger.AuthSchedule
		if tx.Ledger != v.Chain.ID || tx.Expired(ballot.Time) || !tx.Proves(item.Auth) ||
			!vouched && tx.Signature == nil {
			return nil, fmt.Errorf("transaction %s is for another ledger, has expired or lacks the authority claimed",
				tx.ID)
		}
		if item.Private {
			tx.Blind()
		}
		requests[i] = &interpret.Request{
			Transaction: tx, Auth: item.Auth, KeyID: item.KeyID, Seed: item.Seed, Private: item.Private,
		}
		if tx.Fabric != nil {
			proposal, err := fabric.VerifyTransaction(tx)
			if err != nil {
				return nil, fmt.Errorf("transaction %s: %w", tx.ID, err)
			}
			requests[i] = new(interpret.FabricRequest(tx, proposal))
			requests[i].Seed, requests[i].Private = item.Seed, item.Private
		}
	}
	return requests, nil
}

// stateAfter returns the state after a block that the validator has checked.
func (v Voter) stateAfter(ctx context.Context, num int64) (view contract.Reader, closeView func(), err error) {
	block, err := v.Chain.Header(ctx, num)
	if err != nil || block == nil {
		return nil, nil, errors.Join(fmt.Errorf("block %d is not here", num), err)
	}
	if snapshot := v.Chain.State.At(block.Size); snapshot != nil {
		return snapshot, snapshot.Close, nil
	}
	return v.Chain.Store.At(block.Size), func() {}, nil
}

// checkSignatures checks those of a ballot together. An attempt checks by itself each one that is
// not marked good here, and refuses it.
func checkSignatures(ctx context.Context, view contract.Reader, requests []*interpret.Request) error {
	accounts := make([]ledger.Key, len(requests))
	for i, request := range requests {
		accounts[i] = ledger.AccountKey(request.Sender)
	}
	records, err := view.Get(ctx, accounts...)
	if err != nil {
		return err
	}
	var places []int
	var transactions []*ledger.Transaction
	var keys []ed25519.PublicKey
	for i, request := range requests {
		account, err := ledger.DecodeAccount(records[i])
		if request.Auth != ledger.AuthSignature || err != nil {
			continue
		}
		if key := account.SigningKey(request.KeyID); key != nil {
			places = append(places, i)
			transactions, keys = append(transactions, request.Transaction), append(keys, key)
		}
	}
	for i, valid := range ledger.VerifySignatures(transactions, keys) {
		if valid {
			requests[places[i]].Account = records[places[i]]
		}
	}
	return nil
}
