package index

import (
	"context"
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// tail returns the size of the postings that are not stored, and of the receipts that they came from.
func (x *Index) tail() (bytes, blockBytes int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.tailLocked()
}

func (x *Index) tailLocked() (bytes, blockBytes int64) {
	bytes, blockBytes = int64(len(x.unsorted.text)), x.unsorted.blockBytes
	for _, run := range x.runs[storedCount(x.runs):] {
		bytes, blockBytes = bytes+run.Bytes, blockBytes+run.blockBytes
	}
	return bytes, blockBytes
}

func storedCount(runs []*Run) (count int) {
	for count < len(runs) && runs[count].isStored() {
		count++
	}
	return count
}

// addLocked takes the next transaction. It passes over any other, which is known or will be loaded.
func (x *Index) addLocked(position int64, receipt *ledger.Receipt, leafBytes int) {
	if position == x.size {
		x.unsorted.addReceipt(position, receipt)
		x.unsorted.blockBytes += int64(leafBytes)
		x.size++
	}
}

// load reads some more of the first size transactions from their blocks. The caller holds building.
func (x *Index) load(ctx context.Context, size int64) error {
	first := x.knownSize()
	if first >= size {
		return nil
	}
	err := readReceipts(ctx, x.storage, first, size, func(position int64, receipt *ledger.Receipt, leafBytes int) {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.addLocked(position, receipt, leafBytes)
	})
	if err == nil {
		_, err = x.sort(ctx)
	}
	return err
}

// readReceipts decodes one or more of the receipts from first up to end.
func readReceipts(
	ctx context.Context, storage Storage, first, end int64, take func(int64, *ledger.Receipt, int),
) error {
	found, err := storage.Committed(ctx, first, end)
	if err != nil {
		return err
	}
	for i := range max(len(found), 1) {
		position := first + int64(i)
		if i == len(found) || found[i].Position != position {
			return fmt.Errorf("the blocks lack the transaction at position %d", position)
		}
		receipt, err := ledger.OpenReceipt(found[i].Leaf, found[i].Parts)
		if err != nil {
			return fmt.Errorf("index block %d: %w", found[i].BlockNum, err)
		}
		take(position, receipt, len(found[i].Leaf))
	}
	return nil
}

// sort makes a run of the unsorted postings, and returns all runs. The caller holds building.
func (x *Index) sort(ctx context.Context) ([]*Run, error) {
	x.mu.Lock()
	runs, unsorted, size := x.runs, x.unsorted, x.size
	// The receipts' bytes count until the run does.
	x.unsorted = batch{text: x.spare.text[:0], entries: x.spare.entries[:0], blockBytes: unsorted.blockBytes}
	x.mu.Unlock()
	x.spare = batch{}
	if cap(unsorted.text) <= maxSpareBytes {
		x.spare = unsorted
	}
	if size == end(runs) {
		return runs, nil
	}
	var w pageWriter
	for posting := range unsorted.sorted() {
		w.add(&posting)
	}
	w.finish()
	runs = append(slices.Clip(runs),
		&Run{First: end(runs), Size: size, Bytes: w.bytes, pages: w.pages, blockBytes: unsorted.blockBytes})
	x.mu.Lock()
	x.runs = runs
	x.unsorted.blockBytes -= unsorted.blockBytes
	x.mu.Unlock()

	free := slices.IndexFunc(runs, func(run *Run) bool { return !run.isStored() && run.First >= x.storing })
	due := dueForMerge(runs[free:], maxTailMergeBytes)
	if due == nil {
		return runs, nil
	}
	w = pageWriter{}
	if err := merge(ctx, x.storage, due, &w, func() error { return nil }); err != nil {
		return nil, err
	}
	merged := &Run{First: due[0].First, Size: size, Bytes: w.bytes, pages: w.pages}
	for _, run := range due {
		merged.blockBytes += run.blockBytes
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.runs = replace(runs, merged)
	return x.runs, nil
}

// replace returns runs with one in the place of those that it covers.
func replace(runs []*Run, with *Run) []*Run {
	from := slices.IndexFunc(runs, func(run *Run) bool { return run.First == with.First })
	to := slices.IndexFunc(runs, func(run *Run) bool { return run.Size == with.Size })
	return slices.Concat(runs[:from], []*Run{with}, runs[to+1:])
}

// adopt takes the stored runs as they are now, and keeps the tail if it goes on from them. The caller
// holds building.
func (x *Index) adopt(stored []*Run) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.storing = 0
	next := slices.IndexFunc(x.runs, func(run *Run) bool { return !run.isStored() && run.First == end(stored) })
	if next >= 0 {
		x.runs = slices.Concat(stored, x.runs[next:])
	} else {
		x.runs, x.unsorted, x.size = stored, batch{}, end(stored)
	}
}
