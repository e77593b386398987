package message

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/indenture/indenture/internal/ledger"
)

// Detail is all that the ledger has of a block's transactions. The feed stores neither their writes nor their
// sealed parts.
type Detail struct {
	Block   ledger.Hash
	entries []ledger.Entry
	// named holds every name in the parts' audiences. It is nil if there are no parts.
	named map[string]bool
	size  int
}

// NewDetail shares only the parts with from.
func NewDetail(from *ledger.Block) *Detail {
	d := &Detail{Block: from.ID, entries: make([]ledger.Entry, len(from.Entries)), size: blockOverheadBytes}
	for i, entry := range from.Entries {
		d.entries[i] = ledger.Entry{Receipt: bytes.Clone(entry.Receipt), Parts: entry.Parts}
		d.size += len(entry.Receipt) + entry.Parts.SizeBytes() + partOverheadBytes*len(entry.Parts)
		if d.named == nil && len(entry.Parts) > 0 {
			d.named = map[string]bool{}
		}
		for j := range entry.Parts {
			for _, name := range entry.Parts[j].Audience.Names() {
				d.named[name] = true
			}
		}
	}
	return d
}

// partOverheadBytes is about what a part takes in memory beside its texts.
const partOverheadBytes = 200

// Size is about the bytes that it holds.
func (d *Detail) Size() int { return d.size }

// Concerns is false if a viewer sees none of the parts, and so shares its messages with all outsiders.
func (d *Detail) Concerns(viewer ledger.Viewer) bool {
	return d.named != nil && (viewer.All || slices.ContainsFunc(viewer.Names, func(name string) bool {
		return d.named[name]
	}))
}

// Sight is what one reader gets beyond the stored messages.
type Sight struct {
	Viewer ledger.Viewer
	Writes bool
}

// With returns the block as one reader sees it. Its messages have the same places, so cursors are everybody's.
func (b *Block) With(detail *Detail, sight Sight) *Block {
	return &Block{
		Num: b.Num, ID: b.ID, Previous: b.Previous, Time: b.Time, Types: b.Types, Receipts: b.Receipts,
		stored: b, detail: detail, sight: sight,
	}
}

// renderDetail makes the messages that differ from the stored block's, and shares the others. Filters see only
// what it makes, so they match nothing that is hidden.
func (b *Block) renderDetail() error {
	if _, _, err := b.stored.Messages(); err != nil {
		return err
	}
	if len(b.detail.entries) != len(b.Receipts) {
		return fmt.Errorf("the ledger has %d transactions in it, not %d", len(b.detail.entries), len(b.Receipts))
	}
	b.transactions, b.messages = slices.Clone(b.stored.transactions), slices.Clone(b.stored.messages)
	var scratch []byte
	place := renderPlace(b)
	for i, entry := range b.detail.entries {
		t, receipt := b.transactions[i], []byte(entry.Receipt)
		opens := slices.ContainsFunc(entry.Parts, func(part ledger.Part) bool {
			return part.Kind != "" && b.sight.Viewer.Sees(part.Audience)
		})
		if len(t.Actions) == 0 || !opens && !b.sight.Writes {
			continue
		}
		var err error
		if opens {
			if receipt, err = b.sight.Viewer.Show(receipt, entry.Parts); err != nil {
				return err
			}
			if t, err = decodeTransaction(receipt); err != nil {
				return err
			}
			b.transactions[i], b.messages[2*i].transaction = t, t
		}
		scratch = appendApplyTrx(scratch[:0], t, place)
		if b.sight.Writes {
			if scratch, err = appendWrites(scratch, receipt); err != nil {
				return err
			}
		}
		b.set(2*i+1, ApplyTrx, t, scratch)
	}
	return nil
}

// appendWrites adds a member to the message with which b ends. Index entries only repeat other writes.
func appendWrites(b, receipt []byte) ([]byte, error) {
	var written struct {
		Writes []ledger.Write `json:"writes"`
	}
	if err := json.Unmarshal(receipt, &written, trusted); err != nil {
		return nil, fmt.Errorf("receipt: %w", err)
	}
	b = append(b[:len(b)-1], `,"writes":[`...)
	for i, write := range slices.DeleteFunc(written.Writes, func(write ledger.Write) bool {
		return write.Contract == ledger.IndexContract
	}) {
		b = appendText(appendText(appendComma(b, i), `{"contract":`, write.Contract), `,"key":`, write.Key.Key)
		b = appendAudience(append(append(b, `,"value":`...), write.Value...), write.Audience)
		b = append(appendFlag(b, `,"erased":true`, write.Erased), '}')
	}
	return append(b, "]}"...), nil
}
