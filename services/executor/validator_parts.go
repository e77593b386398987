package executor

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/node"
	"github.com/indenture/indenture/services/executor/internal/reports"
	"github.com/indenture/indenture/services/executor/internal/validation/refill"
)

const (
	gapsInterval  = time.Second
	viewerTimeout = 2 * time.Second
	// refillRest is how many times as long as a refill took the next must wait. Whoever can name a validator, or add
	// a replica's account to a group, then cannot keep it from its work for more than a small share of the time.
	refillRest = 10
)

// wanted is what the next term fetches before it begins.
type wanted struct {
	contracts []string
	// viewer is set if the account has come to see more than it has fetched.
	viewer *ledger.Viewer
}

func (v *Validator) askViewer(ctx context.Context, executor *client.Client) (viewer ledger.Viewer, err error) {
	if v.key == nil {
		return ledger.Viewer{All: true}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, viewerTimeout)
	defer cancel()
	err = executor.Do(ctx, http.MethodGet, "/v1/viewers/"+url.PathEscape(v.config.Account), nil, &viewer)
	return viewer, err
}

// watchGaps ends the term once the node may see parts that it lacks.
func (v *Validator) watchGaps(
	ctx context.Context, followed *chain.Chain, executor *client.Client, caughtUp <-chan struct{},
) error {
	select {
	case <-caughtUp:
	case <-ctx.Done():
	}
	for sleep.For(ctx, max(gapsInterval, v.refillAt.Sub(v.env.Now()))) {
		want, err := v.findWanted(ctx, followed, executor)
		if err != nil {
			v.env.Log.Debug("cannot tell which sealed parts this node may see", "error", err)
		} else if len(want.contracts) > 0 {
			v.wanted = want
			return node.ErrAgain
		}
	}
	return nil
}

func (v *Validator) findWanted(ctx context.Context, followed *chain.Chain, executor *client.Client) (wanted, error) {
	view, tip := followed.Durable()
	defer view.Close()
	if len(tip.Gaps) == 0 {
		return wanted{}, nil
	}
	viewer, err := v.askViewer(ctx, executor)
	if err != nil {
		return wanted{}, err
	}
	if grown, err := v.hasGrown(ctx, viewer); err != nil || grown {
		return wanted{tip.Gaps.Contracts(), &viewer}, err
	}
	var want wanted
	seats := chain.SeatsOf(v.config.Account, tip.Validators, view)
	for _, name := range tip.Gaps.Contracts() {
		if seated, err := seats.Has(ctx, name); err != nil {
			return wanted{}, err
		} else if seated {
			want.contracts = append(want.contracts, name)
		}
	}
	return want, nil
}

// hasGrown also forgets the names that the account has lost, so that it fetches again if it gets one back.
func (v *Validator) hasGrown(ctx context.Context, viewer ledger.Viewer) (bool, error) {
	fetched, err := v.store.Viewer(ctx)
	isNew := func(name string) bool { return !slices.Contains(fetched.Names, name) }
	switch {
	case err != nil:
		return false, err
	case !fetched.All && (viewer.All || slices.ContainsFunc(viewer.Names, isNew)):
		return true, nil
	case viewer.All == fetched.All && slices.Equal(viewer.Names, fetched.Names):
		return false, nil
	}
	return false, v.store.SaveViewer(ctx, viewer)
}

// takeUpParts comes before a term opens its chain. A failure leaves the gaps as they are, to be tried again.
func (v *Validator) takeUpParts(ctx context.Context, executor *client.Client, t *node.Term) {
	want, began := v.wanted, v.env.Now()
	v.wanted = wanted{}
	if len(want.contracts) == 0 {
		if gaps, err := v.store.Gaps(ctx); err == nil && len(gaps) == 0 {
			if viewer, err := v.askViewer(ctx, executor); err == nil {
				_ = v.store.SaveViewer(ctx, viewer) // without it the node fetches once more than it needs to
			}
		}
		return
	}
	t.Explain(errors.New("it is fetching sealed parts that it may now see"))
	err := v.refill(ctx, executor, want)
	v.refillAt = v.env.Now().Add(refillRest * v.env.Now().Sub(began))
	if err != nil {
		v.refillAt = v.refillAt.Add(refillRest * gapsInterval)
		v.env.Log.Warn("cannot fetch the sealed parts that this node may now see", "error", err)
		return
	}
	v.env.Log.Info("fetched sealed parts", "contracts", want.contracts)
}

func (v *Validator) refill(ctx context.Context, executor *client.Client, want wanted) error {
	filling, err := refill.Begin(ctx, v.store, v.config.Account, want.contracts)
	if err != nil {
		return err
	}
	defer filling.Close(ctx)
	errDone := errors.New("the last block has come")
	if filling.First <= filling.Last {
		stream := client.Stream{From: filling.First, Bodies: true, Rules: ledger.NewestRules}
		err = executor.Follow(ctx, stream, func(update ledger.Update) error {
			if update.Head < filling.Last {
				return errors.New("the executor has fewer blocks than this node")
			}
			if update.Block == nil {
				return nil
			}
			if err := filling.Add(ctx, update.Block); err != nil || update.Block.Num < filling.Last {
				return err
			}
			return errDone
		})
		if !errors.Is(err, errDone) {
			return err
		}
	}
	if err := reports.Forget(ctx, v.store.Pool); err != nil {
		return err
	}
	if err := filling.Finish(ctx); err != nil || want.viewer == nil {
		return err
	}
	return v.store.SaveViewer(ctx, *want.viewer)
}
