package chain

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Seats says which contracts let one validator see their sealed parts, in one state of the ledger.
type Seats struct {
	view      contract.Reader
	validator string // empty if the account is not in the set
	known     map[string]bool
}

// SeatsOf is given the set that belongs to the view.
func SeatsOf(account string, set []ledger.Validator, view contract.Reader) *Seats {
	if !slices.ContainsFunc(set, func(member ledger.Validator) bool { return member.Name == account }) {
		return &Seats{}
	}
	return &Seats{view: view, validator: account, known: map[string]bool{}}
}

// Has reports whether a contract names the validator.
func (s *Seats) Has(ctx context.Context, name string) (bool, error) {
	seated, known := s.known[name]
	if known || s.validator == "" {
		return seated, nil
	}
	var record ledger.Contract
	if _, err := Read(ctx, s.view, ledger.ContractKey(name), &record); err != nil {
		return false, err
	}
	s.known[name] = record.RevealsTo(s.validator)
	return s.known[name], nil
}

// EntriesFor returns some of a block's entries with the parts that an account may see: the viewer's, and those of
// the contracts that name it as a validator, now or as of the block before. With the latter, a validator knows from
// its own state which parts are owed to it, however far behind it is.
func (c *Chain) EntriesFor(
	ctx context.Context, account string, viewer ledger.Viewer, block *ledger.Block, entries []ledger.Entry,
) ([]ledger.Entry, error) {
	if viewer.All || !slices.ContainsFunc(entries, func(entry ledger.Entry) bool { return len(entry.Parts) > 0 }) {
		return entries, nil
	}
	current, tip := c.Durable()
	defer current.Close()
	past, pastSet := contract.Reader(pastRecords{current, c.Store.At(block.First), block.First}), tip.Validators
	if tip.ValidatorsSince >= block.Num || len(pastSet) == 0 {
		pastSet = nil
		if _, err := Read(ctx, past, ledger.ValidatorsKey, &pastSet); err != nil {
			return nil, err
		}
	}
	now, then := SeatsOf(account, tip.Validators, current), SeatsOf(account, pastSet, past)
	shown := slices.Clone(entries)
	for i, entry := range entries {
		if len(entry.Parts) == 0 || now.validator == "" && then.validator == "" {
			shown[i] = viewer.Entry(entry)
			continue
		}
		var err error
		shown[i].Parts, err = partsFor(ctx, entry, viewer, now, then)
		if err != nil {
			return nil, err
		}
	}
	return shown, nil
}

// partsFor gives a validator all parts if every sealer names it. Otherwise it cannot run the transaction again,
// and gets only the writes of those that do, which keep its state of them whole.
func partsFor(ctx context.Context, entry ledger.Entry, viewer ledger.Viewer, seats ...*Seats) (ledger.Parts, error) {
	var leaf struct {
		SealedBy []string `json:"sealed_by"`
	}
	if err := jsonx.Unmarshal(entry.Receipt, &leaf); err != nil {
		return nil, err
	}
	sealers := ledger.Sealers(leaf.SealedBy)
	var seated []string
	for _, name := range sealers {
		for _, s := range seats {
			has, err := s.Has(ctx, name)
			if err != nil {
				return nil, err
			}
			if has {
				seated = append(seated, name)
				break
			}
		}
	}
	if len(seated) == len(sealers) {
		return entry.Parts, nil
	}
	return entry.Parts.Keep(func(_ int, part *ledger.Part) bool {
		key := ledger.Key{Contract: part.Contract, Key: part.Name}
		return viewer.Sees(part.Audience) || part.Kind == ledger.PartWrite && slices.Contains(seated, key.Owner())
	}), nil
}

// pastRecords reads the history only for a key that has changed since.
type pastRecords struct {
	*state.Snapshot
	history contract.Reader
	size    int64
}

func (p pastRecords) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	versions, err := p.ManyVersions(ctx, keys...)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(versions, func(v state.Version) bool { return v.Value == nil || v.Position >= p.size }) {
		return p.history.Get(ctx, keys...)
	}
	return state.Values(versions), nil
}
