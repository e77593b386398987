package accounts

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	maxDataKeyBytes   = 256
	maxDataValueBytes = 64 << 10
)

type dataEvent struct {
	Account string `json:"account"`
	system.Data
}

func setData(c *contract.Context, args system.Data) error {
	key, err := ownDataKey(c, args.Key)
	switch {
	case err != nil:
		return err
	case jsonx.IsNull(args.Value):
		return ledger.Refuse("invalid_value")
	case len(args.Value) > maxDataValueBytes:
		return ledger.Refuse("value_too_large", maxDataValueBytes, len(args.Value))
	}
	c.Put(key, args.Value)
	c.Emit("data_set", dataEvent{c.Sender, args})
	if args.Key == requestedKeyEntry {
		return noteRequest(c)
	}
	return nil
}

func deleteData(c *contract.Context, args system.Data) error {
	key, err := ownDataKey(c, args.Key)
	if err != nil {
		return err
	}
	found, err := c.Get(key, nil)
	if err != nil {
		return err
	}
	if !found {
		return ledger.Refuse("unknown_data_entry", c.Sender, args.Key)
	}
	c.Delete(key)
	c.Emit("data_deleted", dataEvent{c.Sender, args})
	return nil
}

func ownDataKey(c *contract.Context, key string) (ledger.Key, error) {
	if key == "" || len(key) > maxDataKeyBytes {
		return ledger.Key{}, ledger.Refuse("invalid_key/data_length", maxDataKeyBytes, len(key))
	}
	if err := ledger.CheckKey(key); err != nil {
		return ledger.Key{}, ledger.Refuse("invalid_key/data", err)
	}
	return ledger.DataKey(c.Sender, key), c.RequireAccount(c.Sender, nil)
}
