package waves

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/contracts/token"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/native"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
	"github.com/indenture/indenture/services/executor/internal/validation/validator"
)

// world is a ledger with the real token contract, and the Waves contracts shop and other. The account alice
// holds 100.00 EUR, and 5 of shop's system token WEST. Each transaction gets a block.
type world struct {
	*checktest.Chain
	t *testing.T
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	rig := hosttest.NewServing(t, host.Config{}, map[ledger.Protocol]protocol.Protocol{
		ledger.ProtocolNative: native.Protocol{}, ledger.ProtocolWaves: Protocol{},
	}, processes(t))
	w := &world{checktest.New(t), t}
	w.Containers = rig
	w.must("admin",
		system.Accounts("create", system.CreateAccount{
			Name: "alice", Keys: []ledger.Credential{checktest.Credential("alice")},
		}),
		create("token", system.Definition{ImageHash: tokenImage, ABI: token.ABI}, ""))
	w.must("admin",
		act("token", "create", `{"symbol":"EUR","decimals":2}`),
		act("token", "create", `{"symbol":"WEST","decimals":8}`),
		act("token", "issue", `{"to":"alice","amount":"100","symbol":"EUR"}`),
		act("token", "issue", `{"to":"alice","amount":"5","symbol":"WEST"}`))
	w.must("admin",
		create("shop", wavesDefinition("WEST"), ""),
		create("other", wavesDefinition(""), params("put", "greeting", "hi")))
	return w
}

func wavesDefinition(systemToken string) system.Definition {
	return system.Definition{
		ImageHash: wavesImage, ABI: jsonx.Raw("{}"), Protocol: ledger.ProtocolWaves, SystemToken: &systemToken,
	}
}

func create(name string, definition system.Definition, init string) ledger.Action {
	definition.Image = "image"
	args := system.CreateContract{Name: name, Definition: definition}
	if init != "" {
		args.Init = jsonx.Raw(init)
	}
	return checktest.Action(ledger.ContractsContract, "create", args)
}

func act(contract, action, args string) ledger.Action {
	return ledger.Action{Contract: contract, Action: action, Args: jsonx.Raw(args)}
}

func shop(action string, pairs ...any) ledger.Action {
	return act("shop", "call", params(action, pairs...))
}

// paying attaches payments such as "1.50 EUR" to a call.
func paying(call ledger.Action, payments ...string) ledger.Action {
	var attached []system.Payment
	for _, payment := range payments {
		amount, symbol, _ := strings.Cut(payment, " ")
		attached = append(attached, system.Payment{Symbol: symbol, Amount: amount})
	}
	call.Args = fmt.Appendf(nil, `{"params":%s,"payments":%s}`, call.Args, jsonx.MustMarshal(attached))
	return call
}

func (w *world) send(sender string, actions ...ledger.Action) *ledger.Receipt {
	w.t.Helper()
	call := w.Signed(sender, actions...)
	w.Commit(call)
	return &call.Receipt
}

func (w *world) must(sender string, actions ...ledger.Action) *ledger.Receipt {
	w.t.Helper()
	receipt := w.send(sender, actions...)
	if receipt.Status != ledger.StatusExecuted {
		w.t.Fatalf("%s: %v", actions[0].Args, receipt.Error)
	}
	return receipt
}

// refuses sends alice's action, which must fail with the code.
func (w *world) refuses(code string, action ledger.Action) {
	w.t.Helper()
	if receipt := w.send("alice", action); receipt.Error == nil || receipt.Error.Code != code {
		w.t.Errorf("%.300s: got %v, want %s", action.Args, receipt.Error, code)
	}
}

func (w *world) state(contract, key string) string {
	values, err := w.Snapshot().Get(w.t.Context(), ledger.Key{Contract: contract, Key: key})
	if err != nil {
		w.t.Fatal(err)
	}
	return string(values[0])
}

func (w *world) holds(contract, key, want string) {
	w.t.Helper()
	if got := w.state(contract, key); got != want {
		w.t.Errorf("%s/%s is %s, want %s", contract, key, got, want)
	}
}

// counts checks an amount in the token contract, however many zeros end it.
func (w *world) counts(key, want string) {
	w.t.Helper()
	got := strings.Trim(w.state("token", key), `"`)
	if strings.Contains(got, ".") {
		got = strings.TrimSuffix(strings.TrimRight(got, "0"), ".")
	}
	if got != want {
		w.t.Errorf("%s is %s, want %s", key, got, want)
	}
}

// text returns a string of shop's.
func (w *world) text(key string) (text string) {
	w.t.Helper()
	if err := jsonx.Unmarshal([]byte(w.state("shop", key)), &text); err != nil {
		w.t.Fatal(err)
	}
	return text
}

// answers has shop make a request. An error need only begin with want.
func (w *world) answers(method, request, want string) {
	w.t.Helper()
	w.must("alice", shop("ask", "method", method, "request", request))
	if got := w.text("answer"); got != want && (want[0] == '{' || !strings.HasPrefix(got, want)) {
		w.t.Errorf("%s %s:\n got %s\nwant %s", method, request, got, want)
	}
}

// check is what a validator or an audit does. With nil containers it plays their effects back.
func (w *world) check(containers contract.Runner) error {
	ctx := w.t.Context()
	copied, err := chain.Open(ctx, memstore.New(), w.ID, 1<<20)
	if err != nil {
		return err
	}
	checker := check.Following(copied, check.Config{
		Executor: keyfile.Public(checktest.Key("executor")), Interpreter: w.Interpreter,
		Containers: containers, RunAll: true,
	})
	for _, block := range w.Blocks {
		checked, err := checker.Check(ctx, block)
		if err == nil {
			err = check.Commit(ctx, copied, checked)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// verify checks the ledger both with and without running its contracts again.
func (w *world) verify() {
	w.t.Helper()
	if err := errors.Join(w.check(nil), w.check(w.Containers)); err != nil {
		w.t.Error(err)
	}
}

func TestAForgedHeightIsFound(t *testing.T) {
	t.Parallel()
	for name, forged := range map[string]struct {
		height int64
		// Only running the contract shows that it was told another of the heights that it could have been.
		runs bool
	}{"none": {0, false}, "negative": {-1, false}, "its own block": {5, false}, "an older block": {3, true}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			call := w.Signed("alice", shop("add", "key", "n"))
			if call.Receipt.Height != 4 {
				t.Fatalf("the height is %d", call.Receipt.Height)
			}
			call.Receipt.Height = forged.height
			w.Commit(call)
			var containers contract.Runner
			if forged.runs {
				containers = w.Containers
			}
			err := w.check(containers)
			if _, found := errors.AsType[*check.Fault](err); !found {
				t.Errorf("got %v, want a fault", err)
			}
		})
	}
}

func TestAValidatorDoesNotVoteForAHeightThatIsLongPast(t *testing.T) {
	w := newWorld(t)
	shown := int64(len(w.Blocks))
	w.must("alice", act("other", "call", params("put")))
	for wait, want := range map[time.Duration]bool{time.Second: true, 2 * validator.MaxClockSkew: false} {
		w.Now = w.Blocks[shown].Time.Add(wait)
		call := w.Begin(&interpret.Request{
			Transaction: ledger.Sign(w.Claims("alice", shop("add", "key", "n")), checktest.Key("alice")),
			Auth:        ledger.AuthSignature, KeyID: checktest.Credential("alice").ID,
		})
		call.Blocks.Height = shown
		if err := call.Finish(t.Context(), w.Containers); err != nil {
			t.Fatal(err)
		}
		voter := validator.Voter{
			Chain: w.Open(len(w.Blocks)), Interpreter: w.Interpreter, Containers: w.Containers,
			Key: checktest.Key("v1"), Now: func() time.Time { return w.Now },
		}
		reply, _, err := voter.Answer(t.Context(), &quorum.Ballot{
			Version: ledger.FormatVersion, Block: shown, Time: call.Receipt.Time, Items: []quorum.Item{{
				Body: call.Transaction.Body, Auth: call.Receipt.Auth, KeyID: call.Receipt.KeyID,
				Result: call.Receipt.ResultDigest(),
			}},
		})
		if agrees := len(reply.Results) > 0; agrees != want || reply.Differs != nil {
			t.Errorf("%s after the next block it agrees: %t, differs: %s, %v", wait, agrees, reply.Differs, err)
		}
	}
}

// A batch sends calls ahead on a guess, which payments and refusals make wrong.
func TestABatchOnOneCounterLosesNoUpdate(t *testing.T) {
	w := newWorld(t)
	const clients = 64
	add := shop("add", "key", "n")
	kinds := [][]ledger.Action{{add}, {add, add}, {paying(add, "1 EUR"), add}, {add, shop("refuse")}}
	calls, attempts := make([]*checktest.Call, clients), make([]*interpret.Attempt, clients)
	for i := range calls {
		calls[i] = w.Begin(&interpret.Request{
			Transaction: ledger.Sign(w.Claims("alice", kinds[i%len(kinds)]...), checktest.Key("alice")),
			Auth:        ledger.AuthSignature, KeyID: checktest.Credential("alice").ID,
		})
		attempts[i] = calls[i].Attempt
	}
	errs := make([]error, clients)
	(&interpret.Batch{Containers: w.Containers}).Run(t.Context(), attempts, errs)
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	for _, call := range calls {
		w.Add(call)
	}
	w.Seal()
	w.holds("shop", "n", "80")
	w.counts("balance:EUR:shop", "16")
	w.verify()
}
