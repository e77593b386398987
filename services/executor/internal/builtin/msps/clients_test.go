package msps_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hyperledger/fabric-gateway/pkg/client"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
	"github.com/indenture/indenture/services/executor/internal/validation/validator"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var ok = fabric.Response{Status: fabric.StatusOK}

// writer is chaincode whose args are pairs of a stored key and its JSON.
type writer struct{}

func (writer) Run(_ context.Context, _ *ledger.Contract, run contract.Run) error {
	for _, call := range run.Calls {
		writes := map[string]jsonx.Raw{}
		for args := call.Fabric.Args[1:]; len(args) > 1; args = args[2:] {
			writes[string(args[0])] = args[1]
		}
		run.Session.Finish(&contract.Outcome{
			Effects: contract.Effects{Writes: writes}, Fabric: &fabric.Ending{Response: ok},
		})
	}
	return nil
}

// network is a ledger with the chaincodes basic and other, the puppet open, and two organisations that have MSPs.
type network struct {
	*checktest.Chain
	t          *testing.T
	ca, second *fabricca.CA
	user       *fabricca.Identity
}

func newNetwork(t *testing.T) *network {
	n := &network{Chain: checktest.New(t), t: t, ca: fabricca.New("Org1MSP"), second: fabricca.New("Org2MSP")}
	n.user = n.ca.Issue("User1", fabricca.Options{})
	n.Now, n.Containers = time.Now().UTC().Truncate(time.Millisecond), writer{} // Fabric's client dates its proposals
	n.admin(system.Accounts("create_organisation", system.CreateOrganisation{Name: "org1"}), n.ca.Action("org1"),
		system.Accounts("create_organisation", system.CreateOrganisation{Name: "org2"}), n.second.Action("org2"),
		deploy(fabric.Definition{Chaincode: "basic"}, ""), deploy(fabric.Definition{Chaincode: "other"}, ""),
		checktest.Deploy("open", ledger.PolicyAny))
	return n
}

func deploy(definition fabric.Definition, policy ledger.Policy) ledger.Action {
	definition.Channel = fabric.DefaultChannel
	return system.Contracts("create", system.CreateContract{Name: definition.Chaincode, Definition: system.Definition{
		Image: "writer", ImageHash: "sha256:" + strings.Repeat("0", 64), Protocol: ledger.ProtocolFabric,
		Policy: policy, ABI: jsonx.MustMarshal(map[string]any{"abi": 1, "fabric": definition}),
	}})
}

func (n *network) admin(actions ...ledger.Action) {
	n.t.Helper()
	call := n.Signed("admin", actions...)
	if call.Receipt.Error != nil {
		n.t.Fatal(call.Receipt.Error)
	}
	n.Commit(call)
}

// envelope is what an executor might hand out for a proposal, after edit has changed the claims.
func (n *network) envelope(proposal, signature []byte, edit func(*ledger.Claims)) []byte {
	p := must(fabric.ParseProposal(proposal, signature))
	tx := must(p.Transaction(n.ID, strings.ToLower(strings.TrimSuffix(p.Creator.MSP, "MSP")), p.Chaincode))
	if edit != nil {
		edit(&tx.Claims)
	}
	return must(p.Endorse(tx, ok, nil))
}

// submit runs what a user has signed, without admission.
func (n *network) submit(user *fabricca.Identity, payload []byte) *checktest.Call {
	tx, _, err := fabric.OpenEnvelope(payload, user.Sign(payload), nil)
	return n.Run(&interpret.Request{Transaction: must(tx, err), Auth: ledger.AuthFabric})
}

func (n *network) call(
	user *fabricca.Identity, chaincode string, edit func(*ledger.Claims), args ...string,
) *checktest.Call {
	proposal, signature := user.Propose(fabric.DefaultChannel, chaincode, "Put", client.WithArguments(args...))
	return n.submit(user, n.envelope(proposal, signature, edit))
}

// audit checks all blocks, with and without running the chaincode.
func (n *network) audit() error {
	for _, containers := range []contract.Runner{nil, writer{}} {
		checker := check.New(check.Config{
			Executor: keyfile.Public(checktest.Key("executor")), Interpreter: n.Interpreter.Apart(), Past: n.Chain,
			Containers: containers, RunAll: true,
		}, ledger.Header{}, ledger.Log{}, state.New(checktest.Empty{}, 0, 1<<20))
		for _, block := range n.Blocks {
			if _, err := checker.Check(n.t.Context(), block); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *network) getsVote(call *checktest.Call) bool {
	voter := validator.Voter{
		Chain: n.Open(len(n.Blocks)), Interpreter: n.Interpreter.Apart(), Containers: writer{},
		Key: checktest.Key("v1"), Now: func() time.Time { return n.Now },
	}
	reply, _, _ := voter.Answer(n.t.Context(), &quorum.Ballot{
		Version: ledger.FormatVersion, Block: int64(len(n.Blocks)), Time: call.Receipt.Time,
		Items: []quorum.Item{
			{Body: call.Transaction.Body, Auth: call.Receipt.Auth, Result: call.Receipt.ResultDigest()},
		},
	})
	return len(reply.Results) > 0
}

func outcome(call *checktest.Call) string {
	if refusal := call.Receipt.Error; refusal != nil {
		return strings.TrimSuffix(refusal.Code+"/"+refusal.Facts["case"], "/")
	}
	return "executed"
}

func TestAClientActsForItsOrganisationTowardsItsChaincodeOnly(t *testing.T) {
	n := newNetwork(t)
	expect := func(want string, call *checktest.Call) {
		t.Helper()
		if got := outcome(call); got != want || !n.getsVote(call) {
			t.Errorf("got %s, want %s and a validator's vote", got, want)
		}
		n.Commit(call)
	}
	expect("executed", n.call(n.user, "basic", nil, "k:a", "1"))
	expect("chaincode_only", n.call(n.user, "basic", func(c *ledger.Claims) { c.Actions[0].Contract = "other" }))
	expect("chaincode_only", n.call(n.user, "open", nil))
	expect("chaincode_only", n.call(n.user, ledger.AccountsContract, nil))
	expect("invalid_identity/role", n.call(n.ca.Issue("peer0", fabricca.Options{Unit: "peer"}), "basic", nil))
	n.Commit(n.Aborted(n.call(n.user, "basic", nil)))

	n.ca.Revoke(n.user)
	n.admin(n.ca.Action("org1"))
	expect("invalid_identity/revoked", n.call(n.user, "basic", nil))
	n.admin(fabric.SetMSP{MSP: fabric.MSP{ID: "Org1MSP", Organisation: "org1"}}.Action())
	expect("invalid_identity/unknown_msp", n.call(n.ca.Issue("User2", fabricca.Options{}), "basic", nil))
	if err := n.audit(); err != nil {
		t.Error(err)
	}
}

func TestCheckersDoNotTakeTheExecutorsWordForAClient(t *testing.T) {
	stranger := fabricca.New("Org1MSP").Issue("User1", fabricca.Options{})
	for _, test := range []struct {
		fault string
		forge func(n *network) *checktest.Call
	}{
		{"the envelope: the signature", func(n *network) *checktest.Call {
			proposal, signature := n.user.Propose(fabric.DefaultChannel, "basic", "OnlyEvaluated")
			return n.submit(stranger, n.envelope(proposal, signature, nil))
		}},
		{"the proposal: the signature", func(n *network) *checktest.Call {
			proposal, _ := n.user.Propose(fabric.DefaultChannel, "basic", "NeverProposed")
			return n.submit(n.user, n.envelope(proposal, stranger.Sign(proposal), nil))
		}},
		{"it was sent to ledger", func(n *network) *checktest.Call {
			return n.call(n.user, "basic", func(c *ledger.Claims) { c.Ledger = "staging" })
		}},
		{"its authority is signature", func(n *network) *checktest.Call {
			call := n.call(n.user, "basic", nil)
			call.Receipt.Auth = ledger.AuthSignature
			return call
		}},
		{"not from any CA that org1", func(n *network) *checktest.Call { return n.call(stranger, "basic", nil) }},
		{"not from any CA that org2", func(n *network) *checktest.Call {
			return n.Aborted(n.call(n.user, "basic", func(c *ledger.Claims) { c.Sender = "org2" }))
		}},
	} {
		n := newNetwork(t)
		call := test.forge(n)
		if call.Receipt.Status == ledger.StatusExecuted && n.getsVote(call) {
			t.Errorf("%s: a validator voted for it", test.fault)
		}
		n.Commit(call)
		err := n.audit()
		if _, isFault := errors.AsType[*check.Fault](err); !isFault || !strings.Contains(err.Error(), test.fault) {
			t.Errorf("got %v, want a fault that says %q", err, test.fault)
		}
	}
}

func (n *network) admitter() *admit.Admitter {
	opened := n.Open(len(n.Blocks))
	return &admit.Admitter{Chain: opened, Interpreter: n.Interpreter, Engine: must(engine.New(n.t.Context(),
		engine.Config{MaxAttempts: 1}, engine.Parts{
			Chain: opened, Interpreter: n.Interpreter, Containers: n.Containers, Machine: machine.Real{},
			Votes: quorum.NewVoteCollector(opened, machine.Real{}), Key: checktest.Key("executor"),
			ExecutionTimeout: time.Minute,
		}, service.Env{
			Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
			Now: func() time.Time { return n.Now },
		}))}
}

func codeOf(err error) string {
	if refusal, refused := errors.AsType[*problem.Problem](err); refused {
		return refusal.Code
	}
	return must("admitted", err)
}

func TestAdmissionTakesNothingInAnEnvelopeOnTrust(t *testing.T) {
	n, ctx := newNetwork(t), t.Context()
	ad, colleague := n.admitter(), n.ca.Issue("User2", fabricca.Options{})
	proposal, signature := n.user.Propose(fabric.DefaultChannel, "basic", "Put")
	must(ad.Propose(ctx, proposal, signature))
	edited := func(edit func(*ledger.Claims)) []byte { return n.envelope(proposal, signature, edit) }
	for want, payload := range map[string][]byte{
		"wrong_ledger":          edited(func(c *ledger.Claims) { c.Ledger = "staging" }),
		"invalid_identity":      edited(func(c *ledger.Claims) { c.Sender = "org2" }),
		"chaincode_only":        edited(func(c *ledger.Claims) { c.Actions[0].Contract = "other" }),
		"malformed_transaction": edited(func(c *ledger.Claims) { c.Exp += 3600 }),
		"invalid_signature":     n.envelope(proposal, colleague.Sign(proposal), nil),
	} {
		if got := codeOf(ad.Envelope(ctx, payload, n.user.Sign(payload)).Err); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	payload := edited(nil)
	if got := codeOf(ad.Envelope(ctx, payload, colleague.Sign(payload)).Err); got != "invalid_signature" {
		t.Errorf("a colleague's signature: %s", got)
	}
	bodies := []string{n.submit(n.user, payload).Transaction.Body}
	if got := codeOf(must(ad.Signed(ctx, bodies, false, admit.Idempotency{}))[0].Err); got != "invalid_signature" {
		t.Errorf("as an account's transaction: %s", got)
	}
	n.Now = n.Now.Add(fabric.TimeWindow + time.Minute)
	if _, err := ad.Propose(ctx, proposal, signature); codeOf(err) != "proposal_time" {
		t.Errorf("an old proposal: %v", err)
	}
	n.Now = n.Now.Add(fabric.TimeWindow)
	if got := codeOf(ad.Envelope(ctx, payload, n.user.Sign(payload)).Err); got != "expired" {
		t.Errorf("an old envelope: %s", got)
	}
}

func TestAnEnvelopeIsGoodOnceAlsoAtAnotherExecutor(t *testing.T) {
	const secret = "the-secret-price"
	for name, test := range map[string]struct {
		transient map[string][]byte
		sealed    bool
	}{
		"public": {}, "transient data": {transient: map[string][]byte{"price": []byte(secret)}},
		"a sealed response": {sealed: true},
	} {
		n, ctx := newNetwork(t), t.Context()
		first, standby := n.admitter(), n.admitter()
		proposal, signature := n.user.Propose(fabric.DefaultChannel, "basic", "Put",
			client.WithTransient(test.transient))
		request := must(first.Propose(ctx, proposal, signature))
		payload := must(first.Endorse(request, ok, test.sealed))
		admission := standby.Envelope(ctx, payload, n.user.Sign(payload))
		must(0, admission.Err)
		usedUp := func() {
			_, err := standby.Propose(ctx, proposal, signature)
			id, _, found, _ := standby.FindByTxID(ctx, string(request.Nonce))
			if codeOf(err) != "nonce_used" || !found || id != admission.ID ||
				codeOf(standby.Envelope(ctx, payload, n.user.Sign(payload)).Err) != "nonce_used" {
				t.Errorf("%s: the id is found as %s, and a second proposal gets %v", name, id, err)
			}
		}
		usedUp()
		running, stop := context.WithCancel(ctx)
		var engine sync.WaitGroup
		engine.Go(func() { _ = standby.Engine.Run(running) })
		standby.Engine.Await(ctx, admission.Job)
		usedUp()
		entry := must(standby.Chain.Store.Transaction(ctx, admission.ID)).Entry()
		stop()
		engine.Wait()
		_, receipt, err := entry.Open()
		if must(receipt, err).Error != nil || (entry.Body != "") != (name == "public") ||
			strings.Contains(string(entry.Receipt), secret) {
			t.Errorf("%s: the block has the body %q and the receipt %s", name, entry.Body, entry.Receipt)
		}
	}
}
