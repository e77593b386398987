package fabric

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// endorse runs a signed proposal dry, and returns its submission.
func (b *bench) endorse(call contract.Call) (submission contract.Call, endorsed *contract.Outcome) {
	call.Fabric.Signature = []byte("signed")
	b.dry = true
	endorsed = b.outcome(call)
	b.dry, b.read = false, nil
	call.Fabric = new(*call.Fabric)
	call.Fabric.Endorsed = new(endorsed.Fabric.Response.Digest())
	return call, endorsed
}

// ranAgain submits a call that puts a random value under "r", and reports whether that differs from the endorsed one.
func (b *bench) ranAgain(submission contract.Call, endorsed *contract.Outcome) bool {
	const key = rules.StatePrefix + "r"
	return !sameJSON(b.outcome(submission).Writes[key], endorsed.Writes[key])
}

func TestEndorsedRuns(t *testing.T) {
	t.Parallel()
	b, random := newBench(t), step("random", "r")
	b.callee = newBench(t)

	submission, endorsed := b.endorse(callOf("do", step("count", "n"), step("event", "e", "1"), random))
	if b.ranAgain(submission, endorsed) || b.Outcomes[0].Fabric.Event.Name != "e" {
		t.Error("a run whose reads hold was not recalled whole")
	}
	expectAll(t, b.read, "n")
	b.expect("1", "get", "n")
	b.payload("delete", "n")
	if !b.ranAgain(submission, endorsed) {
		t.Error("a run was recalled twice, so a replay would not run the chaincode")
	}

	for name, change := range map[string]func(*rules.Invocation){
		"args":      func(i *rules.Invocation) { i.Args = append(slices.Clone(i.Args), []byte(step("echo"))) },
		"id":        func(i *rules.Invocation) { i.TxID = "other" },
		"proposal":  func(i *rules.Invocation) { i.Proposal = callOf().Fabric.Proposal },
		"signature": func(i *rules.Invocation) { i.Signature = []byte("other") },
		"peer":      func(i *rules.Invocation) { i.PeerMSP = "Org2MSP" },
		"version":   func(*rules.Invocation) { b.target.Version++ },
		"state":     func(*rules.Invocation) { b.payload("add", "n") },
	} {
		submission, endorsed := b.endorse(callOf("do", step("get", "n"), random))
		if change(submission.Fabric); !b.ranAgain(submission, endorsed) {
			t.Errorf("a run was recalled after a change of its %s", name)
		}
	}

	secret := callOf("do", random)
	secret.Fabric.Transient = map[string][]byte{"a": {1}}
	for name, call := range map[string]contract.Call{
		"a range":         callOf("do", step("range", "a", "b"), random),
		"another's call":  callOf("do", step("invoke", "other", "", "echo"), random),
		"a collection":    callOf("do", step("getPrivate", "none", "k"), random),
		"a padded read":   callOf("do", step("get", "padded"), random),
		"transient data":  secret,
		"very many bytes": callOf("do", step("repeat", "5", "fill", "large", "250000"), random),
	} {
		if !b.ranAgain(b.endorse(call)) {
			t.Errorf("a run with %s was recalled", name)
		}
	}
}

// Validators never recall a run, and must come to the same reads and writes.
func TestAFailedRecallLeavesNoTrace(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.payload("put", "pointer", "old")
	submission, _ := b.endorse(callOf("do", step("follow", "pointer")))
	b.payload("put", "pointer", "new")
	outcome := b.outcome(submission)
	expectAll(t, slices.Compact(b.read), "pointer", "new")
	if len(outcome.Writes) != 1 || outcome.Writes[rules.StatePrefix+"new"] == nil {
		t.Errorf("%s", outcome.Writes)
	}
}

func TestChaincodeThatIsNotDeterministicIsReported(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	for range 8 {
		b.endorse(callOf("move", "a", "b"))
		b.endorse(callOf("random", "r"))
	}
	lines, _, _ := b.rig.Logs(b.target, 0, math.MaxInt)
	for _, line := range lines {
		if !strings.HasPrefix(line.Text, "not_deterministic: ") || !strings.Contains(line.Text, `"random"`) {
			t.Error(line.Text)
		}
	}
	if len(lines) != 4 { // the 1st, 2nd, 4th and 8th
		t.Errorf("%d warnings", len(lines))
	}
}

func TestMemoryKeepsTheNewestRuns(t *testing.T) {
	t.Parallel()
	var m memory
	const fit = maxMemoryBytes / maxTranscriptBytes
	for i := range 3 * fit {
		m.put(runKey{contract: strconv.Itoa(i)}, &transcript{sizeBytes: maxTranscriptBytes})
	}
	for i := range 3 * fit {
		if kept := m.take(runKey{contract: strconv.Itoa(i)}) != nil; kept != (i >= 2*fit) {
			t.Errorf("run %d: kept is %t", i, kept)
		}
	}
	if m.newerBytes != 0 {
		t.Errorf("%d bytes are still counted", m.newerBytes)
	}
}

// BenchmarkMove measures a call of two reads and two writes, from the host to a shim and back.
func BenchmarkMove(b *testing.B) {
	shared := newBench(b)
	shared.payload("echo")
	b.Run("one at a time", func(b *testing.B) {
		own := shared.fresh(b)
		for b.Loop() {
			own.outcome(callOf("move", "a", "b"))
		}
	})
	b.Run("endorsed and submitted", func(b *testing.B) {
		b.SetParallelism(16)
		b.RunParallel(func(pb *testing.PB) {
			for own := shared.fresh(b); pb.Next(); {
				submission, _ := own.endorse(callOf("move", "a", "b"))
				own.outcome(submission)
			}
		})
	})
}
