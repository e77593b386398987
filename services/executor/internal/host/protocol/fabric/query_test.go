package fabric

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hyperledger/fabric-protos-go-apiv2/ledger/queryresult"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/fabric/mango"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// inProcess is chaincode without a shim, on the real interpreter. Its functions are query TEXT, history KEY, and
// put KEY VALUE...
type inProcess struct{}

func (inProcess) Run(ctx context.Context, _ *ledger.Contract, run contract.Run) error {
	for _, each := range run.Calls {
		v := view{call: &call{Call: each}, ctx: ctx, reader: run.Session.Reader()}
		outcome := &contract.Outcome{Effects: contract.Effects{Writes: map[string]jsonx.Raw{}}}
		found, err := perform(v, outcome.Writes)
		if refusal, refused := errors.AsType[*ledger.Error](err); refused {
			outcome = &contract.Outcome{Refusal: refusal}
		} else if err != nil {
			return err
		} else {
			outcome.Fabric = &rules.Ending{Response: rules.Response{Status: rules.StatusOK, Payload: found}}
		}
		run.Session.Finish(outcome)
	}
	return nil
}

func perform(v view, writes map[string]jsonx.Raw) (found []byte, err error) {
	var results iterator
	switch args := v.Fabric.Args; string(args[0]) {
	case "query":
		results, err = v.query("", string(args[1]), nil)
	case "history":
		results, err = v.history(string(args[1]))
	default:
		for i := 1; i < len(args) && err == nil; i += 2 {
			var key string
			key, err = rules.StoredKey(rules.StatePrefix, string(args[i]))
			writes[key] = rules.StoredValue(args[i+1])
		}
		return nil, err
	}
	for err == nil {
		var result any
		switch result, err = results.next(v, 2); result := result.(type) {
		case *queryresult.KV:
			found = fmt.Appendf(found, "%s ", result.GetKey())
		case *queryresult.KeyModification:
			found = fmt.Appendf(found, "%.6s:%t:%s ", result.GetTxId(), result.GetIsDelete(), result.GetValue())
		default:
			return found, err
		}
	}
	return nil, err
}

type ledgerBench struct {
	*checktest.Chain
	t *testing.T
}

// newLedgerBench has the chaincodes "plain" and "indexed".
func newLedgerBench(t *testing.T, indexes ...mango.Index) ledgerBench {
	b := ledgerBench{checktest.New(t), t}
	b.Containers = inProcess{}
	for name, declared := range map[string][]mango.Index{"plain": nil, "indexed": indexes} {
		b.must(system.Contracts("create", system.CreateContract{Name: name, Definition: system.Definition{
			Image: name, ImageHash: "sha256:" + strings.Repeat("0", 64), Protocol: ledger.ProtocolFabric,
			ABI: jsonx.MustMarshal(map[string]any{
				"abi": 1, "fabric": rules.Definition{Channel: "main", Chaincode: name, Indexes: declared},
				// It is for reports, and refuses nothing.
				"collections": jsonx.Raw(`{"rows":{"prefix":"k:","fields":{"a":"time"},"indexes":[["a"]]}}`),
			}),
		}}))
	}
	return b
}

func calling(name string, args ...string) ledger.Action {
	var input rules.Input
	for _, arg := range args {
		input.Args = append(input.Args, []byte(arg))
	}
	return input.Action(name)
}

// must returns the transaction's id as a history begins it, and the last action's payload.
func (b ledgerBench) must(actions ...ledger.Action) (id, payload string) {
	b.t.Helper()
	receipt := &b.Add(b.Vouched(actions...)).Receipt
	if receipt.Error != nil {
		b.t.Fatal(receipt.Error)
	}
	response, _ := rules.ResponseOf(receipt.Result)
	return receipt.ID.String()[:6], string(response.Payload)
}

// audit has checkers follow the ledger, one that runs the chaincode and one that does not.
func (b ledgerBench) audit() {
	b.Seal()
	for _, containers := range []contract.Runner{inProcess{}, nil} {
		checker := check.New(check.Config{
			Executor: keyfile.Public(checktest.Key("executor")), Interpreter: b.Interpreter, Past: b.Chain,
			Containers: containers, RunAll: true,
		}, ledger.Header{}, ledger.Log{}, state.New(checktest.Empty{}, 0, 1<<20))
		for _, block := range b.Blocks {
			if _, err := checker.Check(b.t.Context(), block); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

func TestAnIndexTakesEveryWriteAndChangesNoAnswer(t *testing.T) {
	widest := []string{"a", "b", "a.0", "b.0", "a.1", "b.1", "a.2", "_id"}
	b := newLedgerBench(t, mango.Index{Fields: []string{"a", "b"}}, mango.Index{Fields: widest})
	random, long := rand.New(rand.NewPCG(7, 8)), strings.Repeat("é", 480)
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	value := func() string {
		return pick("1", "-2.5", "null", `"x"`, `"X"`, `"\u0000"`, `"`+long+`"`, `"`+long+`a"`,
			strings.ReplaceAll(`["L","L","L"]`, "L", long))
	}
	rows := 0
	for range 120 {
		key := pick("", "\x00", long) + fmt.Sprint(random.IntN(8))
		document := fmt.Sprintf(`{"a":%s,%s"b":%s}`, value(), pick("", " "), value())
		document = pick(document, document, document, document, "", "\xff", `{"a":1}`)
		query := fmt.Sprintf(`{"selector":{"a":{%q:%s}},"sort":[{"a":%[3]q},{"b":%[3]q}]}`,
			pick("$eq", "$gt", "$gte", "$lt", "$lte", "$ne"), value(), pick("asc", "desc"))
		// The query comes before the write's entries exist.
		_, want := b.must(calling("plain", "put", key, document), calling("plain", "query", query))
		_, got := b.must(calling("indexed", "put", key, document), calling("indexed", "query", query))
		if got != want {
			t.Fatalf("%s: got %q, want %q", query, got, want)
		}
		rows += strings.Count(got, " ")
	}
	if rows < 300 {
		t.Errorf("the queries found only %d rows", rows)
	}
	b.audit()
}

func TestAQueryGoesStaleOnlyByWhatItCouldFind(t *testing.T) {
	b := newLedgerBench(t, mango.Index{Fields: []string{"a"}})
	for document, holds := range map[string]bool{`{"a":1}`: false, `{"a":2}`: true} {
		before, asked := b.Snapshot(), b.Vouched(calling("indexed", "query", `{"selector":{"a":1}}`))
		b.must(calling("indexed", "put", document, document))
		if before.Holds(&asked.Reads, &asked.Receipt) != holds {
			t.Errorf("after %s, holding is not %t", document, holds)
		}
	}
}

func TestAHistoryHasEveryEarlierWrite(t *testing.T) {
	b, want := newLedgerBench(t), ""
	for i, value := range []string{"", "1", "1", "", "", "\xff"} {
		put := rules.Input{Args: [][]byte{[]byte("put"), []byte("k"), []byte(value)}}
		if i%2 == 0 {
			put.Transient = map[string][]byte{"seals": []byte("the call")}
		}
		id, _ := b.must(put.Action("plain"))
		want = fmt.Sprintf("%s:%t:%s ", id, value == "", value) + want
		if _, got := b.must(calling("plain", "history", "k")); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if i%3 == 0 {
			b.Seal()
		}
	}
	before, asked := b.Snapshot(), b.Vouched(calling("plain", "history", "k"))
	b.must(calling("plain", "put", "k", "\xff"))
	if before.Holds(&asked.Reads, &asked.Receipt) {
		t.Error("a history holds after the same value was written again")
	}
	b.audit()
}

// pastWriter is a view in which one transaction has written every key, twice.
type pastWriter struct {
	contract.Reader
	leafBytes int
}

func (p pastWriter) History(_ context.Context, _ ledger.Key, before int64, _ int) ([]contract.Revision, error) {
	if before != contract.Newest {
		return nil, nil
	}
	revision := contract.Revision{Receipt: &ledger.Receipt{}, LeafBytes: p.leafBytes}
	return []contract.Revision{revision, revision}, nil
}

func TestAHistoryCountsTheReceiptsThatItDecodes(t *testing.T) {
	b := newLedgerBench(t)
	b.must(calling("plain", "put", "k", "1", "large", strings.Repeat("x", 5000)))
	asked, view := b.Vouched(calling("plain", "history", "k")), b.Snapshot()
	past, err := view.History(t.Context(), ledger.Key{Contract: "plain", Key: "k:k"}, contract.Newest, 1)
	if err != nil || past[0].LeafBytes < 10_000 {
		t.Fatalf("%+v, %v", past, err)
	}
	for size, refused := range map[int]bool{100 << 20: false, 200 << 20: true} {
		request := interpret.RequestOf(asked.Transaction, &asked.Receipt)
		attempt := b.Interpreter.Attempt(pastWriter{view, size}, asked.Rules, request, asked.Receipt.Time)
		if err := attempt.Finish(t.Context(), inProcess{}); err != nil {
			t.Fatal(err)
		}
		if e := attempt.Receipt.Error; (e != nil) != refused || refused && !strings.Contains(e.Message, "histories") {
			t.Errorf("with receipts of %d bytes it ended with %v", size, e)
		}
	}
}

func TestAShimIsToldOfABadQueryAndNotOfAnUnsupportedOne(t *testing.T) {
	b := newBench(t)
	b.payload("repeat", "3", "put", "k#", `{"n":"#"}`)
	const query = `{"selector":{"n":{"$gt":"00000"}}}`
	first := b.payload("queryPage", query, "1", "")
	bookmark, found := strings.CutPrefix(first, `k00001={"n":"00001"}|1|`)
	second := b.payload("queryPage", query, "5", bookmark)
	if !found || !strings.HasPrefix(second, `k00002={"n":"00002"}|1|`) {
		t.Errorf("the pages are %s and %s", first, second)
	}
	if told := b.answers(step("query", `{"selector":{"n":{"$like":1}}}`)); !strings.Contains(told[0], "$like") {
		t.Errorf("it was told %q", told)
	}
	refusal := b.outcome(callOf("query", `{"selector":{"_rev":1}}`)).Refusal
	if refusal == nil || refusal.Code != "unsupported_query" {
		t.Errorf("it ended with %v", refusal)
	}
}
