package message

import (
	"bytes"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Scope is the operator's limit on what the feed keeps. What it leaves out still has its place,
// so cursors do not depend on it.
type Scope struct {
	contracts []string
	// quoted has each contract as a receipt that touches it spells it.
	quoted [][]byte
	types  Type
}

// NewScope keeps the given types of message, for transactions that touch the given contracts.
// An empty list sets no limit.
func NewScope(contracts, types []string) (Scope, error) {
	filter, err := Criteria{Contracts: contracts, Types: types}.Compile()
	if err != nil {
		return Scope{}, err
	}
	scope := Scope{contracts: filter.Contracts, types: filter.types}
	for _, name := range scope.contracts {
		scope.quoted = append(scope.quoted, jsonx.AppendString(nil, name))
	}
	return scope, nil
}

var keepBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Keep returns what the scope's messages show of a block. It shares no memory with from.
func (s Scope) Keep(from *ledger.Block) (*Block, error) {
	buffer := keepBuffers.Get().(*[]byte)
	defer keepBuffers.Put(buffer)
	kept, ends := (*buffer)[:0], make([]int, len(from.Entries))
	for i, entry := range from.Entries {
		var err error
		kept, err = s.appendKept(kept, entry.Receipt)
		if err != nil {
			return nil, err
		}
		ends[i] = len(kept)
	}
	*buffer, kept = kept, bytes.Clone(kept)

	block := &Block{Num: from.Num, ID: from.ID, Previous: from.Previous, Time: from.Time, Types: s.types}
	block.Receipts = make([][]byte, len(ends))
	start := 0
	for i, end := range ends {
		block.Receipts[i], start = kept[start:end:end], end
	}
	return block, nil
}

func (s Scope) appendKept(b, receipt []byte) ([]byte, error) {
	if len(s.contracts) == 0 && s.types&ApplyTrx != 0 {
		return appendTrimmed(b, receipt, false), nil
	}
	named := func(name []byte) bool { return bytes.Contains(receipt, name) }
	if len(s.contracts) > 0 && !slices.ContainsFunc(s.quoted, named) {
		return appendTrimmed(b, receipt, true), nil
	}
	t, err := decodeTransaction(receipt)
	if err != nil {
		return nil, err
	}
	kept := func(name string) bool { return slices.Contains(s.contracts, name) }
	switch {
	case len(s.contracts) > 0 && !slices.ContainsFunc(t.contracts(), kept):
		t.Sender, t.Auth, t.Actions, t.Error = "", "", nil, nil // the rest is listed in AcceptBlock
	case s.types&ApplyTrx == 0:
		t.Error = nil
		for i := range t.Actions {
			t.Actions[i].Args, t.Actions[i].Events = nil, nil
		}
	}
	encoded, err := jsonx.Marshal(t)
	return appendTrimmed(b, encoded, false), err
}
