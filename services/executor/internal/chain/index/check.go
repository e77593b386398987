package index

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
)

// Check compares every stored run with the blocks, and gives ErrDamaged for the first that differs. It
// returns how many transactions the runs before that one hold. The storage must not change meanwhile.
func Check(ctx context.Context, storage Storage) (sound int64, err error) {
	size, err := storage.Size(ctx)
	if err != nil {
		return 0, err
	}
	runs, err := storage.Runs(ctx)
	if err != nil {
		return 0, err
	}
	stale, err := storage.Stale(ctx)
	if err != nil {
		return 0, err
	}
	scrubbing := map[int64]bool{}
	for _, s := range stale {
		scrubbing[s.Position] = true
	}
	inLine := len(unbroken(runs, size))
	for i, run := range runs {
		if i == inLine {
			return sound, fmt.Errorf("%w: run %d is of the positions %d to %d, but the runs before it have %d "+
				"of %d transactions", ErrDamaged, run.ID, run.First, run.Size-1, sound, size)
		}
		err := checkRun(ctx, storage, run, scrubbing)
		if errors.Is(err, ErrDamaged) || errors.Is(err, errGone) {
			err = fmt.Errorf("%w: the postings of run %d are not those of the transactions at the positions %d to %d",
				ErrDamaged, run.ID, run.First, run.Size-1)
		}
		if err != nil {
			return sound, err
		}
		sound = run.Size
	}
	return sound, nil
}

func checkRun(ctx context.Context, storage Storage, run *Run, scrubbing map[int64]bool) error {
	salt := []byte(rand.Text())
	inBlocks, inRun := digest{salt: salt, without: scrubbing}, digest{salt: salt, without: scrubbing}
	for next := run.First; next < run.Size; {
		var postings batch
		err := readReceipts(ctx, storage, next, run.Size, func(position int64, receipt *ledger.Receipt, _ int) {
			postings.addReceipt(position, receipt)
			next++
		})
		if err != nil {
			return err
		}
		for posting := range postings.sorted() {
			inBlocks.add(posting)
		}
	}
	if err := readWhole(ctx, storage, run, inRun.add); err != nil {
		return err
	}
	if inRun.sum != inBlocks.sum {
		return ErrDamaged
	}
	return nil
}

// readWhole reads all postings of a run, and makes sure that a seek would find each.
func readWhole(ctx context.Context, storage Storage, run *Run, take func(Posting)) error {
	var r pageReader
	previous := Place{Position: runStart.Position}
	for from := runStart; previous.compare(runEnd) != 0; {
		fetched, err := storage.Pages(ctx, []Seek{{run.ID, from}}, maxPagesAhead)
		if err != nil {
			return err
		}
		if len(fetched[0]) == 0 {
			return errGone
		}
		for _, page := range fetched[0] {
			r.open(page)
			for more := true; more; more = len(r.rest) > 0 {
				if r.read() != nil || r.compare(previous) <= 0 {
					return ErrDamaged
				}
				previous = Place{append(previous.Term[:0], r.Term...), r.Position}
				if previous.compare(runEnd) != 0 {
					take(r.Posting)
				}
			}
			if page.Last.compare(previous) != 0 {
				return ErrDamaged
			}
			from = Place{page.Last.Term, page.Last.Position - 1}
		}
	}
	return nil
}

// digest stands for a set of postings in any order. Whoever changed them could not know its salt.
type digest struct {
	salt, scratch []byte
	sum           uint64
	// without are the positions that are left out.
	without map[int64]bool
}

func (d *digest) add(p Posting) {
	if d.without[p.Position] {
		return
	}
	d.scratch = binary.AppendVarint(append(d.scratch[:0], d.salt...), p.Position)
	d.scratch = append(append(binary.AppendUvarint(d.scratch, uint64(len(p.Term))), p.Term...), p.Value...)
	hash := sha256.Sum256(d.scratch)
	d.sum += binary.BigEndian.Uint64(hash[:])
}
