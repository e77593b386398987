package ledger

import (
	"crypto/sha256"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Header is the hashed part of a block. Through Root it commits to every receipt up to the
// block's last, and through them to the transactions, events and writes.
type Header struct {
	Version  int       `json:"v"`
	Ledger   string    `json:"ledger"`
	Num      int64     `json:"block_num"` // from 1
	Previous Hash      `json:"previous"`  // zero in block 1
	Time     time.Time `json:"block_time"`
	First    int64     `json:"first"` // position in the log of the block's first receipt, from 0
	Size     int64     `json:"size"`  // receipts in the log once this block is added
	Root     Hash      `json:"root"`
}

// Hash returns the block's id.
func (h *Header) Hash() Hash {
	b := appendInt(make([]byte, 0, 320), `{"v":`, h.Version)
	b = appendText(b, `,"ledger":`, h.Ledger)
	b = appendInt(b, `,"block_num":`, h.Num)
	b = appendHash(b, `,"previous":`, h.Previous)
	b = appendTime(b, `,"block_time":`, h.Time)
	b = appendInt(b, `,"first":`, h.First)
	b = appendInt(b, `,"size":`, h.Size)
	return sha256.Sum256(append(appendHash(b, `,"root":`, h.Root), '}'))
}

// Block is a header with what it commits to, and the signatures that lie outside its hash.
type Block struct {
	Header
	ID Hash `json:"id"`
	// Checkpoint is a C2SP note signed by the executor.
	Checkpoint string  `json:"checkpoint"`
	Entries    []Entry `json:"transactions"`
	Votes      []Vote  `json:"votes,omitempty"`
}

// Entry is one transaction of a block.
type Entry struct {
	// Body is the compact JWS, unless that is one of the Parts. A reader that needs only receipts can have it
	// left out.
	Body string `json:"transaction,omitzero"`
	// Receipt holds the leaf's exact bytes.
	Receipt jsonx.Raw `json:"receipt"`
	// Parts are all that their holder has. Only what Viewer.Entry leaves of them may be sent out.
	Parts Parts `json:"parts,omitzero"`
}

// Update is one line of the block stream. With no block and no news it is a heartbeat.
type Update struct {
	Block *Block `json:"block,omitzero"`
	// Irreversible is the newest irreversible block among those sent so far or before the start.
	Irreversible int64 `json:"irreversible"`
	// Cosigned is the checkpoint that made it so. It comes with bodies, each time that it changes.
	Cosigned string `json:"cosigned,omitzero"`
	// Head is the newest block that the server holds.
	Head int64 `json:"head"`
}

// Result is a receipt with its place in the ledger, as the API shows it. While the status is
// pending it holds only the id and the reason.
type Result struct {
	Receipt
	BlockNum int64  `json:"block_num"`
	Position int64  `json:"position"`
	Reason   string `json:"reason,omitzero"`
}
