//go:build full

package events_test

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func init() { killRounds = 5 }

func TestTheConsumerLibraryBuildsForWindows(t *testing.T) {
	build := exec.CommandContext(t.Context(), "go", "build", "../../consumer")
	build.Env = append(os.Environ(), "GOOS=windows", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestEventsAreTheirEmittersAndFitItsABI(t *testing.T) {
	stack := stacktest.Dev(t)
	stack.Deploy("test/events/testdata/emitter")
	feed, asToken := stack.Admin.Events("type=ApplyTrx"),
		stack.Admin.Events("type=ApplyTrx&contract=token&event=balance")
	for _, args := range []string{`{"event":"unlisted","args":{}}`, `{"event":"balance","args":{"account":7}}`} {
		stack.Admin.Call("emitter", "emit", args).Want(http.StatusUnprocessableEntity)
		if m := feed.Next(); m.Field("except.code") != "invalid_event" || m.Field("actions.0.events") != "[]" {
			t.Errorf("%s gave %s", args, m.Data)
		}
	}
	stack.Admin.Call("emitter", "emit", `{"event":"balance","args":{"account":"admin","code":"token"}}`).
		Want(http.StatusOK)
	if m := feed.Next(); m.Field("actions.0.events.0.code") != "emitter" || m.Field("actions.0.version") != "1" {
		t.Errorf("got %s", m.Data)
	}
	stack.Admin.CreateToken("EUR", "1", "admin")
	if m := asToken.Next(); m.Field("actions.0.action") != "issue" {
		t.Errorf("this passed for token's: %s", m.Data)
	}

	// Version 2 turns round which of the two is valid.
	const text, numeric = `{"event":"balance","args":{"account":"admin"}}`, `{"event":"balance","args":{"account":7}}`
	from := stack.Admin.Call("emitter", "emit", text).Want(http.StatusOK).Field("block_num")
	abi := must(os.ReadFile("testdata/emitter/abi.json"))
	current := stack.Admin.Get("/v1/contracts/emitter").Want(http.StatusOK)
	stack.Admin.Do(http.MethodPut, "/v1/contracts/emitter?allow_breaking=true", map[string]any{
		"image": current.Field("image"), "abi": jsonx.Raw(strings.Replace(string(abi), "string", "integer", 1)),
	}).Want(http.StatusOK)
	stack.Admin.Call("emitter", "emit", text).Want(http.StatusUnprocessableEntity)
	stack.Admin.Call("emitter", "emit", numeric).Want(http.StatusOK)
	stack.Admin.Post("/v1/events/rebuild", nil).Want(http.StatusAccepted)
	rebuilt := stack.Admin.Events("type=ApplyTrx&action=emit&from_block=" + from)
	for _, want := range []string{"executed 1 admin", "failed 2 ", "executed 2 7"} {
		m := rebuilt.Next()
		if got := m.Field("status") + " " + m.Field("actions.0.version") + " " +
			m.Field("actions.0.events.0.args.account"); got != want {
			t.Errorf("got %s, want %s", m.Data, want)
		}
	}
}

func TestAFeedThatFollowsAReplicaIsTheSameAndWaitsForCosignatures(t *testing.T) {
	stack := stacktest.Services(t)
	validator := stack.AddValidators("notary")[0]
	database := must(stack.Postgres.EnsureDatabase(t.Context(), "replica"))
	replica := stack.Serve("validator", "--database-url", database)
	events := stack.Serve("events", "--database-url", database, "--executor-url", replica.URL)
	events.AwaitReady()
	direct, distant := stack.Admin, stack.Admin.At(events.URL)
	streamed := feedtest.OverSSE(t, distant)
	streamed.Want(t, "the replica's feed", feedtest.FromBlocks(direct, 1, head(direct)))

	validator.Freeze()
	receipt := direct.Call(ledger.LocksContract, "set", `{"key":"seat","value":"taken"}`).Want(http.StatusOK)
	from := "from_block=" + receipt.Field("block_num")
	accepted := direct.Events(from + "&type=AcceptBlock").Next()
	if got := distant.Events(from + "&type=AcceptBlock").Next(); got.Cursor != accepted.Cursor {
		t.Errorf("the cursors differ: %s and %s", got.Cursor, accepted.Cursor)
	}
	for _, reader := range []*stacktest.Client{direct, distant} {
		if early := append(page(reader, from+"&irreversible=true"),
			page(reader, "cursor="+accepted.Cursor)...); len(early) > 0 {
			t.Errorf("before the cosignature: %+v", early)
		}
	}
	final, resumed := distant.Events(from+"&irreversible=true"), distant.Events("cursor="+accepted.Cursor)
	validator.Thaw()
	if first, commit := final.Next(), resumed.Next(); first.Field("id") != receipt.Field("id") ||
		commit.Type != consumer.CommitBlock {
		t.Errorf("after it: %s and %s", first.Data, commit.Data)
	}
	streamed.Want(t, "the replica's feed", feedtest.FromBlocks(direct, 1, head(direct)))
}
