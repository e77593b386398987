package events_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func commands(t *testing.T, d dev) {
	want := func(line string, texts ...string) string {
		t.Helper()
		output, _ := d.Command(strings.Fields(line)...).CombinedOutput()
		for _, text := range texts {
			if !strings.Contains(string(output), text) {
				t.Errorf("indenture %s: no %q in\n%s", line, text, output)
			}
		}
		return string(output)
	}
	receipt := d.alice.Call("token", "transfer", `{"to":"exchange","amount":"1","symbol":"EUR","memo":"a\u202eb"}`).
		Want(http.StatusOK)
	block := receipt.Field("block_num")
	want("events --no-follow --from-block "+block, receipt.Field("id")+"  executed",
		"exchange is notified of token/transfer by alice", "event deposit", `a\u202eb`)
	printed := new(feedtest.Inbox)
	for line := range strings.Lines(want("events --no-follow --json")) {
		printed.Add(feedtest.Decode([]byte(line)))
	}
	printed.Want(t, "the command", feedtest.FromBlocks(d.admin, 1, number(block)))
	want("events --cursor 7", "invalid_cursor")
	want("events status --json", `"head_block":`+block)
	want("events ticket", "indt1_")

	// It starts from now, so transfers go on until it has seen one.
	stop := repeatTransfers(t, d.alice, "bob")
	live := want("events --json --limit 1 --type ApplyTrx --event balance --arg account=bob", `"to":"bob"`)
	stop()
	if feedtest.Decode([]byte(live)).BlockNum <= number(block) {
		t.Errorf("it did not start from now: %s", live)
	}

	hook := feedtest.NewReceiver(t)
	created := want("subscription create cli --json --paused --from-block 1 --batch-size 50 --contract token "+
		"--webhook "+hook.URL, `"contract":["token"]`)
	hook.Secret.Store(stacktest.Field([]byte(created), "secret"))
	want("subscription edit cli --no-filter --json", `"filter":{}`)
	want("subscription edit cli", "give --webhook")
	want("subscription rewind cli --from-block "+block, fmt.Sprintf("-%s-0-", block))
	want("subscription resume cli", "active")
	hook.Want(t, "the webhook", feedtest.FromBlocks(d.admin, number(block), head(d.admin)))
	want("subscription pause cli", "paused")
	want("subscription rotate-secret cli", "whsec_")
	want("subscription list", "cli", "webhook")
	want("subscription delete cli", "Deleted cli")
	want("subscription show cli --json", `"code":"unknown_subscription"`)
}
