package ledger

import (
	"bytes"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ErasureContract is the built-in contract that erases sealed parts.
const ErasureContract = "sys.erasure"

// PurgeAction is the action of ErasureContract whose receipt makes every node erase parts. Its args are a PurgeArgs.
const PurgeAction = "purge"

// Purge names parts of one transaction by their numbers.
type Purge struct {
	ID       Hash  `json:"id"`
	BlockNum int64 `json:"block_num"`
	Position int64 `json:"position"`
	Parts    []int `json:"parts"`
	// Nameless are the writes among Parts that lose their keys' names too.
	Nameless []int `json:"nameless,omitempty"`
}

// Apply returns a copy of the transaction's parts as the purge leaves them.
func (p *Purge) Apply(parts Parts) Parts {
	erased := parts.Erase(p.Parts)
	for _, number := range p.Nameless {
		if number >= 0 && number < len(erased) && erased[number].Kind == PartWrite && erased[number].IsErased() {
			hash, _ := erased[number].hash(nil)
			erased[number] = Part{Hash: hash, Gone: true}
		}
	}
	return erased
}

// Names reports whether a leaf is that of the purge's transaction. A store asks this of the one at Position.
func (p *Purge) Names(leaf []byte) bool {
	_, rest, _ := bytes.Cut(leaf, []byte(`"id":"`))
	return bytes.HasPrefix(rest, []byte(p.ID.String()))
}

// PurgeArgs are public, so that a node which sees nothing else can follow them.
type PurgeArgs struct {
	// Erasure is the request that is being served, and Done marks its last purge.
	Erasure      Hash    `json:"erasure"`
	Transactions []Purge `json:"transactions"`
	Done         bool    `json:"done,omitzero"`
}

// Purges returns the parts that a transaction erases. It needs no more than the leaf.
func Purges(r *Receipt) (purges []Purge) {
	if r.Sender != SystemAccount || r.Status != StatusExecuted {
		return nil
	}
	for i := range r.Actions {
		if action := &r.Actions[i]; action.Receiver == ErasureContract && action.Action == PurgeAction {
			var args PurgeArgs
			_ = jsonx.Unmarshal(action.Args, &args) // the contract has read them
			purges = append(purges, args.Transactions...)
		}
	}
	return purges
}
