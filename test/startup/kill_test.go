package startup

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestKillUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	const clients, answersPerLife, kills = 16, 300, 2
	stack := stacktest.Dev(t)
	admin := stack.Admin
	admin.CreateAccount("bob")
	admin.CreateToken("EUR", "1000000", "admin")
	transfer := func(key string) (*stacktest.Response, error) {
		return admin.Try(http.MethodPost, "/v1/calls/token/transfer?wait=60s",
			`{"to":"bob","amount":"1","symbol":"EUR"}`, "Idempotency-Key", key)
	}

	var mutex sync.Mutex
	var unanswered []string
	answered := map[string]string{} // transaction id → block
	var seen []stacktest.Message
	resume := func() *stacktest.Feed {
		if len(seen) == 0 {
			return admin.Events("from_block=1")
		}
		return admin.Events("", "Last-Event-ID", seen[len(seen)-1].Cursor)
	}

	for life := range kills {
		var load sync.WaitGroup
		feed := resume()
		load.Go(func() {
			for message := range feed.Messages {
				seen = append(seen, message)
			}
		})
		for client := range clients {
			load.Go(func() {
				for i := 0; ; i++ {
					key := fmt.Sprint(life, "-", client, "-", i)
					response, err := transfer(key)
					mutex.Lock()
					if err != nil {
						unanswered = append(unanswered, key)
					} else if response.Status == http.StatusOK {
						answered[response.Field("id")] = response.Field("block_num")
					} else {
						t.Errorf("a transfer got %d: %s", response.Status, response.Body)
					}
					mutex.Unlock()
					if err != nil || t.Failed() {
						return
					}
				}
			})
		}
		stacktest.Eventually(t, "the load is under way", func() bool {
			mutex.Lock()
			defer mutex.Unlock()
			return len(answered) >= (life+1)*answersPerLife || t.Failed()
		})
		stack.Dev.Kill()
		load.Wait()
		stack.Dev.Restart()
	}

	// A call that got no answer may or may not have committed. Sent again, it has done so once.
	for _, key := range unanswered {
		response, err := transfer(key)
		if err != nil {
			t.Fatal(err)
		}
		answered[response.Want(200).Field("id")] = response.Field("block_num")
	}
	if balance, _, _ := strings.Cut(admin.State("token", "balance:EUR:bob"),
		"."); balance != strconv.Itoa(len(answered)) {
		t.Errorf("bob holds %s after %d answered transfers", balance, len(answered))
	}

	head := admin.Get("/v1/ledger").Field("head.block_num")
	isLast := func(m stacktest.Message) bool { return m.Type == "CommitBlock" && m.Field("block_num") == head }
	for feed := resume(); len(seen) == 0 || !isLast(seen[len(seen)-1]); {
		seen = append(seen, feed.Next())
	}
	var whole []stacktest.Message
	for feed := admin.Events("from_block=1"); len(whole) == 0 || !isLast(whole[len(whole)-1]); {
		whole = append(whole, feed.Next())
	}
	if sequences(seen) != sequences(whole) {
		t.Errorf("the subscriber that resumed got %d messages, which differ from the %d of one that did not", len(seen),
			len(whole))
	}
	for _, message := range seen {
		if id := message.Field("id"); message.Type == "ApplyTrx" && message.Field("actions.0.action") == "transfer" {
			if answered[id] != message.Field("block_num") {
				t.Errorf("transfer %s is in block %s, but its answer said %q or it came twice", id,
					message.Field("block_num"), answered[id])
			}
			delete(answered, id)
		}
	}
	if len(answered) > 0 {
		t.Errorf("%d answered transfers are missing from the feed", len(answered))
	}
}

// sequences sets the CommitBlock messages apart, since only timing decides where they fall among the others.
func sequences(messages []stacktest.Message) string {
	var blocks, commits strings.Builder
	for _, message := range messages {
		if message.Type == "CommitBlock" {
			commits.Write(message.Data)
		} else {
			blocks.Write(message.Data)
		}
	}
	return blocks.String() + commits.String()
}
