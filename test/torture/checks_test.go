//go:build linux

package torture

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// chain is a whole ledger.
type chain struct {
	blocks  []*ledger.Block
	entries []entry
}

// entry is a transaction with its first action. Those of the load have no other.
type entry struct {
	action  ledger.Action
	receipt *ledger.Receipt
}

func (e entry) identity() string {
	return identity(e.receipt.Sender, e.action.Contract, e.action.Action, e.action.Args)
}

func (w *world) read(admin *stacktest.Client) (l *chain) {
	var err error
	if !w.await("the ledger is read", func() bool { l, err = w.tryReading(admin); return err == nil }) {
		w.t.Fatal(err)
	}
	return l
}

func (w *world) tryReading(admin *stacktest.Client) (*chain, error) {
	l, errWhole := new(chain), errors.New("that is all")
	err := admin.Ledger().Follow(w.t.Context(), client.Stream{From: 1, Bodies: true}, func(update ledger.Update) error {
		if update.Block == nil {
			return nil
		}
		for _, stored := range update.Block.Entries {
			transaction, receipt, err := stored.Open()
			if err != nil {
				return err
			}
			l.entries = append(l.entries, entry{transaction.Actions[0], receipt})
		}
		l.blocks = append(l.blocks, update.Block)
		if update.Block.Num == update.Head {
			return errWhole
		}
		return nil
	})
	if !errors.Is(err, errWhole) {
		return nil, err
	}
	return l, nil
}

// list reads all pages. The path has a query.
func list[T any](c *stacktest.Client, path string) (items []T) {
	for cursor := ""; ; {
		var page struct {
			Items []T     `json:"items"`
			Next  *string `json:"next"`
		}
		c.Get(path + "&limit=1000" + cursor).Want(http.StatusOK).Decode(&page)
		items = append(items, page.Items...)
		if page.Next == nil || len(page.Items) == 0 {
			return items
		}
		cursor = "&cursor=" + url.QueryEscape(*page.Next)
	}
}

type coordination struct {
	ID         string `json:"id"`
	Status     string `json:"status"`
	FinishedAt string `json:"finished_at"`
}

// finishCoordinations withdraws the proposals that were never started, and waits for the others to end.
func (w *world) finishCoordinations() (all []coordination) {
	alice := w.accounts["alice"]
	w.await("every coordination has ended", func() bool {
		all = list[coordination](alice, "/v1/coordinations?requester=alice")
		ended := true
		for _, c := range all {
			if c.Status == "proposed" {
				alice.Post("/v1/coordinations/"+c.ID+"/rollback?wait=0s", nil)
			}
			ended = ended && c.FinishedAt != ""
		}
		return ended
	})
	return all
}

// awaitRest returns when nothing is pending, scheduled or left to copy.
func (w *world) awaitRest() {
	empty := func(admin *stacktest.Client, path string) bool { return admin.Get(path).Field("items") == "[]" }
	quiet := func() bool {
		return empty(w.west.Admin, "/v1/pending") && empty(w.east.Admin, "/v1/pending") &&
			empty(w.west.Admin, "/v1/state/"+ledger.ScheduleContract+"?prefix=due:")
	}
	w.await("nothing is pending or scheduled", quiet)
	w.await("the journal has a record of each of the leader's trades", func() bool {
		made := w.holding("leader") / 10
		return len(w.journal()) >= made || w.holding("follower") > made // which no waiting can mend
	})
	w.await("nothing is pending or scheduled", quiet)
}

func (w *world) checkCoordinations(all []coordination, load *load, west, east *model, found *findings) {
	statuses := map[string]int{}
	for _, c := range all {
		statuses[c.Status]++
		onWest := stacktest.Field([]byte(west.value("token", "global:sys:"+c.ID)), "state")
		onEast := stacktest.Field([]byte(east.value("token", "global:west:"+c.ID)), "state")
		// A ledger that no message reached has no state.
		agrees := func(state string) bool { return state == c.Status || state == "" && c.Status == "rolled_back" }
		if !agrees(onWest) || !agrees(onEast) {
			found.add(unsplit, "%s is %s, but %q on west and %q on east", c.ID, c.Status, onWest, onEast)
		}
		if told, known := load.decisions.LoadAndDelete(c.ID); known && told != c.Status {
			found.add(unsplit, "%s is %s, and its requester was told %s", c.ID, c.Status, told)
		}
	}
	for id, told := range load.decisions.Range {
		found.add(unsplit, "%s is gone, and its requester was told %s", id, told)
	}
	paid := fmt.Sprintf(`"%d"`, statuses["committed"])
	if bob, alice := west.value("token", "balance:CHF:bob"), east.value("token", "balance:CHF:alice"); bob != paid ||
		alice != paid {
		found.add(unsplit, "after %s swaps bob has got %s, and alice %s", paid, bob, alice)
	}
	w.t.Logf("swaps: %v", statuses)
}

// checkUpgrades finds each version that an upgrade was answered with, and no more than were asked for.
func checkUpgrades(load *load, west *chain, found *findings) {
	hashes := map[string]string{} // by version
	for _, e := range west.entries {
		for _, write := range e.receipt.Writes {
			if write.Key == ledger.ContractKey("probe") {
				hashes[stacktest.Field(write.Value, "version")] = stacktest.Field(write.Value, "image_hash")
			}
		}
	}
	if len(hashes)-1 > load.upgradesAsked {
		found.add(once, "%d upgrades made %d versions", load.upgradesAsked, len(hashes)-1)
	}
	for _, answer := range load.upgraded {
		if hash := hashes[stacktest.Field(answer, "version")]; hash == "" ||
			hash != stacktest.Field(answer, "image_hash") {
			found.add(once, "an upgrade was answered as %s, and the ledger has the image %q", answer, hash)
		}
	}
}

func (w *world) journal() []api.JournalRecord {
	return list[api.JournalRecord](w.accounts["follower"], w.follow+"/journal?")
}

// holding is how much GOLD an account has bought.
func (w *world) holding(account string) int {
	text := stacktest.Field([]byte(w.west.Admin.State("exchange", "account:"+account)), "balances.GOLD.free")
	held, err := strconv.Atoi(text)
	if err != nil && text != "" {
		w.t.Errorf("%s holds %s GOLD, where each trade is of whole ones", account, text)
	}
	return held
}

// checkCopies relies on each trade of the leader's being of 10, and so each copy of 1. One order
// copies the trades that were netted before it too.
func (w *world) checkCopies(found *findings) {
	made, bought := w.holding("leader")/10, w.holding("follower")
	if bought > made {
		found.add(copies, "the leader traded %d times, and the follower %d times", made, bought)
	}
	decisions, trades := map[string]int{}, map[string]bool{}
	copied, netted := 0, 0
	for _, record := range w.journal() {
		if trades[record.Hash] {
			found.add(copies, "the trade %s has two records", record.Hash)
		}
		trades[record.Hash] = true
		decisions[record.Decision+" "+record.Reason]++
		switch record.Reason {
		case "netted":
			netted++
		case "entry":
			copied, netted = copied+netted+1, 0
		default:
			netted = 0
		}
	}
	if len(trades) != made {
		found.add(copies, "the leader traded %d times, and the journal knows of %d", made, len(trades))
	}
	if bought != copied || bought == 0 {
		found.add(copies, "the follower bought %d times, and the journal has %v", bought, decisions)
	}
	w.t.Logf("copies: %v", decisions)
}

func (w *world) checkSubscribers(l *chain) {
	var all feedtest.Sequence
	for _, block := range l.blocks {
		all.AddBlock(block)
	}
	for transport, inbox := range w.subscribers {
		inbox.Want(w.t, transport, all)
	}
	w.t.Logf("%d subscribers were compared on %d messages each", len(w.subscribers), len(all.Ordered)+len(all.Commits))
}

func (w *world) verify() {
	w.t.Log(w.west.MustRun("verify"))
	w.east.MustRun("verify", "--database-url", w.eastURL)
}
