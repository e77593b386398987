package message

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/internal/ledger"
)

const (
	// blockOverheadBytes is about what a block takes in memory beside its receipts.
	blockOverheadBytes = 256
	// listedBytes is about what a transaction adds to AcceptBlock.
	listedBytes = 140
	// renderPart is how many transactions are worth a goroutine.
	renderPart = 64
)

// Block is what the feed keeps of a block. Its messages are built when somebody first reads them,
// so a feed that nobody reads costs little more than copying.
type Block struct {
	Num          int64
	ID, Previous ledger.Hash
	Time         time.Time
	// Types are the messages that the operator kept when the block arrived.
	Types    Type
	Receipts [][]byte

	// These are set in a block that shows more than the stored one.
	stored *Block
	detail *Detail
	sight  Sight

	rendered     sync.Once
	renderErr    error
	transactions []*transaction
	messages     []Message
	// sealed are those of the transactions that have sealed parts.
	sealed []*transaction
}

// Size is about the bytes that the block holds before its messages are built.
func (b *Block) Size() int {
	size := blockOverheadBytes
	for _, receipt := range b.Receipts {
		size += len(receipt)
	}
	return size
}

// Messages returns AcceptTrx and ApplyTrx for each transaction, then AcceptBlock. The block's
// CommitBlock comes apart, since it has an order of its own.
func (b *Block) Messages() (ordered []Message, commit *Message, err error) {
	b.rendered.Do(func() { b.renderErr = b.render() })
	if b.renderErr != nil {
		return nil, nil, fmt.Errorf("block %d: %w", b.Num, b.renderErr)
	}
	last := len(b.messages) - 1
	return b.messages[:last], &b.messages[last], nil
}

func (b *Block) render() error {
	if b.stored != nil {
		return b.renderDetail()
	}
	count, place := len(b.Receipts), renderPlace(b)
	b.transactions, b.messages = make([]*transaction, count), make([]Message, 2*count+2)
	// Every reader of the block waits for this, and it is most of a replay, so a large block takes all cores.
	var parts errgroup.Group
	parts.SetLimit(runtime.GOMAXPROCS(0))
	for from := renderPart; from < count; from += renderPart {
		parts.Go(func() error { return b.renderTransactions(from, place) })
	}
	if err := errors.Join(b.renderTransactions(0, place), parts.Wait()); err != nil {
		return err
	}
	for _, t := range b.transactions {
		if t.Sealed && len(t.Actions) > 0 {
			b.sealed = append(b.sealed, t)
		}
	}
	b.set(2*count, AcceptBlock, nil,
		appendAcceptBlock(make([]byte, 0, (count+4)*listedBytes), b, b.transactions, place))
	b.set(2*count+1, CommitBlock, nil, appendCommitBlock(nil, b, place))
	return nil
}

func (b *Block) renderTransactions(from int, place []byte) error {
	scratch := make([]byte, 0, 1024)
	for i := from; i < min(from+renderPart, len(b.Receipts)); i++ {
		t, err := decodeTransaction(b.Receipts[i])
		if err != nil {
			return err
		}
		b.transactions[i] = t
		scratch = appendAcceptTrx(scratch[:0], t, place)
		b.set(2*i, AcceptTrx, t, scratch)
		scratch = appendApplyTrx(scratch[:0], t, place)
		b.set(2*i+1, ApplyTrx, t, scratch)
	}
	return nil
}

func (b *Block) set(index int, kind Type, t *transaction, data []byte) {
	b.messages[index] = Message{Type: kind, block: b.Num, anchor: AnchorOf(b.ID[:]), index: index, transaction: t}
	if b.Types&kind != 0 && (t == nil || len(t.Actions) > 0) {
		// Each has memory of its own, so that a slow reader pins its messages and not their block.
		b.messages[index].Data = bytes.Clone(data)
	}
}
