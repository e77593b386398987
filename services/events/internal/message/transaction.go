package message

import (
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Receipts were checked on their way in, and checking names again would slow every replay.
var trusted = jsontext.AllowDuplicateNames(true)

// transaction is the part of a receipt that messages show and filters test.
type transaction struct {
	Rules     ledger.Rules  `json:"v"`
	ID        string        `json:"id"`
	Sender    string        `json:"sender,omitzero"`
	Auth      ledger.Auth   `json:"auth,omitzero"`
	Status    ledger.Status `json:"status"`
	Sealed    present       `json:"sealed,omitzero"`
	Actions   []action      `json:"actions,omitzero"` // none if the operator does not keep it
	Error     *ledger.Error `json:"error,omitzero"`
	SizeBytes int           `json:"size_bytes"`
	CPUMicros int64         `json:"cpu_us"`

	// Few filters look into args, so they are taken apart on first use.
	argsRead sync.Once
}

// present is set by a member whatever its value.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

type action struct {
	Receiver string          `json:"receiver"`
	Code     string          `json:"code"`
	Action   string          `json:"action"`
	Sender   string          `json:"sender"`
	Version  int             `json:"version"`
	Depth    int             `json:"depth"`
	Args     jsonx.Raw       `json:"args"`
	Events   []event         `json:"events"`
	Private  bool            `json:"private,omitzero"`
	Audience ledger.Audience `json:"audience,omitzero"`
	Erased   bool            `json:"erased,omitzero"`
	// ArgsOf is the number, from 1, of an earlier action whose args this one has too.
	ArgsOf int `json:"args_of,omitzero"`

	fields map[string]string
}

type event struct {
	Event    string          `json:"event"`
	Args     jsonx.Raw       `json:"args"`
	Audience ledger.Audience `json:"audience,omitzero"`

	fields map[string]string
}

func decodeTransaction(receipt []byte) (*transaction, error) {
	var t transaction
	if err := json.Unmarshal(receipt, &t, trusted); err != nil {
		return nil, fmt.Errorf("receipt: %w", err)
	}
	if err := t.Rules.Check(); err != nil {
		return nil, err
	}
	for i := range t.Actions {
		if first := t.Actions[i].ArgsOf; first > 0 && first <= i {
			t.Actions[i].Args = t.Actions[first-1].Args
		}
	}
	return &t, nil
}

func (t *transaction) contracts() []string {
	names := make([]string, 0, 2*len(t.Actions))
	for i := range t.Actions {
		names = append(names, t.Actions[i].Receiver, t.Actions[i].Code)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (t *transaction) readArgs() {
	t.argsRead.Do(func() {
		for i := range t.Actions {
			action := &t.Actions[i]
			action.fields = fields(action.Args)
			for j := range action.Events {
				action.Events[j].fields = fields(action.Events[j].Args)
			}
		}
	})
}

// fields returns an object's members as a person would type them: a string without its quotes,
// and anything else as its JSON.
func fields(args jsonx.Raw) map[string]string {
	var members map[string]jsonx.Raw
	if json.Unmarshal(args, &members, trusted) != nil {
		return nil // not an object
	}
	texts := make(map[string]string, len(members))
	for name, value := range members {
		if unquoted, err := jsontext.AppendUnquote(nil, value); value.Kind() == '"' && err == nil {
			value = unquoted
		}
		texts[name] = string(value)
	}
	return texts
}
