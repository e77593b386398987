// Package catalog keeps a searchable copy of the ledger's accounts, contracts, groups and so on. It is
// made from blocks alone, and any number of replicas may keep it together.
package catalog

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/postgres"
)

// Kind is what a record describes. Its keys in the ledger's state begin with it and a colon.
type Kind string

// The kinds.
const (
	Accounts  Kind = "account"
	Contracts Kind = "contract"
	Groups    Kind = "group"

	Organisations Kind = "organisation"
	// Proposals are named so that the newest comes first.
	Proposals Kind = "proposal"
)

// Erase drops the payload of an item that the ledger shows as erased.
type Erase func(ctx context.Context, group string, hash ledger.Hash) error

// Catalog is one replica's hold on the copy.
type Catalog struct {
	pool   postgres.DB
	ledger *client.Client
	erase  Erase

	mu sync.Mutex
	// seen is the newest block that the copy is known to reflect, and saved the newest that progress named.
	seen, saved int64
	// moved is closed when they change.
	moved chan struct{}
}

// New returns a catalog, which is kept up by Follow.
func New(pool postgres.DB, client *client.Client, erase Erase, metrics prometheus.Registerer) *Catalog {
	c := &Catalog{pool: pool, ledger: client, erase: erase, moved: make(chan struct{})}
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "indenture_registry_block", Help: "The newest block that the registry's lists reflect.",
	}, func() float64 {
		seen, _, _ := c.position()
		return float64(seen)
	})
	return c
}

func (c *Catalog) position() (seen, saved int64, moved <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen, c.saved, c.moved
}

func (c *Catalog) moveTo(seen, saved int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.moved)
	c.seen, c.saved, c.moved = seen, saved, make(chan struct{})
}
