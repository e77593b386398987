package message

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/events/internal/chaintest"
)

// misleading holds what a contract or a caller can put in a receipt to look like its structure.
var misleading = []jsonx.Raw{
	jsonx.Raw(`null`), jsonx.Raw(`[]`), jsonx.Raw(`{}`), jsonx.Raw(`"\\"`), jsonx.Raw(`"\"}],\"writes\":["`),
	jsonx.Raw(`{"a":[{}],"writes":[],"error":{"code":"forged"},"size_bytes":1,"cpu_us":2}`),
	jsonx.Raw(`{"result":{"result":"]"},"status":"executed","é":"\\\\\""}`),
	jsonx.MustMarshal(strings.Repeat("a", largeArgsBytes)), jsonx.MustMarshal(strings.Repeat("b", largeArgsBytes)),
}

func TestTrimmingChangesNoMessage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	value := func() jsonx.Raw { return misleading[random.IntN(len(misleading))] }
	unseen := func() jsonx.Raw { return slices.Concat([]byte(`["unseen",`), value(), []byte("]")) }
	var receipts []ledger.Receipt
	for range 500 {
		receipt := ledger.Receipt{
			Sender: "alice", Auth: ledger.AuthSchedule, KeyID: "unseen", Status: ledger.StatusExecuted, SizeBytes: 77,
			CPUMicros: random.Int64N(100), Result: unseen(), Writes: []ledger.Write{{Value: unseen()}},
		}
		for range random.IntN(6) {
			trace := ledger.Trace{Receiver: "token", Args: value(), Events: []ledger.Event{{Args: value()}}}
			if random.IntN(2) == 0 {
				trace.Result = unseen()
			}
			receipt.Actions = append(receipt.Actions, trace)
		}
		if random.IntN(3) == 0 {
			receipt.Status, receipt.Error = ledger.StatusFailed, &ledger.Error{Code: "no", Message: string(value())}
		}
		receipts = append(receipts, receipt)
	}
	from := chaintest.Block(nil, receipts...)
	trimmed, err := Scope{types: AllTypes}.Keep(from)
	if err != nil || bytes.Contains(bytes.Join(trimmed.Receipts, nil), []byte("unseen")) {
		t.Fatalf("it keeps what no message shows: %v", err)
	}
	whole := &Block{Num: from.Num, ID: from.ID, Time: from.Time, Types: AllTypes}
	for _, entry := range from.Entries {
		whole.Receipts = append(whole.Receipts, entry.Receipt)
	}
	want, _, wantErr := whole.Messages()
	got, _, err := trimmed.Messages()
	if err != nil || wantErr != nil {
		t.Fatal(err, wantErr)
	}
	for i := range want {
		if !bytes.Equal(got[i].Data, want[i].Data) {
			t.Fatalf("got  %s\nwant %s", got[i].Data, want[i].Data)
		}
	}
}

func TestAReceiptOfALaterReleaseIsKeptWhole(t *testing.T) {
	receipt := []byte(`{"v":999,"novel":1,"size_bytes":1,"cpu_us":2}`)
	if got := appendTrimmed(nil, receipt, false); !bytes.Equal(got, receipt) {
		t.Errorf("got %s", got)
	}
}
