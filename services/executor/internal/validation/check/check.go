// Package check is the one place that decides whether a block is right. Validators, replicas,
// verify and import all use it. docs/concepts/validators.md says what it can and cannot know.
package check

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Config says what to check blocks with.
type Config struct {
	// Executor is the ledger's first key, which ExecutorKey reads from block 1.
	Executor    ed25519.PublicKey
	Interpreter *interpret.Interpreter
	Past        Past
	// Containers runs guarded contracts again. If it is nil, only built-in contracts are.
	Containers contract.Runner
	// RunAll has Containers run the contracts of policy any too.
	RunAll bool
	// Validator is the account of a node that is one, or may become one. It is owed the parts of the contracts
	// that name it.
	Validator string
	// Skipped, if set, hears of each sealed transaction that has passed without being run again.
	Skipped func(Skipped)
	// Voted, if set, returns what the caller learned when it voted on a transaction, or nil. If that
	// no longer fits it does no harm: the transaction is then run again.
	Voted func(id ledger.Hash) *VotedCall
}

// Past reads committed transactions.
type Past interface {
	contract.Headers
	// TimeAt returns the time in the receipt at a position.
	TimeAt(ctx context.Context, position int64) (time.Time, error)
	// History returns a page of a key's revisions below a position, newest first, and whether more follow.
	History(ctx context.Context, key ledger.Key, before int64, limit int) ([]chain.Revision, bool, error)
}

// Checker follows one chain. One goroutine uses it at a time.
type Checker struct {
	Erased Erased

	config   Config
	ledgerID string
	// replaced holds the executor's keys, once there is more than the first.
	replaced ledger.ExecutorKeys
	state    *state.State
	head     ledger.Header
	headID   ledger.Hash
	log      ledger.Log
	timeline timeline
	headers  headerCache
	lacking  chain.Gaps
}

// New returns a checker for the blocks after head, whose log and state are given. For a ledger
// that has no block yet, head and log are zero.
func New(config Config, head ledger.Header, log ledger.Log, current *state.State) *Checker {
	c := &Checker{config: config, ledgerID: ledger.ID(config.Executor), state: current, head: head, log: log}
	c.headers.source = config.Past
	c.timeline = timeline{first: head.Size, horizon: head.Time}
	if head.Num > 0 {
		c.headID = head.Hash()
	}
	return c
}

// Head returns the header of the last block that passed.
func (c *Checker) Head() ledger.Header { return c.head }

// signer returns the key that signs the next block.
func (c *Checker) signer() ed25519.PublicKey {
	if len(c.replaced) == 0 {
		return c.config.Executor
	}
	return c.replaced.Newest()
}

// pass is the check of one block.
type pass struct {
	*Checker
	block      *ledger.Block
	entries    []chain.Entry
	voted      []*VotedCall // for each entry, or nil
	log        ledger.Log
	logHashes  []byte
	view       view
	rules      ledger.Rules
	validators []ledger.Validator
	agreeing   map[ledger.Hash][]string // by result digest
	signatures signatures
	latest     time.Time // no transaction so far is later
	oldTimes   map[int64]time.Time
	scratch    []byte

	seats       *chain.Seats
	gaps        chain.Gaps
	gapsChanged bool
	skipped     []Skipped
}

// Check checks the block after the head. If it is right, Check applies it to the state and makes it
// the head; the caller then commits it. After an error nothing has changed. A wrong block gives a
// *Fault, and one under rules of a later release ledger.ErrUnknownRules.
//
// That no id, and no signer's nonce, repeats one of an earlier block is left to the unique indexes
// of the commit. So a block is known to be right only once Commit has returned.
func (c *Checker) Check(ctx context.Context, block *ledger.Block) (*chain.Block, error) {
	if err := c.CheckHeader(block); err != nil {
		return nil, err
	}
	parent := c.state.Latest()
	defer parent.Close()
	p := &pass{
		Checker: c, block: block, log: c.log, latest: c.head.Time, gaps: c.lacking,
		view: view{
			parent: parent, size: block.First,
			entries: make(map[ledger.Hash]*chain.Entry, len(block.Entries)),
		},
		agreeing: make(map[ledger.Hash][]string, len(block.Entries)), oldTimes: map[int64]time.Time{},
	}
	if err := p.decode(); err != nil {
		return nil, err
	}
	if err := p.load(ctx); err != nil {
		return nil, err
	}
	if err := p.tally(); err != nil {
		return nil, err
	}
	// A bad signature that was queued comes before whatever ended the pass.
	err := p.checkTransactions(ctx)
	if err := cmp.Or(p.checkSignatures(), err); err != nil {
		return nil, err
	}
	return p.accept(), nil
}

// accept moves the checker past a block that is right.
func (p *pass) accept() *chain.Block {
	c, block := p.Checker, p.block
	for i, entry := range p.entries {
		c.state.Apply(entry.Receipt, entry.Leaf, entry.Replaced)
		c.Erased.Add(block.Num, block.First+int64(i), entry.Receipt)
	}
	c.head, c.headID, c.log = block.Header, block.ID, p.log
	c.replaced = chain.ExecutorKeysAfter(c.replaced, p.entries[len(p.entries)-1].Receipt, block.Num)
	c.timeline.add(p.entries)
	checked := &chain.Block{
		Header: block.Header, ID: block.ID, Checkpoint: block.Checkpoint,
		LogHashes: p.logHashes, Entries: p.entries, Votes: block.Votes,
	}
	if p.gapsChanged {
		c.lacking, checked.Gaps = p.gaps, p.gaps
	}
	if c.config.Skipped != nil {
		for _, skipped := range p.skipped {
			c.config.Skipped(skipped)
		}
	}
	return checked
}

// load reads, with one query, the keys that the block is known to need.
func (p *pass) load(ctx context.Context) error {
	keys, loaded := make([]ledger.Key, 0, 5*len(p.entries)), make(map[ledger.Key]state.Version, 5*len(p.entries))
	want := func(key ledger.Key) {
		if _, wanted := loaded[key]; !wanted {
			keys, loaded[key] = append(keys, key), state.Version{}
		}
	}
	want(ledger.ValidatorsKey)
	want(ledger.RulesKey)
	for i, entry := range p.entries {
		for _, write := range entry.Receipt.Writes {
			want(write.Key)
		}
		if p.voted[i] == nil {
			want(ledger.AccountKey(entry.Transaction.Sender))
			continue
		}
		for key := range p.voted[i].Reads.Values {
			want(key)
		}
	}
	versions, err := p.view.parent.ManyVersions(ctx, keys...)
	if err != nil {
		return err
	}
	for i, key := range keys {
		loaded[key] = versions[i]
	}
	p.view.loaded = loaded
	for i := range p.entries {
		entry := &p.entries[i]
		entry.Replaced = make([]state.Version, len(entry.Receipt.Writes))
		for j, write := range entry.Receipt.Writes {
			entry.Replaced[j] = loaded[write.Key]
		}
	}
	p.rules, err = interpret.RulesOf(ctx, &p.view)
	if err != nil {
		return err
	}
	_, err = p.view.decode(ctx, ledger.ValidatorsKey, &p.validators)
	p.seats = chain.SeatsOf(p.config.Validator, p.validators, p.view.parent)
	return err
}

func (p *pass) checkTransactions(ctx context.Context) error {
	for i := range p.entries {
		if err := p.checkTransaction(ctx, &p.entries[i], p.voted[i]); err != nil {
			return err
		}
		p.view.add(&p.entries[i])
	}
	return nil
}

func appendWritten(keys []ledger.Key, receipt *ledger.Receipt) []ledger.Key {
	for _, write := range receipt.Writes {
		keys = append(keys, write.Key)
	}
	return keys
}
