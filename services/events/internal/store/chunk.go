package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/events/internal/message"
)

// A chunk is one byte of version and then, compressed, each block's header and its receipts. Integers
// are big-endian, and each receipt follows its length in four bytes.
const (
	// s2Version is an S2 block, which release 1 wrote with whole receipts.
	s2Version = 1
	// zstdVersion is a Zstandard frame, which also packs the digits of a hash into half their bytes.
	zstdVersion = 2
)

// windowBytes is how far back the encoder looks, and so about the memory that it takes.
const windowBytes = ChunkBytes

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
type chunkBuffers struct {
	plain, chunk []byte
	encoder      *zstd.Encoder
}

// The constructors fail only for options that are out of range.
var (
	spareBuffers = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(windowBytes), zstd.WithLowerEncoderMem(true))
		return &chunkBuffers{encoder: encoder}
	}}
	spareDecoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return decoder
	}}
)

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
	b.plain, b.chunk = plain, b.encoder.EncodeAll(plain, append(b.chunk[:0], zstdVersion))
	return b.chunk, nil
}

func decompress(chunk []byte) ([]byte, error) {
	switch {
	case len(chunk) == 0:
		return nil, errors.New("it is empty")
	case chunk[0] == s2Version:
		return s2.Decode(nil, chunk[1:])
	case chunk[0] == zstdVersion:
		decoder := spareDecoders.Get().(*zstd.Decoder)
		defer spareDecoders.Put(decoder)
		return decoder.DecodeAll(chunk[1:], nil)
	default:
		return nil, fmt.Errorf("its version is %d", chunk[0])
	}
}

func appendChunkBlocks(blocks []*message.Block, chunk []byte) ([]*message.Block, error) {
	plain, err := decompress(chunk)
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
