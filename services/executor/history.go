package executor

import (
	"context"
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/node"
	"github.com/indenture/indenture/services/executor/internal/twophase/coordinator"
	"github.com/indenture/indenture/services/executor/internal/witness"
)

const emptyDatabaseAdvice = "check --database-url, or bring the ledger back with `indenture restore` or " +
	"`indenture import`; a new ledger needs a new, empty folder for its keys"

func (c NodeConfig) acceptsLossOf(block witness.Block) bool {
	return strings.EqualFold(strings.TrimSpace(c.AcceptLoss), block.Tag())
}

// checkHistory refuses a database that lacks the block of the newest checkpoint. It returns that
// block if the operator accepts its loss, which is then still to be stored.
func (s *Service) checkHistory(ctx context.Context) (lost *witness.Block, err error) {
	newest, err := s.witness.Newest()
	if err != nil || newest.Num == 0 {
		return nil, err
	}
	standing, err := s.store.Standing(ctx, newest.Num, newest.ID)
	switch {
	case err != nil || standing.Holds:
		return nil, err
	case standing.Head == 0:
		return nil,
			node.Fatalf("the database is empty, but %s shows that this ledger has come to block %d, so starting "+
				"would sign a second history; %s", s.witness.Path, newest.Num, emptyDatabaseAdvice)
	case standing.LossAccepted:
		head, err := s.store.Head(ctx)
		if err != nil {
			return nil, err
		}
		return nil, s.witness.Replace(newest, head)
	case s.config.Node.acceptsLossOf(newest):
		return &newest, nil
	}
	return nil, node.Fatalf("the database ends at block %d and lacks block %d, which %s shows that this ledger has "+
		"signed, so going on would sign a second history; use the newer database, or add the missing blocks with "+
		"`indenture import` from a validator's or a replica's export. If they are lost for good, start once with "+
		"--accept-loss %s, which the ledger will show", standing.Head, newest.Num, s.witness.Path, newest.Tag())
}

// takeUpHistory comes before a term's first block. It stores the resumption if this is one.
func (s *Service) takeUpHistory(ctx context.Context, tip chain.Tip) error {
	newest, err := s.witness.Newest()
	if err != nil {
		return err
	}
	if len(tip.Gaps) > 0 {
		return node.Fatalf("the database lacks sealed parts of %s, whose keys would look absent; it comes from an "+
			"export or a node that could not see them. Import an auditor's export into it, or restore a backup",
			strings.Join(tip.Gaps.Contracts(), ", "))
	}
	// Release 1 kept no checkpoint, and a later one has always kept one before it raised the rules.
	if newest.Num == 0 && tip.Rules > ledger.FirstRules {
		if err := s.resumeUnwitnessed(ctx, tip); err != nil {
			return err
		}
	}
	lost, err := s.checkHistory(ctx)
	if err != nil {
		return err
	}
	if lost != nil {
		s.env.Log.Warn("going on without lost blocks", "after_block", tip.Head.Num, "lost_block", lost.Num)
		resumption := system.Resumption{AfterBlock: tip.Head.Num, LostBlock: lost.Num, LostID: lost.ID}
		if err := s.store.AddResumption(ctx, resumption); err != nil {
			return err
		}
		if err := s.witness.Replace(*lost, tip.Head); err != nil {
			return err
		}
	}
	s.witness.Advance(tip.Head)
	return nil
}

// resumeUnwitnessed handles a ledger that was put together from copies, with nothing to show that the
// database is the newest. Validators may hold later blocks, and a new one would stop them for good.
func (s *Service) resumeUnwitnessed(ctx context.Context, tip chain.Tip) error {
	head := witness.Block{Num: tip.Head.Num, ID: tip.Head.ID}
	if len(tip.Validators) > 0 && !s.config.Node.acceptsLossOf(head) {
		return node.Fatalf(
			"%s holds no checkpoint, so nothing shows that block %d is the newest, and the validators may "+
				"have later ones; copy that file from the last executor, or save a validator's with `indenture "+
				"checkpoint "+
				"%[1]s --url VALIDATOR`. If none can be had, start once with --accept-loss %[3]s, which the ledger "+
				"will show",
			s.witness.Path, head.Num, head.Tag())
	}
	s.env.Log.Warn("no checkpoint was kept, so the ledger records that it goes on from a copy", "after_block", head.Num)
	return s.store.AddResumption(ctx, system.Resumption{AfterBlock: head.Num})
}

// recordResumptions sends a transaction for each stored resumption that the ledger does not show yet.
// It first waits for rules that know that transaction.
func (s *Service) recordResumptions(ctx context.Context, ledgerChain *chain.Chain, send coordinator.Local) error {
	if _, reached := ledgerChain.Await(ctx, canRecordResumptions); !reached {
		return nil
	}
	stored, err := s.store.Resumptions(ctx)
	if err != nil {
		return err
	}
	for _, resumption := range stored {
		view := ledgerChain.State.Durable()
		recorded, err := chain.Read(ctx, view, resumption.Key(), new(system.Resumption))
		view.Close()
		if err != nil {
			return err
		}
		if recorded {
			continue
		}
		receipt, err := send(ctx, resumption.Action())
		if err == nil && receipt.Error != nil {
			err = receipt.Error
		}
		if err != nil {
			return fmt.Errorf("record that the ledger resumed after block %d: %w", resumption.AfterBlock, err)
		}
	}
	return nil
}

func canRecordResumptions(tip chain.Tip) bool {
	return tip.Rules.Knows(ledger.Builtin{Contract: ledger.LedgerContract})
}
