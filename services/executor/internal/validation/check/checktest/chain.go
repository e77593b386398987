// Package checktest is an executor for tests, which signs whatever block it is told to.
package checktest

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/builtin"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// AdminAPIKey is the API key of the account admin.
const AdminAPIKey = "ind1_admin_00"

// Key returns the private key of an account, or of "executor" or "recovery".
func Key(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

// Credential returns the public half of Key.
func Credential(name string) ledger.Credential {
	return ledger.PublicKeyCredential(keyfile.Public(Key(name)))
}

// Empty is the state.Database of a ledger of which nothing is committed.
type Empty struct{}

// Versions implements state.Database.
func (Empty) Versions(_ context.Context, keys []ledger.Key) ([]state.Version, error) {
	return make([]state.Version, len(keys)), nil
}

// Range implements state.Database.
func (Empty) Range(context.Context, ledger.Range, int) ([]contract.Item, error) { return nil, nil }

// ReceiptBefore implements state.Database.
func (Empty) ReceiptBefore(context.Context, ledger.Hash, int64) (*ledger.Receipt, error) {
	return nil, nil
}

// Revisions implements state.Database.
func (Empty) Revisions(context.Context, ledger.Key, int64, int) ([]contract.Revision, error) {
	return nil, nil
}

// Chain is a ledger in memory.
type Chain struct {
	ID          string
	Interpreter *interpret.Interpreter
	Blocks      []*ledger.Block
	// Now advances by a millisecond with each transaction.
	Now time.Time
	// Containers runs the contracts, as Puppets unless it is replaced.
	Containers contract.Runner

	t       testing.TB
	state   *state.State
	log     ledger.Log
	entries []ledger.Entry
	nonces  int
}

// Call is a transaction that has run.
type Call struct {
	*interpret.Attempt
	Transaction *ledger.Transaction
}

// New returns a ledger of one block, under the newest rules.
func New(t testing.TB) *Chain { return NewUnder(t, ledger.NewestRules) }

// NewUnder is New under any rules.
func NewUnder(t testing.TB, rules ledger.Rules) *Chain {
	executor := keyfile.Public(Key("executor"))
	c := &Chain{
		ID: ledger.ID(executor), Now: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Containers: &Puppets{},
		t: t, state: state.New(Empty{}, 0, 1<<20),
	}
	var err error
	c.Interpreter, err = builtin.Interpreter(c.ID)
	c.must(err)
	genesis := Action(ledger.AccountsContract, "genesis", ledger.Genesis{
		ExecutorKey: executor, RecoveryKey: keyfile.Public(Key("recovery")),
		AdminKeys: []ledger.Credential{ledger.APIKeyCredential(AdminAPIKey), Credential("admin")},
	})
	actions := []ledger.Action{genesis}
	if rules > ledger.FirstRules {
		actions = append(actions, system.Ledger("upgrade", system.Upgrade{Rules: rules}))
	}
	c.Commit(c.Run(&interpret.Request{
		Transaction: ledger.Vouch(c.Claims(ledger.SystemAccount, actions...)), Auth: ledger.AuthGenesis,
	}))
	return c
}

// Validators are the accounts that Governed appoints.
var Validators = []string{"v1", "v2", "v3", "v4"}

// Governed returns a ledger with Validators, the account alice, and three puppets: open has the
// policy any and guarded the policy majority, and named needs v4 too. All listen to open.
func Governed(t testing.TB) *Chain { return GovernedUnder(t, ledger.NewestRules) }

// GovernedUnder is Governed under any rules.
func GovernedUnder(t testing.TB, rules ledger.Rules) *Chain {
	c := NewUnder(t, rules)
	actions := []ledger.Action{Action(ledger.AccountsContract, "create",
		system.CreateAccount{Name: "alice", Keys: []ledger.Credential{Credential("alice")}})}
	c.Commit(c.Signed("admin", append(actions, Deploy("open", ledger.PolicyAny))...))
	c.Appoint(Validators...)
	c.Commit(c.Signed("admin", Deploy("guarded", ledger.PolicyMajority),
		Deploy("named", ledger.PolicyMajorityWithOneOf, "v4")), Validators...)
	return c
}

// Appoint makes the first validators, in a block of its own.
func (c *Chain) Appoint(names ...string) {
	var actions []ledger.Action
	for _, name := range names {
		actions = append(actions, Validator(name))
	}
	c.Commit(c.Signed("admin", actions...))
}

// Validator creates an account that validates.
func Validator(name string) ledger.Action {
	return system.Accounts("create", system.CreateAccount{
		Name: name, Keys: []ledger.Credential{Credential(name)}, Roles: []ledger.Grant{{Role: ledger.RoleValidator}},
	})
}

// Deploy creates a puppet.
func Deploy(name string, policy ledger.Policy, validators ...string) ledger.Action {
	return Action(ledger.ContractsContract, "create", system.CreateContract{Name: name, Definition: system.Definition{
		Image: "puppet", ImageHash: "sha256:" + strings.Repeat("0", 64), ABI: jsonx.Raw(puppetABI), Policy: policy,
		Validators: validators,
	}})
}

// Claims returns a transaction's claims, with a fresh nonce.
func (c *Chain) Claims(sender string, actions ...ledger.Action) ledger.Claims {
	c.nonces++
	return ledger.Claims{Ledger: c.ID, Sender: sender, Nonce: ledger.Nonce(fmt.Sprint(c.nonces)),
		Exp: float64(c.Now.Unix() + 600), Actions: actions}
}

// Signed runs a transaction that its sender has signed.
func (c *Chain) Signed(sender string, actions ...ledger.Action) *Call {
	tx := ledger.Sign(c.Claims(sender, actions...), Key(sender))
	return c.Run(&interpret.Request{Transaction: tx, Auth: ledger.AuthSignature, KeyID: Credential(sender).ID})
}

// Vouched runs a transaction that admin sent with its API key.
func (c *Chain) Vouched(actions ...ledger.Action) *Call {
	tx := ledger.Vouch(c.Claims("admin", actions...))
	return c.Run(&interpret.Request{
		Transaction: tx, Auth: ledger.AuthAPIKey, KeyID: ledger.APIKeyCredential(AdminAPIKey).ID,
	})
}

// Run runs a request on all that was added, and adds nothing.
func (c *Chain) Run(request *interpret.Request) *Call {
	c.t.Helper()
	call := c.Begin(request)
	c.must(call.Finish(c.t.Context(), c.Containers))
	return call
}

// Begin prepares an attempt on all that was added.
func (c *Chain) Begin(request *interpret.Request) *Call {
	c.Now = c.Now.Add(time.Millisecond)
	view := c.Snapshot()
	rules, err := interpret.RulesOf(c.t.Context(), view)
	c.must(err)
	attempt := c.Interpreter.Attempt(view, rules, request, c.Now)
	attempt.Blocks = contract.Blocks{Height: int64(len(c.Blocks)), Source: c}
	return &Call{attempt, request.Transaction}
}

// Header implements contract.Headers.
func (c *Chain) Header(_ context.Context, num int64) (*ledger.Block, error) {
	return c.Blocks[num-1], nil
}

// Snapshot shows all that was added, until the test ends.
func (c *Chain) Snapshot() *state.Snapshot {
	view := c.state.Latest()
	c.t.Cleanup(view.Close)
	return view
}

// Upgrade runs the executor's transaction that raises the rules.
func (c *Chain) Upgrade(rules ledger.Rules) *Call {
	claims := c.Claims(ledger.SystemAccount, system.Ledger("upgrade", system.Upgrade{Rules: rules}))
	tx := ledger.Sign(claims, Key("executor"))
	return c.Run(&interpret.Request{Transaction: tx, Auth: ledger.AuthSignature, KeyID: ledger.ExecutorKeyID})
}

// Aborted gives a call the receipt of a time-out.
func (c *Chain) Aborted(call *Call) *Call {
	c.must(call.Abort(c.t.Context(), ledger.Error{Code: "timeout", Message: "too slow"}))
	return call
}

// Add puts a call into the next block with the receipt that it has now.
func (c *Chain) Add(call *Call) *Call {
	view := c.state.Latest()
	defer view.Close()
	bases, err := view.Bases(c.t.Context(), &call.Receipt)
	c.must(err)
	leaf := call.Receipt.Append(nil)
	c.state.Apply(&call.Receipt, leaf, bases)
	c.entries = append(c.entries, ledger.Entry{
		Body: call.Receipt.PublicBody(call.Transaction), Receipt: leaf, Parts: call.Receipt.Parts,
	})
	return call
}

// Fill seals a block of count actions, which are vouched for. Nothing may read what they write: the chain's state
// does not show it, and so a large ledger takes little memory.
func (c *Chain) Fill(count int, action func(int) ledger.Action) {
	ctx, view := c.t.Context(), c.state.Latest()
	defer view.Close()
	rules, err := interpret.RulesOf(ctx, view)
	c.must(err)
	keyID := ledger.APIKeyCredential(AdminAPIKey).ID
	for i := range count {
		c.Now = c.Now.Add(time.Millisecond)
		tx := ledger.Vouch(c.Claims("admin", action(i)))
		request := &interpret.Request{Transaction: tx, Auth: ledger.AuthAPIKey, KeyID: keyID}
		attempt := c.Interpreter.Attempt(view, rules, request, c.Now)
		if err := attempt.Finish(ctx, c.Containers); err != nil {
			c.t.Fatal(err)
		}
		c.entries = append(c.entries, ledger.Entry{Body: tx.Body, Receipt: attempt.Receipt.Append(nil)})
	}
	c.Seal()
}

// Commit adds a call and seals the block, with the votes of the voters for all its calls.
func (c *Chain) Commit(call *Call, voters ...string) *ledger.Block {
	c.Add(call)
	return c.Seal(voters...)
}

// Seal ends the block, with the votes of the voters for all its calls.
func (c *Chain) Seal(voters ...string) *ledger.Block {
	block := &ledger.Block{Entries: c.entries}
	block.Header = ledger.Header{
		Version: ledger.FormatVersion, Ledger: c.ID, Num: int64(len(c.Blocks) + 1), Time: c.Now, First: c.log.Size(),
	}
	if len(c.Blocks) > 0 {
		block.Previous = c.Blocks[len(c.Blocks)-1].ID
	}
	for _, entry := range block.Entries {
		c.log.Append(nil, entry.Receipt)
	}
	block.Size, block.Root = c.log.Size(), c.log.Root()
	Sign(block)
	if len(voters) > 0 {
		block.Votes = []ledger.Vote{c.Vote(block, voters...)}
	}
	c.Blocks, c.entries = append(c.Blocks, block), nil
	return block
}

// Sign gives a block the id and the checkpoint of its header.
func Sign(block *ledger.Block) {
	block.ID, block.Checkpoint = block.Hash(), block.Header.Checkpoint().Sign(Key("executor"))
}

// Vote agrees with all of a block's results.
func (c *Chain) Vote(block *ledger.Block, voters ...string) ledger.Vote {
	vote := ledger.Vote{Version: ledger.FormatVersion, Block: block.Num - 1, Signatures: map[string][]byte{}}
	for _, entry := range block.Entries {
		receipt, err := ledger.DecodeReceipt(entry.Receipt)
		c.must(err)
		digest := receipt.ResultDigest()
		vote.Results = append(vote.Results, digest[:]...)
	}
	for _, voter := range voters {
		vote.Signatures[voter] = ed25519.Sign(Key(voter), vote.Statement(c.ID))
	}
	return vote
}

// Due runs the scheduled action of that name, once its time has come.
func (c *Chain) Due(sender, name string) *Call { return c.Run(c.Scheduled(sender, name)) }

// Scheduled returns the request of a scheduled action, and moves on to its time.
func (c *Chain) Scheduled(sender, name string) *interpret.Request {
	view := c.state.Latest()
	defer view.Close()
	values, err := view.Get(c.t.Context(), ledger.ScheduleKey(sender, name))
	c.must(err)
	var record ledger.Scheduled
	value, _ := ledger.Unseal(values[0])
	c.must(jsonx.Unmarshal(value, &record))
	if record.At.After(c.Now) {
		c.Now = record.At
	}
	return &interpret.Request{Transaction: record.Transaction(c.ID), Auth: ledger.AuthSchedule}
}

// TimeAt implements check.Past.
func (c *Chain) TimeAt(_ context.Context, position int64) (time.Time, error) {
	for _, block := range c.Blocks {
		if position < block.Size {
			receipt, err := ledger.DecodeReceipt(block.Entries[position-block.First].Receipt)
			c.must(err)
			return receipt.Time, nil
		}
	}
	return time.Time{}, fmt.Errorf("no transaction at position %d", position)
}

// History implements check.Past.
func (c *Chain) History(_ context.Context, key ledger.Key, before int64, limit int) ([]chain.Revision, bool, error) {
	var found []chain.Revision
	for _, block := range c.Blocks {
		for i, entry := range block.Entries {
			receipt, err := ledger.DecodeReceipt(entry.Receipt)
			c.must(err)
			for _, write := range receipt.Writes {
				if position := block.First + int64(i); write.Key == key && position < before {
					found = append(found, chain.Revision{Value: write.Value, Position: position})
				}
			}
		}
	}
	slices.Reverse(found)
	return found[:min(limit, len(found))], len(found) > limit, nil
}

func (c *Chain) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
