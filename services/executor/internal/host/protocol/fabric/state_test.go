package fabric

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
)

func TestState(t *testing.T) {
	t.Parallel()
	shared := newBench(t)
	for name, test := range map[string]func(*testing.T, *bench){
		"values come back byte for byte":       valuesComeBack,
		"a call does not see its own writes":   ownWritesAreNotSeen,
		"an empty value deletes":               emptyValueDeletes,
		"writes and reads go in batches":       batches,
		"a key that is too long is absent":     longKeys,
		"ranges agree with a sorted map":       rangesAgreeWithAModel,
		"composite keys are apart":             compositeKeys,
		"a range is read as far as it is used": rangesAreLazy,
		"pages and writes do not mix":          pagesAndWritesDoNotMix,
		"a response is passed on whole":        responses,
		"Init is told apart":                   initIsToldApart,
		"limits refuse only their own call":    limits,
		"chaincode calls chaincode":            invocations,
	} {
		t.Run(name, func(t *testing.T) { test(t, shared.fresh(t)) })
	}
	if shared.rig.Starts() != 1 {
		t.Errorf("%d containers were started", shared.rig.Starts())
	}
}

func expectAll(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func valuesComeBack(_ *testing.T, b *bench) {
	for _, value := range []string{
		"\x00", "\xff\xfe", "null", `""`, "7", `{"a":1}`, `{ "a": 1 }`, `{"a":1,"a":2}`, "base64:AA==", "é\r\n",
	} {
		b.payload("put", "key\x00\x01", value)
		b.expect(value, "get", "key\x00\x01")
	}
	b.expect("", "get", "key\x01\x01\x01\x02")
}

func ownWritesAreNotSeen(t *testing.T, b *bench) {
	b.answers(step("put", "a", "1"), step("put", "b", "2"))
	got := b.answers(step("put", "a", "new"), step("delete", "b"), step("put", "c", "3"),
		step("get", "a"), step("get", "b"), step("get", "c"), step("range", "", ""), step("put", "c", "last"))
	expectAll(t, got, "", "", "", "1", "2", "", "a=1,b=2", "")
	b.expect("a=new,c=last", "range", "", "")
}

func emptyValueDeletes(t *testing.T, b *bench) {
	b.payload("put", "a", "1")
	b.payload("put", "a", "")
	if _, kept := b.State[rules.StatePrefix+"a"]; kept {
		t.Errorf("%s", b.State)
	}
}

func batches(_ *testing.T, b *bench) {
	b.answers(step("put", "gone", "1"))
	b.answers(step("batch"), step("repeat", "1500", "put", "k#", "v#"), step("delete", "gone"), step("flush"))
	b.expect("v00000,,v01499,v00000,,", "getMany", "k00000", "gone", "k01499", "k00000", "", strings.Repeat("k", 2e3))
}

func longKeys(t *testing.T, b *bench) {
	longest := strings.Repeat("k", ledger.MaxChaincodeKeyBytes-len(rules.StatePrefix))
	b.payload("put", longest, "v")
	b.expect("v", "get", longest)
	b.expect("", "get", longest+"k")
	b.expect("", "delete", longest+"k")
	b.expect(longest+"=v", "range", longest, longest+longest)
	b.expect("", "range", longest+longest, "")
	if refusal := b.outcome(callOf("put", longest+"k", "v")).Refusal; refusal.Code != "limit_exceeded" {
		t.Error(refusal)
	}
}

func rangesAgreeWithAModel(_ *testing.T, b *bench) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []string{"\x00", "\x01", "\x02", "a", "b", "é"}
	draw := func() (key string) {
		for range random.IntN(5) {
			key += letters[random.IntN(len(letters))]
		}
		return strings.TrimLeft(key, "\x00") // a shim keeps those for composite keys
	}
	model, puts := map[string]string{}, []string{step("batch")}
	for i := range 900 {
		if key := draw(); key != "" {
			model[key] = strconv.Itoa(i)
			puts = append(puts, step("put", key, model[key]))
		}
	}
	b.answers(puts...)
	sorted := slices.Sorted(maps.Keys(model))
	spell := func(keys []string) string {
		pairs := make([]string, len(keys))
		for i, key := range keys {
			pairs[i] = key + "=" + model[key]
		}
		return strings.Join(pairs, ",")
	}
	for _, count := range []int{99, 100, 101, 200, 201} { // around the size of an answer
		b.expect(spell(sorted[:count]), "range", "", sorted[count])
	}
	for range 25 {
		start, end, size := draw(), draw(), 20+random.IntN(120)
		rest := slices.DeleteFunc(slices.Clone(sorted), func(key string) bool {
			return key < start || end != "" && key >= end
		})
		b.expect(spell(rest), "range", start, end)
		for bookmark, more := "", true; more; more = bookmark != "" {
			page, next := rest[:min(size, len(rest))], ""
			if rest = rest[len(page):]; len(rest) > 0 {
				next = rest[0]
			}
			want := fmt.Sprintf("%s|%d|%s", spell(page), len(page), next)
			b.expect(want, "page", start, end, strconv.Itoa(size), bookmark)
			bookmark = next
		}
	}
	last := sorted[len(sorted)-2:]
	b.expect(spell(last)+"|2|", "page", "", "", "0", last[0])
	b.expect(spell(last)+"|2|", "page", last[0], "", "2", "")
	b.expect(spell(last)+"|2|", "page", last[0], "", "-1", "")
}

func compositeKeys(_ *testing.T, b *bench) {
	b.answers(step("put", "plain", "1"), step("putComposite", "2", "colour", "red", "car"),
		step("putComposite", "3", "colour", "reddish", "van"), step("putComposite", "4", "size", "red"))
	b.State[rules.InitializedKey] = []byte(`"x"`)
	b.expect("plain=1", "range", "", "")
	b.expect("\x00colour\x00red\x00car\x00=2", "scan", "colour", "red")
	b.expect("\x00colour\x00red\x00car\x00=2,\x00colour\x00reddish\x00van\x00=3", "scan", "colour")
}

func rangesAreLazy(t *testing.T, b *bench) {
	b.answers(step("batch"), step("repeat", "500", "put", "#", "v"))
	for want, args := range map[int][]string{101: {"peek", "", ""}, 4: {"page", "", "", "3", ""}} {
		b.rangeItems = 0
		if b.payload(args...); b.rangeItems != want {
			t.Errorf("%q read %d keys", args, b.rangeItems)
		}
	}
}

const (
	pageAfterWrite = "error: GET_STATE_BY_RANGE failed: transaction ID: TX: txid [TX]: unsuppored transaction. " +
		"Paginated queries are supported only in a read-only transaction"
	writeAfterPage = "error: PUT_STATE failed: transaction ID: TX: txid [TX]: unsuppored transaction. " +
		"Transaction has already performed a paginated query. Writes are not allowed"
)

func pagesAndWritesDoNotMix(t *testing.T, b *bench) {
	page := step("page", "", "", "5", "")
	expectAll(t, b.answers(step("put", "a", "1"), page, step("range", "", "")), "", pageAfterWrite, "")
	expectAll(t, b.answers(page, step("put", "b", "1")), "a=1|1|", writeAfterPage)
	b.expect("a=1", "range", "", "")
}

func responses(t *testing.T, b *bench) {
	outcome := b.outcome(callOf("end", "404", "not here", step("put", "a", "1"), step("event", "first", "1"),
		step("event", "last", "2")))
	got := outcome.Fabric
	if got.Failed || got.Response.Status != 404 || got.Response.Message != "not here" ||
		string(got.Response.Payload) != `["","",""]` || got.Event.Name != "last" || string(got.Event.Payload) != "2" {
		t.Errorf("%+v", got)
	}
	if len(outcome.Writes) != 1 { // a caller may go on with them
		t.Errorf("%s", outcome.Writes)
	}
	// The shim sends a batch once the function has returned. If that fails, it sends an error and no response.
	got = b.outcome(callOf("do", step("page", "", "", "1", ""), step("batch"), step("put", "a", "1"))).Fabric
	if !got.Failed || !strings.Contains(got.Response.Message, "Writes are not allowed") {
		t.Errorf("%+v", got)
	}
}

func initIsToldApart(t *testing.T, b *bench) {
	call := callOf("do", step("getPrivate", "c", "k"), step("hashPrivate", "c", "k"), step("putPrivate", "c", "k", "v"))
	call.Fabric.Init = true
	if got := b.outcome(call).Fabric; bytes.Count(got.Response.Payload, []byte(errPrivateInInit.Error())) != 3 {
		t.Errorf("%s", got.Response.Payload)
	}
	b.expect("initialised=yes", "range", "", "")
}

func limits(t *testing.T, b *bench) {
	b.answers(step("batch"), step("repeat", "102", "put", "#", "v"), step("fill", "large", "250000"))
	for want, args := range map[string][]string{
		"writes":         {"do", step("batch"), step("repeat", "5000", "put", "#", "v")},
		"shim_answers":   append([]string{"getMany"}, slices.Repeat([]string{"large"}, 200)...),
		"shim_iterators": {"repeat", strconv.Itoa(maxCursors + 1), "peek", "", "a"},
		"shim_invoke":    {"invoke", "other", "", strings.Repeat("x", ledger.MaxTransactionBytes)},
	} {
		if refusal := b.outcome(callOf(args...)).Refusal; refusal == nil || refusal.Facts["case"] != want {
			t.Errorf("%s: %v", want, refusal)
		}
	}
	b.expect("v", "get", "00000")
}

func invocations(t *testing.T, b *bench) {
	b.callee = newBench(t)
	expectAll(t, b.answers(
		step("invoke", "other", "", "count", "n"), step("invoke", "other:1.0", "", "refuse", "no"),
		step("invoke", "other", "far", "channel"), step("invoke", "nobody", ""),
	), "200||1", "500|no|", "200||far",
		"500||INVOKE_CHAINCODE failed: transaction ID: TX: there is no nobody on mychannel")

	// A validator may run only the caller, so its answers must not depend on what the callee did.
	expectAll(t, b.answers(step("invoke", "other", "", "put", "a", "1"), step("page", "", "", "5", "")), "200||", "|0|")
}

func TestRequestsThatNoShimSends(t *testing.T) {
	t.Parallel()
	answer := func(c *call, kind peer.ChaincodeMessage_Type, payload []byte) (string, error) {
		c.Call = callOf()
		got, err := view{call: c}.answer(&peer.ChaincodeMessage{Type: kind, Txid: "TX", Payload: payload})
		return string(got.GetPayload()), err
	}
	for kind := range requests {
		if got, err := answer(&call{}, kind, []byte{0xff}); err != nil || !strings.Contains(got, "unmarshal failed") {
			t.Errorf("%s: %q, %v", kind, got, err)
		}
	}
	for want, kind := range map[string]peer.ChaincodeMessage_Type{
		"query iterator not found":         peer.ChaincodeMessage_QUERY_STATE_NEXT,
		"only applicable for private data": peer.ChaincodeMessage_PURGE_PRIVATE_DATA,
	} {
		got, err := answer(&call{}, kind, nil)
		if err != nil || got != kind.String()+" failed: transaction ID: TX: "+want {
			t.Errorf("%q, %v", got, err)
		}
	}
	_, many := answer(&call{}, peer.ChaincodeMessage_WRITE_BATCH_STATE, bytes.Repeat([]byte{0x0a, 0}, maxFields+1))
	_, busy := answer(&call{progress: progress{requests: maxRequests}}, peer.ChaincodeMessage_QUERY_STATE_CLOSE, nil)
	for want, err := range map[string]error{"shim_items": many, "shim_requests": busy} {
		if refusal, _ := errors.AsType[*ledger.Error](err); refusal == nil || refusal.Facts["case"] != want {
			t.Errorf("%s: %v", want, err)
		}
	}
}
