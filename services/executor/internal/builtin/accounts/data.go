package accounts

import (
	"net/http"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/system"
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
		return ledger.Refuse(http.StatusBadRequest, "invalid_value", "a data entry cannot be null; delete it instead")
	case len(args.Value) > maxDataValueBytes:
		return ledger.Refuse(http.StatusRequestEntityTooLarge, "value_too_large", "a data entry has at most %d bytes, not %d", maxDataValueBytes, len(args.Value))
	}
	c.Put(key, args.Value)
	c.Emit("data_set", dataEvent{c.Sender, args})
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
		return ledger.Refuse(http.StatusNotFound, "unknown_data_entry", "account %q has no data entry %q", c.Sender, args.Key)
	}
	c.Delete(key)
	c.Emit("data_deleted", dataEvent{c.Sender, args})
	return nil
}

func ownDataKey(c *contract.Context, key string) (ledger.Key, error) {
	if key == "" || len(key) > maxDataKeyBytes {
		return ledger.Key{}, ledger.Refuse(http.StatusBadRequest, "invalid_key", "a data entry's key has 1 to %d bytes, not %d", maxDataKeyBytes, len(key))
	}
	if err := ledger.CheckKey(key); err != nil {
		return ledger.Key{}, ledger.Refuse(http.StatusBadRequest, "invalid_key", "%v", err)
	}
	return ledger.DataKey(c.Sender, key), c.RequireAccount(c.Sender, nil)
}
