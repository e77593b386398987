package message

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Scope is the operator's limit on what the feed keeps. What it leaves out still has its place,
// so cursors do not depend on it.
type Scope struct {
	contracts []string
	types     Type
}

// NewScope keeps the given types of message, for transactions that touch the given contracts.
// An empty list sets no limit.
func NewScope(contracts, types []string) (Scope, error) {
	filter, err := Criteria{Contracts: contracts, Types: types}.Compile()
	if err != nil {
		return Scope{}, err
	}
	return Scope{contracts: filter.Contracts, types: filter.types}, nil
}

// Keep returns the part of a block that lies in the scope.
func (s Scope) Keep(from *ledger.Block) (*Block, error) {
	block := &Block{Num: from.Num, ID: from.ID, Previous: from.Previous, Time: from.Time, Types: s.types}
	block.Receipts = make([][]byte, len(from.Entries))
	for i, entry := range from.Entries {
		var err error
		block.Receipts[i], err = s.trim(entry.Receipt)
		if err != nil {
			return nil, err
		}
	}
	return block, nil
}

func (s Scope) trim(receipt []byte) ([]byte, error) {
	if len(s.contracts) == 0 && s.types&ApplyTrx != 0 {
		return receipt, nil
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
	return jsonx.Marshal(t)
}
