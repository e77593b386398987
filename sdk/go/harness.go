package indenture

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Harness is a ledger in memory, for unit tests. It runs transactions one at a time, all or
// nothing, with their notifications, inline and scheduled actions. It does not read ABIs, and any
// name may send. Misuse, such as a value that cannot be encoded, panics.
type Harness struct {
	now          time.Time
	contracts    map[string]Contract
	state        map[Key]json.RawMessage
	schedule     map[Key]scheduled // by contract and name
	transactions map[string]*Transaction
	advances     int
}

// Receipt is what a transaction did in a [Harness].
type Receipt struct {
	Transaction
	// Events are those of all actions, depth first.
	Events []Event
	// Err is an [*Error] unless the status is "executed".
	Err error
}

// NewHarness returns an empty ledger whose clock stands at the start of 2030.
func NewHarness() *Harness {
	return &Harness{
		now:          time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		contracts:    map[string]Contract{},
		state:        map[Key]json.RawMessage{},
		schedule:     map[Key]scheduled{},
		transactions: map[string]*Transaction{},
	}
}

// Deploy registers a contract and runs its constructor, with owner as sender.
func (h *Harness) Deploy(owner, name string, contract Contract, args any) Receipt {
	h.contracts[name] = contract
	h.Put(contractsContract, "contract:"+name, map[string]any{"name": name, "owner": owner, "version": 1})
	h.listListeners()
	receipt := h.transact(&trial{deploying: true}, owner, Action{name, constructorAction, new(Call).encodeArgs(args)})
	if receipt.Err != nil {
		delete(h.contracts, name)
		h.Put(contractsContract, "contract:"+name, nil)
		h.listListeners()
	}
	return receipt
}

// listListeners keeps the keys that say which contracts are notified of an action.
func (h *Harness) listListeners() {
	for _, key := range h.Keys(contractsContract, "listeners:") {
		h.Put(contractsContract, key, nil)
	}
	listeners := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(h.contracts)) {
		for _, shown := range h.contracts[name].Notifications.names() {
			listeners[shown] = append(listeners[shown], name)
		}
	}
	for shown, names := range listeners {
		h.Put(contractsContract, "listeners:"+strings.Replace(shown, "/", ":", 1), names)
	}
}

// AddAccount creates an account, or replaces its roles.
func (h *Harness) AddAccount(name string, roles ...string) {
	var record accountRecord
	for _, role := range roles {
		record.Roles = append(record.Roles, grant{Role: role})
	}
	h.Put(accountsContract, "account:"+name, record)
}

// Put sets any contract's key, or deletes it if value is nil. Use it for what a contract looks up:
// balances, data entries, groups and locks.
func (h *Harness) Put(contract, key string, value any) {
	h.write(Key{contract, key}, new(Call).encodeStored(key, value))
}

// Get decodes any contract's key into out, unless out is nil, and reports whether the key exists.
func (h *Harness) Get(contract, key string, out any) bool {
	return Item{key, h.state[Key{contract, key}], new(Call)}.Decode(out)
}

// Keys lists a contract's keys that begin with prefix, in order.
func (h *Harness) Keys(contract, prefix string) []string {
	keys := []string{}
	for _, item := range h.items(Range{Contract: contract, Prefix: prefix}) {
		keys = append(keys, item.Key)
	}
	slices.Sort(keys)
	return keys
}

// Now returns the time that calls see.
func (h *Harness) Now() time.Time { return h.now }

// Advance moves the clock on, runs the scheduled actions that fall due, each at its time, and
// returns their receipts. Only a contract's own answer uses an action up. After any other end its
// receipt has the status "held", and the next Advance tries it again.
func (h *Harness) Advance(by time.Duration) []Receipt {
	var receipts []Receipt
	until := h.now.Add(by)
	h.advances++
	for {
		untried := slices.DeleteFunc(slices.Collect(maps.Keys(h.schedule)), func(key Key) bool {
			return h.schedule[key].heldIn == h.advances
		})
		if len(untried) == 0 {
			break
		}
		first := slices.MinFunc(untried, func(a, b Key) int {
			return cmp.Or(h.schedule[a].At.Compare(h.schedule[b].At), cmp.Compare(a.Contract, b.Contract),
				cmp.Compare(a.Key, b.Key))
		})
		due := h.schedule[first]
		if due.At.After(until) {
			break
		}
		if due.At.After(h.now) {
			h.now = due.At
		}
		delete(h.schedule, first)
		receipt := h.transact(&trial{scheduled: true}, first.Contract, due.Action)
		if receipt.Status == "held" {
			due.heldIn = h.advances
			h.schedule[first] = due
		}
		receipts = append(receipts, receipt)
	}
	h.now = until
	return receipts
}

// Call runs one action as a transaction.
func (h *Harness) Call(sender, contract, action string, args any) Receipt {
	return h.transact(new(trial), sender, Action{contract, action, new(Call).encodeArgs(args)})
}

func (h *Harness) transact(t *trial, sender string, explicit Action) Receipt {
	id := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, len(h.transactions))))
	receipt := Receipt{
		Transaction: Transaction{ID: id, Sender: sender, Status: "executed", Time: h.now, Actions: []Action{explicit}},
	}

	t.harness, t.id, t.before, t.rescheduled = h, id, map[Key]json.RawMessage{}, map[Key]bool{}
	schedule := maps.Clone(h.schedule)
	if result, failure := t.perform(explicit.Contract, sender, explicit, 0); failure == nil {
		receipt.Result, receipt.Events = result, t.events
	} else {
		for key, value := range t.before {
			h.write(key, value)
		}
		h.schedule, receipt.Err, receipt.Status = schedule, failure, "aborted"
		if failure.Kind == KindRefusal {
			receipt.Status = "failed"
		}
		if t.scheduled && !t.refusedByContract {
			receipt.Status = "held"
			return receipt
		}
	}
	h.transactions[id] = &receipt.Transaction
	return receipt
}

func (h *Harness) write(key Key, value json.RawMessage) {
	if value == nil {
		delete(h.state, key)
	} else {
		h.state[key] = value
	}
}

func (h *Harness) items(keys Range) (items []Item) {
	for key, value := range h.state {
		if key.Contract == keys.Contract && keys.contains(key.Key) {
			items = append(items, Item{Key: key.Key, Value: value})
		}
	}
	return items
}
