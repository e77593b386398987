package indenture

import (
	"encoding/json"
	"maps"
)

// harnessReader answers the reads of one contract in a [Harness].
type harnessReader struct {
	harness  *Harness
	contract string
	// trial learns that a sealed value was read.
	trial *trial
}

func (r harnessReader) read(key Key) json.RawMessage {
	value := r.harness.readBy(r.contract, key)
	if value != nil && !r.harness.state[key].audience.public && r.trial != nil {
		r.trial.sealed = true
	}
	return value
}

func (r harnessReader) get(keys []Key) ([]json.RawMessage, error) {
	values := make([]json.RawMessage, len(keys))
	for i, key := range keys {
		if err := checkContractName(key.Contract); err != nil {
			return nil, err
		}
		values[i] = r.read(key)
	}
	return values, nil
}

// all returns the values of a range that the contract may read.
func (r harnessReader) all(keys Range) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for key := range r.harness.state {
		if key.Contract == keys.Contract && keys.contains(key.Key) && r.harness.readBy(r.contract, key) != nil {
			values[key.Key] = r.harness.state[key].value
		}
	}
	return values
}

// deliver counts a page's items as read.
func (r harnessReader) deliver(contract string, page Page) Page {
	for _, item := range page.Items {
		r.read(Key{contract, item.Key})
	}
	return page
}

func (r harnessReader) page(keys Range) (Page, error) {
	var page Page
	for key, value := range r.all(keys) {
		page.Items = append(page.Items, Item{Key: key, Value: value})
	}
	return r.deliver(keys.Contract, firstPage(page, keys.Limit)), checkContractName(keys.Contract)
}

func (r harnessReader) find(wanted search) (Page, error) {
	declared := r.harness.contracts[wanted.Contract].rules().Collections[wanted.Collection]
	if declared == nil {
		return Page{}, Refuse("invalid_find", "%.64s has no ABI with the collection %.64q", wanted.Contract,
			wanted.Collection)
	}
	records := r.all(Range{Contract: wanted.Contract, Prefix: declared.Prefix})
	maps.Copy(records, wanted.Writes)
	page, err := declared.find(wanted.Query, records)
	return r.deliver(wanted.Contract, page), err
}

// transaction gives a contract only what everybody sees.
func (r harnessReader) transaction(id string) (*Transaction, error) {
	found := r.harness.transactions[id]
	if found == nil {
		return nil, nil
	}
	shown := found.shown("", func(audience Audience) bool { return audience.public })
	return &shown.Transaction, nil
}
