package waves

import (
	"fmt"
	"sync/atomic"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
)

const (
	// maxFields bounds the items of a message's own lists. Two bytes of one can decode to a hundred.
	maxFields = 2 * ledger.MaxReads
	// maxUnsentBytes is the most that the calls under way can be answered with.
	maxUnsentBytes = (concurrency + 1) * maxAnswerBytes
)

// codec is gRPC's for protocol buffers, with bounds on memory.
type codec struct{ unsent unsent }

func (*codec) Name() string { return "proto" }

func (c *codec) Marshal(message any) (mem.BufferSlice, error) {
	b, err := proto.Marshal(message.(proto.Message))
	if err != nil {
		return nil, err
	}
	if !mem.IsBelowBufferPoolingThreshold(cap(b)) { // gRPC hands no smaller buffer back
		c.unsent.bytes.Add(int64(cap(b)))
	}
	return mem.BufferSlice{mem.NewBuffer(&b, &c.unsent)}, nil
}

func (*codec) Unmarshal(data mem.BufferSlice, message any) error {
	b := data.Materialize()
	for rest, count := b, 0; len(rest) > 0; count++ {
		_, _, size := protowire.ConsumeField(rest)
		if size < 0 {
			return protowire.ParseError(size)
		}
		if count == maxFields {
			return fmt.Errorf("a message has at most %d items", maxFields)
		}
		rest = rest[size:]
	}
	return proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(b, message.(proto.Message))
}

// unsent counts the bytes that gRPC holds for a contract which has not read them yet. It is a mem.BufferPool,
// since gRPC tells only a pool when it is done with a buffer.
type unsent struct{ bytes atomic.Int64 }

func (*unsent) Get(size int) *[]byte { return new(make([]byte, size)) }
func (u *unsent) Put(b *[]byte)      { u.bytes.Add(-int64(cap(*b))) }
