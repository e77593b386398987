// Package quorum is the executor's side of the talk with validators: it gathers their votes on
// guarded calls and their cosignatures on checkpoints. Validators come to ask, so that they need no
// address of their own.
package quorum

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Ballot asks a validator to repeat one batch of calls. It has only those that the validator may vote on.
type Ballot struct {
	Version int `json:"v"`
	// Num rises with each ballot, across terms too.
	Num int64 `json:"ballot"`
	// Block is the committed block on whose state the calls ran.
	Block int64     `json:"block_num"`
	Time  time.Time `json:"time"`
	Items []Item    `json:"calls"`
}

// Item is one call of a ballot.
type Item struct {
	Body  string      `json:"transaction"`
	Auth  ledger.Auth `json:"auth"`
	KeyID string      `json:"key_id,omitzero"`
	Seed  ledger.Hash `json:"seed"`
	// Private is set if the transaction is to be one of its receipt's sealed parts.
	Private bool `json:"private,omitzero"`
	// Result is the ResultDigest of the executor's receipt.
	Result ledger.Hash `json:"result"`
}

// Reply is one validator's vote.
type Reply struct {
	// Results are the digests that the validator agrees with, in the ballot's order.
	Results []byte `json:"results"`
	// Signature is of the ledger.Vote with those results.
	Signature []byte `json:"signature"`
	// Differs is the validator's own receipt for the first call on which it disagrees. Its later
	// calls saw other writes, so where they differ that shows nothing.
	Differs jsonx.Raw `json:"differs,omitzero"`
	// Lacks names a contract on whose calls it cannot vote, since it lacks some of its sealed values.
	Lacks string `json:"lacks,omitzero"`
}

// Cosignatures are what a validator sends at a time.
type Cosignatures struct {
	Items []Cosignature `json:"items"`
}

// Cosignature is a validator's line for the checkpoint of a block.
type Cosignature struct {
	BlockNum int64  `json:"block_num"`
	Line     string `json:"line"`
}
