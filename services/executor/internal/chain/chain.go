// Package chain is a ledger as one process holds it: its store, its state and its newest blocks.
// The executor extends it with blocks that it seals, a validator with blocks that it has checked.
package chain

import (
	"context"
	"crypto/ed25519"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Chain is safe for concurrent use, but one goroutine extends it.
type Chain struct {
	ID    string
	Store Store
	State *state.State
	// Log is the Merkle log up to the last block that was sealed or checked.
	Log ledger.Log
	// Machine does the waiting. Open sets machine.Real, which may be replaced before any other use.
	Machine machine.Machine
	// OnOutage, if set, hears of each failed write that will be tried again.
	OnOutage func(error)

	writer Writer
	groups memberships

	mu     sync.Mutex
	tip    Tip
	moved  chan struct{}
	recent recentBlocks
	// watchers hear of each block before anybody else does.
	watchers []func(*Block)
}

// Tip is how far a chain has come.
type Tip struct {
	// Head has no entries. Its Num is 0 before block 1.
	Head         *ledger.Block
	Irreversible int64
	// Cosigned is the newest checkpoint that validators made irreversible, or nil.
	Cosigned *Cosigned
	// Rules are those of the next block.
	Rules      ledger.Rules
	Validators []ledger.Validator
	// ValidatorsSince is the block that made the set. It cannot speak for earlier ones.
	ValidatorsSince int64
	// ExecutorKeys is empty until the first key has been replaced.
	ExecutorKeys ledger.ExecutorKeys
	// Erasures counts the blocks of this term that ran sys.erasure.
	Erasures int64
	// Gaps are the contracts of which this node lacks sealed parts.
	Gaps Gaps
	// Moved is closed when there is a newer tip.
	Moved <-chan struct{}
}

// Open begins a term, which fences off every earlier one.
func Open(ctx context.Context, db Store, ledgerID string, cacheBytes int) (*Chain, error) {
	c := &Chain{ID: ledgerID, Store: db, Machine: machine.Real{}, moved: make(chan struct{})}
	var err error
	c.writer, err = db.Begin(ctx, ledgerID)
	if err != nil {
		return nil, err
	}
	c.tip.Head, err = db.Head(ctx)
	if err != nil {
		return nil, err
	}
	c.tip.Irreversible, err = db.Irreversible(ctx)
	if err != nil {
		return nil, err
	}
	c.tip.Cosigned, err = db.NewestCosigned(ctx)
	if err != nil {
		return nil, err
	}
	c.Log, err = ledger.OpenLog(c.tip.Head.Size, db.Hashes(ctx))
	if err != nil {
		return nil, err
	}
	c.State = state.New(db, c.tip.Head.Size, cacheBytes)
	stored, err := db.Versions(ctx, []ledger.Key{ledger.RulesKey})
	if err != nil {
		return nil, err
	}
	c.tip.Rules, err = ledger.DecodeRules(stored[0].Value)
	if err != nil {
		return nil, err
	}
	c.tip.ExecutorKeys, err = executorKeysIn(ctx, db, c.tip.Head.Size)
	if err != nil {
		return nil, err
	}
	c.tip.Gaps, err = db.Gaps(ctx)
	if err != nil {
		return nil, err
	}
	set, _, err := db.History(ctx, ledger.ValidatorsKey, c.tip.Head.Size, 1)
	if err == nil && len(set) > 0 && set[0].Value != nil {
		c.tip.ValidatorsSince, err = set[0].BlockNum, jsonx.Unmarshal(set[0].Value, &c.tip.Validators)
	}
	return c, err
}

// Epoch numbers the term.
func (c *Chain) Epoch() int64 { return c.writer.Epoch() }

// Read decodes one key of a view, and reports whether it exists.
func Read(ctx context.Context, view contract.Reader, key ledger.Key, out any) (bool, error) {
	values, err := view.Get(ctx, key)
	if err != nil || values[0] == nil {
		return false, err
	}
	return true, jsonx.Unmarshal(values[0], out)
}

// Contract returns a contract's committed record, or nil.
func (c *Chain) Contract(ctx context.Context, name string) (record *ledger.Contract, err error) {
	view := c.State.Durable()
	defer view.Close()
	_, err = Read(ctx, view, ledger.ContractKey(name), &record)
	return record, err
}

// Tip returns the newest tip.
func (c *Chain) Tip() Tip {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current()
}

// Durable opens a snapshot of the committed state, and returns the tip that it belongs to.
func (c *Chain) Durable() (*state.Snapshot, Tip) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.State.Durable(), c.current()
}

// Watch has each further block shown to a function once it is durable. That must be quick, and not use the chain.
func (c *Chain) Watch(committed func(*Block)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = append(c.watchers, committed)
}

// Await returns the first tip that is reached, or the newest one when ctx ends.
func (c *Chain) Await(ctx context.Context, reached func(Tip) bool) (Tip, bool) {
	for {
		tip := c.Tip()
		if reached(tip) {
			return tip, true
		}
		const moved = 0
		if c.Machine.Wait(machine.Forever, tip.Moved, ctx.Done()) != moved {
			return tip, false
		}
	}
}

// Seal makes the next block of entries that have been applied to the state.
func (c *Chain) Seal(entries []Entry, votes []ledger.Vote, executor ed25519.PrivateKey) *Block {
	parent := c.Tip().Head
	block := &Block{Entries: entries, Votes: votes, LogHashes: make([]byte, 0, (2*len(entries)+8)*len(ledger.Hash{}))}
	block.Header = ledger.Header{
		Version: ledger.FormatVersion, Ledger: c.ID, Num: parent.Num + 1, Previous: parent.ID, Time: parent.Time,
		First: parent.Size,
	}
	for _, entry := range entries {
		block.LogHashes = c.Log.Append(block.LogHashes, entry.Leaf)
		if entry.Receipt.Time.After(block.Time) {
			block.Time = entry.Receipt.Time
		}
	}
	block.Size, block.Root = c.Log.Size(), c.Log.Root()
	block.ID, block.Checkpoint = block.Hash(), block.Header.Checkpoint().Sign(executor)
	return block
}

// Commit stores the next block, and only then shows it. It rides out outages of the store. After an
// error the term is over: nothing that ran on top of the block may be kept.
func (c *Chain) Commit(ctx context.Context, block *Block) error {
	if block.Gaps != nil { // first, since a gap that is not yet there does no harm
		if err := c.Store.SaveGaps(ctx, block.Gaps); err != nil {
			return err
		}
	}
	if err := c.store(ctx, block); err != nil {
		return err
	}
	published := block.Published()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.State.Committed(block.Size)
	c.groups.follow(block)
	for _, watch := range c.watchers {
		watch(block)
	}
	if block.ranErasure() {
		c.recent.erase(block.Purges())
		c.tip.Erasures++
	}
	c.recent.add(published)
	c.tip.Head = &ledger.Block{Header: block.Header, ID: block.ID, Checkpoint: block.Checkpoint}
	if block.Gaps != nil {
		c.tip.Gaps = block.Gaps
	}
	unguarded := len(c.tip.Validators) == 0
	last := block.Entries[len(block.Entries)-1].Receipt
	c.tip.Rules = last.Rules
	if set, changed := ValidatorsAfter(last); changed {
		c.tip.Validators, c.tip.ValidatorsSince = set, block.Num
	}
	c.tip.ExecutorKeys = ExecutorKeysAfter(c.tip.ExecutorKeys, last, block.Num)
	if unguarded || len(c.tip.Validators) == 0 {
		c.tip.Irreversible = block.Num
	}
	c.announce()
	return nil
}

// ValidatorsAfter returns the set that a receipt writes, if it does. Such a receipt ends its block,
// so that the set at the parent block is the one that every transaction saw.
func ValidatorsAfter(receipt *ledger.Receipt) (set []ledger.Validator, changed bool) {
	i := slices.IndexFunc(receipt.Writes, func(write ledger.Write) bool { return write.Key == ledger.ValidatorsKey })
	if i >= 0 && !jsonx.IsNull(receipt.Writes[i].Value) {
		_ = jsonx.Unmarshal(receipt.Writes[i].Value, &set) // only sys.accounts writes it
	}
	return set, i >= 0
}

// Finalize stores a checkpoint that enough validators have cosigned, and only then shows it.
func (c *Chain) Finalize(ctx context.Context, cosigned Cosigned) error {
	if err := c.Store.SaveCosigned(ctx, cosigned); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if cosigned.BlockNum > c.tip.Irreversible {
		c.tip.Irreversible, c.tip.Cosigned = cosigned.BlockNum, &cosigned
		c.announce()
	}
	return nil
}

func (c *Chain) current() Tip {
	tip := c.tip
	tip.Moved = c.moved
	return tip
}

func (c *Chain) announce() {
	close(c.moved)
	c.moved = make(chan struct{})
}
