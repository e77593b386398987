//go:build full

package monitoring

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/line"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestADeadValidatorAndAnUnreachableEngineShowWithoutACall(t *testing.T) {
	t.Parallel()
	engine := line.ToEngine(t)
	stack := stacktest.Services(t, stacktest.WithEnv("DOCKER_HOST=unix://"+engine.Address))
	validator := stack.AddValidators("validator1")[0]
	await := func(metric, value string) {
		stacktest.Eventually(t, metric+" is "+value, func() bool {
			answer, err := http.Get(stack.Executor.MetricsURL)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = answer.Body.Close() }()
			all, _ := io.ReadAll(answer.Body)
			return strings.Contains(string(all), "indenture_executor_"+metric+`{service="executor"} `+value+"\n")
		})
	}
	await("validators_absent", "0")
	await("runtime_up", "1")
	validator.Kill()
	engine.Cut()
	await("validators_absent", "1")
	await("runtime_up", "0")
	engine.Mend()
	validator.Restart()
	await("validators_absent", "0")
	await("runtime_up", "1")
}
