package waves_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const clients = 64

// count has every client add to one counter, and checks that none of those updates is lost.
func (l ledger) count(contract string, each int) {
	l.t.Helper()
	var calling sync.WaitGroup
	for range clients {
		calling.Go(func() {
			for range each {
				answer, err := l.Admin.Try(http.MethodPost, "/v1/calls/"+contract+"/call?wait=60s",
					texts("action=add", "key=n"))
				if err != nil {
					l.t.Error(err)
				} else if answer.Status != http.StatusOK && answer.Status != http.StatusAccepted {
					l.t.Errorf("%s", answer.Body)
				}
			}
		})
	}
	calling.Wait()
	stacktest.Eventually(l.t, "no call is pending", func() bool {
		return l.admin().Get("/v1/pending").Want(http.StatusOK).Field("items") == "[]"
	})
	l.holds(contract, map[string]string{"n": fmt.Sprint(clients * each)})
}

func TestAGoContractLosesNoUpdateAndRunsAgain(t *testing.T) {
	t.Parallel()
	l := start(t)
	deploy := "deploy " + goFolder(t) + " --name counter"
	l.run(deploy+" --protocol waves", "created", "waves")
	l.run(deploy, "unchanged")
	l.count("counter", 3)
	l.run("replay counter", "193 replayed, 0 different")
	l.run("replay counter --dir "+goFolder(t), "193 replayed, 0 different")
	l.run("verify --execute --bundled processes --data "+l.Dir, "Verified")
}
