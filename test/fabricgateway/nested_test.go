//go:build full

package fabricgateway

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/testkit/fabriccontract"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestChaincodesCallEachOther(t *testing.T) {
	t.Parallel()
	const folder, each = "internal/testkit/fabriccontract/cmd", 12
	n := start(t, func(t testing.TB, options ...stacktest.Option) *stacktest.Stack {
		return stacktest.Dev(t, append(options, stacktest.WithEnv("INDENTURE_STARTUP_TIMEOUT=2m",
			"INDENTURE_EXECUTION_TIMEOUT=30s", "INDENTURE_MAX_ATTEMPTS=1"))...)
	})
	n.AddValidators("v1")
	n.Deploy(folder, "--name", "guarded", "--protocol", "fabric")
	app, step := n.member(t, n.org1), fabriccontract.Step

	app.want("200||Org1MSP", "invoke", "guarded", "", "msp")
	app.want("500|as asked|", "invoke", "guarded", "", "refuse", "as asked")
	for callee, want := range map[string]string{"absent": "not found", chaincode: "exists"} {
		if got := string(must(app.EvaluateTransaction("invoke", callee, "", "msp"))); !strings.HasPrefix(got, "500|") ||
			!strings.Contains(got, want) {
			t.Errorf("calling %s gives %q", callee, got)
		}
	}
	n.Admin.Post("/v1/calls/"+chaincode+"/invoke?wait=60s", []string{"guarded", "", "put", "other", "1"}).
		Want(http.StatusForbidden)
	n.MustRun("contract", "update", chaincode, "--policy", "majority")
	app.send("do", step("put", "own", "1"), step("invoke", "guarded", "", "put", "other", "2"))
	app.want("200||2", "invoke", "guarded", "", "get", "other")

	// Calls in both directions must neither wait for each other nor lose an update.
	var calling sync.WaitGroup
	for range each {
		for from, to := range map[string]string{chaincode: "guarded", "guarded": chaincode} {
			calling.Go(func() {
				args := []string{step("count", "n"), step("invoke", to, "", "count", "m")}
				answer, err := n.Admin.Try(http.MethodPost, "/v1/calls/"+from+"/do?wait=60s", args)
				if err != nil || answer.Status != http.StatusOK {
					t.Errorf("%s calling %s: %+v, %v", from, to, answer, err)
				}
			})
		}
	}
	calling.Wait()
	for _, key := range []string{"n", "m"} {
		app.want(fmt.Sprint(each), "get", key)
		app.want(fmt.Sprint("200||", each), "invoke", "guarded", "", "get", key)
	}

	n.Admin.Post("/v1/queries/"+chaincode+"/invoke", []string{"guarded", "", "put", "k", "v"}).
		Want(http.StatusBadRequest)
	if replayed := n.MustRun("replay", "guarded"); !strings.Contains(replayed, " 0 different") {
		t.Error(replayed)
	}
	crashed := n.Admin.Post("/v1/calls/"+chaincode+"/invoke?wait=60s", []string{"guarded", "", "crash"}).
		Want(http.StatusFailedDependency)
	if blamed := crashed.Field("receipt.error.contract"); blamed != "guarded" {
		t.Errorf("%s is blamed: %s", blamed, crashed.Body)
	}
	n.MustRun("verify", "--execute", "--bundled", "processes", "--data", n.Dir)
}
