// Package erasures is the built-in contract sys.erasure. A request only records the wish, since no contract can
// read a key's history. The executor then finds the parts, and names them in purges that every node follows.
package erasures

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

//go:embed abi.json
var abi []byte

// New returns the contract.
func New() *contract.Builtin {
	return &contract.Builtin{
		Name: ledger.ErasureContract, ABI: abi, Concerns: concerned,
		Actions: map[string]contract.Handler{
			"request":          contract.Typed(request),
			ledger.PurgeAction: contract.Typed(purge),
		},
	}
}

// concerned lets an erasure take its key's name out of the proposal that asked for it.
func concerned(args jsonx.Raw) string {
	var request system.ErasureRequest
	_ = jsonx.Unmarshal(args, &request) // the proposal refuses args that do not fit
	return request.Contract
}

func request(c *contract.Context, args system.ErasureRequest) error {
	if (args.Key == "") == (args.Transaction == ledger.Hash{}) {
		return ledger.Refuse("invalid_args/erasure")
	}
	if err := ledger.CheckAnyKey(args.Key); args.Key != "" && err != nil {
		return ledger.Refuse("invalid_key", err)
	}
	name := cmp.Or(args.Contract, c.Sender)
	if err := requireAuthority(c, name); err != nil {
		return err
	}
	if args.Key == "" {
		if err := requireSealedBy(c, args.Transaction, name); err != nil {
			return err
		}
	}
	erasure := system.Erasure{
		Version: ledger.FormatVersion, ID: c.TransactionID, Contract: name, Requester: c.Sender, Time: c.Time,
		Transaction: c.TransactionID, Place: c.Place,
	}
	if c.Place > 0 {
		erasure.ID = sha256.Sum256(binary.BigEndian.AppendUint32(c.TransactionID[:], uint32(c.Place)))
	}
	c.Put(system.ErasureKey(erasure.ID), erasure)
	c.Put(system.OpenErasureKey(erasure.ID), erasure.ID)
	c.Emit("erasure_requested", erasure)
	c.Return(erasure)
	return nil
}

func requireAuthority(c *contract.Context, name string) error {
	var record ledger.Contract
	if err := c.Require("contract", name, ledger.ContractKey(name), &record); err != nil {
		return err
	}
	if record.Confidential {
		c.Concerns = name // also if it is refused, so that the key in its args can be erased
	}
	switch {
	case c.Sender != name && c.Sender != record.Owner:
		return ledger.Refuse("not_owner/erasure", record.Owner, name)
	case !record.Confidential:
		return ledger.Refuse("not_confidential/erasure", name)
	case c.Sender != name && record.Policy != ledger.PolicyAny:
		return c.Govern()
	}
	return nil
}

func requireSealedBy(c *contract.Context, id ledger.Hash, name string) error {
	receipt, err := c.Reader.Transaction(c.Ctx, id)
	if err == nil && (receipt == nil || !slices.Contains(receipt.SealedBy, name)) {
		return ledger.Refuse("unknown_transaction/erasure", id, name)
	}
	return err
}

// purge can check no more than what is public. So an executor erases only what a contract has sealed, and only
// while that contract has a request open.
func purge(c *contract.Context, args ledger.PurgeArgs) error {
	if !c.SignedByLedger(ledger.ExecutorKeyID) {
		return ledger.Refuse("ledger_key_required", c.Action)
	}
	var erasure system.Erasure
	found, err := c.Get(system.ErasureKey(args.Erasure), &erasure)
	if err != nil {
		return err
	}
	if !found || erasure.Done {
		return ledger.Refuse("unknown_erasure", args.Erasure)
	}
	for _, named := range args.Transactions {
		if err := requireSealedBy(c, named.ID, erasure.Contract); err != nil {
			return err
		}
	}
	// The last purge names only the request, and the proposals that led to it.
	if erasure.Done = args.Done; !args.Done {
		erasure.Purged += len(args.Transactions)
	}
	c.Put(system.ErasureKey(erasure.ID), erasure)
	if args.Done {
		c.Delete(system.OpenErasureKey(erasure.ID))
		c.Emit("erasure_done", erasure)
	}
	return nil
}
