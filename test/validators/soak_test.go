//go:build full

package validators

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func action(contract, name, args string) string {
	return fmt.Sprintf(`{"contract":%q,"action":%q,"args":%s}`, contract, name, args)
}

// anyActions returns a transaction of one of the kinds that settle in different ways, on few keys.
func anyActions(random *rand.Rand) string {
	transfer := func(contract string) string { return action(contract, "transfer", payment) }
	side := []string{"buy", "sell"}[random.IntN(2)]
	kinds := []string{
		transfer("token"), transfer("token"), transfer("open"), transfer("open"), transfer("named"),
		transfer("open") + "," + transfer("token"),
		transfer("open") + "," + action("token", "burn", `{"amount":"99999999","symbol":"EUR"}`),
		action("token", "transfer", `{"to":"exchange","amount":"1","symbol":"EUR"}`),
		action("exchange", "place", fmt.Sprintf(`{"market":"GOLD/EUR","side":%q,"size":"1","price":"%d"}`, side,
			9+random.IntN(3))),
		action("sys.locks", "set", fmt.Sprintf(`{"key":"k%d","value":1,"lease":"50ms"}`, random.IntN(3))),
		action("sys.locks", "commit", fmt.Sprintf(`{"key":"k%d","value":1}`, random.IntN(3))) + "," + transfer("token"),
		action("sys.accounts", "set_data", fmt.Sprintf(`{"key":"k","value":%d}`, random.IntN(9))),
	}
	return `{"actions":[` + kinds[random.IntN(len(kinds))] + `]}`
}

// A validator that refused an honest block would halt the guarded contracts for good.
func TestAnHonestExecutorIsNeverRefused(t *testing.T) {
	const callers, callsPerStep = 12, 80
	s := newSet(t)
	admin := s.Admin
	admin.CreateToken("GOLD", "100000", "exchange")
	admin.Call("token", "transfer", `{"to":"exchange","amount":"100000","symbol":"EUR"}`).Want(200)
	admin.Call("exchange", "create_market", `{"base":"GOLD","quote":"EUR","lot":"1","tick":"1"}`).Want(200)

	var calling sync.WaitGroup
	var stopped atomic.Bool
	var settled atomic.Int64
	stop := func() { stopped.Store(true); calling.Wait() }
	defer stop()
	for caller := range uint64(callers) {
		calling.Go(func() {
			for random := rand.New(rand.NewPCG(6, caller)); !stopped.Load(); {
				switch answer, err := admin.Try(http.MethodPost, "/v1/transactions?wait=60s", anyActions(random)); {
				case err != nil || answer.Status == http.StatusServiceUnavailable:
					time.Sleep(time.Second / 4) // the executor is starting
				case answer.Status == http.StatusAccepted:
				case answer.Status == http.StatusOK || answer.Field("receipt.status") == "failed":
					settled.Add(1)
				default:
					t.Errorf("%d: %.600s", answer.Status, answer.Body)
					stopped.Store(true)
				}
			}
		})
	}
	for _, step := range []func(){
		func() {},
		func() { s.members["v1"].Kill() },
		func() { s.members["v1"].Restart() },
		func() { s.EnrolValidators("v5"); s.members["v5"] = s.ServeValidator("v5") },
		func() { s.Dev.Kill(); s.Dev.Restart() },
		func() { s.MustRun("validators", "remove", "v2") },
		func() { s.members["v5"].AwaitReady(); s.members["v3"].Freeze() },
		func() { s.members["v3"].Thaw(); s.MustRun("contract", "update", "open", "--policy", "majority") },
		func() { s.MustRun("contract", "update", "open", "--policy", "any") },
	} {
		step()
		goal := settled.Load() + callsPerStep
		stacktest.Eventually(t, "calls go on", func() bool { return settled.Load() >= goal || t.Failed() })
	}
	stop()
	stacktest.Eventually(t, "all is settled and irreversible", func() bool {
		quiet := admin.Get("/v1/pending").Field("items") == "[]" &&
			admin.Get("/v1/locks?older_than=0s").Field("items") == "[]"
		info := admin.Get("/v1/ledger")
		return quiet && info.Field("irreversible") == info.Field("head.block_num")
	})
	for _, member := range s.members {
		awaitSameState(t, admin, member.URL)
	}
	t.Log(s.MustRun("verify", "--data", s.Dir, "--execute", "--bundled", "processes", "--execution-timeout", "1m"))
}
