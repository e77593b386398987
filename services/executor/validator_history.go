package executor

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/node"
	"github.com/indenture/indenture/services/executor/internal/witness"
)

// openWitness opens the file of a validator that has a key, and knows its ledger.
func (v *Validator) openWitness() (err error) {
	folder := cmp.Or(v.config.Node.CheckpointDir, filepath.Dir(v.config.KeyFile))
	name := fmt.Sprintf("validator-%s-%.8s.checkpoint", v.config.Account, v.config.LedgerID)
	v.witness, err = witness.Open(filepath.Join(folder, name), v.config.LedgerID, v.env.Log)
	return err
}

// keepHistory closes maySign once the chain holds the newest block that the validator ever stored,
// and from then on keeps its checkpoint. So one that has lost its database signs no other history.
func (v *Validator) keepHistory(ctx context.Context, followed *chain.Chain, maySign chan<- struct{}) error {
	newest, err := v.witness.Newest()
	if err != nil {
		return err
	}
	accepted := newest.Num <= v.config.Node.acceptedLossUpTo()
	if head := followed.Tip().Head.Num; head < newest.Num && !accepted {
		v.env.Log.Warn("the database has lost blocks, so this validator signs nothing until it has them again; "+
			"if the ledger has lost them too, start it with --accept-loss "+newest.Tag(), "head", head, "had",
			newest.Num)
	}
	tip, reached := followed.Await(ctx, func(tip chain.Tip) bool {
		return tip.Head.Num >= newest.Num || accepted && tip.Head.Num > 0
	})
	if !reached {
		return nil
	}
	block, err := followed.Header(ctx, newest.Num)
	if err != nil {
		return err
	}
	if newest.Num > 0 && (block == nil || block.ID != newest.ID) {
		if !accepted {
			return node.Fatalf("the executor has signed two histories: its block %d is not the one that %s shows this "+
				"validator to have checked. Keep that file. If you agree that the ledger goes on without its lost "+
				"blocks, start once with --accept-loss %s", newest.Num, v.witness.Path, newest.Tag())
		}
		if err := v.witness.Replace(newest, tip.Head); err != nil {
			return err
		}
	}
	close(maySign)
	v.witness.Follow(ctx, followed)
	v.witness.Advance(followed.Tip().Head)
	v.witness.Sync()
	return nil
}

// acceptedLossUpTo lets the executor's value of --accept-loss serve validators, which may have been behind it.
func (c NodeConfig) acceptedLossUpTo() int64 {
	number, _, _ := strings.Cut(strings.TrimSpace(c.AcceptLoss), "-")
	num, _ := strconv.ParseInt(number, 10, 64) // check has refused any other text
	return num
}
