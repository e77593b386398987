package store

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/events/internal/chaintest"
	"github.com/indenture/indenture/services/events/internal/message"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// transfers returns blocks of a size, with transfers among 100,000 accounts.
func transfers(count, perBlock int) (blocks []*ledger.Block) {
	random := rand.New(rand.NewPCG(1, 1))
	account := func() string { return fmt.Sprint("holder-", random.IntN(100_000)) }
	var last *ledger.Block
	for range count / perBlock {
		receipts := make([]ledger.Receipt, perBlock)
		for i := range receipts {
			receipts[i] = chaintest.Transfer(account(), account())
			receipts[i].CPUMicros = random.Int64N(100)
		}
		last = chaintest.Block(last, receipts...)
		blocks = append(blocks, last)
	}
	return blocks
}

func chunkOf(blocks []*ledger.Block) (kept []*message.Block, chunk []byte) {
	scope, size := must(message.NewScope(nil, nil)), 0
	for _, block := range blocks {
		kept = append(kept, must(scope.Keep(block)))
		size += kept[len(kept)-1].Size()
	}
	buffers := spareBuffers.Get().(*chunkBuffers)
	defer spareBuffers.Put(buffers)
	return kept, bytes.Clone(must(buffers.encode(kept, size)))
}

func TestATransferTakesFewBytesInBlocksOfAnySize(t *testing.T) {
	const count = 450 // about a chunk
	for perBlock, most := range map[int]int{1: 130, 30: 80, count: 80} {
		_, chunk := chunkOf(transfers(count, perBlock))
		t.Logf("blocks of %d: %d bytes a transfer", perBlock, len(chunk)/count)
		if len(chunk) > most*count {
			t.Errorf("that is more than %d", most)
		}
	}
}

func TestLargeValuesAreStoredOnceOrNotAtAll(t *testing.T) {
	noise := func(size int) jsonx.Raw {
		raw := make([]byte, size*3/4)
		_, _ = rand.NewChaCha8([32]byte{byte(size >> 16)}).Read(raw)
		return jsonx.MustMarshal(base64.StdEncoding.EncodeToString(raw))
	}
	const megabyte, rest = 1_000_000, 2000
	transfer := func() ledger.Receipt { return chaintest.Transfer("alice", "bob") }
	refused, notifying, writing := transfer(), transfer(), transfer()
	refused.Status, refused.Actions[0].Args = ledger.StatusFailed, noise(megabyte)
	notifying.Actions[0].Args = noise(megabyte)
	notifying.Actions = slices.Repeat(notifying.Actions, 4)
	writing.Writes[0].Value = noise(3_750_000)
	writing.Result, writing.Actions[0].Result = noise(megabyte), noise(megabyte)
	for _, test := range []struct {
		name    string
		receipt ledger.Receipt
		large   int
	}{{"refused", refused, megabyte}, {"notifying", notifying, megabyte}, {"writing", writing, 0}} {
		if _, chunk := chunkOf([]*ledger.Block{chaintest.Block(nil, test.receipt)}); len(chunk) > test.large+rest {
			t.Errorf("the %s call takes %d bytes", test.name, len(chunk))
		}
	}
}

func TestChunksOfEitherVersionOpenAndDamageIsFound(t *testing.T) {
	kept, chunk := chunkOf(transfers(6, 2))
	for _, stored := range [][]byte{chunk, append([]byte{s2Version}, s2.Encode(nil, must(decompress(chunk)))...)} {
		same := func(a, b *message.Block) bool {
			return a.ID == b.ID && a.Time.Equal(b.Time) && slices.EqualFunc(a.Receipts, b.Receipts, bytes.Equal)
		}
		if opened, err := appendChunkBlocks(nil, stored); err != nil || !slices.EqualFunc(opened, kept, same) {
			t.Errorf("version %d: %d blocks, %v", stored[0], len(opened), err)
		}
	}
	chunk[len(chunk)/2] ^= 1
	if _, err := appendChunkBlocks(nil, chunk); err == nil {
		t.Error("a damaged chunk was opened")
	}
}

// BenchmarkStore is the way of a transfer from its receipt to a chunk.
func BenchmarkStore(b *testing.B) {
	const count = 450
	for _, perBlock := range []int{1, 30, count} {
		b.Run(fmt.Sprint("blocks-of-", perBlock), func(b *testing.B) {
			blocks := transfers(count, perBlock)
			for b.Loop() {
				chunkOf(blocks)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/1000/float64(b.N*count), "µs/transfer")
		})
	}
}
