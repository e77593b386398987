package admit_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// rig is an admitter whose engine runs only once the test says so.
type rig struct {
	*admit.Admitter
	t      *testing.T
	source *checktest.Chain
}

const (
	aliceAPIKey  = "ind1_alice_00"
	readerAPIKey = "ind1_alice_01"
)

// newRig makes the contract open, and the account alice. She has the public keys alice, second and
// reader, and two API keys. Those named reader are read-only.
func newRig(t *testing.T) *rig {
	source := checktest.New(t)
	reader, apiReader := checktest.Credential("reader"), ledger.APIKeyCredential(readerAPIKey)
	reader.ReadOnly, apiReader.ReadOnly = true, true
	alice := system.Accounts("create", system.CreateAccount{Name: "alice", Keys: []ledger.Credential{
		ledger.APIKeyCredential(aliceAPIKey), checktest.Credential("alice"), checktest.Credential("second"),
		reader, apiReader,
	}})
	source.Commit(source.Signed("admin", alice, checktest.Deploy("open", ledger.PolicyAny)))
	opened := source.Open(len(source.Blocks))
	sequencer, err := engine.New(t.Context(), engine.Config{MaxAttempts: 1}, engine.Parts{
		Chain: opened, Interpreter: source.Interpreter, Containers: source.Containers, Machine: machine.Real{},
		Votes: quorum.NewVoteCollector(opened, machine.Real{}), Key: checktest.Key("executor"),
		ExecutionTimeout: time.Minute,
	}, service.Env{
		Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
		Now: func() time.Time { return source.Now },
	})
	if err != nil {
		t.Fatal(err)
	}
	admitter := &admit.Admitter{
		Chain: opened, Interpreter: source.Interpreter, Engine: sequencer, NewNonce: ledger.NewNonce,
	}
	return &rig{admitter, t, source}
}

// pendingAndDurable runs a check while a job is pending, and again once it has left the engine.
func (r *rig) pendingAndDurable(job *engine.Job, check func()) {
	check()
	ctx, stop := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { _ = r.Engine.Run(ctx) })
	r.Engine.Await(ctx, job)
	if job.Outcome() == nil || r.Engine.Find(job.ID) != nil {
		r.t.Fatal("the transaction is still pending")
	}
	check()
}

func (r *rig) claims(value string) ledger.Claims { return r.source.Claims("alice", set(value)...) }

func (r *rig) send(bodies ...string) []admit.Admission {
	r.t.Helper()
	admissions, err := r.Signed(r.t.Context(), bodies, len(bodies) > 1, admit.Idempotency{})
	if err != nil {
		r.t.Fatal(err)
	}
	return admissions
}

func set(value string) []ledger.Action { return []ledger.Action{checktest.Set("open", "k", value)} }

func signed(claims ledger.Claims, key string) string {
	return ledger.Sign(claims, checktest.Key(key)).Body
}

func codeOf(err error) string {
	if refusal, refused := errors.AsType[*problem.Problem](err); refused {
		return refusal.Code
	}
	if err != nil {
		return err.Error()
	}
	return "admitted"
}

var alice = auth.Identity{Account: "alice", KeyID: ledger.APIKeyCredential(aliceAPIKey).ID}

func TestEachTransactionOfABatchIsAdmittedOrRefusedByItself(t *testing.T) {
	r := newRig(t)
	with := func(change func(*ledger.Claims)) string {
		claims := r.claims("1")
		change(&claims)
		return signed(claims, "alice")
	}
	cases := []struct{ body, want string }{
		{signed(r.claims("1"), "alice"), "admitted"},
		{signed(r.claims("1"), "second"), "admitted"},
		{signed(r.claims("1"), "reader"), "read_only_key"},
		{signed(r.claims("1"), "admin"), "invalid_signature"},
		{ledger.Vouch(r.claims("1")).Body, "invalid_signature"},
		{"not a transaction", "malformed_transaction"},
		{with(func(c *ledger.Claims) { c.Sender = "nobody" }), "invalid_signature"},
		{with(func(c *ledger.Claims) { c.Ledger = "another" }), "wrong_ledger"},
		{with(func(c *ledger.Claims) { c.Exp = float64(r.source.Now.Unix()) }), "expired"},
		{with(func(c *ledger.Claims) { c.Actions[0].Contract = "absent" }), "unknown_contract"},
		{with(func(c *ledger.Claims) { c.Actions[0].Action = "absent" }), "unknown_action"},
	}
	var bodies []string
	for _, c := range cases {
		bodies = append(bodies, c.body)
	}
	admissions := r.send(bodies...)
	for i, admission := range admissions {
		if got := codeOf(admission.Err); got != cases[i].want {
			t.Errorf("transaction %d: %s, want %s", i, got, cases[i].want)
		}
		if queued := r.Engine.Find(admission.ID) != nil; queued != (admission.Err == nil) {
			t.Errorf("transaction %d is in the engine: %v", i, queued)
		}
	}
	if got := admissions[1].Job.KeyID; got != checktest.Credential("second").ID {
		t.Errorf("the second key's transaction names the key %s", got)
	}
}

func TestANonceIsUsedOnce(t *testing.T) {
	r := newRig(t)
	first, other := r.claims("1"), r.claims("2")
	other.Nonce = first.Nonce
	batch := r.send(signed(first, "alice"), signed(other, "alice"))
	if batch[0].Err != nil || codeOf(batch[1].Err) != "nonce_used" {
		t.Fatalf("within a batch: %v, then %v", batch[0].Err, batch[1].Err)
	}
	r.pendingAndDurable(batch[0].Job, func() {
		for _, body := range []string{signed(first, "alice"), signed(other, "second")} {
			refusal, _ := errors.AsType[*problem.Problem](r.send(body)[0].Err)
			if refusal == nil || refusal.Code != "nonce_used" || refusal.ID != batch[0].ID.String() {
				t.Errorf("a second use gave %+v", refusal)
			}
		}
	})
}

func TestARefusedTransactionUsesUpNoNonce(t *testing.T) {
	r := newRig(t)
	claims := r.claims("1")
	admissions := r.send(signed(claims, "admin"), signed(claims, "alice"))
	if admissions[0].Err == nil || admissions[1].Err != nil {
		t.Errorf("got %v, then %v", admissions[0].Err, admissions[1].Err)
	}
}

func TestAnIdempotencyKeyMakesOneTransactionForEachSender(t *testing.T) {
	r, key := newRig(t), admit.Idempotency{Key: "order-1"}
	first := r.Vouch(t.Context(), alice, set(`{"a":1,"b":2}`), key)
	admin := auth.Identity{Account: "admin", KeyID: ledger.APIKeyCredential(checktest.AdminAPIKey).ID}
	if others := r.Vouch(t.Context(), admin, set("1"), key); first.Err != nil || others.Err != nil || others.Replayed {
		t.Fatalf("got %+v, and for another sender %+v", first, others)
	}
	r.pendingAndDurable(first.Job, func() {
		for _, value := range []string{`{"a":1,"b":2}`, `{"b":2,"a":1}`} {
			if again := r.Vouch(t.Context(), alice, set(value), key); !again.Replayed || again.ID != first.ID {
				t.Errorf("the repeat %s gave %+v", value, again)
			}
		}
		if got := codeOf(r.Vouch(t.Context(), alice, set("2"), key).Err); got != "idempotency_key_reused" {
			t.Errorf("another request under the key: %s", got)
		}
	})
}

func TestRepeatsThatArriveTogetherMakeOneTransaction(t *testing.T) {
	r := newRig(t)
	admissions := make([]admit.Admission, 32)
	var sending sync.WaitGroup
	for i := range admissions {
		sending.Go(func() { admissions[i] = r.Vouch(t.Context(), alice, set("1"), admit.Idempotency{Key: "k"}) })
	}
	sending.Wait()
	for _, admission := range admissions {
		if admission.Err != nil || admission.ID != admissions[0].ID {
			t.Fatalf("got %+v beside %+v", admission, admissions[0])
		}
	}
}

func TestOnlyAnAPIKeyThatMayWriteIsVouchedFor(t *testing.T) {
	r := newRig(t)
	now := func() time.Time { return r.source.Now }
	keys := admit.NewKeys(r.Chain, "the services' token", 100, now)
	for bearer, want := range map[string]string{
		aliceAPIKey:           "admitted",
		readerAPIKey:          "read_only_key",
		"the services' token": "read_only_key",
		"ind1_alice_02":       "unauthenticated",
		"":                    "unauthenticated",

		auth.WriteTokens(r.Chain.ID, "alice", checktest.Key("alice"), now)(): "signature_required",
		auth.WriteTokens(r.Chain.ID, "alice", checktest.Key("admin"), now)(): "unauthenticated",
		auth.WriteTokens("another", "alice", checktest.Key("alice"), now)():  "unauthenticated",
	} {
		caller, err := keys.Authenticate(t.Context(), bearer)
		if err == nil {
			err = r.Vouch(t.Context(), caller, set("1"), admit.Idempotency{}).Err
		}
		if got := codeOf(err); got != want {
			t.Errorf("%q: %s, want %s", bearer, got, want)
		}
	}
}
