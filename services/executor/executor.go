// Package executor is the service that runs calls, orders them into blocks and holds the state. The
// same parts make a validator, which follows an executor and checks it.
package executor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/oidc"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/fabricgateway"
	"github.com/indenture/indenture/services/executor/internal/node"
	"github.com/indenture/indenture/services/executor/internal/twophase/coordinator"
	"github.com/indenture/indenture/services/executor/internal/witness"
)

// Service is an executor: the active one while it holds the lease, and otherwise a standby.
type Service struct {
	*node.Node
	env         service.Env
	store       *pgstore.Store
	config      Config
	keys        *keys
	providers   oidc.Providers
	witness     *witness.File
	coordinator *coordinator.Coordinator
	fabric      *fabricgateway.Ports
}

// Open migrates the database and reads the keys, which it makes for a new ledger.
func Open(ctx context.Context, config Config, env service.Env) (*Service, error) {
	if err := errors.Join(checkServiceToken(config.ServiceToken), config.Node.check(), config.Engine.Check(),
		config.Host.Complete(), config.Quotas.Check()); err != nil {
		return nil, err
	}
	providers, err := oidc.Load(config.Node.OIDCProviders, env)
	if err != nil {
		return nil, err
	}
	db, err := pgstore.Open(ctx, config.DatabaseURL)
	if err != nil {
		return nil, err
	}
	s := &Service{config: config, env: env, store: db, providers: providers}
	s.Node = node.New(env, db, config.AdvertiseURL, s.serveTerm)
	stored, err := db.LedgerID(ctx)
	if err == nil {
		err = s.openFolder(stored)
	}
	if err == nil {
		err = s.checkFit(ctx)
	}
	if err == nil {
		s.coordinator, err = coordinator.New(db.Pool, config.Participants, env)
	}
	if err == nil {
		s.fabric, err = fabricgateway.Listen(config.Fabric, s.AwaitRoute, env)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	s.AdvertisePorts(s.fabric.Numbers())
	return s, nil
}

// FabricAddresses returns where the Fabric Gateway listens.
func (s *Service) FabricAddresses() []string { return s.fabric.Addresses() }

// openFolder reads the keys and the newest checkpoint, or makes them for a new ledger.
func (s *Service) openFolder(storedLedgerID string) (err error) {
	if strings.HasSuffix(storedLedgerID, pgstore.Moved) {
		return pgstore.ErrMoved
	}
	dir := s.config.KeysDir
	checkpoint := filepath.Join(cmp.Or(s.config.Node.CheckpointDir, dir), witness.ExecutorFile)
	// A first start makes the checkpoint's file before the token key. So keys without that file were
	// copied from a ledger, or come from release 1.
	_, tokenErr := os.Stat(filepath.Join(dir, tokenKeyFile))
	_, checkpointErr := os.Stat(checkpoint)
	copied := tokenErr == nil && errors.Is(checkpointErr, fs.ErrNotExist) && !s.config.NewLedger
	if storedLedgerID == "" && copied {
		return node.Fatalf("the database is empty, but the keys in %s have run a ledger, so starting would sign a "+
			"second history; %s. Keys that `indenture make-keys` has just made need --new-ledger", dir,
			emptyDatabaseAdvice)
	}
	s.keys, err = openKeys(dir, storedLedgerID)
	if err != nil {
		return err
	}
	s.witness, err = witness.Open(checkpoint, s.keys.ledgerID, s.env.Log)
	if err != nil {
		return err
	}
	s.keys.token, err = keyfile.EnsureKey(filepath.Join(dir, tokenKeyFile), newTokenKey)
	return err
}
