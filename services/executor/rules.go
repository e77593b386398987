package executor

import (
	"context"
	"log/slog"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/twophase/coordinator"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

const upgradePause = 250 * time.Millisecond

// upgrader raises a ledger's rules to the newest that this release knows.
type upgrader struct {
	chain *chain.Chain
	votes *quorum.VoteCollector
	send  coordinator.Local
	log   *slog.Logger
}

// run returns once the rules are the newest, or ctx has ended. With validators it waits until
// enough of them know those rules, and the ledger goes on under the old ones meanwhile.
func (u upgrader) run(ctx context.Context) {
	if tip := u.chain.Tip(); tip.Rules < ledger.NewestRules && len(tip.Validators) > 0 {
		u.log.Warn("the rules stay as they are until enough validators have been upgraded", "rules", tip.Rules)
	}
	for pause, failures := upgradePause, 0; u.chain.Tip().Rules < ledger.NewestRules; {
		if u.votes.KnowRules(ledger.NewestRules) {
			receipt, err := u.send(ctx, system.Ledger("upgrade", system.Upgrade{Rules: ledger.NewestRules}))
			if err == nil && receipt.Error == nil {
				u.log.Info("raised the version of the rules", "rules", ledger.NewestRules)
				return
			}
			if err == nil {
				err = receipt.Error
			}
			u.log.Warn("the rules could not be raised yet", "error", err)
			failures++
			// each try may leave a receipt
			pause = sleep.Backoff{First: time.Second, Longest: time.Hour}.After(failures)
		}
		if !sleep.For(ctx, pause) {
			return
		}
	}
}
