// Package dev is `indenture dev`: Postgres, the services and the bundled contracts behind one address.
package dev

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/app/bundled"
	"github.com/indenture/indenture/internal/app/demo"
	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/copier"
	"github.com/indenture/indenture/services/events"
	"github.com/indenture/indenture/services/executor"
	"github.com/indenture/indenture/services/registry"
)

const (
	adminAccount = "admin"
	pollInterval = 10 * time.Millisecond
)

// Config holds dev's own settings, and its services'.
type Config struct {
	Data            string `env:"INDENTURE_DATA" default:".indenture" placeholder:"DIR" help:"The folder for keys and the database."`
	daemon.Endpoint `embed:""`
	Database        string          `name:"database-url" env:"INDENTURE_DATABASE_URL" placeholder:"URL" help:"Use this database, and start no Postgres."`
	PostgresPort    int             `env:"INDENTURE_POSTGRES_PORT" placeholder:"PORT" help:"Let the private Postgres also listen on this loopback port, for Grafana or a BI tool."`
	PostgresCacheMB int             `env:"INDENTURE_POSTGRES_CACHE_MB" default:"256" help:"Memory for the private Postgres's cache, in MB. Its log may take four times as much disk, or 2 GB. A ledger of millions of transactions is faster with 2048."`
	Bundled         bundled.Runtime `env:"INDENTURE_BUNDLED" default:"auto" enum:"auto,containers,processes" help:"How the bundled contracts run: containers, processes, or auto, which is containers where an engine answers."`
	Demo            bool            `env:"INDENTURE_DEMO" help:"Keep the ledger busy with payments, a market maker, a leader and a follower."`
	Validators      uint            `env:"INDENTURE_VALIDATORS" placeholder:"N" help:"Have at least this many validators, up to 16. Four can lose one."`
	Profiling       bool            `hidden:""` // for bench --profile
	daemon.Logging  `embed:"" set:"log_format=text"`

	Executor executor.Config  `embed:"" group:"Executor"`
	Registry registry.Options `embed:"" group:"Registry"`
	Events   events.Options   `embed:"" group:"Events"`
	Copier   copier.Options   `embed:"" group:"Copier"`
}

// Validate is called by kong.
func (c *Config) Validate() error {
	if c.Validators > maxValidators {
		return fmt.Errorf("--validators takes at most %d; run more with `indenture serve validator`", maxValidators)
	}
	if c.PostgresCacheMB < minPostgresCacheMB {
		return fmt.Errorf("--postgres-cache-mb must be at least %d", minPostgresCacheMB)
	}
	return nil
}

// Wiring matches the fields of the services' settings that dev fills in or has no use for, and does not offer as flags.
const Wiring = "(DatabaseURL|ServiceToken|KeysDir|AdvertiseURL|NewLedger|Pod[A-Z].*)"

// stack is a dev that is starting or running.
type stack struct {
	Config
	log  *slog.Logger
	fail func(error)
	// stops are called last to first.
	stops []func()

	dev          devdir.Dev
	postgres     *pgserver.Server
	contracts    *bundled.Set
	serviceToken string
	// executorURL is a private address, so that the services' own calls need no certificate and
	// outlast the public listener at shutdown.
	executorURL     string
	fabricAddresses []string
}

// Run runs a dev until ctx ends. It calls ready once requests are taken, and fails if that does.
func Run(ctx context.Context, config Config, ready func(context.Context, Running) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go daemon.PaceCollector(ctx)
	if config.Demo {
		config.Copier.SampleInterval = min(config.Copier.SampleInterval, demo.SampleInterval)
	}
	s := &stack{Config: config, log: config.Logger(os.Stderr), fail: fail, serviceToken: rand.Text() + rand.Text()}
	slog.SetDefault(s.log)
	defer func() {
		for _, stop := range slices.Backward(s.stops) {
			stop()
		}
	}()
	running, err := s.start(ctx)
	if err == nil {
		err = ready(ctx, running)
	}
	if err == nil {
		debug.FreeOSMemory() // an idle program never collects the garbage of its start
		<-ctx.Done()
	}
	return daemon.Outcome(ctx, err)
}

func (s *stack) onStop(stop func()) { s.stops = append(s.stops, stop) }

func (s *stack) start(ctx context.Context) (Running, error) {
	claim, err := devdir.Take(ctx, s.Data)
	if err != nil {
		return Running{}, err
	}
	s.onStop(func() { _ = claim.Release() })
	public, err := s.Bind()
	if err != nil {
		return Running{}, fmt.Errorf("--listen: %w", err)
	}
	var entry daemon.Front
	server := public.Serve(&entry, s.log, s.fail)
	defer s.onStop(server.Stop) // the first to stop, so that requests under way get their answers
	s.dev = devdir.Dev{Dir: claim.Dir, URL: public.URL()}
	if err := claim.Announce(s.dev.URL); err != nil {
		return Running{}, err
	}

	preparing, preparation := errgroup.WithContext(ctx)
	preparing.Go(func() error { return s.startPostgres(preparation) })
	preparing.Go(func() (err error) {
		s.contracts, err = bundled.Prepare(preparation, s.Bundled)
		return err
	})
	if err := preparing.Wait(); err != nil {
		return Running{}, err
	}
	front, err := s.startServices(ctx, !public.Loopback())
	if err != nil {
		return Running{}, err
	}
	admin, adminKey, err := s.signIn()
	if err != nil {
		return Running{}, err
	}
	defer admin.Client.Close()
	validators, err := s.startValidators(ctx, admin)
	if err != nil {
		return Running{}, err
	}
	// The ledger is of use without these, as when a user has taken admin's key or role away.
	if err := s.enrolCopier(ctx, admin); err != nil {
		s.log.Warn("the copier cannot trade on the ledger's exchange", "error", err)
	}
	s.contracts.RevealToValidators = len(validators) > 0
	outcomes, err := s.contracts.Deploy(ctx, admin)
	if err != nil {
		s.log.Warn("the bundled contracts are not up to date", "error", err)
	}
	if err := await(ctx, front); err != nil {
		return Running{}, err
	}
	link := NewSignInLink(adminKey)
	entry.Open(linkedFront{link.Handler(front), front})
	if s.Demo {
		if err := s.startDemo(ctx, front, adminKey); err != nil {
			return Running{}, err
		}
	}
	return Running{
		Dev: s.dev, link: link, contracts: s.contracts, outcomes: outcomes, validators: validators,
		certificate: s.TLSCert, fabricAddresses: s.fabricAddresses,
	}, nil
}

func (s *stack) signIn() (client.Signer, string, error) {
	apiKey, err := s.dev.AdminKey()
	if err != nil {
		return client.Signer{}, "", err
	}
	key, err := keyfile.ReadKey[ed25519.PrivateKey](s.dev.AdminSigningKeyPath())
	return client.Signer{Client: client.New(s.executorURL, apiKey), Account: adminAccount, Key: key}, apiKey, err
}

func (s *stack) enrolCopier(ctx context.Context, admin client.Signer) error {
	key, err := copier.PublicKey(s.dev.Dir)
	if err != nil {
		return err
	}
	return copier.Enrol(ctx, admin, key)
}

func await(ctx context.Context, backend daemon.Backend) error {
	for backend.Ready(ctx) != nil {
		if !sleep.For(ctx, pollInterval) {
			return ctx.Err()
		}
	}
	return nil
}
