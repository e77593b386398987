package client

import (
	"encoding/json"
	"iter"
	"time"
)

// The types of message.
const (
	AcceptTrx   = "AcceptTrx"
	ApplyTrx    = "ApplyTrx"
	AcceptBlock = "AcceptBlock"
	CommitBlock = "CommitBlock"
)

// Message is one of the feed's. Which of its parts are set depends on its type.
type Message struct {
	// Cursor resumes after this message, on any transport.
	Cursor string `json:"cursor"`
	// MessageID is unique within the ledger.
	MessageID string `json:"message_id"`
	Type      string `json:"msg_type"`
	// ID is the transaction's or the block's.
	ID        string    `json:"id"`
	BlockNum  int64     `json:"block_num"`
	BlockTime time.Time `json:"block_time"`
	// TooLarge is set if a subscription's receiver could not take the whole message. Of the members below it then
	// has only Sender and Status: fetch the transaction or the block.
	TooLarge bool `json:"too_large,omitzero"`

	// These are set in AcceptTrx.
	Implicit  bool `json:"implicit"`
	Scheduled bool `json:"scheduled"`

	// These are set in ApplyTrx. Unless the status is "executed" it has Except, and no events.
	Sender  string          `json:"sender"`
	Status  string          `json:"status"`
	Actions []AppliedAction `json:"actions"`
	Except  *Except         `json:"except"`
	// Sealed is set if the transaction has sealed parts. The message has those that the key's account may see,
	// each with its Audience.
	Sealed bool `json:"sealed"`
	// Writes come only with Filter.Writes.
	Writes []Write `json:"writes"`

	// These are set in AcceptBlock.
	Previous     string             `json:"previous"`
	Transactions []BlockTransaction `json:"trxs"`
}

// AppliedAction is an explicit, inline or notified action.
type AppliedAction struct {
	// Receiver ran the action. It differs from Code in a notification.
	Receiver string          `json:"receiver"`
	Code     string          `json:"code"`
	Action   string          `json:"action"`
	Auth     []string        `json:"auth"`
	Version  int             `json:"version"`
	Depth    int             `json:"depth"`
	Args     json.RawMessage `json:"args"`
	Events   []Event         `json:"events"`
	// Private args are null unless they come with their Audience.
	Private  bool     `json:"private"`
	Audience []string `json:"audience"`
	// Erased is set if its args or an event's are null because they have been erased.
	Erased bool `json:"erased"`
}

// Event was emitted by the contract Code.
type Event struct {
	Code     string          `json:"code"`
	Event    string          `json:"event"`
	Args     json.RawMessage `json:"args"`
	Audience []string        `json:"audience"`
}

// Write is the value that a transaction left under a key.
type Write struct {
	Contract string          `json:"contract"`
	Key      string          `json:"key"`
	Value    json.RawMessage `json:"value"`
	Audience []string        `json:"audience"`
	// Erased is set where the value is null only because it has been erased since.
	Erased bool `json:"erased"`
}

// Deletes reports whether the key is gone.
func (w Write) Deletes() bool { return !w.Erased && (len(w.Value) == 0 || string(w.Value) == "null") }

// Except says why a transaction failed or was aborted.
type Except struct {
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Contract string   `json:"contract"`
	Audience []string `json:"audience"`
}

// BlockTransaction is what a block says of one of its transactions.
type BlockTransaction struct {
	ID        string `json:"id"`
	Status    string `json:"status"`
	CPUMicros int64  `json:"cpu_usage_us"`
	SizeWords int64  `json:"net_usage_words"`
}

// Events yields, in order, the events of one name that one contract emitted. A filter passes whole
// transactions, so a message may hold others, among them another contract's of the same name.
// Erased events are left out.
func (m *Message) Events(contract, name string) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for _, action := range m.Actions {
			for _, event := range action.Events {
				erased := action.Erased && (len(event.Args) == 0 || string(event.Args) == "null")
				if event.Code == contract && event.Event == name && !erased && !yield(event) {
					return
				}
			}
		}
	}
}
