// Package message turns blocks into the feed's messages, and says which of them a subscriber
// wants and where it stands. It does no I/O.
package message

import (
	"fmt"
	"strconv"
	"strings"
)

// Type is a message's msg_type, or a set of them. The values are stored.
type Type uint8

// The types.
const (
	AcceptTrx Type = 1 << iota
	ApplyTrx
	AcceptBlock
	CommitBlock

	AllTypes = AcceptTrx | ApplyTrx | AcceptBlock | CommitBlock
)

var typeNames = [...]string{
	AcceptTrx: "AcceptTrx", ApplyTrx: "ApplyTrx", AcceptBlock: "AcceptBlock", CommitBlock: "CommitBlock",
}

func (t Type) String() string { return typeNames[t] }

// ParseTypes reads names in any letter case. None means all.
func ParseTypes(names []string) (Type, error) {
	if len(names) == 0 {
		return AllTypes, nil
	}
	var set Type
names:
	for _, name := range names {
		for t := AcceptTrx; t <= CommitBlock; t <<= 1 {
			if strings.EqualFold(name, t.String()) {
				set |= t
				continue names
			}
		}
		return 0, fmt.Errorf("type %.80q is none of AcceptTrx, ApplyTrx, AcceptBlock and CommitBlock", name)
	}
	return set, nil
}

// Message is shared by all its readers and never changes.
type Message struct {
	Type   Type
	anchor Anchor // of its block
	// Data is a JSON object on one line. It is nil if the operator does not keep the message.
	Data []byte

	block int64
	index int
	// transaction is nil in a block's own messages.
	transaction *transaction
}

// ID names the message within its ledger. Unlike the cursor after it, the id does not depend on
// how CommitBlocks fell between the other messages.
func (m *Message) ID() string { return string(m.appendID(nil)) }

// DeliveryID is an ID that no message of another history has. A receiver that drops repeats by it
// does not take a new block for the lost one of the same number.
func (m *Message) DeliveryID() string { return string(m.anchor.append(append(m.appendID(nil), '_'))) }

func (m *Message) appendID(b []byte) []byte {
	b = append(strconv.AppendInt(b, m.block, 10), '-')
	if m.Type == CommitBlock {
		return append(b, "commit"...)
	}
	return strconv.AppendInt(b, int64(m.index), 10)
}

// Contracts lists the contracts that the message's transaction touched.
func (m *Message) Contracts() []string {
	if m.transaction == nil {
		return nil
	}
	return m.transaction.contracts()
}

// Item is a message with the cursor that resumes after it.
type Item struct {
	Message
	Cursor Cursor
}

// ItemPrefix begins every encoded Item.
const ItemPrefix = `{"cursor":"`

// Append adds the message to b with its cursor and id, as every transport but SSE carries it.
func (i *Item) Append(b []byte) []byte {
	b = i.Cursor.Append(append(b, ItemPrefix...))
	b = i.appendID(append(b, `","message_id":"`...))
	return append(append(b, `",`...), i.Data[1:]...)
}

// AppendList adds items to b as a JSON array.
func AppendList(b []byte, items []Item) []byte {
	b = append(b, '[')
	for i := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = items[i].Append(b)
	}
	return append(b, ']')
}
