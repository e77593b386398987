package queries

import (
	"context"
	"errors"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// A query that meets a migration or an unfilled index is tried again this often, for this long.
const (
	upgradePause   = 200 * time.Millisecond
	maxUpgradeWait = 20 * time.Second
)

// AwaitUpgrade repeats a query while its contract is being upgraded. Between tries it holds no container and no turn.
func AwaitUpgrade(ctx context.Context, try func() error) error {
	for waited := time.Duration(0); ; waited += upgradePause {
		err := try()
		refusal, refused := errors.AsType[*problem.Problem](err)
		if !refused || refusal.Code != ledger.CodeMigrating && refusal.Code != ledger.CodeIndexNotReady ||
			waited >= maxUpgradeWait || !sleep.For(ctx, upgradePause) {
			return err
		}
	}
}
