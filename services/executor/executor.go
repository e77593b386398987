// Package executor is the service that runs calls, orders them into blocks and holds the state. The
// same parts make a validator, which follows an executor and checks it.
package executor

import (
	"context"
	"errors"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/internal/service"
	"github.com/indenture/indenture/services/executor/internal/coordinator"
	"github.com/indenture/indenture/services/executor/internal/store"
)

// A standby takes over within leaseDuration and one leaseInterval of the holder's last renewal.
const (
	leaseInterval = 500 * time.Millisecond
	leaseDuration = 2500 * time.Millisecond
)

// Service is an executor: the active one while it holds the lease, and otherwise a standby.
type Service struct {
	config Config
	env    service.Env
	store  *store.Store
	keys   keys
	door   door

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
	s := &Service{config: config, env: env, store: db}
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

// Routes implements service.Service.
func (s *Service) Routes(router chi.Router) { router.Handle("/*", &s.door) }

// Ready implements service.Service.
func (s *Service) Ready(context.Context) error { return s.door.ready() }

// Run implements service.Service. It keeps asking for the lease, and serves a term while it has it.
func (s *Service) Run(ctx context.Context) error {
	defer s.store.Close()
	ticker := time.NewTicker(leaseInterval)
	defer ticker.Stop()
	var current *term
	defer func() {
		current.end()
		releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseInterval)
		defer cancel()
		_ = s.store.ReleaseLease(releasing) // it runs out anyway
	}()
	for {
		asked := time.Now()
		lease, err := s.holdLease(ctx)
		switch {
		case err != nil:
			s.door.explain(err)
		case !lease.Held:
			if current != nil {
				s.env.Log.Warn("another executor has taken over; standing by", "url", lease.URL)
			}
			current.stop()
			s.door.forwardTo(lease.URL, asked.Add(leaseDuration))
			current = current.end()
		default:
			if current.isOver(lease.Epoch) {
				if current.end(); current != nil && errors.Is(current.err, store.ErrOtherLedger) {
					return current.err
				}
				current = s.beginTerm(ctx)
			}
			s.door.extend(asked.Add(leaseDuration))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

func (s *Service) holdLease(ctx context.Context) (store.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*leaseDuration)
	defer cancel()
	return s.store.HoldLease(ctx, s.config.AdvertiseURL, leaseDuration)
}
