package replay

import (
	"bytes"
	"context"
	"net/http"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	maxForkBytes = 64 << 20
	// keyOverhead is what a key costs in memory beside its bytes and its value's.
	keyOverhead = 100
)

// fork holds the keys in which a cumulative replay's state differs from the recorded one. A nil
// fork never differs.
type fork struct {
	values map[ledger.Key]jsonx.Raw // nil where only the recorded state has the key
	bytes  int
}

func (f *fork) differs() bool { return f != nil && len(f.values) > 0 }

func (f *fork) over(past contract.Reader) contract.Reader {
	if !f.differs() {
		return past
	}
	return forked{past, f.values}
}

// follow moves on by one transaction, which ran on past and wrote one thing then and another now.
func (f *fork) follow(ctx context.Context, past contract.Reader, recorded, replayed []ledger.Write) error {
	if f == nil {
		return nil
	}
	for then, now := range pairWrites(recorded, replayed) {
		key := keyOf(then, now)
		theirs, err := valueAfter(ctx, past, key, then)
		if err != nil {
			return err
		}
		ours, err := valueAfter(ctx, f.over(past), key, now)
		if err != nil {
			return err
		}
		if old, held := f.values[key]; held {
			delete(f.values, key)
			f.bytes -= keyOverhead + len(key.Key) + len(old)
		}
		if !bytes.Equal(ours, theirs) {
			f.values[key] = ours
			f.bytes += keyOverhead + len(key.Key) + len(ours)
		}
	}
	if f.bytes > maxForkBytes {
		return problem.New(http.StatusUnprocessableEntity, "limit_exceeded",
			"the replayed state differs by more than %d MB; replay fewer blocks, or not cumulatively", maxForkBytes>>20)
	}
	return nil
}

func valueAfter(ctx context.Context, before contract.Reader, key ledger.Key, write *ledger.Write) (jsonx.Raw, error) {
	if write != nil {
		return write.Stored(), nil
	}
	values, err := before.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

type forked struct {
	contract.Reader
	values map[ledger.Key]jsonx.Raw
}

func (v forked) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	values, err := v.Reader.Get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		if value, differs := v.values[key]; differs {
			values[i] = value
		}
	}
	return values, nil
}

func (v forked) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	below := func(limit int) ([]contract.Item, error) { return v.Reader.Range(ctx, keys, limit) }
	return contract.ChangesIn(keys, v.values).Over(below, limit)
}
