package access

import (
	"context"
	"net/http"
	"sync"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
)

// ErrNoKeys ends the deliveries of an account that can no longer read the ledger.
var ErrNoKeys = problem.New(http.StatusConflict, "owner_has_no_keys",
	"all of the owner's keys were revoked, but for any that expire; once it has a lasting key again, check the sink "+
		"and resume the subscription")

// Owners knows the accounts whose subscriptions one replica delivers. A subscription is its account's
// and not one key's, so rotating a key ends nothing.
type Owners struct {
	ledger *client.Client

	mutex   sync.Mutex
	watches map[*watch]struct{}
}

type watch struct {
	account string
	since   int64
	end     context.CancelCauseFunc
}

// NewOwners returns one that watches nobody yet.
func NewOwners(source *client.Client) *Owners {
	return &Owners{ledger: source, watches: map[*watch]struct{}{}}
}

// Check fails with ErrNoKeys unless the account has one that does not expire.
func (o *Owners) Check(ctx context.Context, name string) error {
	var account ledger.Account
	if _, err := o.ledger.State(ctx, ledger.AccountKey(name), &account); err != nil {
		return err
	}
	if !account.HasLastingKey(false) {
		return ErrNoKeys
	}
	return nil
}

// Watch returns a context that ends with ErrNoKeys before any block that takes the account's last key
// is published. The caller ends ctx when it is done.
func (o *Owners) Watch(ctx context.Context, account string) (context.Context, error) {
	info, err := o.ledger.Info(ctx)
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancelCause(ctx)
	added := &watch{account: account, since: info.Head.Num, end: end}
	o.mutex.Lock()
	o.watches[added] = struct{}{}
	o.mutex.Unlock()
	context.AfterFunc(ctx, func() {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		delete(o.watches, added)
	})
	// Looking after the watch is listed leaves no moment at which a revocation goes unseen.
	if err := o.Check(ctx, account); err != nil {
		end(err)
		return nil, context.Cause(ctx)
	}
	return ctx, nil
}

// Inspect ends the watches of the accounts that a block leaves without a key.
func (o *Owners) Inspect(block *ledger.Block) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if len(o.watches) == 0 {
		return
	}
	for name, account := range writtenAccounts(block) {
		if account.HasLastingKey(false) {
			continue
		}
		for watching := range o.watches {
			// An older block, seen while catching up, may be from before the account had keys again.
			if watching.account == name && block.Num > watching.since {
				watching.end(ErrNoKeys)
			}
		}
	}
}
