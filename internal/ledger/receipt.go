package ledger

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Status says how far a transaction has come.
type Status string

// The statuses. All but StatusPending are final and in a block.
const (
	StatusPending  Status = "pending"
	StatusExecuted Status = "executed"
	StatusFailed   Status = "failed"  // refused; a re-run gives the same
	StatusAborted  Status = "aborted" // given up for a cause that a re-run need not repeat
)

// Auth says why the ledger believes that a transaction is from its sender.
type Auth string

// The kinds of authority.
const (
	AuthSignature Auth = "signature"
	AuthAPIKey    Auth = "api_key"  // the executor vouches
	AuthSchedule  Auth = "schedule" // the sender, a contract, scheduled it
	AuthGenesis   Auth = "genesis"
)

// Receipt is all that a transaction did. Its encoding is a leaf of the Merkle log.
type Receipt struct {
	// Rules are those that hold once the transaction has run. They decide the leaf's format too.
	Rules           Rules     `json:"v"`
	Type            int       `json:"type"`
	ID              Hash      `json:"id"`
	TransactionType int       `json:"transaction_type"`
	Sender          string    `json:"sender"`
	Auth            Auth      `json:"auth"`
	KeyID           string    `json:"key_id,omitzero"`
	Status          Status    `json:"status"`
	Time            time.Time `json:"time"`
	Seed            Hash      `json:"seed"`
	Reads           Hash      `json:"reads"`
	// Height is the newest block that the contracts were shown. Only some protocols show any.
	Height int64 `json:"height,omitzero"`
	// Actions are listed depth first. Unless the status is executed they have no events.
	Actions []Trace `json:"actions"`
	// Writes are sorted by key. Unless the status is executed they only use up a scheduled action.
	Writes []Write `json:"writes"`
	// Result is that of the last explicit action.
	Result    jsonx.Raw `json:"result,omitzero"`
	Error     *Error    `json:"error,omitzero"`
	SizeBytes int       `json:"size_bytes"`
	CPUMicros int64     `json:"cpu_us"`
}

// Trace records one action as one contract ran it.
type Trace struct {
	// Receiver ran the action. It differs from Code in a notification.
	Receiver string    `json:"receiver"`
	Code     string    `json:"code"`
	Action   string    `json:"action"`
	Sender   string    `json:"sender"`
	Version  int       `json:"version"` // of the receiver
	Depth    int       `json:"depth"`   // 0 for an explicit action
	Args     jsonx.Raw `json:"args"`
	Events   []Event   `json:"events"`
	Result   jsonx.Raw `json:"result,omitzero"`
}

// Event is emitted by the receiver of the action that holds it.
type Event struct {
	Event string    `json:"event"`
	Args  jsonx.Raw `json:"args"`
}

// Write sets a key, or deletes it when Value is null.
type Write struct {
	Key
	Value jsonx.Raw `json:"value"`
}

// Implicit reports whether the system, and not a user, made the transaction.
func (r *Receipt) Implicit() bool { return r.Sender == SystemAccount || r.Auth == AuthSchedule }

// DecodeReceipt reads a leaf. One of a later release gives ErrUnknownRules.
func DecodeReceipt(leaf []byte) (*Receipt, error) {
	var receipt Receipt
	if err := jsonx.Unmarshal(leaf, &receipt); err != nil && receipt.Rules <= NewestRules {
		return nil, fmt.Errorf("receipt: %w", err)
	}
	if err := receipt.Rules.Check(); err != nil {
		return nil, err
	}
	if receipt.Error != nil {
		receipt.Error.word()
	}
	return &receipt, nil
}

// Append adds the receipt's leaf to b. It is spelled out, and not left to a JSON library, so that
// the hashed bytes cannot change with a struct's layout or a dependency's version.
func (r *Receipt) Append(b []byte) []byte { return r.append(b, false) }

// AppendWorded adds the receipt as the API shows it: a built-in refusal has its message and status too.
func (r *Receipt) AppendWorded(b []byte) []byte { return r.append(b, true) }

// Worded returns a stored leaf as AppendWorded writes it. Few leaves need decoding for that.
func Worded(leaf []byte) []byte {
	if bytes.Contains(leaf, []byte(`"facts":{`)) {
		if receipt, err := DecodeReceipt(leaf); err == nil {
			return receipt.AppendWorded(nil)
		}
	}
	return leaf
}

func (r *Receipt) append(b []byte, worded bool) []byte {
	b = appendInt(b, `{"v":`, int(r.Rules))
	b = appendInt(b, `,"type":`, TypeReceipt)
	b = appendHash(b, `,"id":`, r.ID)
	b = appendInt(b, `,"transaction_type":`, r.TransactionType)
	b = appendText(b, `,"sender":`, r.Sender)
	b = appendText(b, `,"auth":`, string(r.Auth))
	if r.KeyID != "" {
		b = appendText(b, `,"key_id":`, r.KeyID)
	}
	b = appendText(b, `,"status":`, string(r.Status))
	b = appendTime(b, `,"time":`, r.Time)
	b = appendHash(b, `,"seed":`, r.Seed)
	b = appendHash(b, `,"reads":`, r.Reads)
	if r.Height != 0 {
		b = appendInt(b, `,"height":`, r.Height)
	}
	b = appendList(b, `,"actions":`, r.Actions, (*Trace).append)
	b = appendList(b, `,"writes":`, r.Writes, (*Write).append)
	b = appendRaw(b, `,"result":`, r.Result)
	if r.Error != nil {
		b = r.Error.append(append(b, `,"error":`...), r.Rules, worded)
	}
	b = appendInt(b, `,"size_bytes":`, r.SizeBytes)
	return append(appendInt(b, `,"cpu_us":`, r.CPUMicros), '}')
}

func (t *Trace) append(b []byte) []byte {
	b = appendText(b, `{"receiver":`, t.Receiver)
	b = appendText(b, `,"code":`, t.Code)
	b = appendText(b, `,"action":`, t.Action)
	b = appendText(b, `,"sender":`, t.Sender)
	b = appendInt(b, `,"version":`, t.Version)
	b = appendInt(b, `,"depth":`, t.Depth)
	b = appendRaw(b, `,"args":`, t.Args)
	b = appendList(b, `,"events":`, t.Events, (*Event).append)
	if !jsonx.IsNull(t.Result) {
		b = appendRaw(b, `,"result":`, t.Result)
	}
	return append(b, '}')
}

func (e *Event) append(b []byte) []byte {
	return append(appendRaw(appendText(b, `{"event":`, e.Event), `,"args":`, e.Args), '}')
}

func (w *Write) append(b []byte) []byte {
	b = appendText(appendText(b, `{"contract":`, w.Contract), `,"key":`, w.Key.Key)
	return append(appendRaw(b, `,"value":`, w.Value), '}')
}

func appendInt[N int | int64](b []byte, name string, n N) []byte {
	return strconv.AppendInt(append(b, name...), int64(n), 10)
}

func appendText(b []byte, name, text string) []byte {
	return jsonx.AppendString(append(b, name...), text)
}

func appendHash(b []byte, name string, hash Hash) []byte {
	return append(hex.AppendEncode(append(append(b, name...), '"'), hash[:]), '"')
}

func appendTime(b []byte, name string, t time.Time) []byte {
	return append(t.UTC().AppendFormat(append(append(b, name...), '"'), time.RFC3339Nano), '"')
}

func appendRaw(b []byte, name string, value jsonx.Raw) []byte {
	if len(value) == 0 {
		return append(append(b, name...), "null"...)
	}
	return append(append(b, name...), value...)
}

func appendList[T any](b []byte, name string, items []T, appendItem func(*T, []byte) []byte) []byte {
	b = append(append(b, name...), '[')
	for i := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(&items[i], b)
	}
	return append(b, ']')
}
