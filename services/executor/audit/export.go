package audit

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

// Exporting says what to export.
type Exporting struct {
	Ledger *client.Client
	ImageSource
	Progress Progress
}

// Export writes the ledger as it stands when it begins. It needs only the right to read.
func Export(ctx context.Context, exporting Exporting, destination io.Writer) (*Report, error) {
	client := exporting.Ledger
	m := &manifest{Version: ledger.FormatVersion}
	// In this order, the head is never behind the cosigned checkpoint, and the keys are behind neither.
	var err error
	m.Cosigned, err = fetchCheckpoint(ctx, client, true)
	if err != nil {
		return nil, err
	}
	m.Checkpoint, err = fetchCheckpoint(ctx, client, false)
	if err != nil {
		return nil, err
	}
	if !isCosigned(m.Cosigned) {
		m.Cosigned = ""
	}
	info, err := client.Info(ctx)
	if err != nil {
		return nil, err
	}
	m.Ledger = info.ID
	if len(info.ExecutorKeys) > 1 {
		m.ExecutorKeys = info.ExecutorKeys
	}
	head, err := proof.Keys{Ledger: info.ID, Executor: info.ExecutorKey, Succession: m.ExecutorKeys}.Open(m.Checkpoint)
	if err != nil {
		return nil, err
	}
	report := &Report{Ledger: info.ID, Blocks: head.BlockNum, Transactions: head.Size, Head: head.BlockID}
	all, err := fetchVersions(ctx, client, head.BlockNum)
	if err != nil {
		return nil, err
	}
	images, err := exporting.findImages(ctx, all, report)
	if err != nil {
		return nil, err
	}
	for _, found := range images {
		m.Images = append(m.Images, found.Hash)
	}
	archive := &archiveWriter{files: tar.NewWriter(destination)}
	if err := archive.addManifest(m); err != nil {
		return nil, err
	}
	if err := exporting.writeBlocks(ctx, archive, report); err != nil {
		return nil, err
	}
	for _, found := range images {
		if err := saveImage(ctx, exporting.Engine, found, archive); err != nil {
			return nil, fmt.Errorf("image %s: %w", found.Hash, err)
		}
	}
	report.Images = len(images)
	return report, archive.files.Close()
}

func (e *Exporting) writeBlocks(ctx context.Context, archive *archiveWriter, report *Report) error {
	errDone, head := errors.New("the last block is written"), report.Blocks
	var erased check.Erased
	err := e.Ledger.Follow(ctx, client.Stream{From: 1, Bodies: true}, func(update ledger.Update) error {
		if update.Block == nil {
			return nil
		}
		if err := cmp.Or(noteSealed(update.Block, &erased, report), archive.addBlock(update.Block)); err != nil {
			return err
		}
		if e.Progress != nil {
			e.Progress(update.Block.Num, head)
		}
		if update.Block.Num >= head {
			return errDone
		}
		return nil
	})
	if !errors.Is(err, errDone) {
		return err
	}
	if !erased.Explained() {
		return errors.New("parts were erased while the export ran, so it would not verify; export again")
	}
	return archive.endBlocks()
}

// noteSealed counts the transactions that the exporting account cannot see whole.
func noteSealed(block *ledger.Block, erased *check.Erased, report *Report) error {
	for i, entry := range block.Entries {
		sealed := ledger.IsSealedLeaf(entry.Receipt)
		if !sealed && erased.Explained() {
			continue
		}
		receipt, err := ledger.OpenReceipt(entry.Receipt, entry.Parts)
		if err != nil {
			return fmt.Errorf("block %d: %w", block.Num, err)
		}
		erased.Add(block.Num, block.First+int64(i), receipt)
		if sealed && entry.Parts.HasHidden() {
			report.Hidden++
			report.Lacking = slices.Compact(slices.Sorted(slices.Values(
				append(report.Lacking, ledger.Sealers(receipt.SealedBy)...))))
		}
	}
	return nil
}

// fetchCheckpoint fetches the newest checkpoint, or that of the newest irreversible block.
func fetchCheckpoint(ctx context.Context, client *client.Client, irreversible bool) (string, error) {
	response, err := client.Open(ctx, http.MethodGet, fmt.Sprintf("/v1/checkpoint?irreversible=%t", irreversible), nil,
		nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxManifestBytes))
	return string(text), err
}

func isCosigned(checkpoint string) bool { return strings.Count(checkpoint, "\n— ") > 1 }
