//go:build full

package fabric

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/services/executor/internal/host"
)

func TestAnOldShim(t *testing.T) {
	t.Parallel()
	build := exec.Command("go", "tool", "-n", "oldshim")
	build.Dir, build.Stderr = filepath.Join(needs.Root(t), "tools", "oldshim"), os.Stderr
	program, err := build.Output()
	if err != nil {
		t.Fatal(err)
	}
	b := benchOn(t, host.Config{}, running(strings.TrimSpace(string(program))))
	for _, key := range []string{"a", "b", "c"} {
		if ending := b.outcome(callOf("put", key, "\xff"+key)).Fabric; string(ending.Event.Payload) != key {
			t.Fatalf("%+v", ending)
		}
	}
	b.expect("\xffb", "get", "b")
	b.expect("a,b|c", "page", "")
	b.expect("c|", "page", "c")
	if refusal := b.outcome(callOf("other")).Fabric.Refusal(); !strings.Contains(refusal.Message, "no function") {
		t.Error(refusal)
	}
	call := callOf()
	call.Fabric.Init = true
	if ending := b.outcome(call).Fabric; !ending.Failed || ending.Response.Message != "no Init here" {
		t.Errorf("%+v", ending)
	}
}

// gRPC would end the stream over a message that is too large, and other calls with it.
func TestAHugeResponseIsRefused(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	refusal := b.outcome(callOf("large", strconv.Itoa(maxTrafficBytes+1))).Refusal
	if b.expect("1", "count", "n"); refusal.Facts["case"] != "shim_sent" || b.rig.Starts() != 1 {
		t.Errorf("%v, after %d starts", refusal, b.rig.Starts())
	}
}
