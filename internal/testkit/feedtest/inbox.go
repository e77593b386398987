package feedtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// Inbox collects what one transport yields.
type Inbox struct {
	// DropRepeats is for the transports that deliver at least once.
	DropRepeats bool

	mutex     sync.Mutex
	Got       Sequence
	place     []int64
	committed int64
}

// Add takes the next message.
func (in *Inbox) Add(m consumer.Message) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	// This is the rule that docs/guides/events.md gives for dropping repeats by the cursor.
	parts := strings.Split(m.Cursor, "-")
	place, committed := []int64{number(parts[2]), number(parts[3])}, number(parts[4])
	switch {
	case m.Type == consumer.CommitBlock && committed > in.committed:
		in.committed = committed
	case m.Type != consumer.CommitBlock && slices.Compare(place, in.place) > 0:
		in.place = place
	case in.DropRepeats:
		return
	}
	in.Got.add(m)
}

// Reached reports whether a block's CommitBlock has come.
func (in *Inbox) Reached(block int64) bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.committed >= block
}

// Want waits for the last block of a sequence, and fails the test unless exactly that sequence came.
func (in *Inbox) Want(t testing.TB, transport string, want Sequence) {
	t.Helper()
	last := Decode([]byte(want.Commits[len(want.Commits)-1])).BlockNum
	stacktest.Eventually(t, fmt.Sprint(transport, " has reached block ", last), func() bool { return in.Reached(last) })
	in.mutex.Lock()
	defer in.mutex.Unlock()
	got, wanted := slices.Concat(in.Got.Ordered, in.Got.Commits), slices.Concat(want.Ordered, want.Commits)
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

func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}
