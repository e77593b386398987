package pgstore

import (
	"context"
	"sync"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
	"github.com/indenture/indenture/services/executor/internal/chain/nonces"
)

// packApartFrom is the number of transactions from which packing takes longer than a round trip.
const packApartFrom = 64

const insertBlock = `
WITH moved AS (UPDATE head SET block_num = $1, block_id = $3),
framed AS (
    INSERT INTO frames SELECT * FROM unnest($14::bigint[], $15::bigint[], $16::bytea[], $17::bytea[], $18::bytea[]))
INSERT INTO blocks (
    block_num, format, id, previous, block_time, first, size, root, size_bytes, checkpoint, log_hashes, nonces, votes)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`

func (w *writer) Commit(ctx context.Context, b *chain.Block) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var frames frameRows
	var packing sync.WaitGroup
	defer packing.Wait()
	identify := func(position int64) identity { return identityOf(b.Entries[position-b.First].Transaction) }
	var sealed []frame.PartsRow
	pack := func() {
		frames.add(&w.packer, b.Num, b.First, b.Published().Entries, identify)
		sealed = packParts(b)
	}
	large := len(b.Entries) >= packApartFrom
	if large {
		packing.Go(pack)
	} else {
		pack()
	}
	row := Derive(b)
	hashes := make([]nonces.Hash, len(b.Entries))
	for i := range hashes {
		hashes[i] = nonces.Shorten(row.Nonces[i*nonces.HashBytes:])
	}
	if err := w.nonces.admit(ctx, w.pool, b, hashes); err != nil {
		return err
	}
	erased, err := planErasure(ctx, w.pool, b.Purges())
	if err != nil {
		return err
	}
	var votes jsonx.Raw
	if len(b.Votes) > 0 {
		votes = jsonx.MustMarshal(b.Votes)
	}
	if err := w.transact(ctx, b.Previous[:], func(tx *pipeline) error {
		writeState(tx, b.Num, b.NetChanges())
		finishPending(tx, b.Entries)
		if large { // Postgres writes the state while the frames are being packed
			if err := tx.flush(ctx); err != nil {
				return err
			}
			packing.Wait()
		}
		writeParts(tx, sealed)
		erased.write(tx)
		tx.Queue(insertBlock, b.Num, b.Version, b.ID[:], b.Previous[:], b.Time, b.First, b.Size, b.Root[:],
			row.SizeBytes, b.Checkpoint, row.LogHashes, row.Nonces, []byte(votes),
			frames.firsts, frames.blockNums, frames.leafHashes, frames.packed, frames.identities)
		return nil
	}); err != nil {
		return err
	}
	w.nonces.add(hashes...)
	return nil
}

// Derived are the columns of blocks that follow from a block's entries.
type Derived struct {
	SizeBytes         int64
	LogHashes, Nonces []byte
}

// Derive returns what a commit stores in them.
func Derive(b *chain.Block) Derived {
	d := Derived{LogHashes: storedHashes(b.First, b.LogHashes)}
	d.Nonces = make([]byte, 0, len(b.Entries)*nonces.HashBytes)
	for i := range b.Entries {
		d.SizeBytes += int64(b.Entries[i].SizeBytes())
		d.Nonces = nonces.AppendHash(d.Nonces, nonces.Of(b.Entries[i].Transaction))
	}
	return d
}
