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
	// Parts are all that the store holds. If the JWS is among them, Body is empty.
	Parts ledger.Parts
	// BlockTime is set only for a read that asks for it.
	BlockTime time.Time
}

// Entry returns it as a block holds it.
func (c Committed) Entry() ledger.Entry {
	return ledger.Entry{Body: c.Body, Receipt: c.Leaf, Parts: c.Parts}
}

// Revision is one value that a key has had, whoever may see it. A nil Value is a deletion, unless it is Erased.
type Revision struct {
	Value     jsonx.Raw   `json:"value"`
	BlockNum  int64       `json:"block_num"`
	BlockTime time.Time   `json:"block_time"`
	Position  int64       `json:"position"`
	ID        ledger.Hash `json:"id"`
	// These are as in a ledger.Write.
	Audience  ledger.Audience `json:"audience,omitzero"`
	Erased    bool            `json:"erased,omitzero"`
	Former    ledger.Audience `json:"-"`
	WasPublic bool            `json:"-"`
}

// Write returns what was written, but for the key.
func (r Revision) Write() ledger.Write {
	return ledger.Write{
		Value: r.Value, Audience: r.Audience, Erased: r.Erased, Former: r.Former, WasPublic: r.WasPublic,
	}
}

// With returns the revision with a write's value and audience.
func (r Revision) With(write ledger.Write) Revision {
	r.Value, r.Audience, r.Erased = write.Value, write.Audience, write.Erased
	r.Former, r.WasPublic = write.Former, write.WasPublic
	if jsonx.IsNull(r.Value) {
		r.Value = nil
	}
	return r
}

// Cosigned is a checkpoint that bears the signatures which make its block irreversible.
type Cosigned struct {
	BlockNum   int64
	Checkpoint string
}
