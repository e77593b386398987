package sim

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/builtin"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/machine"
)

// recoveryTime is how long a world may take to end everything once the faults have stopped. It is
// less than a transaction's lifetime, so that expiry cannot hide one that is stuck.
const recoveryTime = ledger.DefaultLifetime / 2

const (
	admin       = "admin"
	adminAPIKey = "ind1_admin_00"
)

var (
	contractNames  = []string{"a", "b", "c"}
	validatorNames = []string{"v1", "v2", "v3", "v4"}

	executorKey, adminKey = keyOf("executor"), keyOf(admin)
	ledgerID              = ledger.ID(keyfile.Public(executorKey))

	// builtins is slow to make, so each world takes an interpreter apart from it.
	builtins = sync.OnceValue(func() *interpret.Interpreter { return must(builtin.Interpreter(ledgerID)) })
)

func keyOf(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

func credentialOf(name string) ledger.Credential {
	return ledger.PublicKeyCredential(keyfile.Public(keyOf(name)))
}

// must is for what cannot fail in a world that works.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// world is one ledger, from its genesis until all its work has ended.
type world struct {
	*loop
	shape
	// outside is where clients run. No fault strikes it.
	outside *process
	ctx     context.Context
	end     context.CancelFunc

	interpreter *interpret.Interpreter
	database    *database
	active      *executor // the newest, which may be starting or have crashed
	deposed     *executor // the one before, if a failover left it running
	validators  []*validatorNode

	auditor *replica
	model   *model
	// requests are all that clients have made. A script's Request is an index into it.
	requests []*request
	nonces   int

	faulty   bool
	rates    [faultKinds]float64
	injected FaultCounts
}

// shape is what differs between worlds, apart from their faults.
type shape struct {
	config           engine.Config
	executionTimeout time.Duration
	cacheBytes       int
	keys             int // of each contract
	clients          int
	burst            int // the most requests that a client makes at once
	hasValidators    bool
	needsFlood       bool         // until checkStarvation has run
	firstRules       ledger.Rules // the ledger is raised to the newest while faults strike
	sdks             map[string]sdk
	confidential     bool // some calls are private
	sealedValidators map[string][]string
}

func newWorld(seed uint64, number int, trace io.Writer) *world {
	l := newLoop(seed, number, trace)
	w := &world{loop: l, outside: l.newProcess(), interpreter: builtins().Apart()}
	w.ctx, w.end = context.WithCancel(context.Background())
	w.interpreter.Stopwatch = w.outside.Now
	w.shape = shape{
		config: engine.Config{MaxAttempts: 1 + w.IntN(4), Breaker: breaker.Config{
			MaxFailures: pick(l, 1, 3, 10), ResetTimeout: w.between(50*time.Millisecond, time.Second),
			ExponentialBackoffFactor: 2, MaxResetTimeout: 2 * time.Second, ContractOpeningLimit: pick(l, 1, 2, 5),
		}},
		executionTimeout: pick(l, 400*time.Millisecond, 2*time.Second),
		cacheBytes:       pick(l, 0, 8<<10, 256<<10),
		keys:             2 + w.IntN(6), clients: 1 + w.IntN(4), burst: pick(l, 1, 4, 12),
		hasValidators: w.chance(0.25), firstRules: ledger.NewestRules, sdks: map[string]sdk{},
		needsFlood: w.chance(0.2),
	}
	sdks := []sdk{plainSDK, exactSDK, exactSDK, generousSDK, vagueSDK}
	if w.chance(0.15) {
		// The first rules hash the keys that a contract says it used, so it must say so exactly.
		w.firstRules, sdks = ledger.FirstRules, []sdk{plainSDK, exactSDK}
	}
	for _, name := range contractNames {
		w.sdks[name] = pick(l, sdks...)
	}
	w.chooseSealing()
	w.chooseRates()
	w.database, w.model = &database{Store: memstore.New()}, newModel(w)
	return w
}

// live is the world's whole story.
func (w *world) live() {
	w.tell("the world is %+v", w.shape)
	w.auditor = newAuditor(w)
	w.startExecutor()
	w.setUp()

	clients := machine.NewGroup(w.outside)
	for range w.clients {
		clients.Go(w.useContracts)
	}
	clients.Go(w.administer)
	clients.Go(w.raiseRules)
	w.disturb(w.between(2*time.Second, 10*time.Second))

	w.tell("the faults have stopped")
	awaited := "the clients to be answered"
	w.outside.Go(func() {
		if machine.Sleep(w.ctx, w.outside, recoveryTime) {
			w.fail(Liveness, "it has waited %s for %s%s", recoveryTime, awaited, w.active.describePending())
		}
	})
	clients.Wait()
	for _, stage := range []struct {
		awaited string
		reached func() bool
	}{
		{"the pending transactions to end", w.nothingIsPending},
		{"every contract to run a call", w.contractsWork},
		{"the scheduled actions to run", func() bool { return len(w.model.scheduled) == 0 && w.nothingIsPending() }},
		{"a flood to end", w.floodHasEnded},
		{"the last block to be checked and irreversible", w.allAgree},
	} {
		awaited = stage.awaited
		for !stage.reached() {
			w.outside.Wait(200 * time.Millisecond)
		}
	}
	w.checkPromises()
	w.checkStoredState()
	awaited = "every goroutine to end"
	w.end()
}

// setUp makes the first blocks, without faults.
func (w *world) setUp() {
	for !w.active.isServing() {
		w.outside.Wait(time.Millisecond)
	}
	actions := []ledger.Action{system.Accounts("genesis", ledger.Genesis{
		ExecutorKey: keyfile.Public(executorKey), RecoveryKey: keyfile.Public(keyOf("recovery")),
		AdminKeys: []ledger.Credential{ledger.APIKeyCredential(adminAPIKey), credentialOf(admin)},
	})}
	if w.firstRules > ledger.FirstRules {
		actions = append(actions, system.Ledger("upgrade", system.Upgrade{Rules: w.firstRules}))
	}
	genesis := ledger.Vouch(w.claims(ledger.SystemAccount, time.Minute, actions...))
	job := &engine.Job{Request: interpret.Request{Transaction: genesis, Auth: ledger.AuthGenesis}}
	w.active.engine.Submit(job)
	w.active.engine.Await(w.ctx, job)

	if w.hasValidators {
		w.appointValidators()
	}
	var deploy []ledger.Action
	for _, name := range contractNames {
		definition := w.anyPolicy()
		definition.Image, definition.ImageHash, definition.ABI = "sim", "sha256:"+strings.Repeat("0", 64), contractABI
		if w.confidential {
			definition.ABI = confidentialABI
			definition.SealedValidators = new(append([]string{}, w.sealedValidators[name]...))
		}
		deploy = append(deploy, system.Contracts("create", system.CreateContract{Name: name, Definition: definition}))
	}
	w.mustExecute(deploy...)
}

func (w *world) appointValidators() {
	var actions []ledger.Action
	for _, name := range validatorNames {
		w.validators = append(w.validators, startValidator(w, name))
		actions = append(actions, system.Accounts("create", system.CreateAccount{
			Name: name, Keys: []ledger.Credential{credentialOf(name)},
			Roles: []ledger.Grant{{Role: ledger.RoleValidator}},
		}))
	}
	w.mustExecute(actions...)
}

func (w *world) anyPolicy() system.Definition {
	if !w.hasValidators {
		return system.Definition{Policy: ledger.PolicyAny}
	}
	return pick(w.loop,
		system.Definition{Policy: ledger.PolicyAny}, system.Definition{Policy: ledger.PolicyMajority},
		system.Definition{Policy: ledger.PolicyMajorityWithOneOf, Validators: validatorNames[:1]})
}

func (w *world) newNonce() ledger.Nonce {
	w.nonces++
	return ledger.Nonce(fmt.Sprint(w.nonces))
}

func (w *world) claims(sender string, lifetime time.Duration, actions ...ledger.Action) ledger.Claims {
	return ledger.Claims{
		Ledger: ledgerID, Sender: sender, Nonce: w.newNonce(), Actions: actions,
		Exp: float64(w.outside.Now().Add(lifetime).Unix()),
	}
}

// nothingIsPending also waits out a deposed executor, whose ballots keep validators from the new one.
func (w *world) nothingIsPending() bool {
	return w.active.isServing() && (w.deposed == nil || !w.deposed.isServing()) &&
		len(w.active.engine.ListPending("", 0, 1)) == 0
}

// contractsWork enables the contracts that were left disabled, and tries each.
func (w *world) contractsWork() bool {
	for _, name := range contractNames {
		if w.model.disabled[name] {
			w.execute(system.Contracts("update", system.UpdateContract{Name: name, Enable: true}))
		}
		probe := w.newRequest(call{Contract: name, Script: script{Op: opMix, Key: "k0"}})
		w.send(probe)
		if probe.receipt == nil || probe.receipt.Status != ledger.StatusExecuted {
			return false
		}
	}
	return true
}

func (w *world) allAgree() bool {
	head := w.auditor.head()
	for _, v := range w.validators {
		if v.replica == nil || v.replica.head() != head {
			return false
		}
	}
	return w.active.chain.Tip().Irreversible == head
}
