package notifier

import (
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/services/events/internal/subscription"
)

func TestReplicasTakeEvenShares(t *testing.T) {
	for _, test := range []struct {
		rows     string // name/sink/holder, with a further /paused
		replicas int
		want     string // keep, claim, release
	}{
		{"a/nats/ b/webhook/", 1, "{[] [a b] []}"},
		{"a/nats/me b/nats/me c/nats/me", 2, "{[a b] [] [c]}"},
		{"a/nats/ b/nats/other c/nats/me d/nats/", 2, "{[c] [a] []}"},
		{"a/nats/me/paused b/nats//paused", 1, "{[] [] [a]}"},
		{"mine/file/ theirs/file/ a/nats/other", 2, "{[] [mine] []}"},
	} {
		var all []subscription.Listed
		for row := range strings.FieldsSeq(test.rows) {
			var s subscription.Listed
			parts := strings.Split(row, "/")
			s.Name, s.Target.Type, s.Holder, s.Paused = parts[0], parts[1], parts[2], len(parts) > 3
			all = append(all, s)
		}
		if got := fmt.Sprint(share(all, "me", test.replicas,
			map[string]string{"mine": "feed.jsonl"})); got != test.want {
			t.Errorf("%v: got %s", test, got)
		}
	}
}
