package indenture

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Harness is a ledger in memory, for unit tests. It runs transactions one at a time, all or
// nothing, with their notifications, inline and scheduled actions. Any name may send. A contract that has
// an ABI is held to it. Misuse, such as a value that cannot be encoded, panics.
type Harness struct {
	now          time.Time
	contracts    map[string]deployed
	state        map[Key]stored
	schedule     map[Key]scheduled // by contract and name
	transactions map[string]*parts
	advances     int
}

// Receipt is all that a transaction did in a [Harness], sealed or not.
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
		contracts:    map[string]deployed{},
		state:        map[Key]stored{},
		schedule:     map[Key]scheduled{},
		transactions: map[string]*parts{},
	}
}

// AddAccount creates an account, or replaces its roles.
func (h *Harness) AddAccount(name string, roles ...string) {
	h.editAccount(name, func(record *accountRecord) { record.Roles = grants(roles) })
}

// AddMember puts an account in an organisation, with these roles in it. It creates either if need be.
func (h *Harness) AddMember(organisation, account string, roles ...string) {
	h.editAccount(organisation, func(record *accountRecord) { record.Organisation = organisation })
	h.editAccount(account, func(record *accountRecord) {
		record.Organisation, record.OrganisationRoles = organisation, grants(roles)
	})
}

// AddGroup creates a privacy group, or replaces its members. The first is its owner.
func (h *Harness) AddGroup(name string, members ...string) {
	h.Put(groupsContract, "group:"+name, Group{name, members[:min(len(members), 1)], members})
}

func (h *Harness) editAccount(name string, edit func(*accountRecord)) {
	var record accountRecord
	h.Get(accountsContract, "account:"+name, &record)
	edit(&record)
	h.Put(accountsContract, "account:"+name, record)
}

func grants(roles []string) (granted []grant) {
	for _, role := range roles {
		granted = append(granted, grant{Role: role})
	}
	return granted
}

// Put sets any contract's key for everybody to see, or deletes it if value is nil. Use it for what a contract looks
// up, such as balances, data entries and locks, and for old records: it checks no collection.
func (h *Harness) Put(contract, key string, value any) {
	h.write(Key{contract, key}, stored{new(Call).encodeStored(key, value), Public})
}

// Get decodes any contract's key into out, unless out is nil, and reports whether the key exists. It sees sealed keys
// too. [Harness.SeenBy] shows what a reader sees.
func (h *Harness) Get(contract, key string, out any) bool {
	return Item{key, h.state[Key{contract, key}].value, new(Call)}.Decode(out)
}

// Keys lists a contract's keys that begin with prefix, in order.
func (h *Harness) Keys(contract, prefix string) []string {
	values := harnessReader{harness: h, contract: contract}.all(Range{Contract: contract, Prefix: prefix})
	return append([]string{}, slices.Sorted(maps.Keys(values))...)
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
			return cmp.Or(h.schedule[a].At.Compare(h.schedule[b].At), compareKeys(a, b))
		})
		due := h.schedule[first]
		if due.At.After(until) {
			break
		}
		if due.At.After(h.now) {
			h.now = due.At
		}
		delete(h.schedule, first)
		receipt := h.transact(fromSchedule, first.Contract, due.Action)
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
	return h.transact(fromCall, sender, Action{contract, action, new(Call).encodeArgs(args)})
}

func (h *Harness) transact(from origin, sender string, explicit Action) Receipt {
	id := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, len(h.transactions))))
	t := &trial{harness: h, id: id, origin: from, before: map[Key]stored{}, rescheduled: map[Key]bool{}}
	schedule := maps.Clone(h.schedule)
	c, audience, err := t.send(sender, explicit, 0)
	if err == nil && from == fromMigration {
		err = checkStep(c)
	}
	if err == nil {
		err = t.checkRecords()
	}
	whole := &parts{args: audience, refusal: Public}
	whole.receipt.Transaction = Transaction{
		ID: id, Sender: sender, Status: "executed", Time: h.now, Actions: []Action{explicit},
	}
	if err == nil {
		whole.receipt.Result, whole.result, whole.events = c.result, *cmp.Or(c.resultAudience, &audience), t.events
	} else {
		for key, value := range t.before {
			h.write(key, value)
		}
		h.schedule = schedule
		t.fail(whole, asError(err))
	}
	if whole.receipt.Status != "held" {
		h.transactions[id] = whole
	}
	return whole.shown(sender, func(Audience) bool { return true })
}

func (t *trial) fail(whole *parts, failure *Error) {
	whole.receipt.Err, whole.receipt.Status = failure, "aborted"
	switch {
	case t.origin == fromMigration || t.origin == fromSchedule && !t.refusedByContract:
		whole.receipt.Status = "held"
	case failure.Kind == KindRefusal:
		whole.receipt.Status = "failed"
	}
	if !whole.args.public {
		whole.args = For(whole.receipt.Sender)
	}
	switch {
	case !t.sealed:
	case failure.Kind != KindRefusal || failure.Code == "would_disclose" || failure.Code == "not_confidential":
		whole.refusal = For(whole.receipt.Sender)
	default:
		whole.refusal = For(t.lastSender)
	}
}

func (h *Harness) write(key Key, value stored) {
	if value.value == nil {
		delete(h.state, key)
	} else {
		h.state[key] = value
	}
}
