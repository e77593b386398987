package contract

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Originals is what the Reader of a built-in contract can do besides.
type Originals interface {
	// Original returns the value that a key had when the transaction began, or nil.
	Original(ctx context.Context, key ledger.Key) (jsonx.Raw, error)
}

// GetOriginal decodes the value that a key had when the transaction began, if it had one.
func (c *Context) GetOriginal(key ledger.Key, out any) error {
	value, err := c.Reader.(Originals).Original(c.Ctx, key)
	if err != nil || value == nil {
		return err
	}
	return jsonx.Unmarshal(value, out)
}
