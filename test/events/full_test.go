//go:build full

package events_test

import (
	"net/http"
	"testing"

	"github.com/indenture/indenture/internal/stacktest"
)

func init() { killRounds = 5 }

func TestEventsAreTheirEmittersAndFitItsABI(t *testing.T) {
	stack := stacktest.Dev(t)
	stack.Deploy("test/events/testdata/emitter")
	feed, asToken := stack.Admin.Events("type=ApplyTrx"), stack.Admin.Events("type=ApplyTrx&contract=token&event=balance")
	for _, args := range []string{`{"event":"unlisted","args":{}}`, `{"event":"balance","args":{"account":7}}`} {
		stack.Admin.Call("emitter", "emit", args).Want(http.StatusUnprocessableEntity)
		if m := feed.Next(); m.Field("except.code") != "invalid_event" || m.Field("actions.0.events") != "[]" {
			t.Errorf("%s gave %s", args, m.Data)
		}
	}
	stack.Admin.Call("emitter", "emit", `{"event":"balance","args":{"account":"admin","code":"token"}}`).Want(http.StatusOK)
	if m := feed.Next(); m.Field("actions.0.events.0.code") != "emitter" || m.Field("actions.0.version") != "1" {
		t.Errorf("got %s", m.Data)
	}
	stack.Admin.CreateToken("EUR", "1", "admin")
	if m := asToken.Next(); m.Field("actions.0.action") != "issue" {
		t.Errorf("this passed for token's: %s", m.Data)
	}
}
