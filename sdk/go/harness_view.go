package indenture

import (
	"encoding/json"
	"slices"
)

// View is what one account sees of a [Harness], with the roles and memberships that it has when it looks.
type View struct {
	harness *Harness
	reader  string
}

// parts holds the audiences of a transaction.
type parts struct {
	receipt               Receipt
	args, result, refusal Audience
	events                []emitted
}

// SeenBy returns an account's view.
func (h *Harness) SeenBy(reader string) View { return View{h, reader} }

func (v View) sees(audience Audience) bool {
	return (&Call{Time: v.harness.now, reader: harnessReader{harness: v.harness}}).Sees(v.reader, audience)
}

// Get is [Harness.Get], to which a key that is not for the reader is absent.
func (v View) Get(contract, key string, out any) bool {
	return v.sees(v.harness.state[Key{contract, key}].audience) && v.harness.Get(contract, key, out)
}

// Keys lists those that the reader sees.
func (v View) Keys(contract, prefix string) []string {
	return slices.DeleteFunc(v.harness.Keys(contract, prefix), func(key string) bool {
		return !v.Get(contract, key, nil)
	})
}

// Receipt returns a transaction's receipt without the args, result and events that are not for the reader. A sealed
// error has the code "sealed", but for the transaction's sender. It panics for an unknown id.
func (v View) Receipt(id string) Receipt { return v.harness.transactions[id].shown(v.reader, v.sees) }

func (p *parts) shown(reader string, sees func(Audience) bool) Receipt {
	receipt := p.receipt
	receipt.Actions, receipt.Events = slices.Clone(receipt.Actions), nil
	if !sees(p.args) {
		receipt.Actions[0].Args = json.RawMessage("null")
	}
	if !sees(p.result) {
		receipt.Result = nil
	}
	for _, event := range p.events {
		if sees(*event.audience) {
			receipt.Events = append(receipt.Events, event.Event)
		}
	}
	if failure := asError(receipt.Err); failure != nil && !sees(p.refusal) {
		hidden := &Error{failure.Kind, "sealed", "the details are sealed"}
		if reader == receipt.Sender {
			hidden.Code = failure.Code
		}
		receipt.Err = hidden
	}
	return receipt
}
