package validator

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

const (
	// ballotTimeout ends the work on a ballot whose block never comes.
	ballotTimeout = 2 * time.Minute
	// requestTimeout tells a frozen executor, or a cut cable, from a slow one.
	requestTimeout = 5 * quorum.AskTimeout
)

func (v *Validator) voteAlways(ctx context.Context) error {
	var voting sync.WaitGroup
	defer voting.Wait()
	for after := int64(0); ; {
		if _, isMember := v.awaitMembership(ctx); !isMember {
			return ctx.Err()
		}
		var page httpx.Page[*quorum.Ballot]
		if err := v.ask(ctx, http.MethodGet, fmt.Sprintf("/v1/ballots?after=%d&rules=%d", after, ledger.NewestRules),
			nil, &page); err != nil {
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
		v.warn("the executor did not take a validator's request", err)
	}
	return err
}

func (v *Validator) vote(ctx context.Context, ballot *quorum.Ballot, end func()) {
	ctx, cancel := context.WithTimeout(ctx, ballotTimeout)
	defer cancel()
	voter := Voter{Chain: v.Chain, Interpreter: v.Interpreter, Containers: v.Containers, Key: v.Key, Now: v.env.Now}
	reply, results, err := voter.Answer(ctx, ballot)
	if err != nil && ctx.Err() == nil {
		v.warn("could not vote on every call of a ballot", err)
	}
	v.ballots.keep(results)
	end()
	// A ballot that lacks votes is put again.
	_ = v.ask(ctx, http.MethodPost, fmt.Sprintf("/v1/ballots/%d/votes", ballot.Num), reply, nil)
}
