// Package events_test checks the feed of a running ledger, on every transport, against its blocks.
package events_test

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/stacktest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func number(text string) int64 { return must(strconv.ParseInt(text, 10, 64)) }

func head(c *stacktest.Client) int64 {
	return number(c.Get("/v1/ledger").Want(http.StatusOK).Field("head.block_num"))
}

// as returns a client that reports to a subtest.
func as(t testing.TB, c *stacktest.Client) *stacktest.Client {
	client := stacktest.NewClient(t, c.URL, c.Key)
	client.Name = c.Name
	return client
}

func transferArgs(to string) map[string]string {
	return map[string]string{"to": to, "amount": "0.01", "symbol": "EUR"}
}

func transfer(from *stacktest.Client, to string) (id string, block int64) {
	receipt := from.Call("token", "transfer", transferArgs(to)).Want(http.StatusOK)
	return receipt.Field("id"), number(receipt.Field("block_num"))
}

func metric(t testing.TB, p *stacktest.Process, name string) (sum float64) {
	response, err := http.Get(p.MetricsURL)
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if line := lines.Text(); strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			sum += must(strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64))
		}
	}
	return sum
}

// sequence holds a line for each message, in the two orders that the feed promises.
type sequence struct{ ordered, commits []string }

// fromBlocks works out the messages from the executor's blocks, without the events service.
func fromBlocks(c *stacktest.Client, from, to int64) (s sequence) {
	for num := from; num <= to; num++ {
		var block ledger.Block
		c.Get(fmt.Sprint("/v1/blocks/", num)).Want(http.StatusOK).Decode(&block)
		base := consumer.Message{BlockNum: num, BlockTime: block.Time}
		accepted := base
		for _, entry := range block.Entries {
			receipt := must(ledger.DecodeReceipt(entry.Receipt))
			taken, applied := base, base
			taken.Type, taken.ID = consumer.AcceptTrx, receipt.ID.String()
			taken.Scheduled = receipt.Auth == ledger.AuthSchedule
			taken.Implicit = taken.Scheduled || receipt.Sender == ledger.SystemAccount
			applied.Type, applied.ID, applied.Sender, applied.Status = consumer.ApplyTrx, taken.ID, receipt.Sender, string(receipt.Status)
			for _, trace := range receipt.Actions {
				applied.Actions = append(applied.Actions, fromTrace(trace))
			}
			if e := receipt.Error; e != nil {
				applied.Except = &consumer.Except{Code: e.Code, Message: e.Message, Contract: e.Contract}
			}
			s.add(taken)
			s.add(applied)
			accepted.Transactions = append(accepted.Transactions, consumer.Transaction{
				ID: taken.ID, Status: applied.Status, CPUMicros: receipt.CPUMicros, SizeWords: int64(receipt.SizeBytes+7) / 8,
			})
		}
		accepted.Type, accepted.ID, accepted.Previous = consumer.AcceptBlock, block.ID.String(), block.Previous.String()
		base.Type, base.ID = consumer.CommitBlock, accepted.ID
		s.add(accepted)
		s.add(base)
	}
	return s
}

func fromTrace(trace ledger.Trace) consumer.Action {
	action := consumer.Action{
		Receiver: trace.Receiver, Code: trace.Code, Action: trace.Action, Auth: []string{trace.Sender},
		Version: trace.Version, Depth: trace.Depth, Args: []byte(trace.Args),
	}
	for _, event := range trace.Events {
		action.Events = append(action.Events, consumer.Event{Code: trace.Receiver, Event: event.Event, Args: []byte(event.Args)})
	}
	return action
}

func (s *sequence) add(m consumer.Message) {
	m.Cursor, m.MessageID, m.BlockTime = "", "", m.BlockTime.UTC()
	if line := string(jsonx.MustMarshal(m)); m.Type == consumer.CommitBlock {
		s.commits = append(s.commits, line)
	} else {
		s.ordered = append(s.ordered, line)
	}
}

func decode(data []byte) (m consumer.Message) {
	if err := jsonx.Unmarshal(data, &m); err != nil {
		panic(fmt.Errorf("%w: %s", err, data))
	}
	return m
}

// inbox collects what one transport yields.
type inbox struct {
	// dropRepeats is for the transports that deliver at least once.
	dropRepeats bool

	mutex     sync.Mutex
	got       sequence
	place     []int64
	committed int64
}

func (in *inbox) add(m consumer.Message) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	// This is the rule that docs/events.md gives for dropping repeats by the cursor.
	parts := strings.Split(m.Cursor, "-")
	place, committed := []int64{number(parts[2]), number(parts[3])}, number(parts[4])
	switch {
	case m.Type == consumer.CommitBlock && committed > in.committed:
		in.committed = committed
	case m.Type != consumer.CommitBlock && slices.Compare(place, in.place) > 0:
		in.place = place
	case in.dropRepeats:
		return
	}
	in.got.add(m)
}

func (in *inbox) reached(block int64) bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.committed >= block
}

func (in *inbox) want(t testing.TB, transport string, want sequence) {
	t.Helper()
	last := decode([]byte(want.commits[len(want.commits)-1])).BlockNum
	stacktest.Eventually(t, fmt.Sprint(transport, " has reached block ", last), func() bool { return in.reached(last) })
	in.mutex.Lock()
	defer in.mutex.Unlock()
	got, wanted := slices.Concat(in.got.ordered, in.got.commits), slices.Concat(want.ordered, want.commits)
	for i := range min(len(got), len(wanted)) {
		if got[i] != wanted[i] {
			t.Errorf("%s: message %d is\n%.1000s, want\n%.1000s", transport, i, got[i], wanted[i])
			return
		}
	}
	if len(got) != len(wanted) {
		t.Errorf("%s: got %d messages, want %d", transport, len(got), len(wanted))
	}
}
