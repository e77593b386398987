package conformance

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func runLedgerCases(t *testing.T, l realLedger) {
	for _, name := range slices.Sorted(maps.Keys(ledgerCases)) {
		t.Run(name, func(t *testing.T) { ledgerCases[name](tester{t, l}, l) })
	}
}

// ledgerCases are about what a harness lacks: calls that overlap, receipts, dry runs and token.
var ledgerCases = map[string]func(t tester, l realLedger){
	"reads of a key are tracked, sent ahead or not": func(t tester, l realLedger) {
		l.race(t, 60, func(i int) (string, string) {
			return "probe", fmt.Sprintf(`{"hint":%q,"steps":[["add","hot","1"]]}`, []string{"hot", "hot", "wrong"}[i%3])
		}, func(result []json.RawMessage) int { return number(result[0]) - 1 })
	},

	"reads of a range are tracked": func(t tester, l realLedger) {
		l.race(t, 12, func(i int) (string, string) {
			return "probe", fmt.Sprintf(`{"steps":[["scan",{"prefix":"guest:","limit":5}],["put","guest:%d",1]]}`, i)
		}, func(result []json.RawMessage) int { return len(decode[[]string](t.T, result[0])) })
	},

	"reads of another contract's keys are tracked": func(t tester, l realLedger) {
		names := []string{"probe", "peer"}
		l.race(t, 12, func(i int) (string, string) {
			return names[i%2], fmt.Sprintf(`{"steps":[["get","share",%q],["add","share","1"]]}`, names[1-i%2])
		}, func(result []json.RawMessage) int { return number(result[0]) + number(result[1]) - 1 })
	},

	"the receipt's seed gives the random numbers again": func(t tester, l realLedger) {
		got := t.run("probe", `["random_bytes",32]`)
		seed := l.receipt(t.T, got.ID).Seed
		callSeed := sha256.Sum256(binary.BigEndian.AppendUint32(append([]byte("indenture/call-seed/v1\n"), seed[:]...),
			0))
		t.reads(got, `"%x"`,
			sha256.Sum256(binary.BigEndian.AppendUint64(append([]byte("indenture-random-1"), callSeed[:]...), 0)))
	},

	"queries and dry runs store nothing": func(t tester, l realLedger) {
		const steps = `{"steps":[["add","tried","1"]]}`
		alice := l.client(t.T)
		if answer := alice.Post("/v1/queries/probe/ask",
			`{"steps":[["get","born"]]}`); answer.Field("result") != "[true]" {
			t.Errorf("a query: %s", answer.Body)
		}
		if answer := alice.Post("/v1/queries/probe/ask", steps); answer.Field("code") != "invalid_effect" {
			t.Errorf("a query that writes: %s", answer.Body)
		}
		if answer := alice.Post("/v1/dry-runs/probe/run", steps); answer.Field("writes.0.value") != "1" {
			t.Errorf("a dry run: %s", answer.Body)
		}
		t.reads(t.run("probe", `["get","tried"]`), `null`)
	},

	"private symbols are for their parties": privateSymbolsAreForTheirParties,

	"a contract spends its own tokens and nobody else's": func(t tester, l realLedger) {
		stacktest.NewClient(t.T, l.URL, l.Admin.Key).CreateToken("GBP", "5", "probe", "alice")
		const pay = `["call","token","transfer",{"to":"bob","amount":"3","symbol":"GBP"}]`
		t.reads(t.run("probe", pay+`,["balance","probe","GBP"]`), `"5"`)
		t.ends(t.run("probe", pay), "failed", "insufficient_funds")
		for _, name := range []string{"peer", "token", "sys"} {
			paid := t.run("probe", `["call","token","transfer",{"to":%q,"amount":"1","symbol":"GBP"}]`, name)
			t.ends(paid, "failed", "not_payable")
		}
		t.reads(t.run("peer", `["balance","probe","GBP"],["balance","bob","GBP"],["balance","alice","GBP"]`),
			`"2","3","5"`)
	},
}

// race sends calls all at once. Each must have seen a different number of the others, as in a queue.
func (l realLedger) race(
	t tester, count int, call func(i int) (contract, args string), seen func(result []json.RawMessage) int,
) {
	t.Helper()
	answers, failures := make([]*stacktest.Response, count), make([]error, count)
	var group sync.WaitGroup
	for i := range count {
		contract, args := call(i)
		group.Go(func() {
			answers[i], failures[i] = l.client(t.T).Try(http.MethodPost, "/v1/calls/"+contract+"/run?wait=60s", args)
		})
	}
	group.Wait()
	var got, want []int
	for i, answer := range answers {
		must(t.T, failures[i])
		got, want = append(got,
			seen(decode[[]json.RawMessage](t.T, []byte(answer.Want(http.StatusOK).Field("result"))))), append(want, i)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("the calls saw %v calls before them", got)
	}
}

// number reads a decimal string, or null as 0.
func number(value json.RawMessage) int {
	text, _ := strconv.Unquote(string(value))
	n, _ := strconv.Atoi(text)
	return n
}

func scheduledActionsRunOnceAcrossKills(t tester, l realLedger) {
	const count = 20
	t.ends(t.run("probe", `["schedule","next year",31536000000,[["add","ticks","1000"]]]`), "executed", "")
	// A busy machine may run them all before the kill lands. Then the next round is slower.
	for gap, crossed := 100*time.Millisecond, false; !crossed; gap *= 2 {
		steps := `["delete","ticks"]`
		for i := range count {
			steps += fmt.Sprintf(`,["schedule","tick:%d",%d,[["add","ticks","1"]]]`, i, int64(i)*gap.Milliseconds())
		}
		t.ends(t.run("probe", "%s", steps), "executed", "")
		stacktest.Eventually(t.T, "the first action has run", func() bool {
			return l.client(t.T).State("probe", "ticks") != ""
		})
		l.Dev.Kill()
		killed := time.Now()
		l.Dev.Restart()
		t.settle(t.T)
		t.reads(t.run("probe", `["get","ticks"]`), `"%d"`, count)

		var newest struct {
			Items []ledger.Receipt `json:"items"`
		}
		l.client(t.T).Get(fmt.Sprintf("/v1/transactions?account=probe&limit=%d", count)).Want(http.StatusOK).
			Decode(&newest)
		if len(newest.Items) != count || slices.ContainsFunc(newest.Items, func(r ledger.Receipt) bool {
			return r.Auth != ledger.AuthSchedule || r.Status != ledger.StatusExecuted
		}) {
			t.Fatalf("the contract's own transactions: %+v", newest.Items)
		}
		crossed = newest.Items[0].Time.After(killed)
	}
	if left := l.scheduled(t.T); len(left) != 1 || left[0].Name != "next year" {
		t.Errorf("still scheduled: %+v", left)
	}
}
