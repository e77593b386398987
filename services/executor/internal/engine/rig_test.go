package engine_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/builtin"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

const patience = time.Minute

// rig is an engine on real Postgres. Its contracts "a" and "b" run the test's own functions, so that
// a test can stop one in the middle.
type rig struct {
	*engine.Engine
	t       *testing.T
	url     string
	config  engine.Config
	timeout time.Duration
	chain   *chain.Chain
	stop    func() error
	scripts sync.Map
	count   atomic.Int64
	ahead   atomic.Int64 // of the real clock
}

func newRig(t *testing.T, change ...func(*engine.Config)) *rig {
	t.Parallel()
	r := &rig{t: t, url: pgtest.URL(t), timeout: patience,
		config: engine.Config{MaxAttempts: 3, Breaker: breaker.Config{
			MaxFailures: 10, ResetTimeout: time.Hour, ExponentialBackoffFactor: 2, MaxResetTimeout: time.Hour,
			ContractOpeningLimit: 5,
		}}}
	for _, apply := range change {
		apply(&r.config)
	}
	r.start()
	genesis := r.job(system.Accounts("genesis", ledger.Genesis{
		ExecutorKey: keyfile.Public(checktest.Key("executor")), RecoveryKey: keyfile.Public(checktest.Key("recovery")),
		AdminKeys: []ledger.Credential{ledger.APIKeyCredential(checktest.AdminAPIKey)},
	}), system.Ledger("upgrade", system.Upgrade{Rules: ledger.NewestRules}))
	genesis.Auth, genesis.Sender = ledger.AuthGenesis, ledger.SystemAccount
	r.Submit(genesis)
	r.want(genesis, ledger.StatusExecuted)
	r.want(r.send(checktest.Deploy("a", ledger.PolicyAny), checktest.Deploy("b", ledger.PolicyAny)),
		ledger.StatusExecuted)
	return r
}

// start begins a term, as an executor does once the one before has lost its lease.
func (r *rig) start() {
	ctx, cancel := context.WithCancel(context.Background())
	db, err := pgstore.Open(ctx, r.url)
	r.must(err)
	_, err = db.Pool.Exec(ctx, "UPDATE lease SET expires_at = '-infinity'")
	r.must(err)
	_, err = db.HoldLease(ctx, "", time.Hour)
	r.must(err)
	key := checktest.Key("executor")
	// a cache so small that reads reach Postgres
	r.chain, err = chain.Open(ctx, db, ledger.ID(keyfile.Public(key)), 4096)
	r.must(err)
	interpreter, err := builtin.Interpreter(r.chain.ID)
	r.must(err)
	now := func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }
	started, err := engine.New(ctx, r.config,
		engine.Parts{
			Chain: r.chain, Interpreter: interpreter, Containers: r, Key: key, ExecutionTimeout: r.timeout,
			Votes: quorum.NewVoteCollector(r.chain, machine.Real{}), Machine: machine.Real{}, CheckInvariants: true,
		},
		service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: now})
	r.must(err)
	ended := make(chan error, 1)
	go func() { ended <- started.Run(ctx) }()
	stop := sync.OnceValue(func() error {
		cancel()
		defer db.Close()
		return <-ended
	})
	r.Engine, r.stop = started, stop
	r.t.Cleanup(func() { _ = stop() })
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	perform := contract.Typed(func(c *contract.Context, args struct{ Script int64 }) error {
		if script, found := r.scripts.Load(args.Script); found {
			return script.(contract.Handler)(c)
		}
		return nil
	})
	return (&contract.Builtin{
		Actions: map[string]contract.Handler{"do": perform, "migrate": perform, ledger.ConstructorAction: perform},
	}).Run(ctx, target, run)
}

// do makes an action that runs a function as a contract.
func (r *rig) do(name string, script contract.Handler) ledger.Action {
	number := r.count.Add(1)
	r.scripts.Store(number, script)
	return checktest.Action(name, "do", map[string]int64{"Script": number})
}

func (r *rig) job(actions ...ledger.Action) *engine.Job {
	claims := ledger.Claims{Ledger: r.chain.ID, Sender: "admin", Nonce: ledger.NewNonce(),
		Exp: float64(r.Now().Unix() + 600), Actions: actions}
	return &engine.Job{
		Request: interpret.Request{Transaction: ledger.Vouch(claims), Auth: ledger.AuthAPIKey,
			KeyID: ledger.APIKeyCredential(checktest.AdminAPIKey).ID},
	}
}

func (r *rig) send(actions ...ledger.Action) *engine.Job {
	r.t.Helper()
	job := r.job(actions...)
	if refusals := r.Submit(job); refusals != nil {
		r.t.Fatal(refusals[0])
	}
	return job
}

func (r *rig) await(what string, signal <-chan struct{}) {
	r.t.Helper()
	select {
	case <-signal:
	case <-time.After(patience):
		r.t.Fatalf("gave up waiting for %s; pending: %+v", what, r.ListPending("", 0, 10))
	}
}

func (r *rig) want(job *engine.Job, status ledger.Status) *ledger.Receipt {
	r.t.Helper()
	r.await("a transaction", job.Done())
	receipt := job.Outcome().Receipt
	if receipt.Status != status {
		r.t.Fatalf("the transaction is %s (%v), want %s", receipt.Status, receipt.Error, status)
	}
	return receipt
}

// set commits values of the contract "a".
func (r *rig) set(values map[string]int) {
	r.t.Helper()
	r.want(r.send(r.do("a", func(c *contract.Context) error {
		for name, value := range values {
			c.Put(key(name), value)
		}
		return nil
	})), ledger.StatusExecuted)
}

// wantStored reads Postgres, past all that the engine holds.
func (r *rig) wantStored(name, want string) {
	r.t.Helper()
	versions, err := r.chain.Store.Versions(r.t.Context(), []ledger.Key{key(name)})
	r.must(err)
	if got := string(versions[0].Value); got != want {
		r.t.Errorf("%s is stored as %q, want %q", name, got, want)
	}
}

func key(name string) ledger.Key {
	if owner, rest, found := strings.Cut(name, "/"); found {
		return ledger.Key{Contract: owner, Key: rest}
	}
	return ledger.Key{Contract: "a", Key: name}
}

func get(c *contract.Context, name string) (value int) {
	if _, err := c.Get(key(name), &value); err != nil {
		panic(err)
	}
	return value
}

func result(receipt *ledger.Receipt) (value int) {
	_ = jsonx.Unmarshal(receipt.Result, &value)
	return value
}

// halt stops the first attempt that comes to it, until the test lets it go.
type halt struct {
	reached, released chan struct{}
	passes            atomic.Int64
}

func newHalt() *halt { return &halt{reached: make(chan struct{}), released: make(chan struct{})} }

func (h *halt) pass(c *contract.Context) {
	if h.passes.Add(1) == 1 {
		close(h.reached)
		select {
		case <-h.released:
		case <-c.Ctx.Done():
		}
	}
}

// during sends a transaction, does something while it is halted, and lets it go on.
func (r *rig) during(h *halt, meanwhile func(), actions ...ledger.Action) *engine.Job {
	r.t.Helper()
	job := r.send(actions...)
	r.await("the halt", h.reached)
	meanwhile()
	close(h.released)
	return job
}
