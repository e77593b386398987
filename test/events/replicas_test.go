package events_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func editElsewhere(t *testing.T, stack *stacktest.Stack, alice *stacktest.Client) {
	// The holder learns of an edit only at its next round, which its long lease puts two seconds apart.
	_, admin := serveAlone(t, stack, "edits", "--delivery-lease", "20s")
	hook := feedtest.NewReceiver(t)
	created := admin.Post("/v1/subscriptions", map[string]any{
		"name": "edited", "sink": map[string]string{"type": "webhook", "url": hook.URL},
		"filter": map[string]any{"contract": []string{"nobody"}},
	}).Want(http.StatusCreated)
	hook.Secret.Store(created.Field("secret"))
	_, passedOver := transfer(alice, "bob")
	awaitDelivered(t, admin, "edited", passedOver)

	other, _ := serveAlone(t, stack, "edits", "--delivery-lease", "20s")
	admin.At(other.URL).Do(http.MethodPatch, "/v1/subscriptions/edited", `{"filter":{"contract":["token"]}}`).
		Want(http.StatusOK)
	_, wanted := transfer(alice, "bob")
	hook.Want(t, "the edited webhook", feedtest.FromBlocks(alice, wanted, wanted))
}

func limitedScope(t *testing.T, stack *stacktest.Stack, alice *stacktest.Client) {
	process, limited := serveAlone(t, stack, "limited", "--feed-contracts", "token", "--feed-types",
		"ApplyTrx,CommitBlock")
	paid, from := transfer(alice, "bob")
	alice.Call(ledger.LocksContract, "set", `{"key":"left-out","value":"taken"}`).Want(http.StatusOK)
	query := fmt.Sprint("from_block=", from)
	lines := func(c *stacktest.Client, keep func(line string) bool) (kept []string) {
		for _, m := range page(c, query) {
			if line := m.Type + " " + m.ID + " " + m.Cursor; keep(line) {
				kept = append(kept, line)
			}
		}
		return kept
	}
	all := func(string) bool { return true }
	inScope := func(line string) bool {
		return strings.HasPrefix(line, "ApplyTrx "+paid) || strings.HasPrefix(line, "CommitBlock")
	}
	yields := func(what string, keep func(string) bool) {
		stacktest.Eventually(t, what, func() bool {
			want := lines(alice, keep)
			return len(want) >= 3 && slices.Equal(lines(limited, all), want)
		})
	}
	yields("it has only its scope, under the same cursors", inScope)

	stacktest.Eventually(t, "all is stored", func() bool {
		return metric(t, process, "indenture_events_unstored_blocks") == 0
	})
	at := slices.Index(process.Args, "--feed-contracts")
	process.Args = slices.Delete(process.Args, at, at+4)
	process.Restart()
	yields("what was left out was never stored", inScope)
	limited.Post("/v1/events/rebuild", map[string]any{"from_block": from}).Want(http.StatusAccepted)
	yields("a rebuild brings it back", all)
}
