// Package feedtest subscribes to a ledger's feed, and compares what arrives with the ledger's blocks.
package feedtest

import (
	"fmt"
	"net/http"

	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// Sequence holds a line for each message, in the two orders that the feed promises.
type Sequence struct{ Ordered, Commits []string }

// FromBlocks works out the messages from the executor's blocks, without the events service.
func FromBlocks(c *stacktest.Client, from, to int64) (s Sequence) {
	for num := from; num <= to; num++ {
		var block ledger.Block
		c.Get(fmt.Sprint("/v1/blocks/", num)).Want(http.StatusOK).Decode(&block)
		s.AddBlock(&block)
	}
	return s
}

// AddBlock appends the messages of the next block, as an outsider gets them.
func (s *Sequence) AddBlock(block *ledger.Block) {
	base := consumer.Message{BlockNum: block.Num, BlockTime: block.Time}
	accepted := base
	for _, entry := range block.Entries {
		receipt, err := ledger.DecodeReceipt(entry.Receipt)
		if err != nil {
			panic(err)
		}
		taken, applied := base, base
		taken.Type, taken.ID = consumer.AcceptTrx, receipt.ID.String()
		taken.Scheduled = receipt.Auth == ledger.AuthSchedule
		taken.Implicit = taken.Scheduled || receipt.Sender == ledger.SystemAccount
		applied.Type, applied.ID, applied.Sender, applied.Status = consumer.ApplyTrx, taken.ID, receipt.Sender,
			string(receipt.Status)
		applied.Sealed = receipt.IsSealed()
		for _, trace := range receipt.Actions {
			applied.Actions = append(applied.Actions, fromTrace(trace))
		}
		if e := receipt.Error; e != nil {
			applied.Except = &consumer.Except{Code: e.Code, Message: e.Message, Contract: e.Contract}
		}
		s.add(taken)
		s.add(applied)
		accepted.Transactions = append(accepted.Transactions, consumer.Transaction{
			ID: taken.ID, Status: applied.Status, CPUMicros: receipt.CPUMicros,
			SizeWords: int64(receipt.SizeBytes+7) / 8,
		})
	}
	accepted.Type, accepted.ID, accepted.Previous = consumer.AcceptBlock, block.ID.String(), block.Previous.String()
	base.Type, base.ID = consumer.CommitBlock, accepted.ID
	s.add(accepted)
	s.add(base)
}

func fromTrace(trace ledger.Trace) consumer.Action {
	action := consumer.Action{
		Receiver: trace.Receiver, Code: trace.Code, Action: trace.Action, Auth: []string{trace.Sender},
		Version: trace.Version, Depth: trace.Depth, Args: []byte(trace.Args), Private: trace.Private,
	}
	for _, event := range trace.Events {
		action.Events = append(action.Events,
			consumer.Event{Code: trace.Receiver, Event: event.Event, Args: []byte(event.Args)})
	}
	return action
}

func (s *Sequence) add(m consumer.Message) {
	m.Cursor, m.MessageID, m.BlockTime = "", "", m.BlockTime.UTC()
	if line := string(jsonx.MustMarshal(m)); m.Type == consumer.CommitBlock {
		s.Commits = append(s.Commits, line)
	} else {
		s.Ordered = append(s.Ordered, line)
	}
}

// Decode reads a message.
func Decode(data []byte) (m consumer.Message) {
	if err := jsonx.Unmarshal(data, &m); err != nil {
		panic(fmt.Errorf("%w: %s", err, data))
	}
	return m
}
