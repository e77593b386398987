//go:build full

// Package bench_test runs the benchmark small. It checks what is reported, never how fast.
package bench_test

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestBenchReportsEachRatioAndLeavesNothing(t *testing.T) {
	needs.Docker(t)
	data := t.TempDir()
	var stderr bytes.Buffer
	command := exec.Command(stacktest.Binary(t), "bench", "--json", "--rounds=1", "--duration=1s", "--accounts=200",
		"--workloads=uniform,hot,single,signed,latency,sequence,inline,exchange,majority,majority-hot,pairs,reads,"+
			"overload,scale,private",
		"--data", data)
	command.Stderr = &stderr
	report, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	for _, field := range []string{"uniform", "hot", "single", "majority", "latency", "overload",
		"signed", "sequence", "inline", "exchange", "majority-hot", "pairs", "bytes", "overload_kept", "growth.kept",
		"private", "reads.0.ms", "reads.6.ms",
		"rounds.uniform.0.transfers", "rounds.hot.0.pgbench_per_second"} {
		if value, _ := strconv.ParseFloat(stacktest.Field(report, field), 64); value <= 0 {
			t.Errorf("%s is missing: %s", field, report)
		}
	}
	if left, _ := os.ReadDir(data); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
