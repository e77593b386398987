package bench

import (
	"context"
	"fmt"
)

const (
	scaleFactor = 10
	// overloadClients keep about three times as many transfers in flight as the executor takes.
	overloadClients = 48
	// overloadRounds is how many rounds' time the overload lasts: a minute by default.
	overloadRounds = 10
)

// measureOverload compares a long stretch of overload with a round of uniform before it and one after.
func (r *run) measureOverload(ctx context.Context, b *bank) error {
	transfers := b.transfers(len(b.balances), 1)
	calm, flood := b.batched(transfers, batchClients), b.batched(transfers, overloadClients)
	if _, err := r.round(ctx, b.stack, calm, calm.warmUp, ""); err != nil {
		return err
	}
	pgbench, err := r.yardstick.perSecond(ctx, pgbenchClients, r.Duration)
	if err != nil {
		return err
	}
	before, err := r.round(ctx, b.stack, calm, r.roundSize(calm), "")
	if err != nil {
		return err
	}
	during, err := r.round(ctx, b.stack, flood, overloadRounds*r.roundSize(calm), r.profilePath(overload))
	if err != nil {
		return err
	}
	after, err := r.round(ctx, b.stack, calm, r.roundSize(calm), "")
	if err != nil {
		return err
	}
	during.Pgbench, during.Ratio = pgbench, during.PerSecond/pgbench
	r.report.add(overload, during)
	r.report.OverloadKept = 2 * during.PerSecond / (before.PerSecond + after.PerSecond)
	return nil
}

// measureGrowth measures uniform again with ten times the accounts, and ten times the transactions.
func (r *run) measureGrowth(ctx context.Context, b *bank) (err error) {
	growth := &Growth{PostgresCacheMB: r.GrownCacheMB}
	if r.GrownCacheMB != 0 {
		b.moreArgs = []string{fmt.Sprint("--postgres-cache-mb=", r.GrownCacheMB)} // from the restart on
	}
	growth.Before, err = b.footprint(ctx)
	if err != nil {
		return err
	}
	r.say("growing to %d accounts and %d transactions", scaleFactor*r.Accounts, scaleFactor*growth.Before.Transactions)
	if err := b.open(ctx, scaleFactor*r.Accounts); err != nil {
		return err
	}
	w := b.batched(b.transfers(len(b.balances), 1), batchClients)
	w.name = scale
	for {
		info, err := b.admin.Info(ctx)
		if err != nil {
			return err
		}
		missing := int(scaleFactor*growth.Before.Transactions - info.Head.Size)
		if missing <= 0 {
			break
		}
		if _, err := w.prepare(min(missing, maxRoundTransfers))(ctx); err != nil {
			return err
		}
	}
	if err := r.measure(ctx, b.stack, []*workload{w}); err != nil {
		return err
	}
	// Rates and not ratios, since pgbench slows beside a large ledger and would flatter it.
	growth.Kept = r.report.medianRate(scale) / r.report.medianRate(uniform)
	r.notePeak(b.stack)
	growth.After, err = b.footprint(ctx)
	r.report.Growth = growth
	return err
}
