// Package owners knows which accounts of the ledger have lost all their keys.
package owners

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

const (
	// timeout bounds how long a silent ledger holds up trading elsewhere, and rest how soon it may again.
	timeout = 3 * time.Second
	rest    = 5 * time.Second
	// maxCatchUp is the number of blocks past which reading all accounts again is the quicker way.
	maxCatchUp      = 10_000
	maxKnown        = 1_000_000
	concurrentReads = 8
)

var errCaughtUp = errors.New("caught up")

// Keys remembers what it has read of each account, until a block writes to that account.
type Keys struct {
	client *client.Client

	mutex   sync.Mutex
	revoked map[ledger.Key]bool
	// block is the last whose writes are accounted for.
	block    int64
	failure  error
	failedAt time.Time
}

// New returns one that knows nothing yet.
func New(client *client.Client) *Keys {
	return &Keys{client: client, revoked: map[ledger.Key]bool{}}
}

// Revoked says of each account whether it has no key that can write without limits, as of the newest block.
func (k *Keys) Revoked(ctx context.Context, accounts []string) (map[string]bool, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if time.Since(k.failedAt) < rest {
		return nil, k.failure
	}
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := k.catchUp(bounded); err != nil {
		if ctx.Err() == nil {
			k.failure, k.failedAt = err, time.Now()
		}
		return nil, err
	}
	err := k.readUnknown(bounded, accounts)
	answers := make(map[string]bool, len(accounts))
	for _, name := range accounts {
		if revoked, known := k.revoked[ledger.AccountKey(name)]; known {
			answers[name] = revoked
		}
	}
	return answers, err
}

// catchUp forgets the accounts that have changed since the last call.
func (k *Keys) catchUp(ctx context.Context) error {
	info, err := k.client.Info(ctx)
	if err != nil {
		return err
	}
	head := info.Head.Num
	if behind := head - k.block; len(k.revoked) == 0 || len(k.revoked) > maxKnown || behind < 0 || behind > maxCatchUp {
		k.revoked, k.block = map[ledger.Key]bool{}, head
	}
	if k.block == head {
		return nil
	}
	stream := client.Stream{From: k.block + 1, Prefix: ledger.AccountsContract, Sparse: true}
	err = k.client.Follow(ctx, stream, func(update ledger.Update) error {
		if update.Block == nil {
			return nil
		}
		for _, entry := range update.Block.Entries {
			var receipt struct {
				Writes []ledger.Key `json:"writes"`
			}
			if err := jsonx.Unmarshal(entry.Receipt, &receipt); err != nil {
				return err
			}
			for _, write := range receipt.Writes {
				delete(k.revoked, write)
			}
		}
		k.block = update.Block.Num
		if k.block >= head {
			return errCaughtUp
		}
		return nil
	})
	if errors.Is(err, errCaughtUp) {
		return nil
	}
	return err
}

func (k *Keys) readUnknown(ctx context.Context, accounts []string) error {
	var unknown []string
	for _, name := range accounts {
		if _, known := k.revoked[ledger.AccountKey(name)]; !known {
			unknown = append(unknown, name)
		}
	}
	slices.Sort(unknown)
	var group errgroup.Group
	var mutex sync.Mutex
	group.SetLimit(concurrentReads)
	for _, name := range slices.Compact(unknown) {
		group.Go(func() error {
			var account ledger.Account
			if _, err := k.client.State(ctx, ledger.AccountKey(name), &account); err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			k.revoked[ledger.AccountKey(name)] = !account.HasLastingKey(true)
			return nil
		})
	}
	return group.Wait()
}
