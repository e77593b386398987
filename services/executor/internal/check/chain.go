package check

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/store"
)

// Following returns a checker for the blocks after the tip of a chain that was just opened. From
// then on the checker holds the Merkle log, and the chain's own is left as it is.
func Following(followed *chain.Chain, config Config) *Checker {
	config.Past = followed.Store
	return New(config, followed.Tip().Head.Header, followed.Log, followed.State)
}

// Commit stores a block that has passed Check, and gives a *Fault if it repeats an earlier
// transaction or nonce. After any error, the chain and its checker must be opened anew.
func Commit(ctx context.Context, followed *chain.Chain, block *store.Block) error {
	err := followed.Commit(ctx, block)
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == pgerrcode.UniqueViolation {
		if column := strings.TrimPrefix(refused.ConstraintName, "transactions_"); column == "id" || column == "nonce" {
			return &Fault{Block: block.Num, Reason: "it replays the " + column + " of an earlier transaction: " + refused.Detail}
		}
	}
	return err
}
