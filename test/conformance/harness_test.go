package conformance

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/needs"
	indenture "github.com/indenture/indenture/sdk/go"
	"github.com/indenture/indenture/test/conformance/probe"
)

type harness interface {
	world
	put(t *testing.T, contract, key, value string)
	addMember(t *testing.T, organisation, account, role string)
}

func TestHarnessesBehaveLikeTheLedger(t *testing.T) {
	for language, start := range map[string]func(*testing.T) harness{
		"go":     func(*testing.T) harness { return goHarness{indenture.NewHarness()} },
		"python": func(t *testing.T) harness { return drive(t, "python", "python3", "-Xutf8", "harness.py") },
		"js":     func(t *testing.T) harness { return drive(t, "js", "node", "harness.test.js") },
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			h := start(t)
			for _, name := range []string{"probe", "peer"} {
				tester{t, h}.says(h.call(t, name, "init", initArgs), `{"what":["`+name+`","`+name+`","alice"]}`)
			}
			h.put(t, "sys.accounts", "account:alice", `{"roles":[{"role":"contract_developer",`+
				`"until":"2031-01-01T00:00:00Z"},{"role":"admin","until":"2030-01-01T00:00:00Z"}]}`)
			h.put(t, "sys.accounts", "account:bob", `{}`)
			h.put(t, "sys.accounts", "data:alice:größe", `{"cm":170}`)
			h.put(t, "token", "balance:EUR:alice", `"12.5"`)
			h.put(t, "sys.groups", "group:board", `{"name":"board","owners":["alice"],"members":["alice","bob"]}`)
			h.put(t, "sys.groups", "item:board:"+itemHash,
				`{"hash":"`+itemHash+`","sender":"bob","time":"2029-01-01T00:00:00Z","erased":true}`)
			h.put(t, "sys.locks", "lock:seat", `{"key":"seat","state":"LOCKED","lock_value":"4A","owner":"alice"}`)
			h.addMember(t, "acme", "acme.carol", "approver")
			h.addMember(t, "acme", "acme.dan", "clerk")
			h.put(t, "sys.accounts", "account:auditor", `{"roles":[{"role":"auditor"}]}`)
			h.put(t, "sys.accounts", "account:signer", `{"controls":["treasury"]}`)
			runCases(t, h)
			tester{t, h}.ends(h.call(t, "peer", "missing", `{}`), "failed", "unknown_action")
			onlyAContractsAnswerUsesAScheduledActionUp(tester{t, h})
			aMigrationConvertsEachKeyOnce(tester{t, h})
			erasingDeletesUnlessTheCallWrites(tester{t, h})
		})
	}
}

func onlyAContractsAnswerUsesAScheduledActionUp(t tester) {
	t.run("probe", `["schedule","crashes",0,[["tamper","gate"],["add","held","1"]]],
		["schedule","early",0,[["add","held","10"],["inline","late",[]]]],
		["schedule","refused",0,[["add","held","100"],["inline","peer",[["require","gate"]]]]]`)
	t.settle(t.T)
	t.reads(t.run("probe", `["get","held"],["put","gate",{}]`), `null`)
	t.run("peer", `["put","gate",1]`)
	t.call(t.T, "late", "init", `{}`)
	t.settle(t.T)
	t.settle(t.T)
	t.reads(t.run("probe", `["get","held"]`), `"11"`)
}

type goHarness struct{ *indenture.Harness }

func (h goHarness) call(_ *testing.T, contract, action, args string) outcome {
	var receipt indenture.Receipt
	if action == "init" {
		receipt = h.Deploy("alice", contract, probe.Contract, json.RawMessage(args))
	} else {
		receipt = h.Call("alice", contract, action, json.RawMessage(args))
	}
	return outcomeOf(receipt)
}

func outcomeOf(receipt indenture.Receipt) outcome {
	got := outcome{ID: receipt.ID, Status: receipt.Status, Code: indenture.ErrorCode(receipt.Err), Time: receipt.Time,
		Args: receipt.Actions[0].Args, Result: receipt.Result}
	for _, event := range receipt.Events {
		got.Events = append(got.Events, event.Args)
	}
	return got
}

func (h goHarness) settle(*testing.T) { h.Advance(time.Second) }

func (h goHarness) put(_ *testing.T, contract, key, value string) {
	h.Put(contract, key, json.RawMessage(value))
}

func (h goHarness) addMember(_ *testing.T, organisation, account, role string) {
	h.AddMember(organisation, account, role)
}

func (h goHarness) upgrade(t *testing.T, abiPath string) {
	upgraded := probe.Contract
	var err error
	upgraded.ABI, err = os.ReadFile(abiPath)
	must(t, err)
	var steps []outcome
	for _, step := range h.Upgrade("probe", upgraded, "convert") {
		steps = append(steps, outcomeOf(step))
	}
	checkSteps(t, steps)
}

func checkSteps(t *testing.T, steps []outcome) {
	for i, want := range []string{`{"next":"old:199","count":200}`, `{"next":"old:399","count":200}`,
		`{"next":null,"count":50}`} {
		if len(steps) != 3 || !sameJSON(steps[i].Result, []byte(want)) {
			t.Fatalf("the migration's steps: %s", steps)
		}
	}
}

func (h goHarness) keysFor(_ *testing.T, reader, contract, prefix string) []string {
	return h.SeenBy(reader).Keys(contract, prefix)
}

func (h goHarness) receiptFor(_ *testing.T, reader, id string) outcome {
	return outcomeOf(h.SeenBy(reader).Receipt(id))
}

// drivenHarness is one in another language's process.
type drivenHarness struct {
	commands io.Writer
	answers  *bufio.Reader
}

func drive(t *testing.T, language, program string, args ...string) harness {
	command := exec.CommandContext(t.Context(), needs.Program(t, program), args...)
	command.Dir = project(t, language)
	commands, err := command.StdinPipe()
	must(t, err)
	answers, err := command.StdoutPipe()
	must(t, err)
	start(t, command)
	return drivenHarness{commands, bufio.NewReader(answers)}
}

// start runs a command that ends with the test, and shows its complaints if the test failed.
func start(t *testing.T, command *exec.Cmd) {
	var complaints bytes.Buffer
	command.Stderr = &complaints
	must(t, command.Start())
	t.Cleanup(func() {
		if _ = command.Wait(); t.Failed() {
			t.Log(&complaints)
		}
	})
}

func (h drivenHarness) ask(t *testing.T, command ...any) []byte {
	must(t, json.NewEncoder(h.commands).Encode(command))
	answer, err := h.answers.ReadBytes('\n')
	must(t, err)
	return answer
}

func (h drivenHarness) call(t *testing.T, contract, action, args string) outcome {
	return decode[outcome](t, h.ask(t, "call", "alice", contract, action, json.RawMessage(args)))
}

func (h drivenHarness) settle(t *testing.T) { h.ask(t, "advance", 1000) }

func (h drivenHarness) put(t *testing.T, contract, key, value string) {
	h.ask(t, "put", contract, key, json.RawMessage(value))
}

func (h drivenHarness) addMember(t *testing.T, organisation, account, role string) {
	h.ask(t, "add_member", organisation, account, role)
}

func (h drivenHarness) upgrade(t *testing.T, abiPath string) {
	checkSteps(t, decode[[]outcome](t, h.ask(t, "upgrade", abiPath)))
}

func (h drivenHarness) keysFor(t *testing.T, reader, contract, prefix string) []string {
	return decode[[]string](t, h.ask(t, "keys", reader, contract, prefix))
}

func (h drivenHarness) receiptFor(t *testing.T, reader, id string) outcome {
	return decode[outcome](t, h.ask(t, "receipt", reader, id))
}
