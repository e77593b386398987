package fabric

import (
	"errors"
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"weak"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// together runs calls as one delivery, with the values of some keys prefetched.
func (b *bench) together(calls []contract.Call, prefetched ...string) error {
	run := contract.Run{Calls: calls, Session: b}
	for _, key := range prefetched {
		key = rules.StatePrefix + key
		run.Values = append(run.Values, contract.Item{Key: key, Value: b.State[key]})
	}
	b.Outcomes, b.read = nil, nil
	return b.rig.Run(b.t.Context(), b.target, run)
}

func (b *bench) submissionOf(args ...string) contract.Call {
	submission, _ := b.endorse(callOf(args...))
	return submission
}

func TestStaleSubmissionsRunSideBySide(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	var calls []contract.Call
	for _, key := range []string{"a", "b", "a", "b"} {
		calls = append(calls, b.submissionOf("meet", key))
	}
	b.answers(step("put", "a", "A"), step("put", "b", "B"))
	if err := b.together(calls, "a", "b"); err != nil { // a call that ran alone would never end
		t.Fatal(err)
	}
	expectAll(t, b.read, "a", "b", "a", "b")
	b.expect("a=A++,b=B++", "range", "", "")
}

func TestRehearsalsChangeNoResult(t *testing.T) {
	t.Parallel()
	b, random := newBench(t), rand.New(rand.NewPCG(3, 4))
	keys := []string{"0", "1", "2", "3", "-1"}
	key := func() string { return keys[random.IntN(len(keys))] }
	for round := range 12 {
		var calls, plain []contract.Call
		for range 2 + random.IntN(2*rehearsalsAhead) {
			args := [][]string{
				{"move", key(), key()}, {"move", key(), key()}, {"add", key()}, {"count", key()}, {"delete", key()},
				{"follow", key()}, {"put", key(), strconv.Itoa(random.IntN(4))}, {"range", "", ""},
				{"do", step("add", key()), step("put", key(), "1"), step("getPolicy", "", key())},
				{"end", "500", "no", step("add", key())},
			}[random.IntN(10)]
			calls, plain = append(calls, b.submissionOf(args...)), append(plain, callOf(args...))
		}
		b.payload("add", key())
		alone := b.fresh(t)
		alone.State = maps.Clone(b.State)
		if err := b.together(calls, keys[round%2:]...); err != nil {
			t.Fatal(err)
		}
		for i, call := range plain {
			got, want := b.Outcomes[i], alone.outcome(call)
			if !reflect.DeepEqual(got.Fabric, want.Fabric) || !maps.EqualFunc(got.Writes, want.Writes, sameJSON) ||
				got.UsedAny {
				t.Fatalf("round %d, %q: got %+v and %s, want %+v and %s", round, call.Fabric.Args,
					got.Fabric, got.Writes, want.Fabric, want.Writes)
			}
		}
		if slices.ContainsFunc(b.read, func(key string) bool { return !slices.Contains(alone.read, key) }) {
			t.Fatalf("round %d read %q, and alone only %q", round, b.read, alone.read)
		}
	}

	// A delivery that is given up leaves nothing behind.
	calls := []contract.Call{b.submissionOf("add", "0"), b.submissionOf("add", "0"), b.submissionOf("add", "0")}
	b.Reads, b.FirstReadErr = 0, errors.New("the database is away")
	if err := b.together(calls, "0"); !errors.Is(err, b.FirstReadErr) {
		t.Fatal(err)
	}
	if err := b.together(calls, "0"); err != nil || b.rig.Starts() != 1 {
		t.Errorf("%v, after %d starts", err, b.rig.Starts())
	}
}

// forgetful is a session that keeps no outcome. As each call ends, it counts the calls whose value is still in memory.
type forgetful struct {
	*bench
	values []weak.Pointer[byte]
	held   int
}

func (f *forgetful) Finish(outcome *contract.Outcome) {
	f.values = append(f.values, weak.Make(&outcome.Writes[rules.StatePrefix+"k"][0]))
	runtime.GC()
	f.held = len(slices.DeleteFunc(slices.Clone(f.values), func(v weak.Pointer[byte]) bool { return v.Value() == nil }))
}

func TestADeliveryKeepsNothingOfEndedCalls(t *testing.T) {
	t.Parallel()
	f := &forgetful{bench: newBench(t)}
	run := contract.Run{Session: f}
	for range 12 {
		run.Calls = append(run.Calls, callOf("fill", "k", "1000"))
	}
	if err := f.rig.Run(t.Context(), f.target, run); err != nil || f.held == 0 || f.held > len(run.Calls)/2 {
		t.Errorf("%v, with the writes of %d calls in memory", err, f.held)
	}
}

func TestARehearsalTooLargeToKeepIsGivenUp(t *testing.T) {
	t.Parallel()
	rehearse := func() *call {
		c := &call{Call: callOf(), recalled: &transcript{ending: &rules.Ending{}}}
		c.Fabric.Endorsed = &ledger.Hash{}
		return c.newRehearsal(nil)
	}
	for size, kept := range map[int]bool{100: true, maxTranscriptBytes + 1: false} {
		c := rehearse()
		c.rehearsal.end(&rules.Ending{Response: rules.Response{Payload: make([]byte, size)}})
		if (c.result != nil) != kept {
			t.Errorf("keeping a response of %d bytes is not %t", size, kept)
		}
	}
	c := rehearse()
	put := &peer.ChaincodeMessage{Type: peer.ChaincodeMessage_PUT_STATE}
	c.note(put, &peer.ChaincodeMessage{Payload: make([]byte, maxTranscriptBytes)})
	if c.rehearsal.answer(put) != nil || !c.isOver {
		t.Error("it went on buffering writes that nobody will use")
	}
}

// BenchmarkHotKeys measures submissions among ten keys, in deliveries of 200. Their endorsements are not timed.
func BenchmarkHotKeys(b *testing.B) {
	own, random := newBench(b), rand.New(rand.NewPCG(1, 2))
	keys := []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}
	for name, prefetched := range map[string][]string{"rehearsed": keys, "in turn": nil} {
		b.Run(name, func(b *testing.B) {
			for left := b.N; left > 0; left -= 200 {
				b.StopTimer()
				calls := make([]contract.Call, min(left, 200))
				for i := range calls {
					pair := random.Perm(len(keys))
					calls[i] = own.submissionOf("move", keys[pair[0]], keys[pair[1]])
				}
				b.StartTimer()
				if err := own.together(calls, prefetched...); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
