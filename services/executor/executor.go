// Package executor is the service that runs calls, orders them into blocks and holds the state. The
// same parts make a validator, which follows an executor and checks it.
package executor

import (
	"context"
	"errors"

	"github.com/indenture/indenture/internal/service"
	"github.com/indenture/indenture/services/executor/internal/coordinator"
	"github.com/indenture/indenture/services/executor/internal/store"
)

// Service is an executor: the active one while it holds the lease, and otherwise a standby.
type Service struct {
	node
	config      Config
	keys        keys
	coordinator *coordinator.Coordinator
}

// Open migrates the database and reads the keys, which it makes for a new ledger.
func Open(ctx context.Context, config Config, env service.Env) (*Service, error) {
	if err := errors.Join(checkServiceToken(config.ServiceToken), config.Node.check(), config.Engine.Check(), config.Host.Complete()); err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, config.DatabaseURL)
	if err != nil {
		return nil, err
	}
	s := &Service{config: config, node: node{env: env, store: db, advertiseURL: config.AdvertiseURL}}
	s.serve = s.serveTerm
	stored, err := db.LedgerID(ctx)
	if err == nil {
		s.keys, err = openKeys(config.KeysDir, stored)
	}
	if err == nil {
		s.coordinator, err = coordinator.New(db.Pool, config.Participants, env)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return s, nil
}
