package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/services/executor/internal/builtin"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/refill"
)

var notInExports = []string{
	"private keys", "groups' payloads", "subscriptions", "follows", "pending calls", "coordinations",
	"idempotency keys (so a repeated request would run again)",
}

// Importing says where to import to.
type Importing struct {
	DatabaseURL string
	Expected
	// Engine takes the images. If it is nil they are passed over.
	Engine   *docker.Client
	Progress Progress
}

// Import checks an export as Verify would, and stores it. The database may be empty, or hold the
// start of the same ledger: an older export, or an import that was interrupted.
func Import(ctx context.Context, importing Importing, source io.Reader) (*Report, error) {
	export, err := openExport(source, importing.Expected)
	if err != nil {
		return nil, err
	}
	db, err := pgstore.Open(ctx, importing.DatabaseURL)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if held, err := db.OccupyLease(ctx); err != nil {
		return nil, err
	} else if !held {
		return nil, errors.New("an executor, a validator or another import is using the database; stop it first")
	}
	defer func() { _ = db.ReleaseLease(context.WithoutCancel(ctx)) }()

	i := &importer{Importing: importing, export: export, db: db}
	if err := i.begin(ctx); err != nil {
		return nil, err
	}
	held := i.chain.Tip().Head.Num
	err = i.storeBlocks(ctx)
	if err := errors.Join(err,
		db.PostponeResumption(context.WithoutCancel(ctx), held, i.chain.Tip().Head.Num)); err != nil {
		return nil, err
	}
	if err := db.Index.Flush(ctx); err != nil {
		return nil, err
	}
	report := reportOn(i.chain.Tip().Head.Header)
	report.NotImported = notInExports
	i.skips.addTo(report, i.chain.Tip().Gaps)
	report.Cosigned, err = i.storeCosigned(ctx)
	if err != nil {
		return nil, err
	}
	if err := db.SetLedgerID(ctx, export.Ledger); err != nil {
		return nil, err
	}
	if err := i.loadImages(ctx, report); err != nil {
		return nil, fmt.Errorf("all %d blocks are stored, but not every image: %w", report.Blocks, err)
	}
	return report, nil
}

// export is an archive whose manifest fits its first block.
type export struct {
	*archiveReader
	executor proof.Keys
	head     ledger.Checkpoint
	anchors  anchors
	genesis  *ledger.Block
}

func openExport(source io.Reader, expected Expected) (*export, error) {
	archive, err := openArchive(source)
	if err != nil {
		return nil, err
	}
	e := &export{archiveReader: archive}
	e.genesis, err = e.nextBlock()
	if err != nil {
		return nil, err
	}
	if e.genesis == nil || e.genesis.Ledger != e.Ledger {
		return nil, fault(1, "the export of ledger %.64q lacks it", e.Ledger)
	}
	first, err := check.ExecutorKey(e.genesis)
	if err == nil {
		e.executor, err = executorKeys(first, e.ExecutorKeys)
	}
	if err != nil {
		return nil, err
	}
	e.anchors, err = expected.open(e.executor)
	if err != nil {
		return nil, err
	}
	head, err := e.executor.Open(e.Checkpoint)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifestName, err)
	}
	e.head = head.Checkpoint
	err = e.anchors.checkEnd(head.BlockNum)
	e.anchors = append(e.anchors, e.head)
	return e, err
}

// each hands on the blocks in order, and fails unless they come to the manifest's checkpoint.
func (e *export) each(handle func(*ledger.Block) error) (err error) {
	block := e.genesis
	for num := int64(1); num <= e.head.BlockNum; num++ {
		if block == nil || block.Num != num {
			return fault(num, "it is missing from the export, which should end at block %d", e.head.BlockNum)
		}
		if err := e.anchors.check(block); err != nil {
			return err
		}
		if err := handle(block); err != nil {
			return err
		}
		block, err = e.nextBlock()
		if err != nil {
			return fmt.Errorf("after block %d: %w", num, err)
		}
	}
	if block != nil {
		return fault(block.Num, "the export should end at block %d", e.head.BlockNum)
	}
	return nil
}

type importer struct {
	Importing
	export *export
	db     *pgstore.Store
	chain  *chain.Chain
	skips  skips
	// filling is set while the blocks that the database holds are given the parts that they lack.
	filling *refill.Refill
}

func (i *importer) begin(ctx context.Context) error {
	id := i.export.Ledger
	stored, err := i.db.LedgerID(ctx)
	if err != nil {
		return err
	}
	if stored != "" && strings.TrimSuffix(stored, pgstore.UnfinishedImport) != id {
		return fmt.Errorf("the database holds ledger %s; import ledger %s into an empty one", stored, id)
	}
	if err := i.db.SetLedgerID(ctx, id); err != nil {
		return err
	}
	i.chain, err = chain.Open(ctx, i.db, id, cacheBytes)
	if stored != id {
		err = errors.Join(err, i.db.SetLedgerID(context.WithoutCancel(ctx), id+pgstore.UnfinishedImport))
	}
	return err
}

func (i *importer) storeBlocks(ctx context.Context) error {
	held := i.chain.Tip().Head
	if held.Num > i.export.head.BlockNum {
		return fmt.Errorf("the database already holds %d blocks of this ledger, and the export only %d", held.Num,
			i.export.head.BlockNum)
	}
	interpreter, err := builtin.Interpreter(i.export.Ledger)
	if err != nil {
		return err
	}
	pending, err := i.pendingKeys(ctx)
	if err != nil {
		return err
	}
	if gaps := i.chain.Tip().Gaps; len(gaps) > 0 {
		filling, err := refill.Begin(ctx, i.db, "", gaps.Contracts())
		if err != nil {
			return err
		}
		defer filling.Close(ctx)
		i.filling = filling
	}
	config := check.Config{Executor: i.export.executor.Executor, Interpreter: interpreter, Skipped: i.skips.add}
	var checker *check.Checker
	err = i.export.each(func(block *ledger.Block) error {
		if i.Progress != nil {
			defer i.Progress(block.Num, i.export.head.BlockNum)
		}
		if block.Num == held.Num && block.Hash() != held.ID {
			return fault(block.Num, "its id is %s in the export but %s in the database", block.Hash(), held.ID)
		}
		if block.Num <= held.Num {
			return i.fill(ctx, block)
		}
		if checker == nil {
			checker = check.Following(i.chain, config)
		}
		checked, err := checker.Check(ctx, block)
		if err != nil {
			return err
		}
		// A database that was whole stays usable until the first block is added to it.
		if block.Num == held.Num+1 {
			if err := i.db.SetLedgerID(ctx, i.export.Ledger+pgstore.UnfinishedImport); err != nil {
				return err
			}
		}
		for n := range checked.Entries {
			entry := &checked.Entries[n]
			entry.Idempotency, entry.WasPending = pending[entry.Receipt.ID]
		}
		return check.Commit(ctx, i.chain, checked)
	})
	if err != nil || checker == nil {
		return err
	}
	return checker.Erased.Check()
}

// fill gives a block that the database holds the sealed parts that it lacks.
func (i *importer) fill(ctx context.Context, block *ledger.Block) error {
	if i.filling == nil || block.Num < i.filling.First {
		return nil
	}
	if err := i.filling.Add(ctx, block); err != nil || block.Num < i.filling.Last {
		return err
	}
	if err := i.filling.Finish(ctx); err != nil {
		return err
	}
	return i.begin(ctx)
}

// pendingKeys lists the calls that a restored database holds as pending, each with its idempotency key or nil.
// The block that ran one must finish it, or the executor would run it again.
func (i *importer) pendingKeys(ctx context.Context) (map[ledger.Hash]*chain.Idempotency, error) {
	pending, err := i.db.Pending(ctx)
	keys := map[ledger.Hash]*chain.Idempotency{}
	for _, call := range pending {
		keys[call.Transaction.ID] = call.Idempotency
	}
	return keys, err
}

// storeCosigned returns the number of the block that the manifest shows to be irreversible.
func (i *importer) storeCosigned(ctx context.Context) (int64, error) {
	text := i.export.Cosigned
	if text == "" {
		return 0, nil
	}
	signed, err := i.export.executor.Open(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", manifestName, err)
	}
	block, err := i.db.Header(ctx, signed.BlockNum)
	if err != nil {
		return 0, err
	}
	if block == nil {
		return 0, fault(signed.BlockNum, "validators cosigned it, but the export lacks it")
	}
	block.Ledger = i.export.Ledger
	var before, after []ledger.Validator
	if _, err := chain.Read(ctx, i.db.At(block.First), ledger.ValidatorsKey, &before); err != nil {
		return 0, err
	}
	if _, err := chain.Read(ctx, i.db.At(block.Size), ledger.ValidatorsKey, &after); err != nil {
		return 0, err
	}
	if err := checkCosigned(text, &block.Header, i.export.executor, before, after); err != nil {
		return 0, err
	}
	return block.Num, i.db.SaveCosigned(ctx, chain.Cosigned{BlockNum: block.Num, Checkpoint: text})
}

func (i *importer) loadImages(ctx context.Context, report *Report) error {
	wanted, err := versions(ctx, i.db.At(report.Transactions))
	if err != nil {
		return err
	}
	for _, hash := range i.export.Images {
		name := imageName(hash)
		version := wanted[name]
		switch {
		case i.export.name != name:
			return i.export.damaged(fmt.Errorf("%.100q should come next", name))
		case version == nil:
			return i.export.damaged(errors.New("no contract has this image"))
		case i.Engine != nil:
			if err := loadImage(ctx, i.Engine, version, i.export.files); err != nil {
				return fmt.Errorf("that of %s: %w", describe(version), err)
			}
			delete(wanted, name)
			report.Images++
		}
		if err := i.export.nextFile(); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		report.MissingImages = append(report.MissingImages, describe(wanted[name]))
	}
	return nil
}
