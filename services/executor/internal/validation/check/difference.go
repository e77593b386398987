package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// maxShownBytes lets two values and a key fit into an error's message.
const maxShownBytes = 400

const absent = "nothing"

// Difference is the first thing in which two receipts of one transaction differ.
type Difference struct {
	// What is, for example, `key token/balance:USD:bob` or `event 0 of action 1 (token.transfer)`.
	What string `json:"what"`
	// A and B are its two values. Long ones are cut to the part where they differ.
	A string `json:"a"`
	B string `json:"b"`
}

// Between words the difference, given where each value is from, such as "on the executor".
func (d *Difference) Between(a, b string) string {
	return fmt.Sprintf("%s is %s %s but %s %s", d.What, d.A, a, d.B, b)
}

// Differ returns nil if two receipts have the same ResultDigest. Otherwise it names the outcome if
// that differs, or else the first key, or else the first event, or else whatever remains.
// It shows only what their leaves do, since it ends up in receipts and logs.
func Differ(a, b *ledger.Receipt) *Difference {
	a, b = ledger.Viewer{}.View(a), ledger.Viewer{}.View(b)
	if d := Values("the outcome", outcome(a), outcome(b)); d != nil {
		return d
	}
	return cmp.Or(differInWrites(a.Writes, b.Writes), differInActions(a.Actions, b.Actions),
		Values("the result", value(a.Result), value(b.Result)),
		Values("the id", a.ID.String(), b.ID.String()),
		Values("the sender", a.Sender, b.Sender),
		Values("the hash of the sealed parts", a.Sealed.String(), b.Sealed.String()),
		Values("the digest of the reads", a.Reads.String(), b.Reads.String()),
		Values("the receipt", repeatable(a), repeatable(b)))
}

// Values returns the difference between two values of something, or nil if there is none.
func Values(what, a, b string) *Difference {
	if a == b {
		return nil
	}
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	start := 0
	if max(len(a), len(b)) > maxShownBytes {
		start = max(0, same-maxShownBytes/4)
	}
	return &Difference{What: what, A: excerpt(a, start), B: excerpt(b, start)}
}

func excerpt(text string, start int) string {
	end := min(len(text), start+maxShownBytes)
	shown := strings.ToValidUTF8(text[start:end], "")
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(text) {
		shown += "…"
	}
	return shown
}

func differInWrites(a, b []ledger.Write) *Difference {
	for ; len(a) > 0 || len(b) > 0; a, b = a[1:], b[1:] {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Compare(b[0].Key) < 0:
			return Values("key "+a[0].String(), written(a[0]), "not written")
		case len(a) == 0 || a[0].Key != b[0].Key:
			return Values("key "+b[0].String(), "not written", written(b[0]))
		}
		if d := Values("key "+a[0].String(), written(a[0]), written(b[0])); d != nil {
			return d
		}
	}
	return nil
}

func differInActions(a, b []ledger.Trace) *Difference {
	for i := range max(len(a), len(b)) {
		if d := Values(fmt.Sprintf("action %d", i), item(a, i, call), item(b, i, call)); d != nil {
			return d
		}
		action := fmt.Sprintf("action %d (%s.%s)", i, a[i].Receiver, a[i].Action)
		for j := range max(len(a[i].Events), len(b[i].Events)) {
			if d := Values(fmt.Sprintf("event %d of %s", j, action), item(a[i].Events, j, event),
				item(b[i].Events, j, event)); d != nil {
				return d
			}
		}
		if d := Values("the result of "+action, value(a[i].Result), value(b[i].Result)); d != nil {
			return d
		}
	}
	return nil
}

func item[T any](items []T, index int, show func(*T) string) string {
	if index >= len(items) {
		return absent
	}
	return show(&items[index])
}

func call(t *ledger.Trace) string {
	return fmt.Sprintf("%s.%s(%s) from %s to version %d of %s at depth %d", t.Code, t.Action, t.Args, t.Sender,
		t.Version, t.Receiver, t.Depth)
}

func event(e *ledger.Event) string { return e.Event + " " + string(e.Args) }

func outcome(r *ledger.Receipt) string {
	if r.Error == nil {
		return string(r.Status)
	}
	cause := *r.Error
	if cause.Facts != nil && r.Rules.Has(ledger.RefusalsByFacts) {
		cause.Message = "" // a receipt that was just made says more than one that was read back
	}
	return fmt.Sprintf("%s (%s: %s)", r.Status, cause.Code, cause.Wording())
}

func written(write ledger.Write) string {
	if jsonx.IsNull(write.Value) {
		return "deleted"
	}
	return string(write.Value)
}

func value(raw jsonx.Raw) string {
	if jsonx.IsNull(raw) {
		return absent
	}
	return string(raw)
}

func repeatable(r *ledger.Receipt) string {
	timeless := *r
	timeless.CPUMicros = 0
	return string(timeless.Append(nil))
}
