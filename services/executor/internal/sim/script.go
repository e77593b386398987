package sim

import (
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// All the contracts have one ABI and one program. The two actions differ only in their hints.
const (
	hintedAction = "hinted"
	blindAction  = "blind"
	// notifier is the contract that the others listen to, and heardKey is where they note what they hear.
	notifier = "a"
	heardKey = "heard"
)

var contractABI = jsonx.Raw(`{"abi":1,
"actions":{"hinted":{"reads":["{other}"],"writes":["{key}"]},"blind":{}},
"notifications":[{"contract":"a","action":"hinted"},{"contract":"a","action":"blind"}]}`)

type op string

// Values are small numbers, and writing zero deletes. So refusals, absent keys and phantoms are common.
const (
	opMix    op = "mix"    // changes Key in a way that depends on the order of calls
	opMove   op = "move"   // moves Amount from Key to Other, or refuses
	opCopy   op = "copy"   // sets Key to the key Other of the contract From
	opSum    op = "sum"    // sets Key from a page of Amount keys of the contract From
	opLookUp op = "lookup" // sets Key by whether the transaction Past is in the ledger
	opRecall op = "recall" // sets Key from the last Amount revisions of the key Other of the contract From
	opPoison op = "poison" // crashes the container, every time
)

const refusalCode = "too_little"

// script is the args of a call: what the contract is to do.
type script struct {
	// Request numbers the client's request, from 1. Only a transaction's first action has it.
	Request int `json:"request,omitzero"`

	Op     op          `json:"op"`
	Key    string      `json:"key"`
	Other  string      `json:"other,omitzero"`
	From   string      `json:"from,omitzero"`
	Amount int64       `json:"amount,omitzero"`
	Past   ledger.Hash `json:"past,omitzero"`
	// Millis is how much longer than usual the call takes.
	Millis int64 `json:"millis,omitzero"`

	Notify []string `json:"notify,omitzero"`
	Inline []call   `json:"inline,omitzero"`
	Cancel string   `json:"cancel,omitzero"`
	Later  *later   `json:"later,omitzero"`
}

type call struct {
	Contract string `json:"contract"`
	Hinted   bool   `json:"hinted,omitzero"`
	Private  bool   `json:"private,omitzero"`
	Script   script `json:"script"`
}

func (c call) action() ledger.Action {
	action := ledger.Action{Contract: c.Contract, Action: blindAction, Args: jsonx.MustMarshal(c.Script)}
	if c.Private {
		action.Action = privateAction
	} else if c.Hinted {
		action.Action = hintedAction
	}
	return action
}

func scriptOf(args jsonx.Raw) (s script) {
	if err := jsonx.Unmarshal(args, &s); err != nil {
		panic(err)
	}
	return s
}

// later is an action to schedule.
type later struct {
	Name        string `json:"name"`
	DelayMillis int64  `json:"delay_ms"`
	Call        call   `json:"call"`
}

func (l *later) due(now time.Time) time.Time {
	return now.Add(time.Duration(l.DelayMillis) * time.Millisecond)
}

// view is what a program reads: through the executor in a container, and from a map in the model.
type view interface {
	get(key ledger.Key) int64
	page(contract string, limit int) []int64
	has(id ledger.Hash) bool
	history(key ledger.Key, limit int) []revision
}

type revision struct{ position, value int64 }

// answer is what a program returns, apart from the follow-ups that its script spells out.
type answer struct {
	writes  map[string]int64
	result  int64
	refused bool
}

// perform is the contracts' program. It reads before it writes.
func (s *script) perform(receiver string, v view) answer {
	own := func(name string) int64 { return v.get(ledger.Key{Contract: receiver, Key: name}) }
	var value int64
	switch s.Op {
	case opMix:
		value = 3*own(s.Key) + s.Amount + 1
	case opMove:
		from := own(s.Key)
		if from < s.Amount {
			return answer{refused: true}
		}
		return answer{writes: map[string]int64{s.Key: from - s.Amount, s.Other: own(s.Other) + s.Amount}, result: from}
	case opCopy:
		value = v.get(ledger.Key{Contract: s.From, Key: s.Other})
	case opSum:
		for _, item := range v.page(s.From, int(s.Amount)) {
			value = 31*value + item
		}
	case opLookUp:
		if v.has(s.Past) {
			value = 1
		}
	case opRecall:
		for _, past := range v.history(ledger.Key{Contract: s.From, Key: s.Other}, int(s.Amount)) {
			value = 31*value + 7*past.position + past.value
		}
	default:
		panic(fmt.Sprintf("a call with the op %q got an answer", s.Op))
	}
	return answer{writes: map[string]int64{s.Key: value % 7}, result: value}
}

// notification is what a listener does with a call that it is told of.
func (s *script) notification() script { return script{Op: opMix, Key: heardKey, Amount: s.Amount} }

// anyCall makes up a call, with follow-ups down to a depth.
func (w *world) anyCall(depth int) call {
	anyKey := func() string { return fmt.Sprint("k", w.IntN(w.keys)) }
	anyContract := func() string { return pick(w.loop, "a", "a", "a", "b", "b", "c") }
	c := call{Contract: anyContract(), Hinted: w.chance(0.6)}
	s := &c.Script
	s.Op = pick(w.loop, opMix, opMix, opMix, opMove, opMove, opCopy, opSum, opLookUp, opRecall)
	s.Key, s.Amount = anyKey(), 1+w.Int64N(4)
	switch s.Op {
	case opMove, opCopy, opRecall:
		s.From, s.Other = anyContract(), anyKey()
	case opSum:
		s.From = anyContract()
	case opLookUp:
		if count := len(w.requests); count > 0 {
			s.Past = w.requests[count-1-w.IntN(min(count, 8))].lastID
		}
	}
	w.maybeSeal(&c)
	if depth == 0 {
		return c
	}
	if w.chance(0.1) && !c.Private {
		s.Notify = []string{anyContract(), anyContract()}
	}
	for w.chance(0.12) {
		s.Inline = append(s.Inline, w.anyCall(depth-1))
	}
	if w.chance(0.03) {
		s.Cancel = pick(w.loop, "p", "q", "r")
	}
	if w.chance(0.1) {
		s.Later = &later{Name: pick(w.loop, "p", "q", "r"), DelayMillis: w.Int64N(1500), Call: w.anyCall(depth - 1)}
	}
	return c
}
