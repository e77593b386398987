package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// model runs the committed transactions one at a time on a plain map. It shares the contracts'
// program with the containers, and no code with the executor. It takes from the receipts only what
// the built-in contracts did.
type model struct {
	world *world
	modelState
	// after holds the state after each block, for dry runs.
	after  []modelState
	placed map[ledger.Hash]placement
	// revisions holds each key's public writes, oldest first.
	revisions map[ledger.Key][]revision
}

type modelState struct {
	values    map[ledger.Key]int64
	scheduled map[ledger.Key]scheduledCall // by sender and name
	disabled  map[string]bool
	size      int64
}

func (s modelState) clone() modelState {
	return modelState{maps.Clone(s.values), maps.Clone(s.scheduled), maps.Clone(s.disabled), s.size}
}

type scheduledCall struct {
	call
	due    time.Time
	origin ledger.Hash
}

// placement is where a transaction is in the ledger.
type placement struct {
	block, position int64
	leaf            []byte
}

func newModel(w *world) *model {
	empty := modelState{map[ledger.Key]int64{}, map[ledger.Key]scheduledCall{}, map[string]bool{}, 0}
	return &model{
		world: w, modelState: empty, after: []modelState{empty.clone()}, placed: map[ledger.Hash]placement{},
		revisions: map[ledger.Key][]revision{},
	}
}

func (m *model) addBlock(block *ledger.Block) {
	for _, entry := range block.Entries {
		receipt := must(ledger.OpenReceipt(entry.Receipt, entry.Parts))
		tx := must(receipt.Transaction(entry.Body))
		m.world.tell("block %d: %s", block.Num, []byte(entry.Receipt))
		if _, repeated := m.placed[tx.ID]; repeated {
			m.world.fail(ExactlyOnce, "transaction %s is in the ledger twice", tx.ID)
		}
		m.add(tx, receipt)
		m.placed[tx.ID] = placement{block.Num, m.size, entry.Receipt}
		m.size++
	}
	m.after = append(m.after, m.clone())
}

func (m *model) add(tx *ledger.Transaction, receipt *ledger.Receipt) {
	if ledger.IsSystemName(tx.Actions[0].Contract) {
		m.noteContracts(receipt)
		return
	}
	if receipt.Auth == ledger.AuthSchedule {
		m.useUpSchedule(tx, receipt)
	} else {
		m.world.noteInLedger(scriptOf(tx.Actions[0].Args).Request, tx.ID)
	}
	if receipt.Status == ledger.StatusAborted {
		m.checkAborted(tx, receipt)
		return
	}
	m.modelState = m.check(m.modelState, tx, receipt)
	for _, write := range receipt.Writes { // check has compared them
		if write.Audience == "" && !ledger.IsSystemName(write.Contract) {
			m.revisions[write.Key] = append(m.revisions[write.Key], revision{m.size, decodeNumber(write.Value)})
		}
	}
}

func (m *model) noteContracts(receipt *ledger.Receipt) {
	for _, write := range receipt.Writes {
		for _, name := range contractNames {
			var record ledger.Contract
			if write.Key == ledger.ContractKey(name) && jsonx.Unmarshal(write.Value, &record) == nil {
				m.disabled[name] = record.Disabled
			}
		}
	}
}

func (m *model) useUpSchedule(tx *ledger.Transaction, receipt *ledger.Receipt) {
	origin, name, _ := strings.Cut(string(tx.Nonce), ":")
	key := ledger.Key{Contract: tx.Sender, Key: name}
	switch scheduled, found := m.scheduled[key]; {
	case !found || scheduled.origin.String() != origin || !bytes.Equal(scheduled.action().Args, tx.Actions[0].Args):
		m.world.fail(ExactlyOnce, "transaction %s runs an action that is not scheduled", tx.ID)
	case receipt.Time.Before(scheduled.due):
		m.world.fail(SerialModel, "transaction %s ran at %s, and was due at %s", tx.ID, receipt.Time, scheduled.due)
	case !receipt.Rules.Has(ledger.HeldSchedules):
	case m.disabled[tx.Sender] || receipt.Error != nil && receipt.Error.Code != refusalCode:
		m.world.fail(ExactlyOnce, "transaction %s should have been held: %v", tx.ID, receipt.Error)
	}
	delete(m.scheduled, key)
}

// checkAborted accepts an abort only where the world gave a cause for one. A conflict is none.
func (m *model) checkAborted(tx *ledger.Transaction, receipt *ledger.Receipt) {
	struck := m.world.injected
	var caused bool
	switch receipt.Error.Code {
	case "expired":
		caused = tx.Expired(receipt.Time)
	case "validators_disagree":
		caused = struck[wrongResult] > 0
	default:
		caused = struck[hungCall]+struck[crashedCall]+struck[failedStart]+struck[reportedFailure] > 0
	}
	if !caused || len(receipt.Writes) > 0 {
		m.world.fail(SerialModel, "transaction %s was aborted without cause, or has writes: %v",
			receipt.ID, receipt.Error)
	}
}

// check runs a transaction on a state, compares the receipt, and returns the state after it.
func (m *model) check(before modelState, tx *ledger.Transaction, receipt *ledger.Receipt) modelState {
	run := &modelRun{model: m, modelState: before.clone(), receipt: receipt, written: map[ledger.Key]int64{}}
	for _, action := range tx.Actions {
		run.call(action.Contract, scriptOf(action.Args))
	}
	want, got := outline{refusal: run.refusal}, outline{}
	if run.refusal == "" {
		want.results, want.written = run.results, run.written
	}
	if receipt.IsSealed() { // it leaves out the deletion of a key that was absent
		maps.DeleteFunc(want.written, func(key ledger.Key, value int64) bool { return value|before.values[key] == 0 })
	}
	if receipt.Error != nil {
		got.refusal = receipt.Error.Code
	}
	for _, action := range receipt.Actions {
		if action.Result != nil {
			got.results = append(got.results, decodeNumber(action.Result))
		}
	}
	got.written = map[ledger.Key]int64{}
	for _, write := range receipt.Writes {
		if !ledger.IsSystemName(write.Contract) {
			got.written[write.Key] = decodeNumber(write.Value)
		}
	}
	if !got.equals(want) {
		m.world.fail(SerialModel, "transaction %s, after %d others, has %v; run alone it has %v",
			tx.ID, before.size, got, want)
	}
	if run.refusal != "" {
		return before
	}
	return run.modelState
}

// outline is what the model and a receipt must agree on.
type outline struct {
	refusal string
	results []int64
	written map[ledger.Key]int64
}

func (o outline) equals(other outline) bool {
	return o.refusal == other.refusal && slices.Equal(o.results, other.results) && maps.Equal(o.written, other.written)
}

func (o outline) String() string {
	return fmt.Sprintf("refusal %q, results %v and writes %v", o.refusal, o.results, o.written)
}

// modelRun is one transaction in the model. It implements view.
type modelRun struct {
	model *model
	modelState
	receipt *ledger.Receipt

	refusal string
	results []int64
	written map[ledger.Key]int64
}

// call runs an action, then its notifications, then its inline actions.
func (r *modelRun) call(receiver string, s script) {
	if r.refusal != "" {
		return
	}
	if r.disabled[receiver] {
		r.refusal = "contract_disabled"
		return
	}
	answered := s.perform(receiver, r)
	if answered.refused {
		r.refusal = refusalCode
		return
	}
	r.results = append(r.results, answered.result)
	for name, value := range answered.writes {
		key := ledger.Key{Contract: receiver, Key: name}
		r.values[key], r.written[key] = value, value
	}
	delete(r.scheduled, ledger.Key{Contract: receiver, Key: s.Cancel})
	if s.Later != nil {
		key := ledger.Key{Contract: receiver, Key: s.Later.Name}
		r.scheduled[key] = scheduledCall{s.Later.Call, s.Later.due(r.receipt.Time), originOf(r.receipt, key)}
	}
	for i, listener := range s.Notify {
		if receiver == notifier && listener != receiver && slices.Index(s.Notify, listener) == i {
			r.call(listener, s.notification())
		}
	}
	for _, inline := range s.Inline {
		r.call(inline.Contract, inline.Script)
	}
}

// originOf returns what begins the nonce of an action that a transaction schedules. A sealed one has a salt there.
func originOf(receipt *ledger.Receipt, scheduled ledger.Key) ledger.Hash {
	var record ledger.Scheduled
	for _, write := range receipt.Writes {
		if write.Key == ledger.ScheduleKey(scheduled.Contract, scheduled.Key) {
			_ = jsonx.Unmarshal(write.Value, &record) // a later call may have cancelled it
		}
	}
	return cmp.Or(record.Salt, receipt.ID)
}

func (r *modelRun) get(key ledger.Key) int64 { return r.values[key] }

func (r *modelRun) page(contract string, limit int) (values []int64) {
	for i := 0; i < r.model.world.keys && len(values) < limit; i++ {
		if value := r.values[ledger.Key{Contract: contract, Key: fmt.Sprint("k", i)}]; value != 0 {
			values = append(values, value)
		}
	}
	return values
}

func (r *modelRun) has(id ledger.Hash) bool {
	placed, found := r.model.placed[id]
	return found && placed.position < r.size
}

func (r *modelRun) history(key ledger.Key, limit int) (page []revision) {
	for _, past := range slices.Backward(r.model.revisions[key]) {
		if past.position < r.size && len(page) < limit {
			page = append(page, past)
		}
	}
	return page
}
