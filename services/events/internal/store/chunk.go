package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/events/internal/message"
)

// A chunk is one byte of version and then, compressed as an S2 block, each block's header and
// its receipts. Integers are big-endian, and each receipt follows its length in four bytes.
const chunkVersion = 1

type blockHeader struct {
	Num          int64
	ID, Previous ledger.Hash
	UnixNanos    int64
	Types        message.Type
	Receipts     uint32
}

const lengthBytes = 4

var errDamaged = errors.New("a stored chunk is damaged; rebuild the feed")

// chunkBuffers spare a busy feed megabytes of fresh memory for each chunk.
type chunkBuffers struct{ plain, chunk []byte }

var spareBuffers = sync.Pool{New: func() any { return new(chunkBuffers) }}

// encode returns a chunk that is good until the buffers are used again.
func (b *chunkBuffers) encode(blocks []*message.Block, sizeBytes int) ([]byte, error) {
	plain := slices.Grow(b.plain[:0], sizeBytes+sizeBytes/64)
	for _, block := range blocks {
		header := blockHeader{
			block.Num, block.ID, block.Previous, block.Time.UnixNano(), block.Types, uint32(len(block.Receipts)),
		}
		var err error
		plain, err = binary.Append(plain, binary.BigEndian, &header)
		if err != nil {
			return nil, err
		}
		for _, receipt := range block.Receipts {
			plain = append(binary.BigEndian.AppendUint32(plain, uint32(len(receipt))), receipt...)
		}
	}
	b.plain, b.chunk = plain, slices.Grow(b.chunk[:0], 1+s2.MaxEncodedLen(len(plain)))
	chunk := b.chunk[:cap(b.chunk)]
	chunk[0] = chunkVersion
	return chunk[:1+len(s2.Encode(chunk[1:], plain))], nil
}

func appendChunkBlocks(blocks []*message.Block, chunk []byte) ([]*message.Block, error) {
	if len(chunk) == 0 || chunk[0] != chunkVersion {
		return nil, errDamaged
	}
	plain, err := s2.Decode(nil, chunk[1:])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	for len(plain) > 0 {
		var header blockHeader
		read, err := binary.Decode(plain, binary.BigEndian, &header)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errDamaged, err)
		}
		plain = plain[read:]
		block := &message.Block{Num: header.Num, ID: header.ID, Previous: header.Previous,
			Time: time.Unix(0, header.UnixNanos), Types: header.Types}
		for range header.Receipts {
			if len(plain) < lengthBytes || int(binary.BigEndian.Uint32(plain)) > len(plain)-lengthBytes {
				return nil, errDamaged
			}
			end := lengthBytes + int(binary.BigEndian.Uint32(plain))
			block.Receipts, plain = append(block.Receipts, plain[lengthBytes:end]), plain[end:]
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}
