package message_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/chaintest"
	"github.com/indenture/indenture/services/events/internal/message"
)

// purchase is a transfer whose recipient is notified, and emits an event named as one of token's.
func purchase() ledger.Receipt {
	receipt := chaintest.Transfer("carol", "shop")
	receipt.Actions = append(receipt.Actions, ledger.Trace{
		Receiver: "shop", Code: "token", Action: "transfer", Sender: "carol", Version: 3, Depth: 1,
		Args: receipt.Actions[0].Args,
		Events: []ledger.Event{
			{Event: "balance", Args: jsonx.Raw(`{"account":"zo\u00eb","points":9007199254740993,"gift":true}`)},
		},
	})
	return receipt
}

func refusedReminder() ledger.Receipt {
	return ledger.Receipt{
		Sender: "shop", Auth: ledger.AuthSchedule, Status: ledger.StatusFailed, SizeBytes: 8, CPUMicros: 3,
		Actions: []ledger.Trace{{Receiver: "shop", Code: "shop", Action: "remind", Sender: "shop", Version: 3}},
		Error:   &ledger.Error{Code: "closed", Message: "line one\nline \"two\"", Contract: "shop"},
	}
}

func render(t testing.TB, contracts, types []string, from *ledger.Block) (*message.Block, []message.Message) {
	t.Helper()
	scope, err := message.NewScope(contracts, types)
	if err != nil {
		t.Fatal(err)
	}
	block, err := scope.Keep(from)
	if err != nil {
		t.Fatal(err)
	}
	ordered, commit, err := block.Messages()
	if err != nil {
		t.Fatal(err)
	}
	return block, append(slices.Clone(ordered), *commit)
}

func TestMessagesHaveThePromisedBytes(t *testing.T) {
	from := chaintest.Block(nil, purchase(), refusedReminder())
	names := []string{"BLOCK", from.ID.String(), "NONE", ledger.Hash{}.String(), "PLACE",
		`"block_num":1,"block_time":"2026-01-02T03:01:00Z"`}
	for i, entry := range from.Entries {
		receipt, _ := ledger.DecodeReceipt(entry.Receipt)
		names = append(names, fmt.Sprint("TRX", i), receipt.ID.String())
	}
	const args = `"data":"","args":{"amount":"5","symbol":"USD","to":"shop"}`
	want := []string{
		`{"msg_type":"AcceptTrx","id":"TRX0",PLACE,"accepted":true,"implicit":false,"scheduled":false}`,
		`{"msg_type":"ApplyTrx","id":"TRX0",PLACE,"sender":"carol","status":"executed","actions":[` +
			`{"receiver":"token","code":"token","action":"transfer","auth":["carol"],"version":1,"depth":0,` + args +
			`,"events":[` +
			`{"code":"token","event":"balance","data":"","args":{"account":"carol","balance":"95","symbol":"USD"}},` +
			`{"code":"token","event":"balance","data":"","args":{"account":"shop","balance":"95","symbol":"USD"}}]},` +
			`{"receiver":"shop","code":"token","action":"transfer","auth":["carol"],"version":3,"depth":1,` + args +
			`,"events":[` +
			`{"code":"shop","event":"balance","data":"","args":{"account":"zo\u00eb","points":9007199254740993,` +
			`"gift":true}}]}]}`,
		`{"msg_type":"AcceptTrx","id":"TRX1",PLACE,"accepted":true,"implicit":true,"scheduled":true}`,
		`{"msg_type":"ApplyTrx","id":"TRX1",PLACE,"sender":"shop","status":"failed","actions":[` +
			`{"receiver":"shop","code":"shop","action":"remind","auth":["shop"],"version":3,"depth":0,"data":"",` +
			`"args":null,"events":[]}],` +
			`"except":{"code":"closed","message":"line one\nline \"two\"","contract":"shop"}}`,
		`{"msg_type":"AcceptBlock","id":"BLOCK","previous":"NONE",PLACE,"validated":true,"in_current_chain":true,` +
			`"trxs":[` +
			`{"id":"TRX0","status":"executed","cpu_usage_us":12,"net_usage_words":51},{"id":"TRX1",` +
			`"status":"failed","cpu_usage_us":3,"net_usage_words":1}]}`,
		`{"msg_type":"CommitBlock","id":"BLOCK",PLACE,"validated":true,"in_current_chain":true}`,
	}
	_, messages := render(t, nil, nil, from)
	if len(messages) != len(want) {
		t.Fatalf("got %d messages", len(messages))
	}
	for i, m := range messages {
		if want := strings.NewReplacer(names...).Replace(want[i]); string(m.Data) != want {
			t.Errorf("got  %s\nwant %s", m.Data, want)
		}
	}
}

func TestABlockThatIsBuiltInPartsIsWholeAndInOrder(t *testing.T) {
	for _, count := range []int{0, 63, 64, 65, 128, 1000} {
		from := chaintest.Block(nil, slices.Repeat([]ledger.Receipt{purchase()}, count)...)
		block, messages := render(t, nil, nil, from)
		if len(messages) != 2*count+2 {
			t.Fatalf("%d transactions gave %d messages", count, len(messages))
		}
		for i, m := range messages[:2*count] {
			receipt, _ := ledger.DecodeReceipt(from.Entries[i/2].Receipt)
			want := fmt.Sprintf(`{"msg_type":"%s","id":"%s"`, []string{"AcceptTrx", "ApplyTrx"}[i%2], receipt.ID)
			if !strings.HasPrefix(string(m.Data), want) || m.ID() != fmt.Sprint("1-", i) {
				t.Fatalf("message %d of %d is %s: %s", i, 2*count, m.ID(), m.Data)
			}
		}
		damaged := message.Block{Types: block.Types, Receipts: append(block.Receipts, []byte("{"))}
		if _, _, err := damaged.Messages(); err == nil {
			t.Errorf("a damaged receipt after %d others went unnoticed", count)
		}
	}
}

func passing(t *testing.T, criteria message.Criteria, block *message.Block, messages []message.Message) string {
	t.Helper()
	filter, err := criteria.Compile()
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for i := range messages {
		if filter.Passes(block, &messages[i]) {
			ids = append(ids, strings.TrimPrefix(messages[i].ID(), "1-"))
		}
	}
	return strings.Join(ids, " ")
}

func TestAFilterPassesWholeTransactionsAndTheirBlocks(t *testing.T) {
	block, messages := render(t, nil, nil,
		chaintest.Block(nil, chaintest.Transfer("alice", "bob"), purchase(), refusedReminder()))
	for criteria, want := range map[string]string{
		`{}`:                                     "0 1 2 3 4 5 6 commit",
		`{"type":["applytrx, COMMITBLOCK"]}`:     "1 3 5 commit",
		`{"contract":["token"]}`:                 "0 1 2 3 6 commit",
		`{"contract":["shop"]}`:                  "2 3 4 5 6 commit",
		`{"contract":["other"]}`:                 "",
		`{"action":["remind","burn"]}`:           "4 5 6 commit",
		`{"event":["balance"]}`:                  "0 1 2 3 6 commit",
		`{"account":["bob"]}`:                    "0 1 6 commit",
		`{"account":["shop"]}`:                   "2 3 4 5 6 commit",
		`{"args":{"account":"zoë"}}`:             "2 3 6 commit",
		`{"args":{"gift":"true"}}`:               "2 3 6 commit",
		`{"args":{"points":"9007199254740993"}}`: "2 3 6 commit",
		`{"args":{"points":"9007199254740992"}}`: "",
		// One event must have all the args, and one action all the parts.
		`{"args":{"account":"carol","gift":"true"}}`:      "",
		`{"contract":["token"],"args":{"account":"zoë"}}`: "",
		`{"contract":["token"],"action":["remind"]}`:      "",
	} {
		var parsed message.Criteria
		if err := jsonx.UnmarshalStrict([]byte(criteria), &parsed); err != nil {
			t.Fatal(err)
		}
		if got := passing(t, parsed, block, messages); got != want {
			t.Errorf("%s passes %q, want %q", criteria, got, want)
		}
	}
}

func TestAFilterThatCannotMatchOrIsTooLargeIsRefused(t *testing.T) {
	for cause, criteria := range map[string]message.Criteria{
		"none of AcceptTrx":  {Types: []string{"Apply"}},
		"lower-case":         {Contracts: []string{"Token"}},
		"at most 256 values": {Accounts: slices.Repeat([]string{"a"}, message.MaxFilterValues+1)},
		"at most 1024 bytes": {Args: map[string]string{"memo": strings.Repeat("x", message.MaxArgBytes)}},
	} {
		if _, err := criteria.Compile(); problem.StatusOf(err) != http.StatusBadRequest ||
			!strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	for _, conditions := range [][]string{{"account"}, {":x"}, {"a:1", "a=2"}} {
		if _, err := message.ParseArgs(conditions); err == nil {
			t.Errorf("%q was accepted", conditions)
		}
	}
}

func TestWhatTheOperatorLeavesOutIsNotStoredButKeepsItsPlace(t *testing.T) {
	from := chaintest.Block(nil, chaintest.Transfer("alice", "bob"), purchase(), refusedReminder())
	_, whole := render(t, nil, nil, from)
	for _, test := range []struct {
		contracts, types []string
		want, absent     string
	}{
		{[]string{"shop"}, nil, "2 3 4 5 6 commit", "alice"},
		{nil, []string{"AcceptTrx", "AcceptBlock"}, "0 2 4 6", "USD"},
	} {
		block, messages := render(t, test.contracts, test.types, from)
		if got := passing(t, message.Criteria{}, block, messages); got != test.want {
			t.Errorf("%v keeps %q", test, got)
		}
		if stored := bytes.Join(block.Receipts, nil); bytes.Contains(stored, []byte(test.absent)) {
			t.Errorf("%v stores %s", test, stored)
		}
		for i, m := range messages {
			if m.Data != nil && !bytes.Equal(m.Data, whole[i].Data) {
				t.Errorf("%v changes a message:\n%s\n%s", test, m.Data, whole[i].Data)
			}
		}
	}
}

// BenchmarkRender is most of what a replay spends on a transfer.
func BenchmarkRender(b *testing.B) {
	const transfers = 1000
	from := chaintest.Block(nil, slices.Repeat([]ledger.Receipt{chaintest.Transfer("alice", "bob")}, transfers)...)
	for b.Loop() {
		render(b, nil, nil, from)
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*transfers), "µs/transfer")
}
