//go:build full

package events_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestSubscriptionsDeliverUpToTheirLimitsAndAreRefusedPastThem(t *testing.T) {
	const perAccount, inAll = 100, 1000
	var received sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct {
			ID string `json:"id"`
		}
		if body, _ := io.ReadAll(r.Body); jsonx.Unmarshal(body, &message) == nil {
			received.Store(r.URL.Path+" "+message.ID, true)
		}
	}))
	t.Cleanup(receiver.Close)
	stack := stacktest.Dev(t, stacktest.WithArgs("--webhook-allow", "127.0.0.1"))
	stack.Admin.CreateAccount("bob")
	stack.Admin.CreateToken("EUR", "1000", "admin")
	subscribe := func(owner *stacktest.Client, number int) *stacktest.Response {
		return owner.Post("/v1/subscriptions", fmt.Sprintf(
			`{"name":"hook-%[1]d","sink":{"type":"webhook","url":"%[2]s/%[1]d"},"filter":{"type":["ApplyTrx"],`+
				`"contract":["token"]}}`, number, receiver.URL))
	}
	wantRefused := func(owner *stacktest.Client) {
		if code := subscribe(owner, inAll).Want(http.StatusConflict).Field("code"); code != "too_many_subscriptions" {
			t.Fatalf("%s got %s", owner.Name, code)
		}
	}
	for from := 0; from < inAll; from += perAccount {
		owner := stack.Admin.CreateAccount(fmt.Sprint("owner-", from))
		for i := range perAccount {
			subscribe(owner, from+i).Want(http.StatusCreated)
		}
		wantRefused(owner)
	}
	wantRefused(stack.Admin)

	id, _ := transfer(stack.Admin, "bob")
	for i := range inAll {
		stacktest.Eventually(t, fmt.Sprint("subscription ", i, " has delivered"), func() bool {
			_, found := received.Load(fmt.Sprintf("/%d %s", i, id))
			return found
		})
	}
	stack.Admin.Do(http.MethodDelete, "/v1/subscriptions/hook-0", nil).Want(http.StatusNoContent)
	subscribe(stack.Admin, inAll).Want(http.StatusCreated)
}
