package validator

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/sleep"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/check"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/quorum"
)

const (
	// MaxClockSkew is how far a ballot's time may be from the validator's own.
	MaxClockSkew = time.Minute
	// ballotTimeout ends the work on a ballot whose block never comes.
	ballotTimeout = 2 * time.Minute
	// requestTimeout tells a frozen executor, or a cut cable, from a slow one.
	requestTimeout = 5 * quorum.AskTimeout
)

func (v *Validator) voteAlways(ctx context.Context) error {
	var voting sync.WaitGroup
	defer voting.Wait()
	for after := int64(0); ; {
		if _, seated := v.awaitSeat(ctx); !seated {
			return ctx.Err()
		}
		var page httpx.Page[*quorum.Ballot]
		if err := v.ask(ctx, http.MethodGet, fmt.Sprintf("/v1/ballots?after=%d&rules=%d", after, ledger.NewestRules), nil, &page); err != nil {
			after = 0
			sleep.For(ctx, retryPause)
			continue
		}
		for _, ballot := range page.Items {
			if ballot == nil {
				continue
			}
			after = ballot.Num
			if end := v.ballots.begin(ballot.Block); end != nil {
				voting.Go(func() { v.vote(ctx, ballot, end) })
			}
		}
	}
}

func (v *Validator) ask(ctx context.Context, method, path string, body, out any) error {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := v.Executor.Do(limited, method, path, body, out)
	if err != nil && ctx.Err() == nil {
		v.complain("the executor did not take a validator's request", err)
	}
	return err
}

// vote answers a ballot. For a call that it could not run it neither agrees nor differs.
func (v *Validator) vote(ctx context.Context, ballot *quorum.Ballot, end func()) {
	ctx, cancel := context.WithTimeout(ctx, ballotTimeout)
	defer cancel()
	attempts, requests, err := v.repeat(ctx, ballot)
	if err != nil && ctx.Err() == nil {
		v.complain("could not vote on every call of a ballot", err)
	}
	var reply quorum.Reply
	results := make([]*check.VotedCall, 0, len(attempts))
	for i, attempt := range attempts {
		if digest := attempt.Receipt.ResultDigest(); digest == ballot.Items[i].Result {
			reply.Results = append(reply.Results, digest[:]...)
			results = append(results, &check.VotedCall{
				Transaction: requests[i].Transaction, Digest: digest,
				Rules: attempt.Rules, Reads: new(attempt.Reads), Requirement: attempt.Requirement,
			})
		} else if reply.Differs == nil {
			reply.Differs = attempt.Receipt.Append(nil)
		}
	}
	v.ballots.keep(results)
	end()
	statement := ledger.Vote{Version: ledger.FormatVersion, Block: ballot.Block, Results: reply.Results}
	reply.Signature = ed25519.Sign(v.Key, statement.Statement(v.Chain.ID))
	_ = v.ask(ctx, http.MethodPost, fmt.Sprintf("/v1/ballots/%d/votes", ballot.Num), reply, nil) // a ballot that lacks votes is put again
}

// repeat runs a ballot's calls, and returns the attempts up to the first that has no receipt.
func (v *Validator) repeat(ctx context.Context, ballot *quorum.Ballot) ([]*interpret.Attempt, []*interpret.Request, error) {
	if skew := v.env.Now().Sub(ballot.Time).Abs(); skew > MaxClockSkew {
		return nil, nil, fmt.Errorf("the executor's clock and this one differ by %s", skew.Round(time.Second))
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
	if err := checkSignatures(ctx, view, requests); err != nil {
		return nil, nil, err
	}
	rules, err := interpret.RulesOf(ctx, view)
	if err != nil {
		return nil, nil, err
	}
	attempts, ready := make([]*interpret.Attempt, len(requests)), 0
	for i, request := range requests {
		attempts[i] = v.Interpreter.Attempt(view, rules, request, ballot.Time.UTC())
	}
	err = interpret.NewRun(attempts).Start(ctx, v.Containers, nil, func(index int) { ready = index + 1 })
	for i, attempt := range attempts[:ready] {
		if err := attempt.Finish(ctx, v.Containers); err != nil {
			return attempts[:i], requests, err
		}
	}
	return attempts[:ready], requests, err
}

func (v *Validator) parse(ballot *quorum.Ballot) ([]*interpret.Request, error) {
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
		if tx.Ledger != v.Chain.ID || tx.Expired(ballot.Time) || vouched != (tx.Signature == nil) || !vouched && item.Auth != ledger.AuthSignature {
			return nil, fmt.Errorf("transaction %s is for another ledger, has expired or lacks the authority claimed", tx.ID)
		}
		requests[i] = &interpret.Request{Transaction: tx, Auth: item.Auth, KeyID: item.KeyID, Seed: item.Seed}
	}
	return requests, nil
}

// stateAfter waits until the validator has checked a block, and returns the state after it.
func (v *Validator) stateAfter(ctx context.Context, num int64) (view contract.Reader, closeView func(), err error) {
	v.Chain.Await(ctx, func(tip chain.Tip) bool { return tip.Head.Num >= num })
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
		var account ledger.Account
		if request.Signature == nil || jsonx.Unmarshal(records[i], &account) != nil {
			continue
		}
		if key := account.Key(request.KeyID); key != nil && key.PublicKey != nil && !key.ReadOnly {
			places, transactions, keys = append(places, i), append(transactions, request.Transaction), append(keys, key.PublicKey)
		}
	}
	for i, valid := range ledger.VerifySignatures(transactions, keys) {
		if valid {
			requests[places[i]].Account = records[places[i]]
		}
	}
	return nil
}
