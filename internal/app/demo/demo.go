// Package demo keeps a ledger busy, so that a newcomer's dashboard has something to show: payments, a
// market maker, a leader whom the admin follows, locks and coordinations. It uses only the public API.
package demo

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// The names are ones that no tutorial takes.
const (
	maker  = "demo.maker"
	leader = "demo.leader"
	cash   = "dUSD"
)

var shoppers = []string{"demo.ada", "demo.ben", "demo.cleo", "demo.dan"}

// SampleInterval is how often the copier should note equity, for its chart to fill while someone looks.
const SampleInterval = 3 * time.Second

// troublePause follows an error, so that a ledger in trouble gets neither load nor a flood of warnings.
const troublePause = 10 * time.Second

// A role does one thing, and says how long to wait before the next.
type role func(ctx context.Context) (time.Duration, error)

// Run acts until ctx ends. It keeps its accounts' API keys in keysPath, and on a ledger where it has
// run before it goes on with what is there.
func Run(ctx context.Context, admin *client.Client, keysPath string) {
	var clients cast
	for ctx.Err() == nil {
		var err error
		clients, err = setUp(ctx, admin, keysPath)
		if err == nil {
			break
		}
		rest(ctx, "set-up", 0, err)
	}
	roles := map[string]role{
		"payments": clients.pay, "leader": clients.lead, "locks": clients.bookSeat, "coordinations": clients.coordinate,
	}
	for _, m := range markets {
		roles["maker of "+m.name()] = (&quoter{market: m, client: clients[maker]}).requote
	}
	var group sync.WaitGroup
	for name, act := range roles {
		group.Go(func() {
			for ctx.Err() == nil {
				pause, err := act(ctx)
				if status := problem.StatusOf(err); status == http.StatusConflict ||
					status == http.StatusUnprocessableEntity {
					err = nil // a refusal is part of the show
				}
				rest(ctx, name, pause, err)
			}
		})
	}
	group.Wait()
}

// rest waits about as long as pause, or longer after an error.
func rest(ctx context.Context, name string, pause time.Duration, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Warn("a part of the demo failed, and will try again", "part", name, "error", err)
		pause = troublePause
	}
	sleep.For(ctx, pause/2+rand.N(pause+1))
}

type args = map[string]any

func action(contract, name string, arguments args) ledger.Action {
	return ledger.Action{Contract: contract, Action: name, Args: jsonx.MustMarshal(arguments)}
}

// send submits the actions, if there are any, as one transaction.
func send(ctx context.Context, sender *client.Client, actions ...ledger.Action) error {
	if len(actions) == 0 {
		return nil
	}
	_, err := sender.Submit(ctx, client.Submission{Actions: actions, Wait: "60s"})
	return err
}

func pick[T any](choices []T) T { return choices[rand.N(len(choices))] }
