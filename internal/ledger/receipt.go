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
	AuthFabric    Auth = "fabric" // a client of the sender's MSP signed it, through the Fabric Gateway
)

// Receipt is all that a transaction did. Its encoding is a leaf of the Merkle log, which leaves out whatever has
// an audience. Only what Viewer.View leaves of a sealed receipt may be sent out in any other encoding.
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
	// Proposal is set if the transaction came through Fabric's Gateway, and was executed.
	Proposal *Stamp `json:"proposal,omitzero"`
	// Sealed is the root of the Parts, or zero. SealedBy names the contracts whose sealed data the transaction
	// read or made.
	Sealed   Hash     `json:"sealed,omitzero"`
	SealedBy []string `json:"sealed_by,omitzero"`
	Parts    Parts    `json:"-"`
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

// Stamp is the id and the time that a Fabric client gave its transaction.
type Stamp struct {
	TxID Hash      `json:"tx_id"`
	Time time.Time `json:"time"`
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
	// Private args are for their Audience, which is empty where they are hidden.
	Private        bool     `json:"private,omitzero"`
	Audience       Audience `json:"audience,omitzero"`
	ResultAudience Audience `json:"result_audience,omitzero"`
	// Erased is set if its args, its result or one of its events has been erased.
	Erased bool `json:"erased,omitzero"`
}

// Event is emitted by the receiver of the action that holds it.
type Event struct {
	Event    string    `json:"event"`
	Args     jsonx.Raw `json:"args"`
	Audience Audience  `json:"audience,omitzero"`
}

// Write sets a key, or deletes it when Value is null.
type Write struct {
	Key
	Value    jsonx.Raw `json:"value"`
	Audience Audience  `json:"audience,omitzero"`
	// Erased is set where the value is null only because it has been erased.
	Erased bool `json:"erased,omitzero"`
	// Former is the audience that the key had, if it gets another. WasPublic is set if it had none.
	Former    Audience `json:"-"`
	WasPublic bool     `json:"-"`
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
func (r *Receipt) Append(b []byte) []byte { return r.append(b, asHashed) }

// AppendWorded adds the receipt as the API shows it to an outsider: a built-in refusal has its message
// and status too.
func (r *Receipt) AppendWorded(b []byte) []byte { return r.append(b, asWorded) }

// AppendOpen is AppendWorded with all that the receipt holds, sealed or not. It is for what Viewer.View returns.
func (r *Receipt) AppendOpen(b []byte) []byte { return r.append(b, asOpen) }

// form is one of the ways in which a receipt is written.
type form int

const (
	asHashed form = iota
	asWorded
	asOpen
)

// Worded returns a stored leaf as AppendWorded writes it. Few leaves need decoding for that.
func Worded(leaf []byte) []byte {
	if bytes.Contains(leaf, []byte(`"facts":{`)) {
		if receipt, err := DecodeReceipt(leaf); err == nil {
			return receipt.AppendWorded(nil)
		}
	}
	return leaf
}

func (r *Receipt) append(b []byte, as form) []byte {
	hides := r.IsSealed() && as != asOpen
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
	if hides {
		b = appendHash(b, `,"seed":`, Hash{})
	} else {
		b = appendHash(b, `,"seed":`, r.Seed)
	}
	b = appendHash(b, `,"reads":`, r.Reads)
	if r.Height != 0 {
		b = appendInt(b, `,"height":`, r.Height)
	}
	if r.Proposal != nil {
		b = appendHash(b, `,"proposal":{"tx_id":`, r.Proposal.TxID)
		b = append(appendTime(b, `,"time":`, r.Proposal.Time), '}')
	}
	if r.IsSealed() {
		b = appendHash(b, `,"sealed":`, r.Sealed)
		b = appendList(b, `,"sealed_by":`, r.SealedBy, as, appendName)
	}
	b = appendList(b, `,"actions":`, r.Actions, as, (*Trace).append)
	b = appendList(b, `,"writes":`, r.Writes, as, (*Write).append)
	result := r.Result
	if last := r.lastExplicit(); as != asOpen && last != nil && last.ResultAudience != "" {
		result = nil
	}
	b = appendRaw(b, `,"result":`, result)
	if e := r.Error; e != nil {
		if e.Audience != "" && as != asOpen {
			e = sealedError(e)
		}
		b = e.append(append(b, `,"error":`...), r.Rules, as != asHashed)
		b = append(appendAudience(b[:len(b)-1], `,"audience":`, e.Audience), '}')
	}
	b = appendInt(b, `,"size_bytes":`, r.SizeBytes)
	return append(appendInt(b, `,"cpu_us":`, r.CPUMicros), '}')
}

func (t *Trace) append(b []byte, as form) []byte {
	b = appendText(b, `{"receiver":`, t.Receiver)
	b = appendText(b, `,"code":`, t.Code)
	b = appendText(b, `,"action":`, t.Action)
	b = appendText(b, `,"sender":`, t.Sender)
	b = appendInt(b, `,"version":`, t.Version)
	b = appendInt(b, `,"depth":`, t.Depth)
	args := t.Args
	if t.Private && as != asOpen {
		args = nil
	}
	b = appendRaw(b, `,"args":`, args)
	b = appendList(b, `,"events":`, t.Events, as, (*Event).append)
	if !jsonx.IsNull(t.Result) && (t.ResultAudience == "" || as == asOpen) {
		b = appendRaw(b, `,"result":`, t.Result)
	}
	b = appendFlag(b, `,"private":true`, t.Private)
	if as == asOpen {
		b = appendAudience(appendAudience(b, `,"audience":`, t.Audience), `,"result_audience":`, t.ResultAudience)
		b = appendFlag(b, `,"erased":true`, t.Erased)
	}
	return append(b, '}')
}

func (e *Event) append(b []byte, as form) []byte {
	if e.Audience != "" && as != asOpen {
		return b
	}
	b = appendRaw(appendText(b, `{"event":`, e.Event), `,"args":`, e.Args)
	return append(appendAudience(b, `,"audience":`, e.Audience), '}')
}

func (w *Write) append(b []byte, as form) []byte {
	hidden := w.Audience != "" && as != asOpen
	if hidden && !w.WasPublic {
		return b
	}
	b = appendText(appendText(b, `{"contract":`, w.Contract), `,"key":`, w.Key.Key)
	if hidden {
		return append(b, `,"value":null}`...)
	}
	b = appendAudience(appendRaw(b, `,"value":`, w.Value), `,"audience":`, w.Audience)
	return append(appendFlag(b, `,"erased":true`, w.Erased && as == asOpen), '}')
}

func appendName(name *string, b []byte, _ form) []byte { return jsonx.AppendString(b, *name) }

func appendAudience(b []byte, name string, audience Audience) []byte {
	if audience == "" {
		return b
	}
	return audience.append(b, name)
}

func appendFlag(b []byte, member string, set bool) []byte {
	if set {
		return append(b, member...)
	}
	return b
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

// appendList leaves out the items of which appendItem writes nothing.
func appendList[T any](b []byte, name string, items []T, as form, appendItem func(*T, []byte, form) []byte) []byte {
	b = append(append(b, name...), '[')
	empty := len(b)
	for i := range items {
		before := len(b)
		if b = appendItem(&items[i], b, as); len(b) > before {
			b = append(b, ',')
		}
	}
	if len(b) > empty {
		b = b[:len(b)-1]
	}
	return append(b, ']')
}
