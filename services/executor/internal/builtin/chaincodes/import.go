package chaincodes

import (
	"context"
	"crypto/sha256"
	"maps"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// discardPage keeps a page of the largest values within what a transaction may read and delete.
const discardPage = min(ledger.MaxReadBytes, ledger.MaxOverwrittenBytes)/ledger.MaxValueBytes - 4

func loadImport(c *contract.Context, status fabric.ImportStatus) (state fabric.Import, err error) {
	if _, err := c.Get(fabric.ImportKey(c.Receiver), &state); err != nil || state.Status == status {
		return state, err
	}
	return state, ledger.Refuse("invalid_import/none", c.Receiver, status)
}

func importChunk(c *contract.Context, chunk fabric.Chunk) error {
	state, err := loadImport(c, fabric.ImportOpen)
	if err != nil {
		return err
	}
	if fabric.ChunkDigest(sha256.Sum256(chunk.Records), chunk.Next) != state.Next {
		return ledger.Refuse("invalid_import/chunk", c.Receiver)
	}
	var records []fabric.Record
	if err := jsonx.UnmarshalStrict(chunk.Records, &records); err != nil {
		return ledger.Refuse("invalid_args/form", jsonx.Explain(err))
	}
	target, definition, err := load(c)
	if err != nil {
		return err
	}
	for i, record := range records {
		writes, err := record.Writes(target, definition)
		if err != nil {
			return ledger.Refuse("invalid_import/record", i+1, err)
		}
		maps.Copy(c.Writes, writes)
	}
	step := fabric.ImportStep{Next: chunk.Next, Records: int64(len(records))}
	c.Inline = append(c.Inline, system.Contracts("import_step", step))
	return nil
}

func discard(c *contract.Context, _ struct{}) error {
	if _, err := loadImport(c, fabric.ImportDiscarding); err != nil {
		return err
	}
	items, err := c.Reader.Range(c.Ctx, ledger.Range{Contract: c.Receiver}, discardPage)
	for _, item := range items {
		c.Delete(own(c, item.Key))
	}
	if len(items) < discardPage {
		c.Inline = append(c.Inline, system.Contracts("import_step", fabric.ImportStep{}))
	}
	return err
}

// supply takes only what has the hash that is on the ledger, so whoever sends it can change nothing.
func supply(c *contract.Context, args fabric.Supply) error {
	target, definition, err := load(c)
	if err != nil {
		return err
	}
	if target.Importing {
		return ledger.Refuse("import_unfinished", c.Receiver)
	}
	for i, given := range args.Values {
		collection, key := definition.Collection(given.Collection), fabric.HashKey(given.Collection, given.Key)
		var hashed fabric.HashedValue
		if collection != nil {
			if _, err := c.Get(own(c, key.Key()), &hashed); err != nil {
				return err
			}
		}
		if hashed.Hash != sha256.Sum256(given.Value) {
			return ledger.Refuse("invalid_import/value", i+1)
		}
		if err := seal(c, collection, given); err != nil {
			return err
		}
	}
	return nil
}

func seal(c *contract.Context, collection *fabric.Collection, given fabric.PrivateValue) error {
	stored, err := fabric.StoredKey(fabric.PrivatePrefix(collection.Name), given.Key)
	if err != nil {
		return err
	}
	// Anybody may send this, so it must not rewrite what a call has written.
	if held, err := c.Get(own(c, stored), nil); err != nil || held {
		return err
	}
	audience, err := collection.Audience(c.Ctx, func(_ context.Context, key ledger.Key) (value jsonx.Raw, err error) {
		_, err = c.Get(key, &value)
		return value, err
	})
	if err != nil {
		return err
	}
	c.PutFor(audience, own(c, stored), nil)
	c.Writes[stored] = fabric.StoredValue(given.Value) // byte for byte, which encoding it again would not keep
	if collection.BlocksToLive > 0 {
		c.PutFor(ledger.Nobody, own(c, fabric.HashKey(collection.Name, given.Key).NameKey()), stored)
	}
	return nil
}
