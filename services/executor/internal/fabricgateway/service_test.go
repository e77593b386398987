package fabricgateway

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
)

func TestOnlyWhatTheStateChangedIsAConflict(t *testing.T) {
	for _, c := range []struct {
		status ledger.Status
		code   string
		want   peer.TxValidationCode
	}{
		{ledger.StatusExecuted, "", peer.TxValidationCode_VALID},
		{ledger.StatusFailed, fabric.CodeResponseChanged, peer.TxValidationCode_MVCC_READ_CONFLICT},
		{ledger.StatusFailed, fabric.CodeError + "_404", peer.TxValidationCode_MVCC_READ_CONFLICT},
		{ledger.StatusFailed, "contract_disabled", peer.TxValidationCode_INVALID_OTHER_REASON},
		{ledger.StatusAborted, fabric.CodeFailed, peer.TxValidationCode_INVALID_OTHER_REASON},
	} {
		receipt := &ledger.Receipt{Status: c.status}
		if c.code != "" {
			receipt.Error = &ledger.Error{Code: c.code}
		}
		if got := validationCode(receipt); got != c.want {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestStatusesThatNobodyAsksForAreForgotten(t *testing.T) {
	var recent recentStatuses
	for i := range 2*statusesPerGeneration + 1 {
		recent.add(fmt.Sprint(i), commit{blockNum: int64(i)})
	}
	_, oldest := recent.get("0")
	if kept, _ := recent.get(fmt.Sprint(statusesPerGeneration)); oldest || kept.blockNum != statusesPerGeneration {
		t.Errorf("the oldest is kept: %v; one of the last generation is %v", oldest, kept)
	}
}

func TestEndorsementsCountAsQueriesOnceFewAreSubmitted(t *testing.T) {
	var u unsubmitted
	for i := range 100 * maxUnsubmitted {
		u.add("reader", 1)
		u.add("writer", 1)
		if i%2 == 0 {
			u.noteSubmission("writer")
		}
	}
	if !u.isHigh("reader") || u.isHigh("writer") {
		t.Fatalf("the counts are %v", u.counts)
	}
	for range maxUnsubmitted / 16 {
		u.noteSubmission("reader")
	}
	if u.isHigh("reader") {
		t.Error("submitting again does not help")
	}
}

func TestABlocksEventsFitTheClientsMessages(t *testing.T) {
	block := &ledger.Block{Header: ledger.Header{Num: 7, First: 100}}
	for i, receiver := range []string{"bank", "bank", "other", "bank", "bank", "bank"} {
		event := fabric.Event{Name: fmt.Sprint(i), Payload: []byte(strings.Repeat("x", maxEventsBytes/2))}
		receipt := ledger.Receipt{Rules: ledger.NewestRules, Status: ledger.StatusExecuted, Actions: []ledger.Trace{
			{Receiver: receiver, Events: []ledger.Event{event.OnLedger()}}, {Receiver: "bank", Depth: 1},
		}}
		block.Entries = append(block.Entries, ledger.Entry{Receipt: receipt.Append(nil)})
	}
	messages, err := (&subscription{chaincode: "Bank", position: 101}).messages(block, "bank")
	got := ""
	for _, message := range messages {
		got += fmt.Sprintf("[%d", message.GetBlockNumber())
		for _, event := range message.GetEvents() {
			got += " " + event.GetChaincodeId() + event.GetEventName()
		}
		got += "]"
	}
	if want := "[7 Bank1 Bank3][7 Bank4 Bank5]"; err != nil || got != want {
		t.Errorf("got %s, want %s: %v", got, want, err)
	}
}
