package chain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Store keeps a ledger durably. Package pgstore is the real one, package memstore serves tests, and
// package storetest says what both must do.
//
// A Store is safe for concurrent use. Each method tries once, and may fail with ErrUnavailable.
type Store interface {
	state.Database

	// Begin starts a term. From then on, the Writers of earlier terms fail with ErrFenced.
	Begin(ctx context.Context, ledgerID string) (Writer, error)

	// Head is Header for the newest block. Before block 1 it returns a block that is all zero.
	Head(ctx context.Context) (*ledger.Block, error)
	// Header returns a block without entries and votes, or nil.
	Header(ctx context.Context, num int64) (*ledger.Block, error)
	// Blocks returns up to limit whole blocks from a number on. It may return fewer where they are large.
	Blocks(ctx context.Context, from int64, limit int) ([]*ledger.Block, error)
	// Hashes reads the Merkle log, for ledger.OpenLog and for tlog's proofs.
	Hashes(ctx context.Context) tlog.HashReader

	// Transaction returns nil if no block holds the id.
	Transaction(ctx context.Context, id ledger.Hash) (*Committed, error)
	// TimeAt returns the time in the receipt at a position.
	TimeAt(ctx context.Context, position int64) (time.Time, error)
	// FindByDedupKeys returns the committed transactions that have any of the keys.
	FindByDedupKeys(ctx context.Context, nonces, scopes []DedupKey) (map[DedupKey]Original, error)
	// Pending returns the stored pending transactions, oldest first. The engine's queue bounds them.
	Pending(ctx context.Context) ([]Pending, error)

	// At returns the state as it stood after size transactions, which is what the one at position size saw.
	At(size int64) contract.Reader
	// History returns a page of a key's revisions below a position, newest first, and whether more follow.
	History(ctx context.Context, key ledger.Key, before int64, limit int) ([]Revision, bool, error)

	// Gaps returns those that were saved last. SaveGaps replaces them.
	Gaps(ctx context.Context) (Gaps, error)
	SaveGaps(ctx context.Context, gaps Gaps) error

	// SaveCosigned records finality. Of two checkpoints for one block, the first stays.
	SaveCosigned(ctx context.Context, cosigned Cosigned) error
	// NewestCosigned returns nil if validators have never made a block irreversible.
	NewestCosigned(ctx context.Context) (*Cosigned, error)
	// Irreversible returns the number of the newest irreversible block. Without validators every block is
	// irreversible, up to and including the one that appoints the first.
	Irreversible(ctx context.Context) (int64, error)
}

// Writer writes for one term. One goroutine uses it. A write is all or nothing, and after
// ErrUnavailable it is not known which.
type Writer interface {
	// Epoch numbers the term.
	Epoch() int64
	// Commit makes a block durable, and takes its transactions out of the pending. It refuses a wrong
	// block with ErrWrongParent, ErrStaleVersion or a *DuplicateError.
	Commit(ctx context.Context, block *Block) error
	// IsHead reports whether a block is durable and the newest. It waits for a commit that is under way.
	IsHead(ctx context.Context, id ledger.Hash) (bool, error)
	// SavePending stores transactions so that they survive a crash. It skips those that are stored already.
	SavePending(ctx context.Context, pending []Pending) error
}

// The errors of a Store.
var (
	// ErrUnavailable means that the same request may succeed later.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrOtherLedger means that the database and the keys do not belong together.
	ErrOtherLedger = errors.New("the database holds another ledger")
	// ErrFenced means that a later term has begun.
	ErrFenced = errors.New("another executor has taken over")
	// ErrWrongParent refuses a block that does not follow the newest.
	ErrWrongParent = errors.New("the head is not the parent of the block")
	// ErrStaleVersion refuses a block whose Entry.Replaced is not what is stored.
	ErrStaleVersion = errors.New("a row is not the version that was read")
)

// Unique names something that no two transactions may share.
type Unique string

// The things that are unique.
const (
	UniqueID             Unique = "id"
	UniqueNonce          Unique = "nonce"
	UniqueIdempotencyKey Unique = "idempotency key"
)

// DuplicateError refuses a block in which a transaction repeats an earlier one.
type DuplicateError struct {
	What Unique
	// Detail shows the repeated value.
	Detail string
}

func (e *DuplicateError) Error() string {
	return fmt.Sprintf("it replays the %s of an earlier transaction: %s", e.What, e.Detail)
}
