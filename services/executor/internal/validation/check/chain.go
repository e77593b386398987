package check

import (
	"context"
	"errors"

	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Following returns a checker for the blocks after the tip of a chain that was just opened. From
// then on the checker holds the Merkle log, and the chain's own is left as it is.
func Following(followed *chain.Chain, config Config) *Checker {
	config.Past = followed.Store
	checker := New(config, followed.Tip().Head.Header, followed.Log, followed.State)
	checker.replaced, checker.lacking = followed.Tip().ExecutorKeys, followed.Tip().Gaps
	return checker
}

// Commit stores a block that has passed Check, and gives a *Fault if it repeats an earlier
// transaction or nonce. After any error, the chain and its checker must be opened anew.
func Commit(ctx context.Context, followed *chain.Chain, block *chain.Block) error {
	err := followed.Commit(ctx, block)
	if duplicate, ok := errors.AsType[*chain.DuplicateError](err); ok {
		return &Fault{Block: block.Num, Reason: duplicate.Error()}
	}
	return err
}
