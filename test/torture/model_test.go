//go:build linux

package torture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/contracts/exchange"
	"github.com/indenture/indenture/contracts/token"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	indenture "github.com/indenture/indenture/sdk/go"
	"github.com/indenture/indenture/test/torture/probe"
)

// model runs a ledger's transactions one at a time in the SDK's harness, which shares no code with
// the executor. Only accounts and contracts' records are taken from receipts on trust.
type model struct {
	*indenture.Harness
	editions map[string]string
	// promised holds when each scheduled action is due, by its identity.
	promised map[string]time.Time
	// ids turns the harness's transaction ids into the ledger's.
	ids map[string]string
	// balances holds the state of allBalances after each position.
	balances [][]string
}

// modelled are the contracts whose keys the model holds as the ledger does.
var modelled = []string{"token", "exchange", "probe"}

func replay(l *chain, editions map[string]string, found *findings) *model {
	m := &model{
		Harness: indenture.NewHarness(), editions: editions, promised: map[string]time.Time{}, ids: map[string]string{},
	}
	m.Deploy("admin", "token", token.Contract, nil)
	m.Deploy("admin", "exchange", exchange.Contract, nil)
	m.Deploy("admin", ledger.LocksContract, lockRules, nil)
	var balances []string
	for position, e := range l.entries {
		if difference := m.apply(e); difference != "" {
			found.add(serial, "position %d, %s: %s", position, e.identity(), difference)
		}
		if slices.ContainsFunc(e.receipt.Writes, func(w ledger.Write) bool {
			return strings.HasPrefix(w.Key.Key, allBalances.key)
		}) {
			balances = nil
			for _, key := range m.Keys("token", allBalances.key) {
				balances = append(balances, fmt.Sprintf("%s=%s ", key, m.value("token", key)))
			}
		}
		m.balances = append(m.balances, balances)
	}
	return m
}

// apply returns how a receipt differs from the model's, if it does.
func (m *model) apply(e entry) string {
	receipt, action := e.receipt, e.action
	if receipt.Auth == ledger.AuthSchedule {
		due, promised := m.promised[e.identity()]
		delete(m.promised, e.identity())
		if !promised || receipt.Time.Before(due) {
			return "it ran twice, early, or unasked"
		}
	}
	switch {
	case receipt.Status == ledger.StatusAborted:
		if slices.ContainsFunc(receipt.Writes, func(w ledger.Write) bool {
			return w.Contract != ledger.ScheduleContract
		}) {
			return "it was aborted, and has writes"
		}
		return ""
	case action.Contract == ledger.AccountsContract || action.Contract == ledger.ContractsContract:
		m.adopt(receipt)
		return ""
	}
	m.Advance(receipt.Time.Sub(m.Now()))
	ran := m.Call(receipt.Sender, action.Contract, action.Action, json.RawMessage(action.Args))
	m.ids[ran.ID] = receipt.ID.String()

	got, want := []string{string(receipt.Status), "", canonical(receipt.Result)}, []string{
		ran.Status, indenture.ErrorCode(ran.Err), canonical(ran.Result),
	}
	if receipt.Error != nil {
		got[1] = receipt.Error.Code
	}
	for _, trace := range receipt.Actions {
		for _, event := range trace.Events {
			got = append(got, describe(trace.Receiver, event.Event, event.Args))
		}
	}
	for _, event := range ran.Events {
		want = append(want, describe(event.Contract, event.Event, m.withLedgerIDs(event.Args)))
	}
	for _, write := range receipt.Writes {
		if slices.Contains(modelled, write.Contract) {
			got, want = append(got, write.Key.Key+"="+canonical(write.Value)),
				append(want, write.Key.Key+"="+m.value(write.Contract, write.Key.Key))
		}
	}
	if !slices.Equal(got, want) {
		return fmt.Sprintf("the ledger has %s, and the model %s", got, want)
	}
	return ""
}

func describe(contract, event string, args []byte) string {
	if contract == ledger.LocksContract {
		return fmt.Sprint(event, " ", stacktest.Field(args, "key"), " ", stacktest.Field(args, "value"))
	}
	return fmt.Sprint(contract, " ", event, " ", canonical(args))
}

// adopt takes over what a built-in contract wrote, and follows the probe's upgrades.
func (m *model) adopt(receipt *ledger.Receipt) {
	for _, write := range receipt.Writes {
		if write.Key == ledger.ContractKey("probe") {
			m.Deploy("admin", "probe", probe.Contract(m.editions[stacktest.Field(write.Value, "image_hash")],
				m.promise), nil)
		}
		m.Put(write.Contract, write.Key.Key, json.RawMessage(write.Value))
	}
}

func (m *model) promise(c *indenture.Call, _ string, at time.Time, contract, action string, args any) {
	m.promised[identity(c.Receiver, contract, action, jsonx.MustMarshal(args))] = at
}

// withLedgerIDs mends the one place where a contract of the load shows a transaction's id.
func (m *model) withLedgerIDs(value []byte) []byte {
	if !strings.Contains(string(value), `"transaction"`) {
		return value
	}
	own := stacktest.Field(value, "transaction")
	return []byte(strings.ReplaceAll(string(value), own, cmp.Or(m.ids[own], own)))
}

func (m *model) value(contract, key string) string {
	var value json.RawMessage
	m.Get(contract, key, &value)
	return canonical(m.withLedgerIDs(value))
}

// firstShowing returns the first of a span of positions after which a view was so, or -1.
func (m *model) firstShowing(v view, shown string, from, to int) int {
	for position := max(from, 0); position <= to; position++ {
		if v == head && shown == fmt.Sprintf("size=%d ", position+1) {
			return position
		}
		if balances := m.balances[position]; v.isPrefix && strings.Join(balances, "") == shown ||
			!v.isPrefix && slices.Contains(balances, shown) {
			return position
		}
	}
	return -1
}

// compareState reads every key of the modelled contracts from a ledger that is at rest.
func (m *model) compareState(admin *stacktest.Client, found *findings) {
	for identity := range m.promised {
		found.add(serial, "%s was scheduled, and never ran", identity)
	}
	for _, contract := range modelled {
		want := m.Keys(contract, "")
		if len(want) == 0 {
			continue
		}
		var got []string
		for _, item := range list[struct {
			Key   string    `json:"key"`
			Value jsonx.Raw `json:"value"`
		}](admin, "/v1/state/"+contract+"?prefix=") {
			got = append(got, item.Key)
			if canonical(item.Value) != m.value(contract, item.Key) {
				found.add(serial, "%s/%s is %s, and in the model %s", contract, item.Key, item.Value,
					m.value(contract, item.Key))
			}
		}
		if !slices.Equal(got, want) {
			found.add(serial, "%s has %d keys, and in the model %d, or others", contract, len(got), len(want))
		}
	}
}

type lockArgs struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// lockRules are those of docs/guides/two-phase-commit.md, for one sender.
var lockRules = indenture.Contract{Actions: indenture.Handlers{
	"set": indenture.Typed(func(c *indenture.Call, args lockArgs) error {
		if c.Get("held:"+args.Key, nil) {
			return indenture.Refuse("DataIsLocked", "")
		}
		c.Put("held:"+args.Key, args.Value)
		c.Emit("setEvent", args)
		return nil
	}),
	"commit":   indenture.Typed(unlock),
	"rollback": indenture.Typed(unlock),
	"get": indenture.Typed(func(c *indenture.Call, args lockArgs) error {
		if !c.Get("value:"+args.Key, &args.Value) {
			return indenture.Refuse("DataIsNotExist", "")
		}
		c.Emit("getEvent", args)
		c.Return(args.Value)
		return nil
	}),
}}

func unlock(c *indenture.Call, args lockArgs) error {
	switch held := ""; {
	case !c.Get("held:"+args.Key, &held):
		return indenture.Refuse("DataIsNotLocked", "")
	case held != args.Value:
		return indenture.Refuse("DataIsInconsistent", "")
	case c.Action == "commit":
		c.Put("value:"+args.Key, args.Value)
	}
	c.Delete("held:" + args.Key)
	c.Emit(c.Action+"Event", args)
	return nil
}
