package replay

import (
	"bytes"
	"iter"
	"maps"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// differences compares what two receipts of one transaction did. What they read, and which
// versions ran, is left out.
func differences(recorded, replayed *ledger.Receipt) []replaying.Difference {
	var found []replaying.Difference
	add := func(kind string, then, now jsonx.Raw) {
		if !bytes.Equal(then, now) && (!jsonx.IsNull(then) || !jsonx.IsNull(now)) {
			found = append(found, replaying.Difference{Kind: kind, Recorded: then, Replayed: now})
		}
	}
	// The text of an abort quotes output and counts attempts, so it is seldom the same twice.
	bothAborted := recorded.Status == ledger.StatusAborted && replayed.Status == ledger.StatusAborted
	if !bothAborted && !sameFacts(recorded.Error, replayed.Error) {
		add(replaying.KindOutcome, outcome(recorded), outcome(replayed))
	}
	for then, now := range pairLists(followUps(recorded), followUps(replayed)) {
		add(replaying.KindAction, then, now)
	}
	for then, now := range pairWrites(recorded.Writes, replayed.Writes) {
		if keyOf(then, now).Contract != ledger.IndexContract { // entries follow from the records
			add(replaying.KindWrite, jsonx.MustMarshal(then), jsonx.MustMarshal(now))
		}
	}
	for then, now := range pairLists(events(recorded), events(replayed)) {
		add(replaying.KindEvent, then, now)
	}
	add(replaying.KindResult, recorded.Result, replayed.Result)
	return found
}

// sameFacts reports whether two errors are one built-in refusal, however each is worded.
func sameFacts(a, b *ledger.Error) bool {
	return a != nil && b != nil && a.Facts != nil && b.Facts != nil && a.Code == b.Code && maps.Equal(a.Facts, b.Facts)
}

func outcome(receipt *ledger.Receipt) jsonx.Raw {
	shown := replaying.Outcome{Status: receipt.Status}
	if receipt.Error != nil {
		shown.Code, shown.Message = receipt.Error.Code, receipt.Error.Message
	}
	return jsonx.MustMarshal(shown)
}

func followUps(receipt *ledger.Receipt) (actions []jsonx.Raw) {
	for _, trace := range receipt.Actions {
		if trace.Depth > 0 && receipt.Status == ledger.StatusExecuted {
			actions = append(actions, jsonx.MustMarshal(replaying.Action{
				Receiver: trace.Receiver, Code: trace.Code, Action: trace.Action, Sender: trace.Sender,
				Args: trace.Args,
			}))
		}
	}
	return actions
}

func events(receipt *ledger.Receipt) (emitted []jsonx.Raw) {
	for _, trace := range receipt.Actions {
		for _, event := range trace.Events {
			emitted = append(emitted, jsonx.MustMarshal(replaying.Event{Contract: trace.Receiver, Event: event}))
		}
	}
	return emitted
}

// pairWrites joins two sorted lists by key. A side that lacks the key is nil.
func pairWrites(a, b []ledger.Write) iter.Seq2[*ledger.Write, *ledger.Write] {
	return func(yield func(*ledger.Write, *ledger.Write) bool) {
		for len(a) > 0 || len(b) > 0 {
			var left, right *ledger.Write
			if len(b) == 0 || len(a) > 0 && a[0].Compare(b[0].Key) <= 0 {
				left, a = &a[0], a[1:]
			}
			if len(b) > 0 && (left == nil || left.Key == b[0].Key) {
				right, b = &b[0], b[1:]
			}
			if !yield(left, right) {
				return
			}
		}
	}
}

func keyOf(a, b *ledger.Write) ledger.Key {
	if a != nil {
		return a.Key
	}
	return b.Key
}

// pairLists walks two lists side by side. An item that the other list lacks from there on does not
// put the rest out of step: it is paired with nil, or with its like on the other side.
func pairLists(a, b []jsonx.Raw) iter.Seq2[jsonx.Raw, jsonx.Raw] {
	return func(yield func(jsonx.Raw, jsonx.Raw) bool) {
		inA, inB := countItems(a), countItems(b)
		for len(a) > 0 || len(b) > 0 {
			onlyA := len(a) > 0 && inB[string(a[0])] == 0
			onlyB := len(b) > 0 && inA[string(b[0])] == 0
			var left, right jsonx.Raw
			if onlyA || !onlyB {
				left, a = a[0], a[1:]
				inA[string(left)]--
			}
			if onlyB || !onlyA {
				right, b = b[0], b[1:]
				inB[string(right)]--
			}
			if !yield(left, right) {
				return
			}
		}
	}
}

func countItems(items []jsonx.Raw) map[string]int {
	counts := make(map[string]int, len(items))
	for _, item := range items {
		counts[string(item)]++
	}
	return counts
}
