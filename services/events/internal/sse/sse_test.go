package sse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/events/internal/chaintest"
	"github.com/indenture/indenture/services/events/internal/message"
)

var everything message.Criteria

func TestEveryReaderGetsItsMessagesAtAnyPace(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			// A relay that waited for a paused reader would hold up the others for this hour.
			w, random := newWorld(t, time.Hour), rand.New(rand.NewPCG(seed, 0))
			filters := []message.Criteria{
				everything, {Accounts: []string{"alice"}}, {Accounts: []string{"carol"}}, {Types: []string{"ApplyTrx"}},
				{Irreversible: true},
			}
			var readers []*reader
			for _, protocol := range protocols {
				for _, criteria := range filters {
					readers = append(readers, w.open(protocol, first, criteria), w.open(protocol, first, criteria))
				}
			}
			var head int64
			for range 40 {
				switch random.IntN(20) {
				case 0:
					head = w.add(sized(2 * writeBytes))
				case 1:
					head = w.add(slices.Repeat([]ledger.Receipt{chaintest.Transfer("alice", "bob")}, 300)...)
				default:
					head = w.add(sized(random.IntN(writeBytes/2)),
						chaintest.Transfer([]string{"alice", "carol"}[random.IntN(2)], "dave"))
				}
				if random.IntN(3) == 0 {
					w.finalize(head)
				}
				for i, r := range readers {
					if i%2 == 0 || random.IntN(30) == 0 {
						r.catchUp()
					}
				}
				if random.IntN(4) == 0 {
					from := message.Before(chaintest.LedgerID, max(1, head-2)+random.Int64N(4))
					readers = append(readers, w.open(protocols[random.IntN(len(protocols))], from,
						filters[random.IntN(len(filters))]))
				}
			}
			w.finalize(head)
			for _, r := range readers {
				r.catchUp()
			}
		})
	}
}

func TestRelaysServeThoseWhoHaveCaughtUpAndEndWithThem(t *testing.T) {
	w := newWorld(t, time.Minute)
	readers := make([]*reader, commonStreams+relaySize+2)
	for i := range readers {
		readers[i] = w.open([]string{"HTTP/1.1", "HTTP/1.0", "HTTP/1.1" + byLink}[i%3],
			message.Before(chaintest.LedgerID, 2), message.Criteria{Types: []string{"ApplyTrx"}})
	}
	w.awaitParked(len(readers))
	for _, r := range readers {
		r.ownWrites.Store(0)
	}
	const blocks = 3
	for range blocks {
		w.add(chaintest.Transfer("alice", "bob"))
	}
	for _, r := range readers {
		r.catchUp()
		if r.ownWrites.Load() != 0 {
			t.Fatalf("a stream over %s wrote for itself", r.protocol)
		}
	}
	w.awaitParked(len(readers))
	if sent := w.counted("streamed_messages"); sent != blocks*len(readers) || len(w.server.relays) != 3 {
		t.Errorf("%v messages were counted, from %d relays", sent, len(w.server.relays))
	}
	for _, r := range readers {
		r.end()
		<-r.ended
	}
	if len(w.server.relays)+len(w.server.inCommon) != 0 {
		t.Errorf("%d relays are left", len(w.server.relays))
	}
}

func TestAnAccountsManyStreamsDoNotHoldUpAnothersFew(t *testing.T) {
	w := newWorld(t, time.Minute)
	var many []*reader
	for range 2 * commonStreams {
		many = append(many, w.openAs("greedy", "HTTP/1.1", first, everything))
	}
	few := w.openAs("honest", "HTTP/1.1", first, everything)
	w.awaitParked(len(many) + 1)
	// The greedy account takes every turn that it can get, as with relays that never finish.
	ctx, endTurns := context.WithCancel(t.Context())
	defer endTurns()
	for range runtime.GOMAXPROCS(0) + 2 {
		go func() {
			if leave, err := w.server.turns.Enter(ctx, "greedy"); err == nil {
				context.AfterFunc(ctx, leave)
			}
		}()
	}
	stacktest.Eventually(t, "it has to wait", func() bool {
		inside, waiting := w.server.turns.Load()
		return inside > 0 && inside+waiting >= runtime.GOMAXPROCS(0)+2
	})
	before := w.counted("streamed_messages")
	w.add(sized(1))
	few.catchUp()
	if sent := w.counted("streamed_messages") - before; sent > 3*(commonStreams+1) {
		t.Errorf("%d messages were sent, so some were out of turn", sent)
	}
	endTurns()
	for _, r := range many {
		r.catchUp()
	}
}

func TestAReaderWhoStallsBehindAGatewayIsCutOffAlone(t *testing.T) {
	w := newWorld(t, time.Second)
	stalled := w.open("HTTP/1.1"+byLink, first, everything)
	var others []*reader
	for range 40 { // so that some share its link
		others = append(others, w.open("HTTP/1.1"+byLink, first, everything))
	}
	for range 30 {
		w.add(sized(writeBytes / 2))
		for _, r := range others {
			r.catchUp()
		}
	}
	<-stalled.ended
	w.add(sized(1))
	for _, r := range others {
		r.catchUp()
	}
	if _, err := io.ReadAll(stalled.body); !errors.Is(err, io.ErrUnexpectedEOF) || w.counted("dropped_streams") != 1 {
		t.Errorf("the stream ended with %v, and %d were dropped", err, w.counted("dropped_streams"))
	}
}

func TestAReaderWhoStallsWithinAChunkIsCutOffVisibly(t *testing.T) {
	w := newWorld(t, time.Second)
	stalled := w.open("HTTP/1.1", first, everything)
	w.awaitParked(1)
	written := stalled.ownWrites.Load()
	for blocks := 0; !stalled.hasEnded(); blocks++ {
		if blocks == 100 {
			t.Fatal("the reader is not dropped")
		}
		w.add(sized(writeBytes / 2))
		stacktest.Eventually(t, "the block is written, or the reader dropped", func() bool {
			return stalled.hasEnded() || w.counted("streamed_messages") == 3*(blocks+2) && w.parked() == 1
		})
	}
	if dropped := w.counted("dropped_streams"); dropped != 1 || stalled.ownWrites.Load() != written {
		t.Errorf("%v readers were dropped, after %d writes of their own", dropped, stalled.ownWrites.Load()-written)
	}

	text, err := io.ReadAll(stalled.body)
	var whole []byte
	for _, item := range stalled.history(first) {
		whole = append(append(appendFields(whole, &item), item.Data...), frameEnd...)
	}
	got := strings.ReplaceAll(string(text), ": heartbeat\n\n", "")
	if !errors.Is(err, io.ErrUnexpectedEOF) || !strings.HasPrefix(string(whole), got) {
		t.Errorf("the stream ended with %v, after %q", err, text[len(text)-20:])
	}
}

func TestAnEndedStreamGetsNoLaterBlock(t *testing.T) {
	w := newWorld(t, time.Minute)
	for _, protocol := range protocols {
		r := w.open(protocol, first, everything)
		r.catchUp()
		w.awaitParked(1)
		r.revoked.Store(true)
		w.add(sized(1))
		w.awaitParked(0)
		r.end()
		if rest, err := io.ReadAll(r.body); err != nil || strings.Contains(string(rest), "data:") {
			t.Errorf("%s: then came %q, %v", protocol, rest, err)
		}
	}
}

func TestAQuietStreamGetsItsCursorAndHeartbeats(t *testing.T) {
	// The time-out is shorter than the silences, and must not end them.
	w := newWorld(t, time.Second)
	var readers []*reader
	for _, protocol := range protocols {
		readers = append(readers, w.open(protocol, message.Before(chaintest.LedgerID, 2),
			message.Criteria{Contracts: []string{"other"}}))
	}
	w.awaitParked(len(readers))
	w.add(sized(1))
	const beat = ": heartbeat\n"
	for _, r := range readers {
		frame := r.frame()
		for frame == beat || strings.HasSuffix(frame, "-2-0-1\n") { // the starting cursor with its anchor
			frame = r.frame()
		}
		if next := r.frame(); !strings.HasSuffix(frame, "-3-0-1\n") || next != beat {
			t.Errorf("%s: got %q and %q", r.protocol, frame, next)
		}
	}
}

func TestAParkedStreamGetsWhatOnlyTheStoreHolds(t *testing.T) {
	w := newWorld(t, time.Minute)
	w.restartFeed()
	r := w.open("HTTP/1.1", first, message.Criteria{Irreversible: true})
	w.awaitParked(1)
	w.finalize(1)
	r.catchUp()
	if want := message.Before(chaintest.LedgerID, 2); !r.selection.From.Covers(want) {
		t.Errorf("the stream came to %s", r.selection.From)
	}
}

func TestAStreamDoesNotParkAfterThePassThatItMissed(t *testing.T) {
	w := newWorld(t, time.Minute)
	read := w.server.feed.View()
	w.add(sized(1))
	ctx, cancel := context.WithTimeout(t.Context(), stacktest.Patience)
	defer cancel()
	(&relay{server: w.server}).park(&stream{ctx: ctx}, read.Changed)
	if ctx.Err() != nil {
		t.Error("it waited for another pass")
	}
}

func TestAStreamBeatsWhileTheStoreIsUnreadableAndThenGoesOn(t *testing.T) {
	w := newWorld(t, time.Minute)
	w.restartFeed()
	must(w.pool.Exec(t.Context(), "ALTER TABLE chunks RENAME TO hidden"))
	r := w.open("HTTP/1.1", first, everything)
	if frame := r.frame(); frame != ": heartbeat\n" {
		t.Fatalf("got %q", frame)
	}
	must(w.pool.Exec(t.Context(), "ALTER TABLE hidden RENAME TO chunks"))
	r.catchUp()
	if r.selection.From.Block != 2 {
		t.Errorf("the stream came to %s", r.selection.From)
	}
}

func TestAStreamWaitsThroughARebuildButEndsRatherThanSkip(t *testing.T) {
	w := newWorld(t, time.Minute)
	r := w.open("HTTP/1.1", first, everything)
	r.catchUp()
	w.rebuild(1)
	w.add(sized(1))
	r.catchUp()
	if r.selection.From.Block != 3 {
		t.Errorf("the stream came to %s", r.selection.From)
	}
	// Block 1 goes before its CommitBlock was sent.
	w.rebuild(2)
	if rest, err := io.ReadAll(r.body); err != nil || strings.Contains(string(rest), "id:") {
		t.Errorf("then came %q, %v", rest, err)
	}
}

func TestARelayLeavesCostlyFilteringToTheStreams(t *testing.T) {
	w := newWorld(t, time.Minute)
	w.add(sized(1 << 20))
	w.add(sized(1))
	shared := borrowFrameCache(w.server.feed.View())
	defer shared.release()
	ready := func(block int64, criteria message.Criteria) bool {
		return shared.render(message.Before(chaintest.LedgerID, block), must(criteria.Compile())).ready
	}
	nobody, served := message.Criteria{Accounts: []string{"nobody"}}, 0
	for served < relaySize && ready(2, nobody) {
		served++
	}
	// Three messages make a filter look through the large receipt.
	if want := maxWork/(3<<20) + 1; served != want || !ready(3, everything) {
		t.Errorf("it served %d filters, not %d, or stopped serving streams without one", served, want)
	}
}

func TestOnlyACrowdOfStreamsGivesWayAndOnlyToABusyLedger(t *testing.T) {
	w := newWorld(t, time.Minute)
	joined := func(account string) *stream {
		s := &stream{account: account}
		w.server.join(s)
		return s
	}
	defer w.server.leave(joined("few"))
	for range relaySize {
		defer w.server.leave(joined("many"))
	}
	last := joined("many")
	timeOf := func(count int) time.Time {
		num := w.add(slices.Repeat([]ledger.Receipt{chaintest.Transfer("alice", "bob")}, count)...)
		return chaintest.Start.Add(time.Duration(num) * time.Minute)
	}
	if w.server.mustGiveWay("many", timeOf(busyRate-1)) {
		t.Error("it gives way to a calm ledger")
	}
	now := timeOf(busyRate)
	if !w.server.mustGiveWay("many", now) || w.server.mustGiveWay("few", now) {
		t.Error("the crowd should give way, and nobody else")
	}
	if w.server.mustGiveWay("many", now.Add(time.Second)) {
		t.Error("it gives way to a ledger that has stopped")
	}
	w.server.leave(last)
	if w.server.mustGiveWay("many", now) {
		t.Error("it gives way with the streams of one relay")
	}
}
