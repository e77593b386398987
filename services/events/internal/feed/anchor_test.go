package feed_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/store"
)

var blockEnds = message.Criteria{Types: []string{"AcceptBlock"}}

func (r replica) wantOtherHistory(cursor message.Cursor) {
	r.Helper()
	_, _, err := r.read(cursor, blockEnds, 1)
	for _, err := range []error{err, r.Try(r.Context(), "", cursor)} {
		if problem.StatusOf(err) != http.StatusBadRequest || !strings.Contains(err.Error(), "another history") {
			r.Errorf("%s: got %v", cursor, err)
		}
	}
}

func TestACursorFromAnotherHistoryIsRefused(t *testing.T) {
	t.Parallel()
	r := newWorld(t).start(store.Retention{})
	r.addChunks(2)
	kept := r.want(first, blockEnds, "1-2 2-2")
	r.addChunks(2)
	_, within, _ := r.read(kept, message.Criteria{}, 1)
	after := r.want(kept, blockEnds, "3-2 4-2")

	r.chain.Lose(2)
	r.reach(2, 0) // the feed drops the lost blocks by itself
	r.wantOtherHistory(within)
	r.wantOtherHistory(after)
	for head := int64(3); head <= 5; head++ {
		r.reach(r.chain.Add(transfers(2)...), 0)
		r.wantOtherHistory(within)
		r.wantOtherHistory(after)
	}
	r.want(kept, blockEnds, "3-4 4-4 5-4")
}

func TestAStoreOfAnotherHistoryIsRebuilt(t *testing.T) {
	t.Parallel()
	for added := range 3 { // the ledger is behind the store, level with it, or ahead
		w := newWorld(t)
		r := w.start(store.Retention{})
		r.addChunks(2)
		r.stop()
		w.chain.Lose(1)
		want := "1-2"
		for range added {
			want += fmt.Sprint(" ", w.chain.Add(transfers(2)...), "-4")
		}
		r = w.start(store.Retention{})
		r.await("it is rebuilt", func(v *feed.View) bool { return v.Generation > 1 && v.Head == int64(1+added) })
		r.want(first, blockEnds, want)
	}
}

func TestACursorAheadOfAReplicaWaits(t *testing.T) {
	t.Parallel()
	ahead, w := newWorld(t).start(store.Retention{}), newWorld(t)
	ahead.addChunks(2)
	cursor := ahead.want(first, blockEnds, "1-2 2-2")
	w.chain.BeReplica()
	r := w.start(store.Retention{})
	r.addChunks(1)
	r.want(cursor, blockEnds, "")
	r.addChunks(2)
	r.want(cursor, blockEnds, "3-2")
}

func TestACursorOfRelease1WorksUpToTheFirstResumption(t *testing.T) {
	t.Parallel()
	r := newWorld(t).start(store.Retention{})
	r.addChunks(3)
	saved := func(place string) message.Cursor {
		cursor, err := message.ParseCursor("v1-5d41402a-" + place)
		if err != nil {
			t.Fatal(err)
		}
		return cursor
	}
	head := r.want(first, blockEnds, "1-2 2-2 3-2")
	for place, want := range map[string]string{"2-0-0": "2-2 3-2", "3-1-0": "3-2", "4-0-0": ""} {
		if next := r.want(saved(place), blockEnds, want); next != head {
			t.Errorf("%s went on to %s, not to %s", place, next, head)
		}
	}
	r.chain.Lose(2)
	r.reach(2, 0)
	r.wantOtherHistory(saved("4-0-0"))
	r.addChunks(2)
	r.wantOtherHistory(saved("4-0-0"))
	r.wantOtherHistory(saved("3-1-0"))
	r.want(saved("3-0-0"), blockEnds, "3-2 4-2")
}
