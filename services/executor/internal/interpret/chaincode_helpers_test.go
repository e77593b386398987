package interpret_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// scripted runs every contract as chaincode whose args are orders, and answers with what those found. In
// "call b put+k+1;get+k" the callee gets the orders "put k 1" and "get k". One level further, "+" is "++".
type scripted struct{ ran []string }

func (s *scripted) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	for i := range run.Calls {
		s.ran = append(s.ran, target.Name)
		c := scriptedCall{ctx: ctx, reader: run.Session.Reader(), Call: &run.Calls[i]}
		c.outcome.Writes, c.outcome.Audiences = map[string]jsonx.Raw{}, map[string]ledger.Audience{}
		c.outcome.Fabric = &fabric.Ending{Response: fabric.Response{Status: fabric.StatusOK}}
		var found []string
		for _, order := range c.Fabric.Args[1:] {
			text, err := c.obey(strings.Fields(string(order)))
			if refusal, refused := errors.AsType[*ledger.Error](err); refused {
				c.outcome = contract.Outcome{Refusal: refusal}
				break
			} else if err != nil {
				return err
			}
			found = append(found, text)
			c.outcome.Fabric.Response.Payload = []byte(strings.Join(strings.Fields(strings.Join(found, " ")), " "))
		}
		run.Session.Finish(&c.outcome)
	}
	return nil
}

type scriptedCall struct {
	*contract.Call
	ctx     context.Context
	reader  contract.Reader
	outcome contract.Outcome
}

func (c *scriptedCall) obey(words []string) (string, error) {
	switch words[0] {
	case "get", "add":
		values, err := c.reader.Get(c.ctx, ledger.Key{Contract: c.Receiver, Key: words[1]})
		if err != nil {
			return "", err
		}
		value := string(fabric.ValueOf(values[0]))
		if words[0] == "add" {
			c.outcome.Writes[words[1]] = fabric.StoredValue([]byte(value + "i"))
		}
		return "<" + value + ">", nil
	case "put":
		c.outcome.Writes[words[1]] = fabric.StoredValue([]byte(words[2]))
	case "hide":
		c.outcome.Writes[words[1]], c.outcome.Audiences[words[1]] = fabric.StoredValue([]byte(words[2])), "alice"
	case "event":
		c.outcome.Fabric.Event = &fabric.Event{Name: words[1]}
	case "refuse":
		c.outcome.Fabric.Response.Status, c.outcome.Fabric.Response.Message = fabric.StatusError, "as asked"
	case "crash":
		return "", errCrash
	case "large":
		return strings.Repeat("x", 2*ledger.MaxValueBytes), nil
	case "who":
		return fmt.Sprintf("%x %s", c.Fabric.Creator.Certificate, c.Fabric.TxID), nil
	case "where":
		return fmt.Sprintf("%s/%t/%s", c.Fabric.Channel, c.Fabric.Init, c.Fabric.Transient["t"]), nil
	case "erase":
		c.outcome.Disclose = true
		c.outcome.Inline = append(c.outcome.Inline,
			checktest.Action(ledger.ErasureContract, "request", map[string]string{"key": words[1]}))
	case "call", "use":
		return c.call(words)
	}
	return "", nil
}

// call passes on the callee's answer, unless the order is "use".
func (c *scriptedCall) call(words []string) (string, error) {
	args := [][]byte{[]byte("do")}
	for order := range strings.SplitSeq(words[2], ";") {
		args = append(args, []byte(strings.NewReplacer("++", "+", "+", " ").Replace(order)))
	}
	name, channel, _ := strings.Cut(words[1], "/")
	ending, err := c.reader.(contract.Invoker).Invoke(c.ctx, channel, name, args)
	if unreachable, ok := errors.AsType[fabric.Unreachable](err); ok {
		return string(unreachable), nil
	}
	if err != nil || words[0] == "use" {
		return "", err
	}
	return fmt.Sprintf("%d:%s", ending.Response.Status, ending.Response.Payload), nil
}

func deployChaincode(name string, policy ledger.Policy, definition fabric.Definition, init ...string) ledger.Action {
	args := system.CreateContract{Name: name, Definition: system.Definition{
		Image: "scripted", ImageHash: "sha256:" + strings.Repeat("0", 64), Protocol: ledger.ProtocolFabric,
		Policy: policy, ABI: jsonx.MustMarshal(map[string]any{"abi": 1, "fabric": definition}),
		SealedValidators: &[]string{ledger.EveryValidator},
	}}
	if init != nil {
		args.Init = jsonx.MustMarshal(init)
	}
	return system.Contracts("create", args)
}

// withChaincode has a, b, c and the guarded g on the channel main, and far on another.
func withChaincode(t *testing.T) *checktest.Chain {
	c := checktest.Governed(t)
	c.Containers = &scripted{}
	on := func(channel, name string, policy ledger.Policy) ledger.Action {
		return deployChaincode(name, policy, fabric.Definition{Channel: channel, Chaincode: name})
	}
	commitChaincode(t, c, c.Signed("admin", on("main", "a", ledger.PolicyAny), on("main", "b", ledger.PolicyAny),
		on("main", "c", ledger.PolicyAny), on("main", "g", ledger.PolicyMajority),
		on("other", "far", ledger.PolicyAny)), "")
	return c
}

func orders(contract string, list ...string) ledger.Action {
	return checktest.Action(contract, "do", list)
}

// commitChaincode requires a call to have ended with a code, or with none.
func commitChaincode(t *testing.T, c *checktest.Chain, call *checktest.Call, code string) *ledger.Receipt {
	t.Helper()
	if e := call.Receipt.Error; e == nil && code != "" || e != nil && e.Code != code {
		t.Fatalf("it ended with %v, not %q", e, code)
	}
	c.Commit(call, checktest.Validators...)
	return &call.Receipt
}

func payloadOf(t *testing.T, receipt *ledger.Receipt) string {
	t.Helper()
	response, err := fabric.ResponseOf(receipt.Result)
	if err != nil {
		t.Fatal(err)
	}
	return string(response.Payload)
}

// auditChaincode has a checker follow the whole chain.
func auditChaincode(t *testing.T, c *checktest.Chain, config check.Config) error {
	config.Executor, config.Interpreter, config.Past = keyfile.Public(checktest.Key("executor")), c.Interpreter, c
	checker := check.New(config, ledger.Header{}, ledger.Log{}, state.New(checktest.Empty{}, 0, 1<<20))
	for _, block := range c.Blocks {
		if _, err := checker.Check(t.Context(), block); err != nil {
			return err
		}
	}
	return nil
}

// wantAudited requires the chain to pass checkers that run no chaincode, the guarded one, and all.
func wantAudited(t *testing.T, c *checktest.Chain) {
	t.Helper()
	for name, config := range map[string]check.Config{
		"none": {}, "guarded": {Containers: &scripted{}}, "all": {Containers: &scripted{}, RunAll: true},
	} {
		if err := auditChaincode(t, c, config); err != nil {
			t.Errorf("running %s: %v", name, err)
		}
	}
}

func signedBy(c *checktest.Chain, sender string, actions ...ledger.Action) *interpret.Request {
	return &interpret.Request{
		Transaction: ledger.Sign(c.Claims(sender, actions...), checktest.Key(sender)), Auth: ledger.AuthSignature,
		KeyID: checktest.Credential(sender).ID,
	}
}
