package message

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/indenture/indenture/internal/ledger"
)

// indexContract holds the entries of collections' indexes, which only repeat other writes.
const indexContract = "sys.index"

// Detail is all that the ledger has of a block's transactions, of which the feed stores only a part.
type Detail struct {
	Block   ledger.Hash
	entries []ledger.Entry
	size    int
}

// NewDetail shares no memory with from.
func NewDetail(from *ledger.Block) *Detail {
	d := &Detail{Block: from.ID, entries: make([]ledger.Entry, len(from.Entries)), size: blockOverheadBytes}
	for i, entry := range from.Entries {
		d.entries[i] = ledger.Entry{Receipt: bytes.Clone(entry.Receipt)}
		d.size += len(entry.Receipt)
	}
	return d
}

// Size is about the bytes that it holds.
func (d *Detail) Size() int { return d.size }

// WithWrites returns a block whose messages have the same places, and whose ApplyTrx have their writes.
func (b *Block) WithWrites(detail *Detail) *Block {
	return &Block{
		Num: b.Num, ID: b.ID, Previous: b.Previous, Time: b.Time, Types: b.Types, Receipts: b.Receipts,
		stored: b, detail: detail,
	}
}

// renderDetail makes the messages that differ from the stored block's, and shares the others.
func (b *Block) renderDetail() error {
	if _, _, err := b.stored.Messages(); err != nil {
		return err
	}
	if len(b.detail.entries) != len(b.Receipts) {
		return fmt.Errorf("the ledger has %d transactions in it, not %d", len(b.detail.entries), len(b.Receipts))
	}
	b.transactions, b.messages = b.stored.transactions, slices.Clone(b.stored.messages)
	var scratch []byte
	for i, entry := range b.detail.entries {
		applied := &b.messages[2*i+1]
		if applied.Data == nil {
			continue
		}
		var err error
		scratch, err = appendWrites(append(scratch[:0], applied.Data[:len(applied.Data)-1]...), entry.Receipt)
		if err != nil {
			return err
		}
		applied.Data = bytes.Clone(append(scratch, '}'))
	}
	return nil
}

func appendWrites(b, receipt []byte) ([]byte, error) {
	var written struct {
		Writes []ledger.Write `json:"writes"`
	}
	if err := json.Unmarshal(receipt, &written, trusted); err != nil {
		return nil, fmt.Errorf("receipt: %w", err)
	}
	b = append(b, `,"writes":[`...)
	for i, write := range slices.DeleteFunc(written.Writes, func(write ledger.Write) bool {
		return write.Contract == indexContract
	}) {
		b = appendText(appendText(appendComma(b, i), `{"contract":`, write.Contract), `,"key":`, write.Key.Key)
		b = append(append(append(b, `,"value":`...), write.Value...), '}')
	}
	return append(b, ']'), nil
}
