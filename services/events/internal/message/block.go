package message

import (
	"bytes"
	"fmt"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// blockOverheadBytes is about what a block takes in memory beside its receipts.
const blockOverheadBytes = 256

// Block is what the feed keeps of a block. Its messages are built when somebody first reads them,
// so a feed that nobody reads costs little more than copying.
type Block struct {
	Num          int64
	ID, Previous ledger.Hash
	Time         time.Time
	// Types are the messages that the operator kept when the block arrived.
	Types    Type
	Receipts [][]byte

	rendered     sync.Once
	renderErr    error
	transactions []*transaction
	messages     []Message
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
	b.transactions = make([]*transaction, len(b.Receipts))
	b.messages = make([]Message, 0, 2*len(b.Receipts)+2)
	place, scratch := renderPlace(b), make([]byte, 0, 1024)
	add := func(kind Type, t *transaction, data []byte) {
		message := Message{Type: kind, block: b.Num, index: len(b.messages), transaction: t}
		if b.Types&kind != 0 && (t == nil || len(t.Actions) > 0) {
			// Each has memory of its own, so that a slow reader pins its messages and not their block.
			message.Data = bytes.Clone(data)
		}
		b.messages, scratch = append(b.messages, message), data[:0]
	}
	for i, receipt := range b.Receipts {
		t, err := decodeTransaction(receipt)
		if err != nil {
			return err
		}
		b.transactions[i] = t
		add(AcceptTrx, t, appendAcceptTrx(scratch, t, place))
		add(ApplyTrx, t, appendApplyTrx(scratch, t, place))
	}
	add(AcceptBlock, nil, appendAcceptBlock(scratch, b, b.transactions, place))
	add(CommitBlock, nil, appendCommitBlock(scratch, b, place))
	return nil
}
