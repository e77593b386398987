package audit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/services/executor/internal/builtin"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

// Verification says what to verify.
type Verification struct {
	DatabaseURL string
	Expected
	// Execute, if set, has every contract run again.
	Execute  *Contracts
	Progress Progress

	containers contract.Runner
}

// verifier walks the tables side by side. The state that a block is checked on is the history of
// the blocks before it, which has been checked by then.
type verifier struct {
	Verification
	db         *pgstore.Inspection
	executor   proof.Keys
	anchors    anchors
	past       *pgstore.Rewound
	state      *state.State
	checker    *check.Checker
	validators []ledger.Validator
	cosignedTo int64
	gaps       chain.Gaps
	skips      skips

	blocks   *rows[pgstore.BlockRow]
	frames   *rows[pgstore.FrameRow]
	cosigned *rows[chain.Cosigned]
}

// Verify checks every block of an executor's or a validator's database, and every table that is
// made from them, as they stand when it begins. It gives a *Fault for the first that is wrong.
func Verify(ctx context.Context, verification Verification) (*Report, error) {
	db, err := pgstore.Inspect(ctx, verification.DatabaseURL)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if strings.HasSuffix(db.Ledger, pgstore.UnfinishedImport) {
		return nil, fmt.Errorf("the database holds ledger %s; run the import again", db.Ledger)
	}
	if verification.Execute != nil {
		runner, stop, err := startHost(ctx, *verification.Execute, db.Ledger)
		if err != nil {
			return nil, err
		}
		defer stop()
		verification.containers = runner
	}
	v := &verifier{
		Verification: verification, db: db, past: &pgstore.Rewound{Store: db.Store},
		blocks: openRows(db.BlockRows(ctx)), frames: openRows(db.FrameRows(ctx)),
		cosigned: openRows(db.CosignedRows(ctx)),
	}
	for _, stop := range []func(){
		v.blocks.stop, v.frames.stop, v.cosigned.stop,
	} {
		defer stop()
	}
	indexErr := db.CheckIndex(ctx)
	report, err := v.walk(ctx)
	// A changed block spoils the index too, and is the more telling fault.
	if _, isFault := errors.AsType[*Fault](err); isFault || indexErr == nil {
		return report, err
	}
	if errors.Is(indexErr, index.ErrDamaged) {
		return nil, fault(0, "%v; empty the tables index_runs and index_pages, and the next start builds it again",
			indexErr)
	}
	return nil, indexErr
}

func (v *verifier) walk(ctx context.Context) (*Report, error) {
	if err := v.begin(ctx); err != nil {
		return nil, err
	}
	for {
		row, err := v.blocks.takeIf(always)
		if err != nil {
			return nil, err
		}
		if row == nil {
			return v.end(ctx)
		}
		if err := v.verifyBlock(ctx, row); err != nil {
			return nil, err
		}
		if v.Progress != nil {
			v.Progress(row.Block.Num, v.db.HeadNum)
		}
	}
}

func (v *verifier) begin(ctx context.Context) error {
	first, err := v.frames.peek()
	if err != nil {
		return err
	}
	if first == nil {
		return fault(1, "it is missing: the database holds no transaction")
	}
	if first.Err != nil {
		return fault(1, "%v", first.Err)
	}
	genesis := &ledger.Block{Header: ledger.Header{Ledger: v.db.Ledger, Num: 1}, Entries: first.Entries[:1]}
	firstKey, err := check.ExecutorKey(genesis)
	if err != nil {
		return err
	}
	later, err := v.db.ExecutorKeys(ctx)
	if err == nil {
		v.executor, err = executorKeys(firstKey, later)
	}
	if err != nil {
		return err
	}
	v.gaps, err = v.db.Gaps(ctx)
	if err != nil {
		return err
	}
	v.anchors, err = v.open(v.executor)
	if err != nil {
		return err
	}
	interpreter, err := builtin.Interpreter(v.db.Ledger)
	v.state = state.New(v.past, 0, cacheBytes)
	config := check.Config{
		Executor: firstKey, Interpreter: interpreter, Past: v.db, Containers: v.containers, RunAll: true,
		Skipped: v.skips.add,
	}
	v.checker = check.New(config, ledger.Header{}, ledger.Log{}, v.state)
	return err
}

func (v *verifier) verifyBlock(ctx context.Context, row *pgstore.BlockRow) error {
	block := row.Block
	if row.Err != nil {
		return fault(block.Num, "%v", row.Err)
	}
	if err := v.checker.CheckHeader(block); err != nil {
		return err
	}
	if err := v.anchors.check(block); err != nil {
		return err
	}
	if err := v.readEntries(block); err != nil {
		return err
	}
	if err := v.readParts(ctx, block); err != nil {
		return err
	}
	checked, err := v.checker.Check(ctx, block)
	if err != nil {
		return err
	}
	if err := compareRow(checked, row); err != nil {
		return err
	}
	v.past.Size = block.Size
	v.state.Committed(block.Size)
	return v.verifyCosigned(checked)
}

func (v *verifier) verifyCosigned(block *chain.Block) error {
	before := v.validators
	if after, changed := chain.ValidatorsAfter(block.Entries[len(block.Entries)-1].Receipt); changed {
		v.validators = after
	}
	row, err := v.cosigned.takeIf(func(row *chain.Cosigned) bool { return row.BlockNum <= block.Num })
	if row == nil {
		return err
	}
	v.cosignedTo = block.Num
	return checkCosigned(row.Checkpoint, &block.Header, v.executor, before, v.validators)
}

// end checks what can only be checked once all blocks are known.
func (v *verifier) end(ctx context.Context) (*Report, error) {
	head := v.checker.Head()
	report := reportOn(head)
	report.Cosigned = v.cosignedTo
	v.skips.addTo(report, v.gaps)
	if err := cmp.Or(v.anchors.checkEnd(head.Num), v.checker.Erased.Check()); err != nil {
		return nil, err
	}
	if v.db.HeadNum > head.Num {
		return nil, fault(head.Num+1, "it is missing: the table head says that the ledger ends at block %d",
			v.db.HeadNum)
	}
	if v.db.HeadNum != head.Num || !bytes.Equal(v.db.HeadID, report.Head[:]) {
		return nil, fault(head.Num, "it is the last, but the table head names block %d with id %x", v.db.HeadNum,
			v.db.HeadID)
	}
	if err := errors.Join(ended(v.frames, "frames"), ended(v.cosigned, "cosigned")); err != nil {
		return nil, fmt.Errorf("after block %d, the last: %w", head.Num, err)
	}
	if err := v.db.CheckNonces(ctx, head.Size); err != nil {
		if wrong, isFault := errors.AsType[*pgstore.NonceFault](err); isFault {
			return nil, &Fault{Block: wrong.BlockNum, Transaction: wrong.Transaction, Reason: wrong.Reason}
		}
		return nil, err
	}
	stray, err := v.db.StrayState(ctx)
	if stray != nil {
		return nil, fault(0, "%s", check.Values("key "+stray.String(), stray.InState, stray.InHistory).
			Between("in the table state", "in the blocks"))
	}
	return report, err
}

func ended[T any](table *rows[T], name string) error {
	row, err := table.peek()
	if row != nil {
		return fault(0, "the table %s has rows of no block", name)
	}
	return err
}
