package chain

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// DedupKey is a hash that only one transaction may have: of a sender with a nonce, or with an
// idempotency key.
type DedupKey = [16]byte

// Idempotency ties a transaction to the request that made it.
type Idempotency struct {
	Scope   DedupKey
	Request ledger.Hash
}

// Original is the transaction that has a DedupKey. Request is zero where the key is a nonce.
type Original struct{ ID, Request ledger.Hash }

// Pending is a transaction that outlasted its caller's wait.
type Pending struct {
	Transaction *ledger.Transaction
	Auth        ledger.Auth
	KeyID       string
	Idempotency *Idempotency
	AcceptedAt  time.Time
}

// Committed is a transaction in a block. Lists leave its Body empty.
type Committed struct {
	Position, BlockNum int64
	Leaf               []byte
	Body               string
	// BlockTime is set only for a read that asks for it.
	BlockTime time.Time
}

// Revision is one value that a key has had. A nil Value is a deletion.
type Revision struct {
	Value     jsonx.Raw   `json:"value"`
	BlockNum  int64       `json:"block_num"`
	BlockTime time.Time   `json:"block_time"`
	Position  int64       `json:"position"`
	ID        ledger.Hash `json:"id"`
}

// Cosigned is a checkpoint that bears the signatures which make its block irreversible.
type Cosigned struct {
	BlockNum   int64
	Checkpoint string
}
